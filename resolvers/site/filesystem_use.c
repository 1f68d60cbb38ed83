#include "resolvers/site/filesystem_use.h"

#include "resolvers/jobstats/series.h"
#include "resolvers/series/summary.h"

#include <math.h>

/* The summary's own share is of the time from its first row to its last. */
static double missing_pct_of(struct request *req, const struct series_summary *summary,
                             struct window window)
{
    const double present = 1 - fmax(summary->read.frac_missing, summary->written.frac_missing);
    const int64_t covered_s = series_expected_s(req, window_common(summary->extent, window));
    return 100 * fmax(1 - present * (double)covered_s / (double)series_expected_s(req, window), 0);
}

int fs_traffic_load(struct request *req, const struct plot_query *query, struct fs_traffic *traffic,
                    struct error *err)
{
    struct traffic_pass *plot = traffic_plot_begin(req, query);
    struct series_query summed = { query->fs, query->window };
    summed.provider = traffic_provider(req, query->fs, query->window, TRAFFIC_BYTES);
    struct summary_passes *totals = series_summary_begin(req, &summed);
    struct series_summary summary;
    if (traffic_plot_finish(plot, true, &traffic->plot, err) < 0 ||
        series_summary_finish(totals, &summary, err) < 0)
        return -1;
    traffic->read_bytes = summary.read.total;
    traffic->write_bytes = summary.written.total;
    traffic->metadata_ops = traffic->plot.flows[FLOW_METADATA].total;
    traffic->missing_pct = missing_pct_of(req, &summary, query->window);
    traffic->sources = names_join(req->arena, &summary.providers, ", ");
    return 0;
}

struct ends {
    struct arena *arena;
    size_t samples;
    struct fullness_sample first, last;
};

static int keep_ends(void *context, const struct fullness_sample *sample, UNUSED struct error *err)
{
    struct ends *ends = context;
    if (ends->samples++ == 0)
        fullness_sample_copy(ends->arena, &ends->first, sample);
    fullness_sample_copy(ends->arena, &ends->last, sample);
    return 0;
}

static bool has_use(const struct fullness_target *target)
{
    return target->id.role == TARGET_DATA && target->used != MISSING;
}

static void compare_ends(const struct ends *ends, struct fs_growth *growth)
{
    struct map before = { 0 };
    vec_each(const struct fullness_target, target, &ends->first.targets)
        if (has_use(target))
            map_intern(ends->arena, &before, slice_of(target->id.name),
                       (size_t)(target - ends->first.targets.items));

    int64_t in_last = 0, in_both = 0;
    double bytes = 0;
    vec_each(const struct fullness_target, target, &ends->last.targets) {
        const size_t at = map_find(&before, slice_of(target->id.name));
        in_last += has_use(target);
        if (!has_use(target) || at == MAP_ABSENT)
            continue;
        in_both++;
        bytes += (double)target->used - (double)ends->first.targets.items[at].used;
    }
    const bool is_growth =
        in_both && ends->samples > 1 && fullness_is_comparable(&ends->first, &ends->last);
    growth->growth_bytes = is_growth ? bytes : (double)NAN;
    growth->osts_left_out = (int64_t)before.count + in_last - 2 * in_both;
}

int fs_growth_load(struct request *req, const char *fs, struct window window,
                   struct fs_growth *growth, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct ends ends = { &scratch };
    if (fullness_ends(req, fs, FULLNESS_BYTES, window, keep_ends, &ends, err) < 0)
        return -1;
    if (ends.samples == 0)
        return fail(err, ENOENT, "no source has the fullness of %s in that window", fs);
    const struct fullness_summary osts = fullness_summarize(&ends.last, TARGET_DATA);
    *growth = (struct fs_growth){ real_of(osts.used), real_of(osts.total), osts.used_pct,
                                  .between = { ends.first.at_s, ends.last.at_s } };
    compare_ends(&ends, growth);
    return 0;
}
