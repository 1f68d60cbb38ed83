/* The H5LMT layout: matrices with time across, and N + 1 steps for N intervals. A rate is labelled
 * by the end of its interval and a CPU load by its own moment, so row i is step i + 1 of the one
 * and step i of the other. Missing cells are plain zeroes, with a mask beside them for each OSS. */
#include "connectors/hdf5/layout.h"

#include <math.h>

#define MASK "FSMissingGroup/FSMissingDataSet"
#define OPERATIONS "MDSOpsGroup/MDSOpsDataSet"
#define MDS_COLUMN "mds" /* the file has one MDS, and does not name it */

static const struct location {
    enum series_id id;
    const char *path;
    const char *names; /* the attribute, or NULL for the MDS */
} locations[] = {
    { SERIES_READ_RATES, "OSTReadGroup/OSTBulkReadDataSet", "OSTNames" },
    { SERIES_WRITE_RATES, "OSTWriteGroup/OSTBulkWriteDataSet", "OSTNames" },
    { SERIES_CPU_LOAD, "OSSCPUGroup/OSSCPUDataSet", "OSSNames" },
    { SERIES_MD_CPU_LOAD, "MDSCPUGroup/MDSCPUDataSet", NULL },
};

static const struct location *location_of(enum series_id id)
{
    for (size_t i = 0; i < COUNT_OF(locations); i++)
        if (locations[i].id == id)
            return &locations[i];
    return NULL;
}

static const char *operation_of(enum series_id id)
{
    for (size_t op = 0; op < SERIES_OPS; op++)
        if (series_op_rates(op) == id)
            return series_op_names[op];
    return NULL;
}

static int open_matrix(struct archive *archive, const char *path, struct matrix *matrix,
                       struct error *err)
{
    const int exists = hdf5_has(archive->file, path, err);
    if (exists <= 0)
        return exists;

    struct time_axis axis;
    if (matrix_open(archive->file, path, TIME_ACROSS, matrix, err) < 0 ||
        layout_time_axis(archive, H5LMT_STEPS, &axis, err) < 0)
        return -1;
    /* The mask is set, not zero, for the steps that are yet to come. */
    if (strcmp(path, MASK) == 0 && matrix->size.steps >= axis.count)
        return 1;
    return layout_check_steps(matrix, &axis, err) < 0 ? -1 : 1;
}

static int find_location(struct archive *archive, const struct location *location,
                         struct stored_dataset *dataset, struct error *err)
{
    const int exists = open_matrix(archive, location->path, &dataset->matrix, err);
    if (exists <= 0)
        return exists;
    if (location->names)
        return layout_names(archive, &dataset->matrix, location->names, &dataset->public.columns,
                            err) < 0
                   ? -1
                   : 1;
    if (dataset->matrix.size.components != 1)
        return fail(err, EIO, "%s is not a list", location->path);
    names_add(&archive->arena, &dataset->public.columns, MDS_COLUMN);
    return 1;
}

static int open_operations(struct archive *archive, struct matrix *matrix, struct names *names,
                           struct error *err)
{
    const int exists = open_matrix(archive, OPERATIONS, matrix, err);
    return exists <= 0 ? exists : layout_names(archive, matrix, "OpNames", names, err);
}

static int find_operation(struct archive *archive, const char *operation,
                          struct stored_dataset *dataset, struct error *err)
{
    struct names names = { 0 };
    if (open_operations(archive, &dataset->matrix, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], operation) == 0) {
            dataset->origin.components = i;
            names_add(&archive->arena, &dataset->public.columns, MDS_COLUMN);
            return 1;
        }
    }
    return 0;
}

static int set_times(struct archive *archive, bool is_rate, struct stored_dataset *dataset,
                     struct error *err)
{
    struct time_axis axis;
    if (layout_time_axis(archive, H5LMT_STEPS, &axis, err) < 0)
        return -1;
    const size_t intervals = axis.count ? axis.count - 1 : 0;
    dataset->origin.steps = is_rate;
    dataset->public.shape = (struct series_band){ axis.start_s, axis.step_s, intervals };
    dataset->public.origin = "lmt";
    return 1;
}

static int find(struct archive *archive, enum series_id id, struct stored_dataset *dataset,
                struct error *err)
{
    const struct location *location = location_of(id);
    const char *operation = operation_of(id);
    const int exists = location    ? find_location(archive, location, dataset, err)
                       : operation ? find_operation(archive, operation, dataset, err)
                                   : 0;
    return exists <= 0 ? exists
                       : set_times(archive, series_datasets[id].kind == SERIES_RATE, dataset, err);
}

/* The one extra dataset is the matrix of operations, most of which the catalogue lacks. */
static int list_extras(struct archive *archive, struct names *paths, UNUSED struct error *err)
{
    names_add(&archive->arena, paths, OPERATIONS);
    return 0;
}

static int find_extra(struct archive *archive, const char *path, struct stored_dataset *dataset,
                      struct error *err)
{
    if (strcmp(path, OPERATIONS) != 0)
        return 0;
    if (open_operations(archive, &dataset->matrix, &dataset->public.columns, err) < 0)
        return -1;
    dataset->public.unit = series_datasets[SERIES_OPEN_RATES].unit;
    return set_times(archive, true, dataset, err);
}

static int scan(struct archive *archive, struct archive_contents *contents, struct error *err)
{
    struct time_axis axis;
    struct matrix matrix;
    struct names operations = { 0 };
    if (layout_time_axis(archive, H5LMT_STEPS, &axis, err) < 0 ||
        open_operations(archive, &matrix, &operations, err) < 0)
        return -1;
    if (axis.count < 2)
        return 0;

    contents->extent.start_s = axis.start_s;
    contents->extent.end_s = axis.start_s + (int64_t)(axis.count - 1) * axis.step_s;
    for (size_t op = 0; op < SERIES_OPS; op++)
        if (names_contain(&operations, series_op_names[op]))
            series_set_add(&contents->stored, series_op_rates(op));
    if (operations.count > 0)
        series_set_add(&contents->stored, SERIES_EXTRA);
    for (size_t i = 0; i < COUNT_OF(locations); i++) {
        const int exists = hdf5_has(archive->file, locations[i].path, err);
        if (exists < 0)
            return -1;
        if (exists)
            series_set_add(&contents->stored, locations[i].id);
    }
    return 0;
}

/* The file does not say which OSS serves which OST. That is known only if there is one of each, or
 * does not matter because every OSS is missing. False if it is not known, and matters. */
static bool mask_row(double *cells, size_t first, size_t count, size_t columns, const double *mask,
                     size_t servers)
{
    size_t missing = 0;
    for (size_t i = 0; i < servers; i++)
        missing += mask[i] != 0;
    for (size_t i = 0; missing > 0 && i < count; i++)
        if (missing == servers || (columns == servers && mask[first + i] != 0))
            cells[i] = NAN;
    return columns == servers || missing == 0 || missing == servers;
}

static int apply_mask(struct archive *archive, const struct stored_dataset *dataset,
                      struct matrix_size from, struct matrix_size size, double *cells,
                      struct error *err)
{
    if (!archive->mask) {
        struct matrix *mask = arena_new(&archive->arena, struct matrix);
        if (open_matrix(archive, MASK, mask, err) < 0)
            return -1;
        archive->mask = mask;
    }
    const size_t servers = archive->mask->size.components, columns = dataset->public.shape.columns;
    if (servers == 0)
        return 0;
    if (servers > columns)
        return fail(err, EIO, MASK " has %zu servers, but %s has only %zu components", servers,
                    dataset->matrix.path, columns);

    AUTO_ARENA struct arena arena = { 0 };
    const size_t rows = size.steps;
    double *mask = arena_alloc_raw(&arena, rows * servers, sizeof *mask);
    if (matrix_read(archive->mask, (struct matrix_size){ dataset->origin.steps + from.steps },
                    (struct matrix_size){ rows, servers }, mask, err) < 0)
        return -1;

    bool is_certain = true;
    for (size_t i = 0; i < rows; i++)
        is_certain &= mask_row(cells + i * size.components, from.components, size.components,
                               columns, mask + i * servers, servers);
    if (!is_certain)
        notes_add(archive->notes,
                  "%s: some OSS was not heard from, and H5LMT does not say which OSTs it serves: "
                  "their rates read as 0 where dataservers/cpuload is missing",
                  archive->path);
    return 0;
}

static int interpret(struct archive *archive, enum series_id id, struct matrix_size from,
                     struct matrix_size size, double *cells, struct error *err)
{
    const struct stored_dataset *dataset = archive->datasets[id];
    const bool is_rate = series_datasets[id].kind == SERIES_RATE || id == SERIES_EXTRA;
    for (size_t i = 0; i < size.steps * size.components; i++)
        if (!isfinite(cells[i]) || (is_rate && cells[i] < 0))
            cells[i] = NAN;

    const struct location *location = location_of(id);
    return location && location->names ? apply_mask(archive, dataset, from, size, cells, err) : 0;
}

const struct layout h5lmt_layout = { "H5LMT", scan, find, list_extras, find_extra, interpret };
