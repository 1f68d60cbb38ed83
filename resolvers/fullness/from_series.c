/* Fullness from a file system's time series, whatever their provider. */
#include "resolvers/fullness/cursor.h"
#include "resolvers/fullness/series_rows.h"

static bool serves(const struct fullness_query *query)
{
    return query->scope != SCOPE_LUSTRE || !series_is_other_storage(query->req->config, query->fs);
}

static int each(UNUSED const struct fullness_provider *self, const struct fullness_query *query,
                struct window window, fullness_fn *visit, void *context, struct error *err)
{
    const struct series_query thinned = { query->fs, window, FULLNESS_STEP_S, .step_is_least = true,
                                          .takes_first = true };
    AUTO_SERIES struct series *series = fullness_series_open(query, &thinned, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    AUTO_ARENA struct arena scratch = { 0 };
    const struct target_layout layout = fullness_series_layout(&scratch, series, query->measure);
    if (query->scope == SCOPE_LUSTRE && layout.parts == PARTS_WHOLE)
        return 0;
    struct fullness_sample sample = { 0 };
    int more, found = 0;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows; row++) {
            fullness_series_blank(&scratch, &layout, &sample);
            if (!fullness_series_take_row(series, &layout, row, sample.targets.items))
                continue;
            sample.at_s = MAX(series_band_time(&series->tracks[0].band, row), window.start_s);
            if (visit(context, &sample, err) < 0)
                return -1;
            found = 1;
        }
    return more < 0 ? -1 : found;
}

/* The window in which to look for the last row at or before `at_s`. */
static int find_search_window(const struct fullness_query *query, int64_t at_s,
                              struct window *window, struct error *err)
{
    if (at_s == LATEST_SAMPLE) {
        struct days days = { 0 };
        if (series_days(query->req, &(struct series_query){ query->fs }, &days, err) < 0)
            return -1;
        if (days.count == 0)
            return 0;
        at_s = day_window(days.items[days.count - 1]).end_s - 1;
    }
    *window = (struct window){ at_s - SAMPLE_MAX_AGE_S, at_s + 1 };
    return 1;
}

/* A target that missed the row at `last_s` keeps its last figures from the minutes before. The next
 * sample is looked for `ahead_s` further. */
static int read_around(const struct fullness_query *query, int64_t last_s, int64_t ahead_s,
                       struct fullness_sample *sample, struct error *err)
{
    struct request *req = query->req;
    const struct series_query around = { query->fs,
                                         { last_s - FULLNESS_STEP_S, last_s + ahead_s + 1 } };
    AUTO_SERIES struct series *series = fullness_series_open(query, &around, err);
    if (!series)
        return -1;

    const struct target_layout layout = fullness_series_layout(req->arena, series, query->measure);
    struct fullness_target *later = arena_array(req->arena, struct fullness_target, layout.count);
    *sample = (struct fullness_sample){ 0 };
    fullness_series_blank(req->arena, &layout, sample);
    int more = 0;
    while (sample->next_s == MISSING && (more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows && sample->next_s == MISSING;
             row++) {
            const int64_t row_s = series_band_time(&series->tracks[0].band, row);
            const bool is_later = row_s > last_s;
            if (fullness_series_take_row(series, &layout, row,
                                         is_later ? later : sample->targets.items))
                *(is_later ? &sample->next_s : &sample->at_s) = row_s;
        }
    return more < 0 ? -1 : sample->at_s != MISSING;
}

/* Whether a wider search could add nothing: every target has figures, and the next row is near. */
static bool is_complete(const struct fullness_sample *sample)
{
    vec_each(const struct fullness_target, target, &sample->targets)
        if (target->state & TARGET_UNAVAILABLE)
            return false;
    return sample->next_s != MISSING && sample->next_s - sample->at_s <= FULLNESS_STEP_S;
}

static int at(UNUSED const struct fullness_provider *self, const struct fullness_query *query,
              int64_t at_s, struct fullness_sample *sample, struct error *err)
{
    if (query->cursor && fullness_cursor_at(query->cursor, at_s, query->req->arena, sample))
        return 1;

    /* There is usually a row near `at_s`, and searching for it first would decompress the same
     * chunks twice. */
    if (at_s != LATEST_SAMPLE) {
        const int is_near = read_around(query, at_s, FULLNESS_STEP_S, sample, err);
        if (is_near < 0 && error_is_outage(err))
            return -1;
        if (is_near > 0 && is_complete(sample))
            return 1;
    }

    struct series_query before = { query->fs };
    const struct fullness_datasets *datasets = fullness_datasets(query->measure);
    struct series_track tracks[FULLNESS_MAX_ROLES];
    int found = find_search_window(query, at_s, &before.window, err);
    if (found > 0)
        found = series_last(query->req, &before, datasets->ids, datasets->roles, tracks, err);
    if (found <= 0)
        return found < 0 && err->code != ENOENT ? -1 : 0;

    /* The next sample may be in the next day's file. Damage there must not fail this day. */
    const int64_t last_s = tracks[0].band.start_s;
    found = read_around(query, last_s, FULLNESS_STEP_S, sample, err);
    if (found >= 0 || err->code != EIO)
        return found;
    const struct error cause = *err;
    found = read_around(query, last_s, 0, sample, err);
    if (found >= 0)
        request_do_without(query->req, &cause);
    return found;
}

const struct fullness_provider fullness_from_series = {
    { PROVIDES_FULLNESS, "series", .rank = 100, .alias = "hdf5" },
    serves,
    each,
    fullness_series_exists,
    at,
    .excludes_df = fullness_series_exclude_df,
};
