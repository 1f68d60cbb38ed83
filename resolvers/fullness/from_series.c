/* Fullness from a file system's time series, whatever their provider. */
#include "connectors/lustre/target.h"
#include "resolvers/fullness/provider.h"
#include "resolvers/series/series.h"

#include <math.h>
#include <stdio.h>

#define THINNED_STEP_S (5 * MINUTE_S)
#define LONG_NAME_HEAD 50 /* bytes kept of a name that is too long for a target */

/* Each kind of figure has two tracks, by role. Only bytes have the last kind. */
enum {
    USED = 0,
    TOTAL = 2,
    AVAIL = 4,
    TRACKS = 6
};
static const enum series_id datasets[][TRACKS] = {
    [FULLNESS_BYTES] = { SERIES_MD_BYTES_USED, SERIES_BYTES_USED, SERIES_MD_BYTES_TOTAL,
                         SERIES_BYTES_TOTAL, SERIES_MD_BYTES_AVAIL, SERIES_BYTES_AVAIL },
    [FULLNESS_INODES] = { SERIES_MD_INODES_USED, SERIES_INODES_USED, SERIES_MD_INODES_TOTAL,
                          SERIES_INODES_TOTAL },
};

/* An archive may lack the available space, and must not fail with a server that might have it. */
static struct series *open_tracks(const struct fullness_query *query,
                                  const struct series_query *rows, struct error *err)
{
    const enum series_id *ids = datasets[query->measure];
    const size_t count = query->measure == FULLNESS_BYTES ? TRACKS : AVAIL;
    struct series *series = series_open(query->req, rows, ids, count, err);
    if (series || count == AVAIL || err->code == ENOENT)
        return series;
    const struct error cause = *err;
    series = series_open(query->req, rows, ids, AVAIL, err);
    if (series)
        request_do_without(query->req, &cause);
    return series;
}

/* Where one target's cells are. A column that it does not have is SIZE_MAX. */
struct target_columns {
    struct target id;
    enum target_role group; /* of its tracks */
    size_t used, total, avail;
};
struct target_layout VEC_OF(struct target_columns);

static int compare_targets(const void *left, const void *right)
{
    const struct target *a = &((const struct target_columns *)left)->id;
    const struct target *b = &((const struct target_columns *)right)->id;
    const int order = COMPARE(target_rank(*a), target_rank(*b));
    return order ? order : series_compare_names(a->name, b->name);
}

static size_t find_column(const struct series *series, size_t track, const char *name, size_t guess)
{
    for (size_t i = 0; track < series->count && i < series->tracks[track].columns.count; i++) {
        const struct names *columns = &series->tracks[track].columns;
        if (strcmp(columns->items[(guess + i) % columns->count], name) == 0)
            return (guess + i) % columns->count;
    }
    return SIZE_MAX;
}

static bool parse_lustre_name(const char *column, struct target *id)
{
    struct slice fs;
    return lustre_target_parse(slice_of(series_target_name(column)), &fs, id);
}

/* A name that is too long ends in a hash of the whole, so that it stays apart from the others. */
static struct target unnumbered_target(enum target_role role, const char *name)
{
    struct target id = { role, FULLNESS_NO_INDEX };
    if (snprintf(id.name, sizeof id.name, "%s", name) <= TARGET_NAME_MAX)
        return id;
    size_t kept = LONG_NAME_HEAD;
    while (kept > 0 && (name[kept] & 0xc0) == 0x80) /* within a UTF-8 character */
        kept--;
    snprintf(id.name + kept, sizeof id.name - kept, "...%08x",
             (unsigned)hash_bytes(slice_of(name), 0));
    return id;
}

/* A Lustre name tells the role, even if one metric put OSTs and MDTs into the same dataset. Any
 * other column, and a second one with the same Lustre name, is a target under its whole name. */
static struct target_layout find_layout(struct arena *arena, const struct series *series)
{
    struct target_layout layout = { 0 };
    struct map lustre_names = { 0 };
    for (enum target_role group = TARGET_METADATA; group <= TARGET_DATA; group++)
        for (size_t i = 0; i < series->tracks[USED + group].columns.count; i++) {
            const char *column = series->tracks[USED + group].columns.items[i];
            struct target id;
            const bool is_lustre = parse_lustre_name(column, &id);
            if (is_lustre && id.role != group &&
                find_column(series, USED + id.role, column, i) != SIZE_MAX)
                continue;
            if (!is_lustre || !map_add(arena, &lustre_names, slice_of(id.name)))
                id = unnumbered_target(is_lustre ? id.role : group, column);
            *vec_push(arena, &layout) =
                (struct target_columns){ id, group, i,
                                         find_column(series, TOTAL + group, column, i),
                                         find_column(series, AVAIL + group, column, i) };
        }
    vec_sort(&layout, compare_targets);
    return layout;
}

static bool is_figure(double cell)
{
    return cell >= 0 && cell < 0x1p63;
}

static int64_t figure_at(const struct series *series, size_t track, size_t row, size_t column)
{
    if (column == SIZE_MAX)
        return MISSING;
    const double cell = series_band_row(&series->tracks[track].band, row)[column];
    return is_figure(cell) ? llround(cell) : MISSING;
}

/* Puts the cells of one row into a sample's targets, over any figures from an earlier row. Says
 * whether the row had any. */
static bool take_row(const struct series *series, const struct target_layout *layout, size_t row,
                     enum fullness_measure measure, struct fullness_target *targets)
{
    bool has_cells = false;
    for (size_t i = 0; i < layout->count; i++) {
        const struct target_columns *target = &layout->items[i];
        const int64_t used = figure_at(series, USED + target->group, row, target->used);
        const int64_t total = figure_at(series, TOTAL + target->group, row, target->total);
        if (used == MISSING)
            continue;
        const int64_t avail = measure == FULLNESS_INODES && total >= used
                                  ? total - used
                                  : figure_at(series, AVAIL + target->group, row, target->avail);
        targets[i] = (struct fullness_target){ target->id, 0, total, used, avail };
        has_cells = true;
    }
    return has_cells;
}

static void blank_sample(struct arena *arena, const struct target_layout *layout,
                         struct fullness_sample *sample)
{
    *sample = (struct fullness_sample){ MISSING, MISSING, "series", sample->targets };
    sample->targets.count = 0;
    vec_each(const struct target_columns, target, layout)
        *vec_push(arena, &sample->targets) =
            (struct fullness_target){ target->id, TARGET_UNAVAILABLE, MISSING, MISSING, MISSING };
}

static int each(const struct fullness_query *query, struct window window, fullness_fn *visit,
                void *context, struct error *err)
{
    const struct series_query thinned = { query->fs, window, THINNED_STEP_S, .step_is_least = true,
                                          .takes_first = true };
    AUTO_SERIES struct series *series = open_tracks(query, &thinned, err);
    if (!series)
        return err->code == ENOENT ? 0 : -1;

    AUTO_ARENA struct arena scratch = { 0 };
    const struct target_layout layout = find_layout(&scratch, series);
    struct fullness_sample sample = { 0 };
    int more, found = 0;
    while ((more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows; row++) {
            blank_sample(&scratch, &layout, &sample);
            if (!take_row(series, &layout, row, query->measure, sample.targets.items))
                continue;
            sample.at_s = MAX(series_band_time(&series->tracks[0].band, row), window.start_s);
            if (visit(context, &sample, err) < 0)
                return -1;
            found = 1;
        }
    return more < 0 ? -1 : found;
}

static bool is_figure_of_role(const void *role, const char *column, double cell)
{
    struct target id;
    return is_figure(cell) &&
           (!parse_lustre_name(column, &id) || id.role == *(const enum target_role *)role);
}

static int exists(const struct fullness_query *query, enum target_role role, struct window window,
                  struct error *err)
{
    const struct series_query whole = { query->fs, window };
    return series_has_cell(query->req, &whole, datasets[query->measure][USED + role],
                           is_figure_of_role, &role, err);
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
                                         { last_s - THINNED_STEP_S, last_s + ahead_s + 1 } };
    AUTO_SERIES struct series *series = open_tracks(query, &around, err);
    if (!series)
        return -1;

    const struct target_layout layout = find_layout(req->arena, series);
    struct fullness_target *later = arena_array(req->arena, struct fullness_target, layout.count);
    *sample = (struct fullness_sample){ 0 };
    blank_sample(req->arena, &layout, sample);
    int more = 0;
    while (sample->next_s == MISSING && (more = series_next(series, err)) > 0)
        for (size_t row = 0; row < series->tracks[0].band.rows && sample->next_s == MISSING;
             row++) {
            const int64_t row_s = series_band_time(&series->tracks[0].band, row);
            const bool is_later = row_s > last_s;
            if (take_row(series, &layout, row, query->measure,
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
    return sample->next_s != MISSING && sample->next_s - sample->at_s <= THINNED_STEP_S;
}

static int at(const struct fullness_query *query, int64_t at_s, struct fullness_sample *sample,
              struct error *err)
{
    /* There is usually a row near `at_s`, and searching for it first would decompress the same
     * chunks twice. */
    if (at_s != LATEST_SAMPLE) {
        const int is_near = read_around(query, at_s, THINNED_STEP_S, sample, err);
        if (is_near < 0 && error_is_outage(err))
            return -1;
        if (is_near > 0 && is_complete(sample))
            return 1;
    }

    struct series_query before = { query->fs };
    struct series_track tracks[TOTAL]; /* those of what is used */
    int found = find_search_window(query, at_s, &before.window, err);
    if (found > 0)
        found = series_last(query->req, &before, datasets[query->measure], COUNT_OF(tracks), tracks,
                            err);
    if (found <= 0)
        return found < 0 && err->code != ENOENT ? -1 : 0;

    /* The next sample may be in the next day's file. Damage there must not fail this day. */
    const int64_t last_s = tracks[0].band.start_s;
    found = read_around(query, last_s, THINNED_STEP_S, sample, err);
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
    each,
    exists,
    at,
};
