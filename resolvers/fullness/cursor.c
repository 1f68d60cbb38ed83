#include "resolvers/fullness/cursor.h"

#include "resolvers/fullness/series_rows.h"

struct fullness_cursor {
    struct fullness_query query;
    struct window moments;
    bool is_opened;
    struct series *series; /* NULL once it has ended or failed, or its step has changed */
    struct target_layout layout;
    int64_t step_s;
    size_t row; /* of the current band: the first that has not been taken */

    struct fullness_sample sample; /* each target's last figures */
    int64_t *seen_s;               /* and when each had them */
};

struct fullness_cursor *fullness_cursor_new(struct request *req, const char *fs,
                                            struct window moments)
{
    struct fullness_cursor *cursor = arena_new(req->arena, struct fullness_cursor);
    *cursor = (struct fullness_cursor){ { req, fs, FULLNESS_BYTES }, moments };
    return cursor;
}

static void open_series(struct fullness_cursor *cursor)
{
    struct arena *arena = cursor->query.req->arena;
    const struct series_query rows = { cursor->query.fs,
                                       { cursor->moments.start_s - FULLNESS_STEP_S,
                                         cursor->moments.end_s + FULLNESS_STEP_S },
                                       .keeps_steps = true };
    struct error ignored; /* the provider's own search meets the same failure */
    cursor->is_opened = true;
    cursor->series = fullness_series_open(&cursor->query, &rows, &ignored);
    if (!cursor->series)
        return;
    cursor->layout = fullness_series_layout(arena, cursor->series, FULLNESS_BYTES);
    fullness_series_blank(arena, &cursor->layout, &cursor->sample);
    cursor->seen_s = arena_array(arena, int64_t, cursor->layout.count);
}

/* The time of the next row, or MISSING. */
static int64_t peek(struct fullness_cursor *cursor)
{
    while (cursor->series && cursor->row == cursor->series->tracks[0].band.rows) {
        struct error ignored;
        const struct series_band *band = &cursor->series->tracks[0].band;
        if (series_next(cursor->series, &ignored) <= 0 ||
            (cursor->step_s && cursor->step_s != band->step_s))
            series_close(&cursor->series);
        else
            cursor->step_s = band->step_s;
        cursor->row = 0;
    }
    return cursor->series ? series_band_time(&cursor->series->tracks[0].band, cursor->row)
                          : MISSING;
}

static void take_row(struct fullness_cursor *cursor, int64_t row_s)
{
    if (fullness_series_take_row(cursor->series, &cursor->layout, cursor->row,
                                 cursor->sample.targets.items))
        cursor->sample.at_s = row_s;
    for (size_t i = 0; i < cursor->layout.count; i++)
        if (fullness_series_has(cursor->series, &cursor->layout.items[i], cursor->row))
            cursor->seen_s[i] = row_s;
}

static bool row_has_figures(const struct fullness_cursor *cursor)
{
    vec_each(const struct target_columns, target, &cursor->layout)
        if (fullness_series_has(cursor->series, target, cursor->row))
            return true;
    return false;
}

bool fullness_cursor_at(struct fullness_cursor *cursor, int64_t at_s, struct arena *arena,
                        struct fullness_sample *sample)
{
    if (!cursor->is_opened)
        open_series(cursor);
    int64_t row_s;
    for (; (row_s = peek(cursor)) != MISSING && (row_s <= at_s || !row_has_figures(cursor));
         cursor->row++)
        take_row(cursor, row_s);

    const int64_t last_s = cursor->sample.at_s;
    if (row_s == MISSING || last_s == MISSING || last_s > at_s || last_s < at_s - SAMPLE_MAX_AGE_S)
        return false;

    /* Within a gap, the provider looks back from the last row and not from the moment. */
    const bool is_in_gap = row_s > last_s + FULLNESS_STEP_S;
    for (size_t i = 0; i < cursor->layout.count; i++)
        if (cursor->seen_s[i] < (is_in_gap ? last_s : at_s) - FULLNESS_STEP_S)
            return false;
    *sample = (struct fullness_sample){ 0 };
    cursor->sample.next_s = is_in_gap ? MISSING : row_s;
    fullness_sample_copy(arena, sample, &cursor->sample);
    return true;
}
