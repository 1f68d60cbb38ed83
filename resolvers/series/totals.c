/* Questions that are answered by reading a series through. */
#include "resolvers/series/series.h"

#include <math.h>

#define FIRST_LOOK_BACK_S (10 * MINUTE_S)

static bool has_cell(const struct series *series, size_t row)
{
    for (size_t i = 0; i < series->count; i++)
        if (!isnan(series_band_sum(&series->tracks[i].band, row, NULL)))
            return true;
    return false;
}

static void keep_row(struct arena *arena, const struct series *series, size_t row,
                     struct series_track *tracks, double **cells)
{
    for (size_t i = 0; i < series->count; i++) {
        const struct series_band *band = &series->tracks[i].band;
        if (!cells[i])
            cells[i] = arena_array(arena, double, band->columns);
        memcpy(cells[i], series_band_row(band, row), band->columns * sizeof(double));
        tracks[i] = series->tracks[i];
        tracks[i].band = (struct series_band){ series_band_time(band, row), band->step_s, 1,
                                               band->columns, cells[i] };
    }
}

static int last_within(struct request *req, const struct series_query *query,
                       const enum series_id *ids, size_t count, struct series_track *tracks,
                       struct error *err)
{
    AUTO_SERIES struct series *series = series_open(req, query, ids, count, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    double **cells = arena_array(req->arena, double *, count);
    int more, found = 0;
    while ((more = series_next(series, err)) > 0) {
        size_t end = series->tracks[0].band.rows;
        while (end > 0 && !has_cell(series, end - 1))
            end--;
        if (end > 0) {
            keep_row(req->arena, series, end - 1, tracks, cells);
            found = 1;
        }
    }
    return more < 0 ? -1 : found;
}

int series_last(struct request *req, const struct series_query *query, const enum series_id *ids,
                size_t count, struct series_track *tracks, struct error *err)
{
    struct series_query part = *query;
    part.keeps_steps = query->step_s == 0;
    for (int64_t length_s = FIRST_LOOK_BACK_S; part.window.end_s > query->window.start_s;
         length_s = MIN(length_s * 4, DAY_S)) {
        part.window.start_s = MAX(part.window.end_s - length_s, query->window.start_s);
        const int found = last_within(req, &part, ids, count, tracks, err);
        if (found != 0)
            return found;
        part.window.end_s = part.window.start_s;
    }
    return 0;
}

static void start_totals(struct arena *arena, const struct series_track *track,
                         struct series_totals *totals)
{
    *totals = (struct series_totals){ 0 };
    vec_each(const char *, column, &track->columns)
        *vec_push(arena, totals) = (struct series_total){ *column, NAN, NAN, NAN, NAN, MISSING };
}

static void add_cell(struct series_total *total, double cell, int64_t at_s, int64_t step_s)
{
    if (isnan(cell)) {
        total->missing++;
        return;
    }
    const bool is_first = total->present++ == 0;
    total->sum = is_first ? cell : total->sum + cell;
    total->min = is_first ? cell : MIN(total->min, cell);
    total->max = is_first ? cell : MAX(total->max, cell);
    total->present_s += step_s;
    total->last = cell;
    total->last_s = at_s;
}

static void add_band(struct series_totals *totals, const struct series_band *band)
{
    for (size_t row = 0; row < band->rows; row++) {
        const double *cells = series_band_row(band, row);
        for (size_t column = 0; column < totals->count; column++)
            add_cell(&totals->items[column], cells[column], series_band_time(band, row),
                     band->step_s);
    }
}

static void add_bands(void *context, const struct series *series)
{
    struct series_totals *totals = context;
    for (size_t i = 0; i < series->count; i++)
        add_band(&totals[i], &series->tracks[i].band);
}

struct series_pass *series_totals_begin(struct request *req, const struct series_query *query,
                                        const enum series_id *ids, size_t count,
                                        struct series_totals *totals)
{
    struct series_query as_stored = *query;
    as_stored.keeps_steps = query->step_s == 0;
    struct series_pass *pass = arena_new(req->arena, struct series_pass);
    *pass = (struct series_pass){ .take = add_bands, .context = totals };
    const struct series *series = series_pass_begin(req, pass, &as_stored, ids, count);
    for (size_t i = 0; series && i < count; i++)
        start_totals(req->arena, &series->tracks[i], &totals[i]);
    return pass;
}

int series_totals(struct request *req, const struct series_query *query, const enum series_id *ids,
                  size_t count, struct series_totals *totals, struct error *err)
{
    return series_pass_finish(series_totals_begin(req, query, ids, count, totals), err);
}

int64_t series_expected_s(struct request *req, struct window window)
{
    if (window_holds(window, req->now_s)) {
        window.end_s = req->now_s;
        request_is_live(req);
    }
    return MAX(window.end_s - window.start_s, 1);
}

/* snx11025-OST000e */
const char *series_target_name(const char *column)
{
    const char *dash = strrchr(column, '-');
    struct slice index = slice_of(dash);
    uint64_t number;
    const bool is_lustre = (slice_eat(&index, "-OST") || slice_eat(&index, "-MDT")) &&
                           index.size >= 4 && slice_to_hex(index, &number);
    return dash && is_lustre ? dash + 1 : column;
}
