#include "resolvers/events/load.h"

#include "resolvers/fullness/fullness.h"
#include "resolvers/jobstats/intervals.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/series/series.h"
#include "resolvers/storage/kind.h"
#include "resolvers/storage/operations.h"

#define LEAST_BYTES_PER_OST_S (10.0 * MIB)
#define LEAST_OSTS 10
#define LEAST_OPS_PER_S 500.0

/* The mean over a longer gap in job_stats says nothing of any minute in it. */
#define LONGEST_INTERVAL_S (90 * MINUTE_S)

double load_least_per_s(enum load_kind kind, int64_t osts)
{
    return kind == LOAD_TRAFFIC ? LEAST_BYTES_PER_OST_S * (double)MAX(osts, LEAST_OSTS)
                                : LEAST_OPS_PER_S;
}

struct load_task {
    struct arena *arena;
    const char *fs;
    enum load_kind kind;
    struct window day;
};

struct minute_sums {
    struct window day;
    double amounts[LOAD_MAX_MINUTES];
    int64_t known_s[LOAD_MAX_MINUTES];
    int64_t osts;
    bool has_any;
};

static void add_rate(struct minute_sums *sums, struct window during, double per_s)
{
    during = window_common(during, sums->day);
    for (int64_t at_s = during.start_s; at_s < during.end_s && isfinite(per_s);) {
        const int64_t minute = (at_s - sums->day.start_s) / MINUTE_S;
        const int64_t until_s = MIN(sums->day.start_s + ((minute + 1) * MINUTE_S), during.end_s);
        if ((size_t)minute >= LOAD_MAX_MINUTES)
            return;
        sums->amounts[minute] += per_s * (double)(until_s - at_s);
        sums->known_s[minute] += until_s - at_s;
        sums->has_any = true;
        at_s = until_s;
    }
}

static void add_row(struct minute_sums *sums, struct summed_tracks tracks, size_t row)
{
    double per_s = NAN;
    vec_each(const struct series_track, track, &tracks) {
        const double part = series_band_sum(&track->band, row, NULL);
        if (!isnan(part))
            per_s = part + (isnan(per_s) ? 0 : per_s);
    }
    const struct series_band *band = &tracks.items->band;
    add_rate(sums, (struct window){ series_band_time(band, row), series_band_time(band, row + 1) },
             per_s);
}

static int add_series(struct request *req, const struct load_task *task, struct minute_sums *sums,
                      struct error *err)
{
    struct names configured = { 0 };
    series_filesystems(req->config, req->arena, &configured);
    if (!names_contain(&configured, task->fs))
        return 0;

    static const enum series_id bytes[] = { SERIES_READ_RATES, SERIES_WRITE_RATES };
    const struct series_query query = { task->fs, task->day, .keeps_steps = true };
    AUTO_SERIES struct series *series = task->kind == LOAD_METADATA
                                            ? operations_open(req, &query, SERIES_RATE, err)
                                            : series_open(req, &query, bytes, COUNT_OF(bytes), err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    const struct summed_tracks tracks = tracks_to_sum(series);
    vec_each(const struct series_track, track, &tracks)
        if (columns_are_of_lustre(&track->columns))
            sums->osts = MAX(sums->osts, (int64_t)track->columns.count);
    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks->band.rows; row++)
            add_row(sums, tracks, row);
    return more;
}

static int add_job_stats(struct request *req, const struct load_task *task,
                         struct minute_sums *sums, struct error *err)
{
    struct load_intervals intervals = { 0 };
    if (jobstats_intervals(req, task->fs, task->day, &intervals, err) < 0)
        return fullness_forgives(jobstats_logs(req, task->fs), err) ? 0 : -1;
    vec_each(const struct load_interval, interval, &intervals) {
        sums->osts = MAX(sums->osts, interval->osts);
        if (interval->start_s != MISSING &&
            interval->end_s - interval->start_s <= LONGEST_INTERVAL_S)
            add_rate(sums, (struct window){ interval->start_s, interval->end_s },
                     task->kind == LOAD_TRAFFIC ? interval->bytes_per_s
                                                : interval->metadata_ops_per_s);
    }
    return 0;
}

static int make_load(struct request *outer, const void *context, struct slice *bytes,
                     struct error *err)
{
    const struct load_task *task = context;
    AUTO_SUBREQUEST struct subrequest sub = { .outer = outer };
    struct request *req = subrequest_begin(&sub);
    struct minute_sums *sums = arena_new(req->arena, struct minute_sums);
    sums->day = task->day;
    if (add_series(req, task, sums, err) < 0 ||
        (!sums->has_any && add_job_stats(req, task, sums, err) < 0))
        return -1;

    struct day_load *load = arena_new(task->arena, struct day_load);
    load->day = task->day;
    load->least = load_least_per_s(task->kind, sums->osts);
    for (size_t minute = 0; minute < LOAD_MAX_MINUTES; minute++)
        load->per_s[minute] = sums->known_s[minute]
                                  ? (float)(sums->amounts[minute] / (double)sums->known_s[minute])
                                  : NAN;
    *bytes = SLICE_OF_OBJECT(*load);
    return 0;
}

const struct day_load *load_of_day(struct request *req, struct arena *arena, const char *fs,
                                   enum load_kind kind, int32_t day, struct error *err)
{
    const struct load_task task = { arena, fs, kind, day_window(day) };
    const char *key = arena_printf(arena, "load by minute %d %d %s", (int)kind, (int)day, fs);
    struct slice bytes;
    if (request_memo_in(req, arena, key, make_load, &task, &bytes, err) < 0)
        return NULL;
    return (const void *)bytes.data;
}
