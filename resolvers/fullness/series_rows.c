#include "resolvers/fullness/series_rows.h"

#include "connectors/lustre/target.h"

#include <math.h>
#include <stdio.h>

#define LONG_NAME_HEAD 50 /* bytes kept of a name that is too long for a target */

/* Each kind of figure has two tracks, by role. Only bytes have the last kind. */
enum {
    USED = 0,
    TOTAL = FULLNESS_USED_TRACKS,
    AVAIL = 4,
    TRACKS = 6
};
static const enum series_id datasets[][TRACKS] = {
    [FULLNESS_BYTES] = { SERIES_MD_BYTES_USED, SERIES_BYTES_USED, SERIES_MD_BYTES_TOTAL,
                         SERIES_BYTES_TOTAL, SERIES_MD_BYTES_AVAIL, SERIES_BYTES_AVAIL },
    [FULLNESS_INODES] = { SERIES_MD_INODES_USED, SERIES_INODES_USED, SERIES_MD_INODES_TOTAL,
                          SERIES_INODES_TOTAL },
};

const enum series_id *fullness_series_ids(enum fullness_measure measure)
{
    return datasets[measure];
}

/* An archive may lack the available space, and must not fail with a server that might have it. */
struct series *fullness_series_open(const struct fullness_query *query,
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
struct target_layout fullness_series_layout(struct arena *arena, const struct series *series)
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

bool fullness_series_has(const struct series *series, const struct target_columns *target,
                         size_t row)
{
    return is_figure(
        series_band_row(&series->tracks[USED + target->group].band, row)[target->used]);
}

bool fullness_series_take_row(const struct series *series, const struct target_layout *layout,
                              size_t row, enum fullness_measure measure,
                              struct fullness_target *targets)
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

/* One Lustre name is enough. A single column of data with any other name is the whole. */
static enum fullness_parts parts_of(const struct target_layout *layout)
{
    vec_each(const struct target_columns, target, layout)
        if (target->id.index != FULLNESS_NO_INDEX)
            return PARTS_LUSTRE;
    return layout->count == 1 && layout->items[0].id.role == TARGET_DATA ? PARTS_WHOLE
                                                                         : PARTS_TARGETS;
}

void fullness_series_blank(struct arena *arena, const struct target_layout *layout,
                           struct fullness_sample *sample)
{
    *sample = (struct fullness_sample){ MISSING, MISSING, "series", sample->targets,
                                        .parts = parts_of(layout) };
    sample->targets.count = 0;
    vec_each(const struct target_columns, target, layout)
        *vec_push(arena, &sample->targets) =
            (struct fullness_target){ target->id, TARGET_UNAVAILABLE, MISSING, MISSING, MISSING };
}

static bool is_figure_of_role(const void *role, const char *column, double cell)
{
    struct target id;
    return is_figure(cell) &&
           (!parse_lustre_name(column, &id) || id.role == *(const enum target_role *)role);
}

int fullness_series_exists(const struct fullness_query *query, enum target_role role,
                           struct window window, struct error *err)
{
    const struct series_query whole = { query->fs, window };
    return series_has_cell(query->req, &whole, datasets[query->measure][USED + role],
                           is_figure_of_role, &role, err);
}
