/* Server load and missing samples, from one pass over the time series.
 *
 * The pass is cut into periods of `load_span`, counted back from its end. Load is a server's mean
 * over a period, so that a spike raises nothing. */
#include "resolvers/health/inputs.h"
#include "resolvers/series/series.h"

#include <math.h>

#define RECENT_S HOUR_S /* what "now" means for missing samples */

enum {
    TRAFFIC,
    OSS_LOAD,
    MDS_LOAD,
    TRACKS
};
static const enum series_id datasets[TRACKS] = { SERIES_READ_RATES, SERIES_CPU_LOAD,
                                                 SERIES_MD_CPU_LOAD };

/* One column within the period in hand. */
struct tally {
    double sum; /* of cells, each times its step */
    int64_t present_s;
    bool is_ignored;
};

struct pass {
    struct health_watch *watch;
    const struct series *series;
    struct window window;
    int64_t span_s;
    int64_t period_end_s;
    struct tally *tallies[TRACKS];

    struct window rows; /* from the first row to the end of the last */
    int64_t first_step_s;
    int64_t traffic_end_s;  /* of the last row with any traffic figure, or MISSING */
    int64_t targets;        /* that are not ignored */
    int64_t target_seconds; /* that have a figure */
};

static void see_load(const struct pass *pass, size_t track, enum health_check_id id)
{
    const struct names *servers = &pass->series->tracks[track].columns;
    for (size_t i = 0; i < servers->count; i++) {
        const struct tally *tally = &pass->tallies[track][i];
        if (2 * tally->present_s >= pass->span_s)
            health_observe(pass->watch, id,
                           (struct health_observation){
                               pass->period_end_s, tally->sum / (double)tally->present_s,
                               servers->items[i], .span_s = pass->span_s });
    }
}

/* A target is silent only beside others that are not; when all are, the collector is at fault. */
static void see_silences(const struct pass *pass)
{
    const struct names *targets = &pass->series->tracks[TRAFFIC].columns;
    const struct tally *tallies = pass->tallies[TRAFFIC];
    int64_t most_s = 0;
    for (size_t i = 0; i < targets->count; i++)
        most_s = MAX(most_s, tallies[i].present_s);
    if (2 * most_s < pass->span_s)
        return;

    struct health_observation seen = { pass->period_end_s, .span_s = pass->span_s };
    for (size_t i = 0; i < targets->count; i++)
        if (tallies[i].present_s == 0 && !tallies[i].is_ignored) {
            health_add_subject(pass->watch, CHECK_SILENT, series_target_name(targets->items[i]));
            seen.value++;
        }
    health_observe(pass->watch, CHECK_SILENT, seen);
}

static void close_period(struct pass *pass)
{
    if (!pass->watch->is_present || pass->period_end_s == pass->window.end_s) {
        see_load(pass, OSS_LOAD, CHECK_OSS_BUSY);
        see_load(pass, MDS_LOAD, CHECK_MDS_BUSY);
        see_silences(pass);
    }
    for (size_t track = 0; track < TRACKS; track++)
        for (size_t i = 0; i < pass->series->tracks[track].columns.count; i++)
            pass->tallies[track][i] =
                (struct tally){ .is_ignored = pass->tallies[track][i].is_ignored };
}

/* Returns how many cells were there. */
static int64_t tally_row(struct tally *tallies, const struct series_band *band, size_t row)
{
    const double *cells = series_band_row(band, row);
    int64_t present = 0;
    for (size_t i = 0; i < band->columns; i++)
        if (isfinite(cells[i]) && !tallies[i].is_ignored) {
            tallies[i].sum += cells[i] * (double)band->step_s;
            tallies[i].present_s += band->step_s;
            present++;
        }
    return present;
}

static void take_row(struct pass *pass, size_t row)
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
        present[track] = tally_row(pass->tallies[track], &tracks[track].band, row);
    pass->target_seconds += present[TRAFFIC] * step_s;
    if (present[TRAFFIC])
        pass->traffic_end_s = pass->rows.end_s;
    if (present[TRAFFIC] || present[OSS_LOAD] || present[MDS_LOAD])
        health_cover(pass->watch, HEALTH_SERIES, (struct window){ at_s, pass->rows.end_s });
}

/* The time that should have samples. Less than a step at its start could not, and those of the last
 * minutes may be on their way. */
static struct window time_due(const struct pass *pass)
{
    const struct health_watch *watch = pass->watch;
    struct window due = { pass->window.start_s, MAX(pass->window.end_s, pass->rows.end_s) };
    if (watch->is_present || pass->rows.start_s - due.start_s < pass->first_step_s)
        due.start_s = pass->rows.start_s;
    const int64_t max_age_s = health_max_age_s(watch, HEALTH_SERIES);
    if (pass->traffic_end_s >= (watch->is_present ? due.end_s : watch->now_s) - max_age_s)
        due.end_s = pass->traffic_end_s;
    return due;
}

static void see_missing(const struct pass *pass)
{
    const struct window due = time_due(pass);
    const int64_t due_s = due.end_s - due.start_s;
    if (pass->targets == 0 || due_s <= 0)
        return;
    const double share = (double)pass->target_seconds / (double)(pass->targets * due_s);
    health_observe(
        pass->watch, CHECK_MISSING,
        (struct health_observation){ due.end_s, fmax(100 * (1 - share), 0), .span_s = due_s });
}

static struct pass begin_pass(struct health_watch *watch, const struct series *series,
                              struct window window)
{
    struct pass pass = { watch,          series,
                         window,         watch->limits->load_span_ms / 1000,
                         window.start_s, .traffic_end_s = MISSING };
    for (size_t track = 0; track < TRACKS; track++)
        pass.tallies[track] =
            arena_array(watch->arena, struct tally, series->tracks[track].columns.count);
    const struct names *targets = &series->tracks[TRAFFIC].columns;
    for (size_t i = 0; i < targets->count; i++) {
        const bool is_ignored = health_ignores_target(watch, series_target_name(targets->items[i]));
        pass.tallies[TRAFFIC][i].is_ignored = is_ignored;
        pass.targets += !is_ignored;
    }
    return pass;
}

static int read_window(const struct health_query *query, struct window window, struct error *err)
{
    const struct series_query rows = { query->fs, window, .keeps_steps = true };
    AUTO_SERIES struct series *series = series_open(query->req, &rows, datasets, TRACKS, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    struct pass pass = begin_pass(query->watch, series, window);
    int more;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows; row++)
            take_row(&pass, row);
    if (more < 0 || query->watch->coverage[HEALTH_SERIES].newest_s == MISSING)
        return more;
    close_period(&pass);
    see_missing(&pass);
    return 0;
}

/* 1 with the last row. A server is asked for its list of days only if it has nothing recent. */
static int find_last_row(const struct health_query *query, struct window *row, struct error *err)
{
    struct request *req = query->req;
    struct series_query recent = { query->fs, { req->now_s - RECENT_S, req->now_s + 1 } };
    struct series_track tracks[TRACKS];
    int found = series_last(req, &recent, datasets, TRACKS, tracks, err);
    if (found == 0) {
        struct days days = { 0 };
        if (series_days(req, &recent, &days, err) < 0)
            return -1;
        if (days.count == 0)
            return 0;
        recent.window.end_s = MIN(day_window(days.items[days.count - 1]).end_s, req->now_s);
        recent.window.start_s = recent.window.end_s - (INT64_C(2) * DAY_S);
        found = series_last(req, &recent, datasets, TRACKS, tracks, err);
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
    health_cover(query->watch, HEALTH_SERIES, last);
    const int64_t back_s = MAX(RECENT_S, query->watch->limits->load_span_ms / 1000);
    return read_window(query, (struct window){ MIN(last.end_s - back_s, last.start_s), last.end_s },
                       err);
}

int health_read_series(const struct health_query *query, struct error *err)
{
    struct health_watch *watch = query->watch;
    struct names configured = { 0 };
    series_filesystems(query->req->config, watch->arena, &configured);
    watch->coverage[HEALTH_SERIES].is_expected = names_contain(&configured, query->fs);
    if (!watch->coverage[HEALTH_SERIES].is_expected || watch->window.start_s > watch->now_s)
        return 0;
    if (watch->is_present)
        return read_present(query, err);

    struct window window = window_common(query->window, watch->window); /* a period at least */
    window.start_s = MIN(window.start_s, window.end_s - (watch->limits->load_span_ms / 1000));
    return read_window(query, window, err);
}
