#include "resolvers/series/reader.h"

#define BAND_CELLS ((size_t)(256 * KIB)) /* over all tracks, when cells have to be made */

/* The least step that every stored one divides, and the time that the spans cover. */
static int measure(struct series *series, struct error *err)
{
    series->extent = (struct window){ INT64_MAX, INT64_MIN };
    series->step_s = 1;
    for (size_t i = 0; i < series->count; i++) {
        const struct cursor *cursor = &series->state->cursors[i];
        series->extent.start_s = MIN(series->extent.start_s, cursor->extent.start_s);
        series->extent.end_s = MAX(series->extent.end_s, cursor->extent.end_s);
        series->state->columns += series->tracks[i].columns.count;

        vec_each(const struct series_span, span, &cursor->spans) {
            series->step_s *= span->step_s / common_divisor(series->step_s, span->step_s);
            if (series->step_s > SERIES_MAX_STEP_S)
                return fail(err, EFBIG, "the time steps of %s have nothing in common",
                            series_name(span->id, span->extra));
        }
    }
    return 0;
}

/* A span with the longest step sets the phase, so that its rows come through unchanged. */
static int64_t stored_origin_s(const struct series *series)
{
    for (size_t i = 0; i < series->count; i++)
        vec_each(const struct series_span, span, &series->state->cursors[i].spans)
            if (span->step_s == series->step_s)
                return span->start_s;
    return day_start_s(day_of(series->extent.start_s));
}

static int choose_grid(struct series *series, struct error *err)
{
    struct series_state *state = series->state;
    const struct series_query *query = &state->query;
    const int64_t stored_s = series->step_s;
    const int64_t step_s =
        query->step_is_least ? row_grid_round_step(query->step_s, stored_s) : query->step_s;

    if (step_s % stored_s != 0)
        return fail(err, ENOENT, "%s is stored in steps of %lld s: ask for a multiple of that",
                    query->fs, (long long)stored_s);
    state->grid = step_s == 0
                      ? (struct row_grid){ ROW_GRID_EVEN, stored_origin_s(series), stored_s }
                      : row_grid_for_step(step_s, query->window.start_s);
    series->step_s = state->grid.step_s;
    if (!query->keeps_steps) {
        /* The last stored row goes wholly to the row that holds its label. */
        int64_t last_s = INT64_MIN;
        for (size_t i = 0; i < series->count; i++)
            vec_each(const struct series_span, span, &state->cursors[i].spans)
                last_s = MAX(last_s, span_end_s(span) - span->step_s);
        series->extent.start_s = row_grid_row(&state->grid, series->extent.start_s).start_s;
        series->extent.end_s = row_grid_row(&state->grid, last_s).end_s;
    }
    state->next_s = series->extent.start_s;
    return 0;
}

static int fail_absent(const struct series *series, struct error *err)
{
    const struct series_query *query = &series->state->query;
    return fail(err, ENOENT, "%s has no %s from %s to %s", query->fs,
                series->count == 1 ? series_name(series->tracks[0].id, query->extra)
                                   : "such series",
                time_text(query->window.start_s, TIME_ISO).text,
                time_text(query->window.end_s, TIME_ISO).text);
}

static int prepare(struct request *req, struct series *series, struct error *err)
{
    struct series_state *state = series->state;
    for (size_t i = 0; i < series->count; i++)
        if (cursor_open(&state->cursors[i], req, &state->query, &series->tracks[i], err) < 0)
            return -1;
    if (measure(series, err) < 0)
        return -1;
    return state->columns == 0 ? fail_absent(series, err) : choose_grid(series, err);
}

static void close_cursors(void *context)
{
    const struct series *series = context;
    for (size_t i = 0; i < series->count; i++)
        cursor_close(&series->state->cursors[i]);
}

struct series *series_open(struct request *req, const struct series_query *query,
                           const enum series_id *ids, size_t count, struct error *err)
{
    struct series *series = arena_new(req->arena, struct series);
    series->count = count;
    series->tracks = arena_array(req->arena, struct series_track, count);
    series->state = arena_new(req->arena, struct series_state);
    series->state->query = *query;
    series->state->cursors = arena_array(req->arena, struct cursor, count);
    for (size_t i = 0; i < count; i++)
        series->tracks[i].id = ids[i];
    arena_defer(req->arena, close_cursors, series);
    return prepare(req, series, err) < 0 ? NULL : series;
}

struct series *series_open_extra(struct request *req, const struct series_query *query,
                                 const char *extra, struct error *err)
{
    struct series_query named = *query;
    named.extra = extra;
    return series_open(req, &named, &(enum series_id){ SERIES_EXTRA }, 1, err);
}

void series_keep_column(struct series *series, size_t track, size_t column)
{
    if (series->tracks[track].columns.count == 0)
        return;
    series->state->columns -= series->tracks[track].columns.count - 1;
    cursor_keep_column(&series->state->cursors[track], column);
}

void series_close(struct series **series)
{
    if (*series)
        close_cursors(*series);
    *series = NULL;
}

/* The times of the next band: rows of one length, which stop where some track's loaded rows do. */
static struct series_band next_on_grid(const struct series *series)
{
    const struct series_state *state = series->state;
    const struct window row = row_grid_row(&state->grid, state->next_s);
    struct series_band band = { row.start_s, row.end_s - row.start_s,
                                row_grid_run(&state->grid, row) };

    for (size_t i = 0; i < series->count; i++) {
        const struct series_band *pending = &state->cursors[i].pending;
        if (pending->rows == 0 || pending->step_s != band.step_s)
            continue;
        const int64_t rows_before = (pending->start_s - band.start_s) / band.step_s;
        band.rows = MIN(band.rows, rows_before > 0 ? (size_t)rows_before : pending->rows);
    }
    return band;
}

/* The same for rows at whatever step is stored just then. A gap goes on at the last step. */
static struct series_band next_as_stored(const struct series *series)
{
    struct series_state *state = series->state;
    int64_t first_s = INT64_MAX;
    for (size_t i = 0; i < series->count; i++)
        if (state->cursors[i].pending.rows > 0)
            first_s = MIN(first_s, state->cursors[i].pending.start_s);
    if (first_s - state->next_s >= state->grid.step_s)
        return (struct series_band){ state->next_s, state->grid.step_s,
                                     (size_t)((first_s - state->next_s) / state->grid.step_s) };

    struct series_band band = { first_s, 1, SIZE_MAX };
    for (size_t i = 0; i < series->count; i++) {
        const struct series_band *pending = &state->cursors[i].pending;
        if (pending->rows > 0 && pending->start_s - first_s < pending->step_s)
            band.step_s = MAX(band.step_s, pending->step_s);
    }
    for (size_t i = 0; i < series->count; i++) {
        const struct series_band *pending = &state->cursors[i].pending;
        const bool has_begun = pending->start_s - first_s < band.step_s;
        const int64_t until_s = series_band_time(pending, has_begun ? pending->rows : 0);
        if (pending->rows > 0)
            band.rows = MIN(band.rows, (size_t)MAX((until_s - first_s) / band.step_s, 1));
    }
    state->grid.step_s = band.step_s;
    return band;
}

int reader_next(struct series *series, struct error *err)
{
    struct series_state *state = series->state;
    bool has_rows = false;
    for (size_t i = 0; i < series->count; i++) {
        if (cursor_load(&state->cursors[i], err) < 0)
            return -1;
        has_rows |= state->cursors[i].pending.rows > 0;
    }
    if (!has_rows)
        return 0;

    struct series_band band = (state->query.keeps_steps ? next_as_stored : next_on_grid)(series);
    const int64_t rows_left = (series->extent.end_s - band.start_s + band.step_s - 1) / band.step_s;
    band.rows = MIN(MIN(band.rows, BAND_CELLS / state->columns), (size_t)MAX(rows_left, 1));
    band.rows = MAX(band.rows, 1);
    state->next_s = series_band_time(&band, band.rows);

    for (size_t i = 0; i < series->count; i++) {
        band.columns = series->tracks[i].columns.count;
        series->tracks[i].band = band;
        if (cursor_fill(&state->cursors[i], err) < 0)
            return -1;
    }
    return 1;
}
