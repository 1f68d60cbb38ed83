#include "resolvers/series/cursor.h"

#include "resolvers/config/server_names.h"
#include "resolvers/series/row_grid.h"

#include <math.h>

#define MISSING_ROWS_AT_ONCE ((size_t)4096)

/* A column that is a server has the name that the config gives it. */
static const char *column_name(const struct cursor *cursor, const char *stored)
{
    const enum series_id id = cursor->track->id;
    const char *name = id >= SERIES_CPU_LOAD && id <= SERIES_MD_NET_OUT_BYTES
                           ? server_name_find(cursor->buffers->req->config, slice_of(stored))
                           : NULL;
    return name ? name : stored;
}

static int join_columns(struct cursor *cursor, const struct names *names, struct error *err)
{
    struct arena *arena = cursor->buffers->req->arena;
    struct names *columns = &cursor->track->columns;
    vec_each(const char *, name, names)
        if (map_add(&cursor->arena, &cursor->columns, slice_of(column_name(cursor, *name))))
            names_add(arena, columns, column_name(cursor, *name));
    if (columns->count > SERIES_MAX_COLUMNS)
        return fail(err, EFBIG, "%s has more than %d components in this window",
                    series_name(cursor->track->id, cursor->query->extra), SERIES_MAX_COLUMNS);
    return 0;
}

static int describe_span(struct cursor *cursor, const struct series_span *span, struct error *err)
{
    struct series_track *track = cursor->track;
    const char *unit = span->unit ? span->unit : series_unit(track->id, span->origin);
    if (span == cursor->spans.items) {
        track->unit = unit;
        track->origin = span->origin;
        track->is_derived = true;
    } else if (strcmp(unit, track->unit) != 0) {
        return fail(err, EIO, "%s changes from %s to %s at %s; read the two sides apart",
                    series_name(track->id, span->extra), track->unit, unit,
                    time_text(span->start_s, TIME_ISO).text);
    }
    track->is_derived &= span->id != track->id;
    if (!names_contain(&track->providers, span->provider->base.name))
        names_add(cursor->buffers->req->arena, &track->providers, span->provider->base.name);

    cursor->finest_s = common_divisor(cursor->finest_s, span->step_s);
    cursor->extent.start_s = MIN(cursor->extent.start_s, span->start_s);
    cursor->extent.end_s = MAX(cursor->extent.end_s, span_end_s(span));
    const bool is_as_before = span != cursor->spans.items && span[-1].columns == span->columns;
    return is_as_before ? 0 : join_columns(cursor, span->columns, err);
}

int cursor_open(struct cursor *cursor, struct request *req, const struct series_query *query,
                struct series_track *track, struct error *err)
{
    *cursor =
        (struct cursor){ series_buffers_of(req), query, track, .extent = { INT64_MAX, INT64_MIN } };
    track->unit = series_unit(track->id, NULL);
    if (series_plan(req, query, track->id, &cursor->spans, err) < 0)
        return -1;
    vec_each(const struct series_span, span, &cursor->spans)
        if (describe_span(cursor, span, err) < 0)
            return -1;
    track->band.columns = track->columns.count;
    cursor->positions = arena_array(&cursor->arena, size_t, track->columns.count);
    return 0;
}

void cursor_close(struct cursor *cursor)
{
    arena_free(&cursor->arena);
    arena_free(&cursor->loaded.arena);
    arena_free(&cursor->sums.arena);
    arena_free(&cursor->weights.arena);
}

static void map_columns(struct cursor *cursor, const struct names *names)
{
    cursor->mapped = names;
    cursor->is_in_order = names->count == cursor->track->columns.count;
    for (size_t i = 0; i < names->count; i++) {
        cursor->positions[i] =
            map_find(&cursor->columns, slice_of(column_name(cursor, names->items[i])));
        cursor->is_in_order &= cursor->positions[i] == i;
    }
}

void cursor_keep_column(struct cursor *cursor, size_t column)
{
    struct series_track *track = cursor->track;
    track->columns = (struct names){ &track->columns.items[column], 1, 1 };
    track->band.columns = 1;
    cursor->is_narrowed = cursor->is_in_order = true;
}

/* A span without the track's one column still has its rows, and they are missing. */
static int load_column(struct cursor *cursor, struct series_loading *loading, struct error *err)
{
    const struct names *names = loading->span->columns;
    for (loading->column = 0; loading->column < names->count; loading->column++)
        if (strcmp(column_name(cursor, names->items[loading->column]),
                   cursor->track->columns.items[0]) == 0)
            return span_load(loading, cursor->track->id, &cursor->pending, err);

    const struct series_span *span = loading->span;
    const size_t rows = MIN(span->rows - loading->row, MISSING_ROWS_AT_ONCE);
    series_fill(cell_buffer_reserve(loading->buffer, rows), rows, NAN);
    cursor->pending = (struct series_band){ span_row_s(span, loading->row), span->step_s, rows, 1,
                                            loading->buffer->cells };
    return 0;
}

int cursor_load(struct cursor *cursor, struct error *err)
{
    if (cursor->pending.rows > 0 || cursor->span == cursor->spans.count)
        return 0;

    const struct series_span *span = &cursor->spans.items[cursor->span];
    struct series_loading loading = { cursor->buffers, span, cursor->next_row, ALL_COLUMNS,
                                      &cursor->loaded };
    if ((cursor->is_narrowed ? load_column(cursor, &loading, err)
                             : span_load(&loading, cursor->track->id, &cursor->pending, err)) < 0)
        return -1;
    if (!cursor->is_narrowed && span->columns != cursor->mapped)
        map_columns(cursor, span->columns);

    cursor->next_row += cursor->pending.rows;
    if (cursor->next_row == span->rows) {
        cursor->span++;
        cursor->next_row = 0;
    }
    return 0;
}

static void use_rows(struct series_band *pending, size_t rows)
{
    pending->cells = series_band_row(pending, rows);
    pending->start_s = series_band_time(pending, rows);
    pending->rows -= rows;
}

static bool takes_mean(const struct cursor *cursor)
{
    return !cursor->query->takes_first && series_datasets[cursor->track->id].kind != SERIES_COUNT;
}

/* Blends the first pending row into its row of the answer. A cell's weight is the time for which
 * it had values, in units of the finest step: 1 a row unless the step changes. */
static void blend_row(struct cursor *cursor)
{
    const struct series_band *from = &cursor->pending, *to = &cursor->track->band;
    const size_t offset = (size_t)((from->start_s - to->start_s) / to->step_s) * to->columns;
    double *sums = cursor->sums.cells + offset, *weights = cursor->weights.cells + offset;

    const int64_t steps = from->step_s / cursor->finest_s;
    const bool takes_first = cursor->query->takes_first;
    const double weight = (double)steps, factor = takes_mean(cursor) ? weight : 1;
    for (size_t i = 0; i < from->columns; i++) {
        const size_t position = cursor->positions[i];
        if (isnan(from->cells[i]) || (takes_first && weights[position] > 0))
            continue;
        sums[position] += from->cells[i] * factor;
        weights[position] += weight;
    }
}

/* Rows at the ends of the window are judged by the part that lies within it. */
static void finish_as_missing(struct cursor *cursor)
{
    const struct series_band *band = &cursor->track->band;
    for (size_t row = 0, i = 0; row < band->rows; row++) {
        const struct window whole = { series_band_time(band, row),
                                      series_band_time(band, row + 1) };
        const struct window part = window_common(whole, cursor->extent);
        const double weight = (double)MAX(part.end_s - part.start_s, 1) / (double)cursor->finest_s;
        for (size_t column = 0; column < band->columns; column++, i++)
            cursor->sums.cells[i] = fmax(weight - cursor->weights.cells[i], 0) / weight;
    }
}

static void finish_as_values(struct cursor *cursor)
{
    const struct series_band *band = &cursor->track->band;
    const bool is_mean = takes_mean(cursor);
    double *sums = cursor->sums.cells;
    const double *weights = cursor->weights.cells;
    for (size_t i = 0; i < band->rows * band->columns; i++)
        sums[i] = weights[i] == 0 ? (double)NAN : is_mean ? sums[i] / weights[i] : sums[i];
}

static int blend(struct cursor *cursor, struct error *err)
{
    struct series_band *band = &cursor->track->band;
    const size_t count = band->rows * band->columns;
    series_fill(cell_buffer_reserve(&cursor->sums, count), count, 0);
    series_fill(cell_buffer_reserve(&cursor->weights, count), count, 0);

    const int64_t end_s = series_band_time(band, band->rows);
    while (cursor->pending.rows > 0 && cursor->pending.start_s < end_s) {
        blend_row(cursor);
        use_rows(&cursor->pending, 1);
        if (cursor_load(cursor, err) < 0)
            return -1;
    }
    (cursor->query->shows_missing ? finish_as_missing : finish_as_values)(cursor);
    band->cells = cursor->sums.cells;
    return 0;
}

/* Where two sources meet out of step, the first row of one starts within the last of the other. */
static bool overlaps_next_span(const struct cursor *cursor)
{
    const struct series_band *band = &cursor->track->band;
    return !cursor->query->keeps_steps && cursor->next_row == 0 &&
           cursor->span < cursor->spans.count &&
           cursor->spans.items[cursor->span].start_s < series_band_time(band, band->rows);
}

/* Whether the pending rows are just what the band is to hold, which is the common case. */
static bool is_as_stored(const struct cursor *cursor)
{
    const struct series_band *band = &cursor->track->band, *pending = &cursor->pending;
    return !cursor->query->shows_missing && cursor->is_in_order && pending->rows >= band->rows &&
           pending->start_s == band->start_s && pending->step_s == band->step_s &&
           !overlaps_next_span(cursor);
}

int cursor_fill(struct cursor *cursor, struct error *err)
{
    if (!is_as_stored(cursor))
        return blend(cursor, err);
    cursor->track->band.cells = cursor->pending.cells;
    use_rows(&cursor->pending, cursor->track->band.rows);
    return 0;
}
