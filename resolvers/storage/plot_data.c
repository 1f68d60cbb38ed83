#include "resolvers/storage/plot_data.h"

#include "resolvers/analysis/statistics.h"
#include "resolvers/fullness/pools.h"
#include "resolvers/jobstats/series.h"
#include "resolvers/series/summary.h"
#include "resolvers/storage/operations.h"

#include <math.h>

#define NARROW_SHARE 4 /* data within less than a quarter of the window are shown alone */
#define NO_TIME ((struct window){ INT64_MAX, INT64_MIN })

static struct window so_far(struct request *req, struct window window)
{
    return (struct window){ window.start_s, window.start_s + series_expected_s(req, window) };
}

static void extend(struct window *seen, int64_t start_s, int64_t end_s)
{
    *seen = (struct window){ MIN(seen->start_s, start_s), MAX(seen->end_s, end_s) };
}

static bool is_small_part(struct window part, struct window whole)
{
    return part.start_s < part.end_s &&
           (part.end_s - part.start_s) * NARROW_SHARE < whole.end_s - whole.start_s;
}

/* Traffic. */

/* A flow while it is being added up. Until it is finished, its `mean` holds a sum over `seconds`,
 * and its `missing` holds the seconds that had figures, weighted by the share of targets. */
struct flow_sums {
    struct flow_plot *flow;
    const struct timeline *bins;
    double *seconds;
    struct window seen;
    int64_t least_step_s;
    bool has_figures[SERIES_OPS]; /* for each of its tracks */
};

static struct flow_sums start_sums(struct arena *arena, struct flow_plot *flow,
                                   const struct timeline *bins)
{
    *flow = (struct flow_plot){
        .mean = arena_array(arena, double, bins->count),
        .peak = timeline_values(arena, bins, 1),
        .missing = arena_array(arena, double, bins->count),
        .total = NAN,
        .highest = NAN,
        .highest_s = MISSING,
    };
    return (struct flow_sums){ flow, bins, arena_array(arena, double, bins->count), NO_TIME,
                               INT64_MAX };
}

static void start_targets(struct arena *arena, struct flow_sums *sums, const struct names *columns,
                          size_t max_rows)
{
    struct flow_plot *flow = sums->flow;
    if (columns->count == 0 || max_rows == 0)
        return;
    vec_each(const char *const, column, columns)
        names_add(arena, &flow->targets, series_target_name(*column));
    flow->targets_per_row = (columns->count - 1) / max_rows + 1;
    flow->rows = (columns->count - 1) / flow->targets_per_row + 1;
    flow->target_peaks = timeline_values(arena, sums->bins, flow->rows);
}

static void add_targets(const struct flow_sums *sums, size_t bin, const double *cells)
{
    const struct flow_plot *flow = sums->flow;
    for (size_t row = 0, column = 0; row < flow->rows; row++) {
        double *peak = &flow->target_peaks[row * sums->bins->count + bin];
        const size_t end = MIN(column + flow->targets_per_row, flow->targets.count);
        for (; column < end; column++)
            if (cells[column] > *peak || isnan(*peak))
                *peak = cells[column];
    }
}

/* One row of `count` tracks that add up to the flow. */
static void add_row(struct flow_sums *sums, const struct series_track *tracks, size_t count,
                    size_t row)
{
    double rate = 0, reporting = 0;
    for (const struct series_track *track = tracks; track < tracks + count; track++) {
        size_t present;
        const double sum = series_band_sum(&track->band, row, &present);
        if (present == 0)
            continue;
        rate += sum;
        sums->has_figures[track - tracks] = true;
        reporting = fmax(reporting, (double)present / (double)track->band.columns);
    }
    if (reporting == 0)
        return;

    struct flow_plot *flow = sums->flow;
    const int64_t at_s = series_band_time(&tracks->band, row), step_s = tracks->band.step_s;
    const size_t bin = timeline_bin(sums->bins, at_s);
    extend(&sums->seen, at_s, at_s + step_s);
    sums->least_step_s = MIN(sums->least_step_s, step_s);
    sums->seconds[bin] += (double)step_s;
    flow->mean[bin] += rate * (double)step_s;
    flow->missing[bin] += reporting * (double)step_s;
    flow->peak[bin] = fmax(flow->peak[bin], rate);
    if (!(rate <= flow->highest)) {
        flow->highest = rate;
        flow->highest_s = at_s;
    }
    add_targets(sums, bin, series_band_row(&tracks->band, row));
}

static void finish_sums(const struct flow_sums *sums, struct window window)
{
    struct flow_plot *flow = sums->flow;
    for (size_t bin = 0; bin < sums->bins->count; bin++) {
        const double left_s = (double)window.end_s - timeline_at(sums->bins, bin);
        const bool has_figures = sums->seconds[bin] > 0;
        if (has_figures)
            flow->total = (isnan(flow->total) ? 0 : flow->total) + flow->mean[bin];
        flow->mean[bin] = has_figures ? flow->mean[bin] / sums->seconds[bin] : NAN;
        flow->missing[bin] = fmax(1 - flow->missing[bin] / fmin(sums->bins->step_s, left_s), 0);
    }
}

/* Bins start where rows do, so that no row is split and a window's ragged start is not a gap. */
static struct plot_frame frame_for(const struct series *series, struct window window,
                                   size_t max_bins)
{
    const int64_t origin_s = series->extent.start_s, step_s = series->step_s;
    window = (struct window){
        MIN(series_round_up(window.start_s, origin_s, step_s), origin_s),
        MAX(series_round_down(window.end_s, origin_s, step_s), series->extent.end_s),
    };
    return (struct plot_frame){ window, false, timeline_over(window, step_s, max_bins), step_s };
}

struct traffic_pass {
    struct request *req;
    struct plot_query query;
    struct series_pass pass;
    struct traffic_plot plot;
    struct flow_sums sums[FLOW_METADATA];
};

static void add_bytes(void *context, const struct series *series)
{
    struct flow_sums *sums = context;
    for (size_t i = 0; i < series->count; i++)
        for (size_t row = 0; row < series->tracks->band.rows; row++)
            add_row(&sums[i], &series->tracks[i], 1, row);
}

struct traffic_pass *traffic_plot_begin(struct request *req, const struct plot_query *query)
{
    static const enum series_id ids[] = { SERIES_READ_RATES, SERIES_WRITE_RATES };
    const struct series_query as_stored = { query->fs, query->window, .keeps_steps = true,
                                            .provider = traffic_provider(
                                                req, query->fs, query->window, TRAFFIC_BYTES) };
    struct traffic_pass *bytes = arena_new(req->arena, struct traffic_pass);
    *bytes = (struct traffic_pass){ req, *query, { .take = add_bytes, .context = bytes->sums } };
    const struct series *series =
        series_pass_begin(req, &bytes->pass, &as_stored, ids, COUNT_OF(ids));
    if (!series)
        return bytes;

    struct traffic_plot *plot = &bytes->plot;
    plot->job_stats = as_stored.provider;
    plot->frame = frame_for(series, so_far(req, query->window), query->max_bins);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        bytes->sums[i] = start_sums(req->arena, &plot->flows[i], &plot->frame.bins);
        start_targets(req->arena, &bytes->sums[i], &series->tracks[i].columns, query->max_rows);
    }
    return bytes;
}

static int finish_bytes(struct traffic_pass *bytes, struct traffic_plot *plot, struct window *seen,
                        struct error *err)
{
    if (series_pass_finish(&bytes->pass, err) < 0)
        return -1;
    *seen = NO_TIME;
    for (const struct flow_sums *sums = bytes->sums; sums < bytes->sums + FLOW_METADATA; sums++) {
        finish_sums(sums, bytes->plot.frame.window);
        extend(seen, sums->seen.start_s, sums->seen.end_s);
        if (sums->least_step_s < bytes->pass.series->step_s)
            bytes->plot.frame.sample_s = 0;
    }
    *plot = bytes->plot;
    return 0;
}

/* Operations may be stored at a longer step than bytes, and then one sample fills several bins. */
static void fill_longer_steps(const struct flow_sums *sums, int64_t step_s)
{
    struct flow_plot *flow = sums->flow;
    const size_t reach = (size_t)ceil((double)step_s / sums->bins->step_s);
    for (size_t bin = 0, left = 0; bin < sums->bins->count; bin++) {
        if (sums->seconds[bin] > 0) {
            left = sums->seconds[bin] > sums->bins->step_s ? reach - 1 : 0;
        } else if (left > 0) {
            left--;
            flow->mean[bin] = flow->mean[bin - 1];
            flow->peak[bin] = flow->peak[bin - 1];
            flow->missing[bin] = flow->missing[bin - 1];
        }
    }
}

static int load_metadata(struct request *req, const char *fs, struct traffic_plot *plot,
                         struct flow_sums *sums, struct error *err)
{
    const struct window window = plot->frame.window;
    const struct series_query as_stored = { fs, window, .keeps_steps = true,
                                            .provider = plot->job_stats };
    AUTO_SERIES struct series *series = operations_open(req, &as_stored, SERIES_RATE, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;
    const struct summed_tracks tracks = tracks_to_sum(series);
    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks->band.rows; row++)
            add_row(sums, tracks.items, tracks.count, row);
    if (more < 0)
        return -1;
    finish_sums(sums, window);
    fill_longer_steps(sums, series->step_s);

    double totals[SERIES_OPS];
    for (size_t op = 0; op < SERIES_OPS; op++)
        totals[op] = sums->has_figures[op] || tracks.count < SERIES_OPS ? 0 : NAN;
    plot->lacking_ops = series_ops_lacking(req->arena, totals);
    return 0;
}

int traffic_plot_finish(struct traffic_pass *pass, bool with_metadata, struct traffic_plot *plot,
                        struct error *err)
{
    struct request *req = pass->req;
    struct plot_query part = pass->query;
    if (finish_bytes(pass, plot, &part.window, err) < 0)
        return -1;
    if (is_small_part(part.window, plot->frame.window)) {
        struct window seen;
        if (finish_bytes(traffic_plot_begin(req, &part), plot, &seen, err) < 0)
            return -1;
        plot->frame.is_narrowed = true;
    }
    struct flow_sums sums = start_sums(req->arena, &plot->flows[FLOW_METADATA], &plot->frame.bins);
    return with_metadata ? load_metadata(req, part.fs, plot, &sums, err) : 0;
}

int traffic_plot_load(struct request *req, const struct plot_query *query, bool with_metadata,
                      struct traffic_plot *plot, struct error *err)
{
    return traffic_plot_finish(traffic_plot_begin(req, query), with_metadata, plot, err);
}

/* Fullness. */

/* How long a sample holds when no other shows the interval. */
#define LONE_SAMPLE_S (5 * MINUTE_S)
#define INTERVALS_KEPT 255
#define MAX_POOL_LINES 1000

/* When the samples of one measure were taken. */
struct sample_times {
    struct window seen;                 /* from the first sample to the last */
    double intervals_s[INTERVALS_KEPT]; /* between the latest ones */
    size_t interval_count;
};

struct fullness_loader {
    struct arena *arena;
    struct fullness_plot *plot;
    struct sample_times of_space, of_pools;
    struct map pool_positions;
};

static void note_time(struct sample_times *times, int64_t at_s)
{
    if (at_s > times->seen.end_s && times->seen.end_s != INT64_MIN)
        times->intervals_s[times->interval_count++ % INTERVALS_KEPT] =
            (double)(at_s - times->seen.end_s);
    extend(&times->seen, at_s, at_s);
}

static int64_t usual_interval_s(struct sample_times *times)
{
    const size_t count =
        statistics_sort(times->intervals_s, MIN(times->interval_count, INTERVALS_KEPT));
    return count ? (int64_t)times->intervals_s[(count - 1) / 2] : LONE_SAMPLE_S;
}

static int take_sample(void *context, const struct fullness_sample *sample,
                       UNUSED struct error *err)
{
    struct fullness_loader *loader = context;
    struct fullness_plot *plot = loader->plot;
    const struct fullness_summary data = fullness_summarize(sample, TARGET_DATA);
    if (data.count == 0 && data.faulty == 0)
        return 0;
    note_time(&loader->of_space, sample->at_s);
    fullness_sample_copy(loader->arena, &plot->last, sample);

    const size_t bin = timeline_bin(&plot->frame.bins, sample->at_s);
    if (data.most) {
        plot->fullest[bin] = fmax(plot->fullest[bin], fullness_pct(data.most));
        plot->overall[bin] = fmax(plot->overall[bin], data.used_pct);
        plot->emptiest[bin] = fmin(plot->emptiest[bin], fullness_pct(data.least));
    }
    return 0;
}

/* NULL for a further pool once there are too many. */
static struct pool_line *line_of(struct fullness_loader *loader, const char *name)
{
    struct fullness_plot *plot = loader->plot;
    const size_t at =
        map_intern(loader->arena, &loader->pool_positions, slice_of(name), plot->pools.count);
    if (at >= MAX_POOL_LINES)
        return NULL;
    if (at == plot->pools.count)
        *vec_push(loader->arena, &plot->pools) =
            (struct pool_line){ arena_strdup(loader->arena, name),
                                timeline_values(loader->arena, &plot->frame.bins, 1) };
    return &plot->pools.items[at];
}

static int take_pools(void *context, const struct fullness_sample *sample, UNUSED struct error *err)
{
    struct fullness_loader *loader = context;
    note_time(&loader->of_pools, sample->at_s);
    fullness_sample_copy(loader->arena, &loader->plot->last_pools, sample);
    const size_t bin = timeline_bin(&loader->plot->frame.bins, sample->at_s);
    vec_each(const struct fullness_target, pool, &sample->targets) {
        const double pct = fullness_pct(pool);
        struct pool_line *line = isnan(pct) ? NULL : line_of(loader, pool->id.name);
        if (!line)
            continue;
        line->pct[bin] = fmax(line->pct[bin], pct);
        line->highest_pct = fmax(line->highest_pct, pct);
    }
    return 0;
}

/* Collectors run by cron keep uneven time, so the line goes on across a few skipped samples. After
 * a longer gap, the sample before it holds for one interval and the rest is a gap. */
static void hold_samples(double *values, const struct timeline *bins, int64_t sample_s)
{
    const double interval = (double)sample_s / bins->step_s;
    for (size_t bin = 0, next; bin < bins->count; bin = next) {
        for (next = bin + 1; next < bins->count && isnan(values[next]);)
            next++;
        const bool is_on_time = (double)(next - bin) <= ceil(interval * 4);
        const size_t end = is_on_time ? next : MIN(bin + (size_t)ceil(interval), next);
        for (size_t held = bin + 1; held < end; held++)
            values[held] = values[bin];
    }
}

static int load_samples(struct request *req, const struct plot_query *query, struct window shown,
                        struct fullness_loader *loader, struct error *err)
{
    struct fullness_plot *plot = loader->plot;
    *loader = (struct fullness_loader){ req->arena, plot, { NO_TIME }, { NO_TIME } };
    *plot = (struct fullness_plot){ { shown, false, timeline_over(shown, 1, query->max_bins) } };
    plot->fullest = timeline_values(req->arena, &plot->frame.bins, 1);
    plot->overall = timeline_values(req->arena, &plot->frame.bins, 1);
    plot->emptiest = timeline_values(req->arena, &plot->frame.bins, 1);
    if (fullness_each(req, query->fs, FULLNESS_BYTES, query->window, take_sample, loader, err) < 0)
        return -1;
    const bool has_space = plot->last.targets.count > 0;
    if (!(has_space && plot->last.parts == PARTS_LUSTRE) &&
        pools_each(req, query->fs, query->window, take_pools, loader, err) < 0)
        return -1;
    if (!has_space && plot->pools.count == 0)
        return fail(err, ENOENT, "nothing tells how full %s was at that time", query->fs);
    plot->frame.sample_s = usual_interval_s(has_space ? &loader->of_space : &loader->of_pools);
    return 0;
}

static int fullest_first(const void *left, const void *right)
{
    const struct pool_line *a = left, *b = right;
    return a->highest_pct != b->highest_pct ? COMPARE(b->highest_pct, a->highest_pct)
                                            : strcmp(a->name, b->name);
}

static int load_disks(struct request *req, const char *fs, struct fullness_plot *plot,
                      struct error *err)
{
    struct fullness_sample disks;
    const int64_t at_s = plot->last_pools.at_s;
    const int found =
        plot->pools.count ? fullness_at(req, fs, FULLNESS_DISKS, at_s, &disks, err) : 0;
    if (found > 0 && disks.at_s == at_s)
        plot->last_disks = disks;
    return MIN(found, 0);
}

int fullness_plot_load(struct request *req, const struct plot_query *query,
                       struct fullness_plot *plot, struct error *err)
{
    struct fullness_loader loader = { .plot = plot };
    const struct window whole = so_far(req, query->window);
    if (load_samples(req, query, whole, &loader, err) < 0)
        return -1;
    struct window part = loader.of_space.seen;
    extend(&part, loader.of_pools.seen.start_s, loader.of_pools.seen.end_s);
    part.end_s += plot->frame.sample_s;
    if (is_small_part(part, whole)) {
        if (load_samples(req, query, part, &loader, err) < 0)
            return -1;
        plot->frame.is_narrowed = true;
    }
    const struct timeline *bins = &plot->frame.bins;
    hold_samples(plot->fullest, bins, plot->frame.sample_s);
    hold_samples(plot->overall, bins, plot->frame.sample_s);
    hold_samples(plot->emptiest, bins, plot->frame.sample_s);
    const int64_t pool_sample_s = usual_interval_s(&loader.of_pools);
    vec_each(struct pool_line, line, &plot->pools)
        hold_samples(line->pct, bins, pool_sample_s);
    vec_sort(&plot->pools, fullest_first);
    return load_disks(req, query->fs, plot, err);
}
