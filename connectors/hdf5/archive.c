#include "connectors/hdf5/layout.h"

#include "common/map.h"

#include <fcntl.h>
#include <math.h>

static int choose_layout(struct archive *archive, struct error *err)
{
    const char *version = NULL;
    if (hdf5_get_text(archive->file, "version", &archive->arena, &version, err) < 0)
        return -1;
    if (version && strcmp(version, "1") != 0)
        return fail(err, EIO, "is a TOKIO Time Series of version %s, and only 1 is known",
                    error_quote(slice_of(version)).text);

    const int is_known = version ? 1 : hdf5_has(archive->file, H5LMT_STEPS, err);
    if (is_known == 0)
        return fail(err, EIO,
                    "is HDF5, but has neither the 'version' attribute of a TOKIO Time "
                    "Series nor the " H5LMT_STEPS " of H5LMT");
    archive->layout = version ? &tts_layout : &h5lmt_layout;
    return is_known;
}

/* libhdf5 says only "file signature not found" of an empty file and of a gzipped one. */
static const char *obvious_cause(const char *path)
{
    char start[2];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (size == 0)
        return "it is empty";
    if (size == sizeof start && memcmp(start, "\x1f\x8b", sizeof start) == 0)
        return "it is compressed with gzip; unpack it, since only text is read that way";
    return NULL;
}

static int open_file(struct archive *archive, struct error *err)
{
    AUTO_HID hid_t access = hdf5_file_access();
    archive->file = H5Fopen(archive->path, H5F_ACC_RDONLY, access);
    if (archive->file >= 0)
        return choose_layout(archive, err);
    const char *cause = obvious_cause(archive->path);
    return cause ? fail(err, EIO, "cannot be read as HDF5: %s", cause)
                 : fail_hdf5(err, "cannot be read as HDF5");
}

struct archive *archive_open(const char *path, struct notes *notes, struct error *err)
{
    struct arena arena = { 0 };
    struct archive *archive = arena_new(&arena, struct archive);
    archive->path = arena_strdup(&arena, path);
    archive->notes = notes;
    archive->arena = arena;
    if (open_file(archive, err) < 0) {
        error_prefix(err, "%s", path);
        archive_close(&archive);
    }
    return archive;
}

void archive_close(struct archive **archive)
{
    if (!*archive)
        return;
    if ((*archive)->file >= 0)
        H5Fclose((*archive)->file); /* and with it every dataset */
    struct arena arena = (*archive)->arena;
    arena_free(&arena);
    *archive = NULL;
}

const char *archive_path(const struct archive *archive)
{
    return archive->path;
}

const char *archive_layout_name(const struct archive *archive)
{
    return archive->layout->name;
}

int archive_contents(struct archive *archive, struct archive_contents *contents, struct error *err)
{
    *contents = (struct archive_contents){ .extent = { INT64_MAX, INT64_MIN } };
    if (archive->layout->scan(archive, contents, err) < 0)
        return fail_within(err, "%s", archive->path);
    if (series_set_is_empty(&contents->stored))
        contents->extent = (struct window){ 0 };
    return 0;
}

static void close_matrix(struct matrix *matrix)
{
    if (matrix->path)
        hdf5_release(&matrix->id);
}

/* A file may have thousands of extra datasets, so only one is kept open. */
static void choose_extra(struct archive *archive, const char *extra)
{
    if (slice_is(slice_of(archive->extra), extra))
        return;
    if (archive->datasets[SERIES_EXTRA])
        close_matrix(&archive->datasets[SERIES_EXTRA]->matrix);
    archive->datasets[SERIES_EXTRA] = NULL;
    archive->extra = arena_strdup(&archive->arena, extra);
}

int archive_describe(struct archive *archive, enum series_id id, const char *extra,
                     const struct archive_dataset **dataset, struct error *err)
{
    const struct layout *layout = archive->layout;
    if (id == SERIES_EXTRA)
        choose_extra(archive, extra);
    if (!archive->datasets[id]) {
        struct stored_dataset *stored = arena_new(&archive->arena, struct stored_dataset);
        const char *path = id == SERIES_EXTRA ? series_extra_path(&archive->arena, extra) : NULL;
        if ((path ? layout->find_extra(archive, path, stored, err)
                  : layout->find(archive, id, stored, err)) < 0) {
            close_matrix(&stored->matrix);
            return fail_within(err, "%s", archive->path);
        }
        stored->public.shape.columns = stored->public.columns.count;
        archive->datasets[id] = stored;
    }
    *dataset = &archive->datasets[id]->public;
    return (*dataset)->shape.rows > 0 && (*dataset)->shape.columns > 0;
}

static int add_extra(struct archive *archive, const char *path, struct archive_extras *extras,
                     struct error *err)
{
    const char *name = series_extra_name(&archive->arena, path);
    if (!name)
        return fail(err, EIO, "%s: the name %s is too long", archive->path,
                    error_quote(slice_of(path)).text);
    const struct archive_dataset *dataset;
    const int found = archive_describe(archive, SERIES_EXTRA, name, &dataset, err);
    if (found > 0)
        *vec_push(&archive->arena, extras) = (struct archive_extra){
            { dataset->shape.start_s, series_band_time(&dataset->shape, dataset->shape.rows) }, name
        };
    return found;
}

int archive_extras(struct archive *archive, struct archive_extras *extras, struct error *err)
{
    struct names paths = { 0 };
    if (archive->layout->list_extras(archive, &paths, err) < 0)
        return fail_within(err, "%s", archive->path);

    struct error first, later;
    size_t refused = 0;
    vec_each(const char *, path, &paths)
        refused += add_extra(archive, *path, extras, refused ? &later : &first) < 0;
    if (refused)
        notes_add(archive->notes, "%s; datasets of this file that are not shown: %zu", first.text,
                  refused);
    return 0;
}

size_t archive_band_rows(const struct archive *archive, enum series_id id, size_t row)
{
    const struct stored_dataset *stored = archive->datasets[id];
    return matrix_band_steps(&stored->matrix, stored->origin.steps + row,
                             stored->public.shape.columns);
}

static int read_rectangle(struct archive *archive, enum series_id id, struct matrix_size from,
                          struct matrix_size size, double *cells, struct error *err)
{
    const struct stored_dataset *stored = archive->datasets[id];
    const struct matrix_size in_matrix = { stored->origin.steps + from.steps,
                                           stored->origin.components + from.components };
    if (matrix_read(&stored->matrix, in_matrix, size, cells, err) < 0 ||
        archive->layout->interpret(archive, id, from, size, cells, err) < 0)
        return fail_within(err, "%s", archive->path);
    return 0;
}

int archive_read(struct archive *archive, enum series_id id, size_t row, size_t rows, double *cells,
                 struct error *err)
{
    const struct matrix_size size = { rows, archive->datasets[id]->public.shape.columns };
    return read_rectangle(archive, id, (struct matrix_size){ row }, size, cells, err);
}

int archive_read_column(struct archive *archive, enum series_id id, size_t row, size_t rows,
                        size_t column, double *cells, struct error *err)
{
    const struct matrix_size from = { row, column }, size = { rows, 1 };
    return read_rectangle(archive, id, from, size, cells, err);
}

static int check_spacing(struct time_axis *axis, const int64_t *times, struct error *err)
{
    /* A file that is made for the whole day has zeroes where the times are yet to come. */
    while (axis->count > 0 && times[axis->count - 1] == 0)
        axis->count--;

    for (size_t i = 0; i < axis->count; i++) {
        if (times[i] < 0 || times[i] > LAST_TIME_S)
            return fail(err, EIO, "%s[%zu] is %lld, which is no time", axis->path, i,
                        (long long)times[i]);
        if (i == 0)
            axis->start_s = times[0];
        else if (i == 1)
            axis->step_s = times[1] - times[0];
        if (i > 0 && (axis->step_s < 1 || axis->step_s > SERIES_MAX_STEP_S ||
                      times[i] - times[i - 1] != axis->step_s))
            return fail(err, EIO, "%s does not rise evenly: %lld follows %lld at step %zu",
                        axis->path, (long long)times[i], (long long)times[i - 1], i);
    }
    return 0;
}

static int read_time_axis(hid_t file, struct time_axis *axis, struct error *err)
{
    struct matrix matrix;
    if (matrix_open(file, axis->path, TIME_DOWN, &matrix, err) < 0)
        return -1;
    AUTO_HID hid_t id = matrix.id;
    if (matrix.rank != 1)
        return fail(err, EIO, "%s is not a list of times", axis->path);

    AUTO_ARENA struct arena arena = { 0 };
    axis->count = matrix.size.steps;
    int64_t *times = arena_alloc_raw(&arena, axis->count, sizeof *times);
    if (axis->count && H5Dread(id, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, times) < 0)
        return fail_hdf5(err, "cannot read %s", axis->path);
    return check_spacing(axis, times, err);
}

int layout_time_axis(struct archive *archive, const char *path, struct time_axis *axis,
                     struct error *err)
{
    vec_each(const struct time_axis, known, &archive->axes) {
        if (strcmp(known->path, path) == 0) {
            *axis = *known;
            return 0;
        }
    }
    *axis = (struct time_axis){ arena_strdup(&archive->arena, path) };
    if (read_time_axis(archive->file, axis, err) < 0)
        return -1;
    *vec_push(&archive->arena, &archive->axes) = *axis;
    return 0;
}

/* 1 if some cell from `step` on is neither zero nor missing. */
static int has_data_from(const struct matrix *matrix, size_t step, struct error *err)
{
    struct matrix_size size = { 0, MIN(matrix->size.components, SERIES_MAX_COLUMNS) };
    for (; step < matrix->size.steps; step += size.steps) {
        AUTO_ARENA struct arena arena = { 0 };
        size.steps =
            MIN(matrix_band_steps(matrix, step, size.components), matrix->size.steps - step);
        double *cells = arena_alloc_raw(&arena, size.steps * size.components, sizeof *cells);
        if (matrix_read(matrix, (struct matrix_size){ step }, size, cells, err) < 0)
            return -1;
        for (size_t i = 0; i < size.steps * size.components; i++)
            if (cells[i] != 0 && !isnan(cells[i]))
                return 1;
    }
    return 0;
}

int layout_check_steps(const struct matrix *matrix, const struct time_axis *axis, struct error *err)
{
    const int is_wrong =
        matrix->size.steps < axis->count ? 1 : has_data_from(matrix, axis->count, err);
    if (is_wrong > 0)
        return fail(err, EIO, "%s has %zu steps, but %s has %zu times", matrix->path,
                    matrix->size.steps, axis->path, axis->count);
    return is_wrong;
}

/* Archives name MDTs by their host, which may serve two. The second becomes "host#2". */
static void number_repeats(struct arena *arena, struct names *names)
{
    struct map seen = { 0 };
    size_t *repeats = arena_array(arena, size_t, names->count);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const size_t first = map_intern(arena, &seen, slice_of(name), i);
        for (size_t owner = first; owner != i;) {
            names->items[i] = arena_printf(arena, "%s#%zu", name, ++repeats[first] + 1);
            owner = map_intern(arena, &seen, slice_of(names->items[i]), i);
        }
    }
}

int layout_names(struct archive *archive, const struct matrix *matrix, const char *attribute,
                 struct names *names, struct error *err)
{
    const int found = hdf5_get_names(matrix->id, attribute, &archive->arena, names, err);
    if (found < 0)
        return fail_within(err, "%s", matrix->path);
    if (found == 0)
        return fail(err, EIO, "%s has no '%s' attribute to name its components", matrix->path,
                    attribute);
    if (names->count > matrix->size.components)
        return fail(err, EIO, "%s has %zu components, but '%s' names %zu", matrix->path,
                    matrix->size.components, attribute, names->count);
    number_repeats(&archive->arena, names);
    return 0;
}
