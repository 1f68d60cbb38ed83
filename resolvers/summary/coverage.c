#include "resolvers/summary/coverage.h"

#include <math.h>

/* With more of the servers' samples lost, their total says too little of the job's share. */
#define COVERAGE_MAX_MISSING 0.1

double coverage_share_missing(const struct job_summary *summary)
{
    const struct series_summary *series = &summary->series;
    const struct window window = summary->window, rows = window_common(window, series->extent);
    const double window_s = (double)(window.end_s - window.start_s);
    const int64_t unlabelled_s = rows.start_s - window.start_s;
    const int64_t covered_s =
        rows.end_s - (unlabelled_s < series->step_s ? window.start_s : rows.start_s);
    const double present = 1 - fmax(series->read.frac_missing, series->written.frac_missing);
    return isnan(present) ? 1 : 1 - present * (double)MAX(covered_s, 0) / window_s;
}

static struct coverage divide(struct arena *arena, const char *fs, struct coverage coverage)
{
    const double factor = coverage.own_bytes / coverage.all_bytes;
    coverage.factor = NAN;
    if (isnan(coverage.own_bytes) || isnan(coverage.all_bytes))
        coverage.reason = "the bytes that were moved are not known";
    else if (coverage.own_bytes == 0)
        coverage.reason = arena_printf(arena, "the job moved no data on %s", fs);
    else if (coverage.all_bytes <= 0)
        coverage.reason = "the servers saw no traffic; samples were lost or a cache served the job";
    else if (factor > COVERAGE_MAX)
        coverage.reason =
            arena_printf(arena,
                         "it would be %.2f, and above %.1f server samples were lost or the "
                         "clients' caches served the I/O",
                         factor, COVERAGE_MAX);
    else
        coverage.factor = factor;
    return coverage;
}

struct coverage coverage_none(const char *reason)
{
    return (struct coverage){ NAN, reason, NAN, NAN };
}

struct coverage coverage_by_series(struct arena *arena, const struct job_summary *summary,
                                   const struct summary_filesystem *own)
{
    if (!summary_has(summary, SUMMARY_SERIES))
        return coverage_none(summary->gaps[SUMMARY_SERIES] ? summary->gaps[SUMMARY_SERIES]
                                                           : "the series were not consulted");
    const double missing = coverage_share_missing(summary);
    if (missing > COVERAGE_MAX_MISSING)
        return coverage_none(
            arena_printf(arena, "%.0f%% of the servers' samples are missing", 100 * missing));

    return divide(arena, summary->fs,
                  (struct coverage){
                      .own_bytes = real_of(darshan_add(own->read_bytes, own->write_bytes)),
                      .all_bytes = summary->series.read.total + summary->series.written.total,
                  });
}

struct coverage coverage_by_jobstats(struct arena *arena, const struct job_summary *summary)
{
    const struct jobstats_usage *usage = &summary->jobstats;
    const double own = real_of(job_load_bytes(&usage->own));
    return divide(arena, summary->fs,
                  (struct coverage){
                      .own_bytes = own,
                      .all_bytes = own + real_of(job_load_bytes(&usage->others)),
                      .is_from_jobstats = true,
                  });
}
