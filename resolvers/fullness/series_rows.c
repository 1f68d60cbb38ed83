#include "resolvers/fullness/series_rows.h"

#include "connectors/lustre/target.h"

#include <math.h>

static const struct fullness_datasets of_bytes = { 2,
                                                   6,
                                                   { SERIES_MD_BYTES_USED, SERIES_BYTES_USED,
                                                     SERIES_MD_BYTES_TOTAL, SERIES_BYTES_TOTAL,
                                                     SERIES_MD_BYTES_AVAIL, SERIES_BYTES_AVAIL } };
static const struct fullness_datasets of_inodes = {
    2, 4, { SERIES_MD_INODES_USED, SERIES_INODES_USED, SERIES_MD_INODES_TOTAL, SERIES_INODES_TOTAL }
};
static const struct fullness_datasets of_pools = {
    1, 3, { SERIES_POOL_BYTES_USED, SERIES_POOL_BYTES_TOTAL, SERIES_POOL_BYTES_AVAIL }
};

const struct fullness_datasets *fullness_datasets(enum fullness_measure measure)
{
    return measure == FULLNESS_INODES  ? &of_inodes
           : measure == FULLNESS_POOLS ? &of_pools
                                       : &of_bytes;
}

/* An archive may lack the available space, and must not fail with a server that might have it. */
struct series *fullness_series_open(const struct fullness_query *query,
                                    const struct series_query *rows, struct error *err)
{
    const struct fullness_datasets *datasets = fullness_datasets(query->measure);
    const size_t without_avail = 2 * datasets->roles;
    struct series *series = series_open(query->req, rows, datasets->ids, datasets->count, err);
    if (series || datasets->count == without_avail || err->code == ENOENT)
        return series;
    const struct error cause = *err;
    series = series_open(query->req, rows, datasets->ids, without_avail, err);
    if (series)
        request_do_without(query->req, &cause);
    return series;
}

static int compare_targets(const void *left, const void *right)
{
    return fullness_compare_targets(&((const struct target_columns *)left)->id,
                                    &((const struct target_columns *)right)->id);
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

static bool is_whole(const char *column)
{
    return strcmp(column, SERIES_WHOLE) == 0;
}

static void add_target(struct arena *arena, const struct series *series, struct target id,
                       size_t track, size_t column, struct target_layout *layout)
{
    const size_t roles = fullness_datasets(layout->measure)->roles;
    const char *name = series->tracks[track].columns.items[column];
    *vec_push(arena, layout) =
        (struct target_columns){ id, track, column,
                                 find_column(series, track + roles, name, column),
                                 find_column(series, track + 2 * roles, name, column) };
}

/* A Lustre name tells the role, even if one metric put OSTs and MDTs into the same dataset. Any
 * other column, and a second one with the same Lustre name, is a target under its whole name. */
static void add_targets(struct arena *arena, const struct series *series,
                        struct target_layout *layout)
{
    struct map lustre_names = { 0 };
    for (enum target_role track = TARGET_METADATA; track <= TARGET_DATA; track++)
        for (size_t i = 0; i < series->tracks[track].columns.count; i++) {
            const char *column = series->tracks[track].columns.items[i];
            struct target id;
            const bool is_lustre = parse_lustre_name(column, &id);
            if (is_lustre && id.role != track &&
                find_column(series, id.role, column, i) != SIZE_MAX)
                continue;
            if (!is_lustre || !map_add(arena, &lustre_names, slice_of(id.name)))
                id = fullness_target_named(is_lustre ? id.role : track, column);
            add_target(arena, series, id, track, i, layout);
        }
    layout->parts = lustre_names.count ? PARTS_LUSTRE : PARTS_TARGETS;
}

/* The whole has no metadata target, because an exporter counts those disks in the whole too. */
struct target_layout fullness_series_layout(struct arena *arena, const struct series *series,
                                            enum fullness_measure measure)
{
    struct target_layout layout = { .measure = measure, .parts = PARTS_TARGETS };
    const size_t track = fullness_datasets(measure)->roles - 1;
    const struct names *columns = &series->tracks[track].columns;
    if (measure != FULLNESS_POOLS && columns->count == 1 && is_whole(columns->items[0]))
        layout.parts = PARTS_WHOLE;
    else if (measure != FULLNESS_POOLS)
        add_targets(arena, series, &layout);

    if (measure == FULLNESS_POOLS || (layout.parts == PARTS_WHOLE && measure != FULLNESS_DISKS))
        for (size_t i = 0; i < columns->count; i++)
            add_target(arena, series, fullness_target_named(TARGET_DATA, columns->items[i]), track,
                       i, &layout);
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
    return is_figure(series_band_row(&series->tracks[target->track].band, row)[target->used]);
}

bool fullness_series_take_row(const struct series *series, const struct target_layout *layout,
                              size_t row, struct fullness_target *targets)
{
    const size_t roles = fullness_datasets(layout->measure)->roles;
    bool has_cells = false;
    for (size_t i = 0; i < layout->count; i++) {
        const struct target_columns *target = &layout->items[i];
        const int64_t used = figure_at(series, target->track, row, target->used);
        const int64_t total = figure_at(series, target->track + roles, row, target->total);
        if (used == MISSING)
            continue;
        const int64_t avail =
            layout->measure == FULLNESS_INODES && total >= used
                ? total - used
                : figure_at(series, target->track + 2 * roles, row, target->avail);
        targets[i] = (struct fullness_target){ target->id, 0, total, used, avail };
        has_cells = true;
    }
    return has_cells;
}

void fullness_series_blank(struct arena *arena, const struct target_layout *layout,
                           struct fullness_sample *sample)
{
    *sample = (struct fullness_sample){ MISSING, MISSING, "series", sample->targets,
                                        .parts = layout->parts };
    sample->targets.count = 0;
    vec_each(const struct target_columns, target, layout)
        *vec_push(arena, &sample->targets) =
            (struct fullness_target){ target->id, TARGET_UNAVAILABLE, MISSING, MISSING, MISSING };
}

struct cell_search {
    const struct fullness_query *query;
    enum target_role role;
    bool *is_of_other_kind; /* than the query asks for, so that the search has ended in vain */
};

static bool ends_search(const void *context, const char *column, double cell)
{
    const struct cell_search *search = context;
    const struct fullness_query *query = search->query;
    struct target id;
    if (!is_figure(cell) || query->measure == FULLNESS_POOLS)
        return is_figure(cell);
    const bool is_lustre = parse_lustre_name(column, &id);
    *search->is_of_other_kind = is_whole(column)
                                    ? search->role != TARGET_DATA || query->scope == SCOPE_LUSTRE ||
                                          query->measure == FULLNESS_DISKS
                                    : is_lustre && query->scope == SCOPE_OTHERS;
    return *search->is_of_other_kind || !is_lustre || id.role == search->role;
}

int fullness_series_exists(UNUSED const struct fullness_provider *self,
                           const struct fullness_query *query, enum target_role role,
                           struct window window, struct error *err)
{
    const struct fullness_datasets *datasets = fullness_datasets(query->measure);
    if (datasets->roles == 1 && role != TARGET_DATA)
        return 0;
    bool is_of_other_kind = false;
    const int found = series_has_cell(query->req, &(struct series_query){ query->fs, window },
                                      datasets->ids[datasets->roles == 1 ? 0 : role], ends_search,
                                      &(struct cell_search){ query, role, &is_of_other_kind }, err);
    return is_of_other_kind ? 0 : found;
}

static bool is_of_lustre(UNUSED const void *context, const char *column, double cell)
{
    struct target id;
    return is_figure(cell) && parse_lustre_name(column, &id);
}

/* One byte. The last day decides. A series with pools may be Ceph's, whose bytes are raw. */
static int make_exclusion(struct request *req, const void *context, struct slice *bytes,
                          struct error *err)
{
    const struct fullness_query *query = context;
    struct series_query last_day = { query->fs };
    struct days days = { 0 };
    if (series_days(req, &last_day, &days, err) < 0)
        return -1;
    int found = 0;
    if (days.count) {
        last_day.window = day_window(days.items[days.count - 1]);
        found = series_has_cell(req, &last_day, SERIES_BYTES_USED, is_of_lustre, NULL, err);
        if (found == 0 && query->measure == FULLNESS_BYTES)
            found = series_exists(req, &last_day, SERIES_POOL_BYTES_USED, err);
    }
    *bytes = slice_of(found > 0 ? "y" : "n");
    return MIN(found, 0);
}

bool fullness_series_exclude_df(const struct fullness_query *query)
{
    struct request *req = query->req;
    struct slice answer;
    struct error err;
    const char *key =
        arena_printf(req->arena, "series exclude df %d %s", query->measure, query->fs);
    if (request_memo_or_last(req, key, make_exclusion, query, &answer, &err) == 0)
        return slice_is(answer, "y");
    request_do_without(req, &err);
    return false;
}
