/* The TOKIO Time Series layout: <group>/<name> is a matrix with time down, beside
 * <group>/timestamps. Missing is negative zero. */
#include "connectors/hdf5/layout.h"

#include <math.h>

/* A single timestamp gives no step, but then the file's own range is one step long. */
static int step_of_one_row(struct archive *archive, struct time_axis *axis, struct error *err)
{
    int64_t start_s = 0, end_s = 0;
    if (hdf5_get_int(archive->file, "start", &start_s, err) < 0 ||
        hdf5_get_int(archive->file, "end", &end_s, err) < 0)
        return -1;
    if (start_s <= 0 || end_s <= start_s || end_s - start_s > SERIES_MAX_STEP_S)
        return fail(err, EIO, "%s has one time, and the attributes 'start' and 'end' give no step",
                    axis->path);
    axis->step_s = end_s - start_s;
    return 0;
}

/* `dataset` may name timestamps of its own; otherwise its group's apply. */
static int find_time_axis(struct archive *archive, const char *group, hid_t dataset,
                          struct time_axis *axis, struct error *err)
{
    const char *path = arena_printf(&archive->arena, "%s/timestamps", group);
    if (hdf5_get_text(dataset, "timestamps", &archive->arena, &path, err) < 0)
        return -1;
    if (layout_time_axis(archive, path, axis, err) < 0)
        return -1;
    return axis->count == 1 ? step_of_one_row(archive, axis, err) : 0;
}

static int find_origin(struct archive *archive, const char *path, const char **origin,
                       struct error *err)
{
    AUTO_HID hid_t group = H5Gopen2(archive->file, path, H5P_DEFAULT);
    if (group < 0)
        return fail_hdf5(err, "cannot open %s", path);
    return hdf5_get_text(group, "source", &archive->arena, origin, err);
}

/* Goes on from a dataset whose matrix is open. */
static int find_times(struct archive *archive, const char *group, struct stored_dataset *dataset,
                      struct error *err)
{
    struct time_axis axis;
    if (find_time_axis(archive, group, dataset->matrix.id, &axis, err) < 0 ||
        layout_check_steps(&dataset->matrix, &axis, err) < 0 ||
        find_origin(archive, group, &dataset->public.origin, err) < 0)
        return -1;
    dataset->public.shape = (struct series_band){ axis.start_s, axis.step_s, axis.count };
    return 1;
}

static int find(struct archive *archive, enum series_id id, struct stored_dataset *dataset,
                struct error *err)
{
    const char *path = series_datasets[id].path;
    const int exists = hdf5_has(archive->file, path, err);
    if (exists <= 0)
        return exists;

    if (matrix_open(archive->file, path, TIME_DOWN, &dataset->matrix, err) < 0 ||
        layout_names(archive, &dataset->matrix, "columns", &dataset->public.columns, err) < 0)
        return -1;
    return find_times(archive, series_datasets[id].group, dataset, err);
}

/* Extra datasets. */

static int name_extra_columns(struct archive *archive, struct stored_dataset *dataset,
                              struct error *err)
{
    const struct matrix *matrix = &dataset->matrix;
    struct names *columns = &dataset->public.columns;
    if (H5Aexists(matrix->id, "columns") != 0)
        return layout_names(archive, matrix, "columns", columns, err);
    if (matrix->size.components > SERIES_MAX_COLUMNS)
        return fail(err, EFBIG, "%s has more than %d components", matrix->path, SERIES_MAX_COLUMNS);
    while (columns->count < matrix->size.components)
        names_add(&archive->arena, columns, arena_printf(&archive->arena, "%zu", columns->count));
    return 0;
}

static int find_extra(struct archive *archive, const char *path, struct stored_dataset *dataset,
                      struct error *err)
{
    const int exists = hdf5_has(archive->file, path, err);
    if (exists <= 0)
        return exists;
    if (matrix_open(archive->file, path, TIME_DOWN, &dataset->matrix, err) < 0)
        return -1;
    AUTO_HID hid_t type = H5Dget_type(dataset->matrix.id);
    if (H5Tget_class(type) != H5T_FLOAT && H5Tget_class(type) != H5T_INTEGER)
        return fail(err, EIO, "%s does not hold numbers", path);

    /* A unit that is no text is as good as none. */
    dataset->public.unit = "";
    hdf5_get_text(dataset->matrix.id, "units", &archive->arena, &dataset->public.unit, err);

    struct slice group = slice_of("/");
    slice_cut_last(slice_of(path), "/", &group, NULL);
    return name_extra_columns(archive, dataset, err) < 0
               ? -1
               : find_times(archive, slice_dup(&archive->arena, group), dataset, err);
}

/* Whether a link is a known dataset, a known group or some timestamps. Links to other names and to
 * other files are never followed. */
static bool is_ordinary_link(const char *path, const H5L_info_t *link)
{
    struct slice name = slice_of(path);
    slice_cut_last(name, "/", NULL, &name);
    bool is_known = link->type != H5L_TYPE_HARD || slice_starts(name, "timestamps");
    for (enum series_id id = 0; id < SERIES_IDS && !is_known; id++)
        is_known = strcmp(path, series_datasets[id].path) == 0 ||
                   strcmp(path, series_datasets[id].group) == 0;
    return is_known;
}

static herr_t stop_at_extra(UNUSED hid_t file, const char *path, const H5L_info_t *link,
                            UNUSED void *context)
{
    return !is_ordinary_link(path, link);
}

struct extra_list {
    struct arena *arena;
    struct names *paths;
};

static herr_t list_extra(hid_t file, const char *path, const H5L_info_t *link, void *context)
{
    const struct extra_list *list = context;
    if (is_ordinary_link(path, link))
        return 0;
    AUTO_HID hid_t object = H5Oopen(file, path, H5P_DEFAULT);
    if (object < 0 || H5Iget_type(object) == H5I_DATASET)
        names_add(list->arena, list->paths, arena_strdup(list->arena, path));
    return list->paths->count > SERIES_MAX_EXTRAS;
}

static int list_extras(struct archive *archive, struct names *paths, struct error *err)
{
    struct extra_list list = { &archive->arena, paths };
    const herr_t status = H5Lvisit(archive->file, H5_INDEX_NAME, H5_ITER_INC, list_extra, &list);
    if (status > 0)
        return fail(err, EFBIG, "has more than %d extra datasets", SERIES_MAX_EXTRAS);
    return status < 0 ? fail_hdf5(err, "cannot list its datasets") : 0;
}

/* What a file holds. */

static int scan_extras_alone(struct archive *archive, struct archive_contents *contents,
                             struct error *err)
{
    struct archive_extras extras = { 0 };
    if (archive_extras(archive, &extras, err) < 0)
        return -1;
    vec_each(const struct archive_extra, extra, &extras) {
        contents->extent.start_s = MIN(contents->extent.start_s, extra->extent.start_s);
        contents->extent.end_s = MAX(contents->extent.end_s, extra->extent.end_s);
        series_set_add(&contents->stored, SERIES_EXTRA);
    }
    return 0;
}

/* Whether the dataset has a named column. Archivers create every dataset they know, and leave
 * `columns` empty in those they had nothing for. */
static int scan_dataset(struct archive *archive, enum series_id id,
                        struct archive_contents *contents, struct error *err)
{
    AUTO_HID hid_t dataset = H5Dopen2(archive->file, series_datasets[id].path, H5P_DEFAULT);
    if (dataset < 0)
        return fail_hdf5(err, "cannot open %s", series_datasets[id].path);

    AUTO_HID hid_t columns = H5Aopen(dataset, "columns", H5P_DEFAULT);
    if (columns >= 0 && H5Aget_storage_size(columns) == 0)
        return 0;

    struct time_axis axis;
    if (find_time_axis(archive, series_datasets[id].group, dataset, &axis, err) < 0)
        return -1;
    if (axis.count == 0)
        return 0;

    const int64_t end_s = axis.start_s + (int64_t)axis.count * axis.step_s;
    contents->extent.start_s = MIN(contents->extent.start_s, axis.start_s);
    contents->extent.end_s = MAX(contents->extent.end_s, end_s);
    series_set_add(&contents->stored, id);
    return 1;
}

/* A damaged dataset counts as stored, so that it fails when it is read and the rest need not. */
static int scan(struct archive *archive, struct archive_contents *contents, struct error *err)
{
    bool has_any = false, has_damage = false;
    for (enum series_id id = 0; id < SERIES_IDS; id++) {
        const int exists = hdf5_has(archive->file, series_datasets[id].path, err);
        has_any |= exists != 0;
        if (exists < 0 || (exists && scan_dataset(archive, id, contents, err) < 0)) {
            series_set_add(&contents->stored, id);
            has_damage = true;
        }
    }
    if (series_set_is_empty(&contents->stored)) {
        if (scan_extras_alone(archive, contents, err) < 0)
            return -1;
    } else if (H5Lvisit(archive->file, H5_INDEX_NAME, H5_ITER_NATIVE, stop_at_extra, NULL) != 0) {
        series_set_add(&contents->stored, SERIES_EXTRA);
    }
    if (!has_any && series_set_is_empty(&contents->stored))
        return fail(err, EIO, "has none of the datasets of a TOKIO Time Series");
    return has_damage && contents->extent.start_s > contents->extent.end_s ? -1 : 0;
}

/* Finite, with no minus sign. Nearly every cell is, and one comparison of its bits shows it. */
static bool is_ordinary(double cell)
{
    uint64_t bits;
    memcpy(&bits, &cell, sizeof bits);
    return bits < UINT64_C(0x7ff0000000000000);
}

static int interpret(struct archive *archive UNUSED, enum series_id id,
                     struct matrix_size from UNUSED, struct matrix_size size, double *cells,
                     struct error *err UNUSED)
{
    const size_t count = size.steps * size.components;
    const double scale = tts_scale(id);

    /* Old archivers left negative counts where a counter was reset. A gauge may be below zero, if
     * only by rounding. */
    const bool may_be_negative = series_datasets[id].kind == SERIES_GAUGE;
    for (size_t i = 0; i < count; i++) {
        if (scale == 1 && is_ordinary(cells[i]))
            continue;
        const double cell = cells[i] * scale;
        const bool is_missing =
            !isfinite(cell) || (signbit(cell) && (cell == 0 || !may_be_negative));
        cells[i] = is_missing ? (double)NAN : cell;
    }
    return 0;
}

const struct layout tts_layout = { "TOKIO Time Series", scan,       find,
                                   list_extras,         find_extra, interpret };
