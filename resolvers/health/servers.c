/* Server load and missing samples, from one pass over the time series.
 *
 * The pass is cut into periods of `load_span`, counted back from its end. Load is a server's mean
 * over a period, so that a spike raises nothing. */
#include "resolvers/health/inputs.h"
#include "resolvers/series/series.h"
#include "resolvers/storage/kind.h"

#include <math.h>

#define RECENT_S HOUR_S /* what "now" means for missing samples */

enum {
    TRAFFIC,
    OSS_LOAD,
    MDS_LOAD,
    TRACKS
};

/* Reads stand for all traffic, or writes where there are only those. */
static const enum series_id *datasets_for(struct request *req, const struct series_query *query)
{
    static const enum series_id by_traffic[][TRACKS] = {
        { SERIES_READ_RATES, SERIES_CPU_LOAD, SERIES_MD_CPU_LOAD },
        { SERIES_WRITE_RATES, SERIES_CPU_LOAD, SERIES_MD_CPU_LOAD },
    };
    struct error err; /* the same comes again when the series is opened */
    return by_traffic[series_is_offered(req, query, SERIES_READ_RATES, &err) == 0];
}

/* The sums of one column within the current period. */
struct column_sums {
    double sum; /* of cells, each times its step */
    int64_t present_s;
    bool is_ignored;
};

struct pass {
    struct health_tracker *tracker;
    const struct series *series;
    struct window window;
    int64_t span_s;
    int64_t period_end_s;
    struct column_sums *sums[TRACKS];

    struct window rows; /* from the first row to the end of the last */
    int64_t first_step_s;
    int64_t traffic_end_s;  /* of the last row with any traffic figure, or MISSING */
    int64_t targets;        /* that are not ignored */
    int64_t target_seconds; /* that have a figure */
};

static void observe_load(const struct pass *pass, size_t track, enum health_check_id id)
{
    const struct names *servers = &pass->series->tracks[track].columns;
    for (size_t i = 0; i < servers->count; i++) {
        const struct column_sums *column = &pass->sums[track][i];
        if (2 * column->present_s >= pass->span_s)
            health_observe(pass->tracker, id,
                           (struct health_observation){
                               pass->period_end_s, column->sum / (double)column->present_s,
                               servers->items[i], .span_s = pass->span_s });
    }
}

/* A target counts as silent only while others have samples. If none has, the collector is at
 * fault. */
static void observe_silences(const struct pass *pass)
{
    const struct names *targets = &pass->series->tracks[TRAFFIC].columns;
    const struct column_sums *sums = pass->sums[TRAFFIC];
    int64_t most_s = 0;
    for (size_t i = 0; i < targets->count; i++)
        most_s = MAX(most_s, sums[i].present_s);
    if (2 * most_s < pass->span_s)
        return;
    if (targets->count == 1 && pass->tracker->kind < STORAGE_MAYBE_LUSTRE) {
        pass->tracker->skip_reasons[CHECK_SILENT] = "its traffic is one figure";
        return;
    }

    struct health_observation seen = { pass->period_end_s, .span_s = pass->span_s };
    for (size_t i = 0; i < targets->count; i++)
        if (sums[i].present_s == 0 && !sums[i].is_ignored) {
            health_count(pass->tracker, CHECK_SILENT,
                         (struct health_observation){
                             seen.at_s, .subject = series_target_name(targets->items[i]),
                             .span_s = seen.span_s });
            seen.value++;
        }
    health_observe(pass->tracker, CHECK_SILENT, seen);
}

static void close_period(struct pass *pass)
{
    if (!pass->tracker->is_present || pass->period_end_s == pass->window.end_s) {
        observe_load(pass, OSS_LOAD, CHECK_OSS_BUSY);
        observe_load(pass, MDS_LOAD, CHECK_MDS_BUSY);
        observe_silences(pass);
    }
    for (size_t track = 0; track < TRACKS; track++)
        for (size_t i = 0; i < pass->series->tracks[track].columns.count; i++)
            pass->sums[track][i] =
                (struct column_sums){ .is_ignored = pass->sums[track][i].is_ignored };
}

/* Returns how many cells were there. */
static int64_t add_row(struct column_sums *sums, const struct series_band *band, size_t row)
{
    const double *cells = series_band_row(band, row);
    int64_t present = 0;
    for (size_t i = 0; i < band->columns; i++)
        if (isfinite(cells[i]) && !sums[i].is_ignored) {
            sums[i].sum += cells[i] * (double)band->step_s;
            sums[i].present_s += band->step_s;
            present++;
        }
    return present;
}

static void read_row(struct pass *pass, size_t row)
{
    const struct series_track *tracks = pass->series->tracks;
    const int64_t step_s = tracks[0].band.step_s, at_s = series_band_time(&tracks[0].band, row);
    if (pass->first_step_s == 0) {
        pass->first_step_s = step_s;
        pass->rows.start_s = at_s;
    }
    pass->rows.end_s = at_s + step_s;
    if (at_s >= pass->period_end_s) {
        close_period(pass);
        pass->period_end_s = series_round_up(at_s + 1, pass->window.end_s, pass->span_s);
    }

    int64_t present[TRACKS];
    for (size_t track = 0; track < TRACKS; track++)
        present[track] = add_row(pass->sums[track], &tracks[track].band, row);
    pass->target_seconds += present[TRAFFIC] * step_s;
    if (present[TRAFFIC])
        pass->traffic_end_s = pass->rows.end_s;
    if (present[TRAFFIC] || present[OSS_LOAD] || present[MDS_LOAD])
        health_begin_sample(pass->tracker, HEALTH_SERIES,
                            (struct window){ at_s, pass->rows.end_s });
}

/* The time that should have samples. It leaves out a start that is shorter than a step, and the
 * last minutes, whose samples may not have arrived yet. */
static struct window time_due(const struct pass *pass)
{
    const struct health_tracker *tracker = pass->tracker;
    struct window due = { pass->window.start_s, MAX(pass->window.end_s, pass->rows.end_s) };
    if (tracker->is_present || pass->rows.start_s - due.start_s < pass->first_step_s)
        due.start_s = pass->rows.start_s;
    const int64_t max_age_s = health_max_age_s(tracker, HEALTH_SERIES);
    if (pass->traffic_end_s >= (tracker->is_present ? due.end_s : tracker->now_s) - max_age_s)
        due.end_s = pass->traffic_end_s;
    return due;
}

static void observe_missing(const struct pass *pass)
{
    const struct window due = time_due(pass);
    const int64_t due_s = due.end_s - due.start_s;
    if (pass->targets == 0 || due_s <= 0)
        return;
    const double share = (double)pass->target_seconds / (double)(pass->targets * due_s);
    health_observe(
        pass->tracker, CHECK_MISSING,
        (struct health_observation){ due.end_s, fmax(100 * (1 - share), 0), .span_s = due_s });
}

static struct pass begin_pass(struct health_tracker *tracker, const struct series *series,
                              struct window window)
{
    struct pass pass = { tracker,        series,
                         window,         tracker->limits->load_span_ms / 1000,
                         window.start_s, .traffic_end_s = MISSING };
    for (size_t track = 0; track < TRACKS; track++)
        pass.sums[track] =
            arena_array(tracker->arena, struct column_sums, series->tracks[track].columns.count);
    const struct names *targets = &series->tracks[TRAFFIC].columns;
    for (size_t i = 0; i < targets->count; i++) {
        const bool is_ignored =
            health_ignores_target(tracker, series_target_name(targets->items[i]));
        pass.sums[TRAFFIC][i].is_ignored = is_ignored;
        pass.targets += !is_ignored;
    }
    return pass;
}

static int read_window(const struct health_query *query, struct window window, struct error *err)
{
    const struct series_query rows = { query->fs, window, .keeps_steps = true };
    AUTO_SERIES struct series *series =
        series_open(query->req, &rows, datasets_for(query->req, &rows), TRACKS, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    if (columns_are_of_lustre(&series->tracks[TRAFFIC].columns))
        health_note_kind(query->tracker, STORAGE_LUSTRE);
    struct pass pass = begin_pass(query->tracker, series, window);
    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows; row++)
            read_row(&pass, row);
    if (more < 0 || query->tracker->coverage[HEALTH_SERIES].newest_s == MISSING)
        return more;
    close_period(&pass);
    observe_missing(&pass);
    return 0;
}

/* Returns 1 with the time of the last row. A server is asked for its list of days only if it has
 * nothing recent. */
static int find_last_row(const struct health_query *query, struct window *row, struct error *err)
{
    struct request *req = query->req;
    struct series_query recent = { query->fs, { req->now_s - RECENT_S, req->now_s + 1 } };
    struct series_track tracks[TRACKS];
    int found = series_last(req, &recent, datasets_for(req, &recent), TRACKS, tracks, err);
    if (found == 0) {
        struct days days = { 0 };
        if (series_days(req, &recent, &days, err) < 0)
            return -1;
        if (days.count == 0)
            return 0;
        recent.window.end_s = MIN(day_window(days.items[days.count - 1]).end_s, req->now_s);
        recent.window.start_s = recent.window.end_s - (INT64_C(2) * DAY_S);
        found = series_last(req, &recent, datasets_for(req, &recent), TRACKS, tracks, err);
    }
    if (found > 0)
        *row = (struct window){ tracks[0].band.start_s, series_band_time(&tracks[0].band, 1) };
    return found;
}

static int read_present(const struct health_query *query, struct error *err)
{
    struct window last;
    const int found = find_last_row(query, &last, err);
    if (found <= 0)
        return found;
    health_begin_sample(query->tracker, HEALTH_SERIES, last);
    const int64_t back_s = MAX(RECENT_S, query->tracker->limits->load_span_ms / 1000);
    return read_window(query, (struct window){ MIN(last.end_s - back_s, last.start_s), last.end_s },
                       err);
}

static int read_period(const struct health_query *query, struct error *err)
{
    const struct health_tracker *tracker = query->tracker;
    struct window window = window_common(query->window, tracker->window); /* a period at least */
    window.start_s = MIN(window.start_s, window.end_s - (tracker->limits->load_span_ms / 1000));
    return read_window(query, window, err);
}

/* Some exporters give only space, and others give traffic only if they are told to. So its absence
 * is no fault if the series have data, and their last days have no traffic or load either. */
static bool has_only_space(const struct health_query *query)
{
    struct days days = { 0 };
    struct window row;
    struct error ignored; /* traffic is then expected, and its absence is a finding */
    return query->tracker->kind != STORAGE_LUSTRE &&
           series_days(query->req, &(struct series_query){ query->fs }, &days, &ignored) == 0 &&
           days.count > 0 && find_last_row(query, &row, &ignored) == 0;
}

int health_read_series(const struct health_query *query, struct error *err)
{
    struct health_tracker *tracker = query->tracker;
    struct names configured = { 0 };
    series_filesystems(query->req->config, tracker->arena, &configured);
    struct health_coverage *coverage = &tracker->coverage[HEALTH_SERIES];
    coverage->is_expected = names_contain(&configured, query->fs);
    if (!coverage->is_expected || tracker->window.start_s > tracker->now_s)
        return 0;
    if ((tracker->is_present ? read_present(query, err) : read_period(query, err)) < 0)
        return -1;
    coverage->is_expected = coverage->newest_s != MISSING || !has_only_space(query);
    return 0;
}
