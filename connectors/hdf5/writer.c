#include "connectors/hdf5/writer.h"

#include "common/map.h"
#include "common/number.h"
#include "common/parallel.h"
#include "connectors/hdf5/layout.h"

#include <libdeflate.h>
#include <math.h>

#define DEFLATE_LEVEL 1          /* half the time of level 4, for a file 2% larger */
#define CHUNK_ROWS ((size_t)360) /* half an hour at 5 s, so that a short window inflates little */
#define CHUNK_COLUMNS ((size_t)32)
#define STRIP_CELLS ((size_t)(256 * KIB))
#define TIMES_AT_ONCE 8192
#define TTS_MISSING (-0.0)

struct tts_writer {
    hid_t file;
    int64_t end_s;
    int64_t written_bytes, limit_bytes;
    struct libdeflate_compressor *compressors[PARALLEL_MAX_THREADS];

    /* Each group, and each group with the rows of its `timestamps`, as times_of() spells them. */
    struct arena groups_arena;
    struct map groups;

    /* The current group. */
    struct arena arena;
    struct series_band shape;
    VEC(struct tts_dataset *) datasets;
};

struct chunk {
    double *cells;
    void *deflated;
    size_t size;
};

/* A dataset, and the strip of chunks across it that is being filled. */
struct tts_dataset {
    struct tts_writer *writer;
    enum series_id id;
    const char *path;
    hid_t handle;
    size_t columns;
    struct matrix_size chunk_size;
    struct chunk *chunks;
    size_t chunk_count;
    size_t deflated_capacity; /* for one deflated chunk */
    size_t row;               /* the next */
};

/* Times of creation would make each render differ from the last. */
static hid_t properties_without_times(hid_t property_class)
{
    const hid_t creation = H5Pcreate(property_class);
    H5Pset_obj_track_times(creation, false);
    return creation;
}

static int create_file(struct tts_writer *writer, const char *path, struct window extent,
                       struct error *err)
{
    /* The oldest format has no room for more than 64 KiB of column names. */
    AUTO_HID hid_t access = hdf5_file_access();
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    AUTO_HID hid_t creation = properties_without_times(H5P_FILE_CREATE);

    writer->file = H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
    if (writer->file < 0)
        return fail_hdf5(err, "cannot create %s", path);
    if (hdf5_set_text(writer->file, "version", "1", err) < 0 ||
        hdf5_set_int(writer->file, "start", extent.start_s, err) < 0)
        return -1;
    return hdf5_set_int(writer->file, "end", extent.end_s, err);
}

struct tts_writer *tts_create(const char *path, struct window extent, int64_t limit_bytes,
                              struct error *err)
{
    struct tts_writer *writer = calloc(1, sizeof *writer);
    if (!writer) {
        error_set(err, EFBIG, "no memory left to write %s", path);
        return NULL;
    }
    writer->end_s = extent.end_s;
    writer->limit_bytes = limit_bytes;
    if (create_file(writer, path, extent, err) < 0)
        tts_close(&writer);
    return writer;
}

static int count_bytes(struct tts_writer *writer, size_t size, struct error *err)
{
    writer->written_bytes += (int64_t)size;
    if (writer->written_bytes > writer->limit_bytes)
        return fail(err, EFBIG, "the HDF5 file would be larger than %s; ask for a shorter window",
                    human_bytes((double)writer->limit_bytes).text);
    return 0;
}

static int write_timestamps(struct tts_writer *writer, const char *path, struct error *err)
{
    const struct series_band *shape = &writer->shape;
    if (count_bytes(writer, shape->rows * sizeof(int64_t), err) < 0)
        return -1;

    AUTO_HID hid_t space = H5Screate_simple(1, &(hsize_t){ shape->rows }, NULL);
    AUTO_HID hid_t creation = properties_without_times(H5P_DATASET_CREATE);
    AUTO_HID hid_t dataset =
        H5Dcreate2(writer->file, path, H5T_STD_I64LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (dataset < 0)
        return fail_hdf5(err, "cannot create timestamps");

    int64_t times[TIMES_AT_ONCE];
    for (hsize_t row = 0, count; row < shape->rows; row += count) {
        count = MIN(shape->rows - row, COUNT_OF(times));
        for (size_t i = 0; i < count; i++)
            times[i] = series_band_time(shape, row + i);

        AUTO_HID hid_t in_memory = H5Screate_simple(1, &count, NULL);
        if (H5Sselect_hyperslab(space, H5S_SELECT_SET, &row, NULL, &count, NULL) < 0 ||
            H5Dwrite(dataset, H5T_NATIVE_INT64, in_memory, space, H5P_DEFAULT, times) < 0)
            return fail_hdf5(err, "cannot write timestamps");
    }
    return 0;
}

/* Makes the group and those that it lies in, unless they are there. "" is the root. */
static int make_group(struct tts_writer *writer, const char *group, const char *origin,
                      struct error *err)
{
    AUTO_HID hid_t creation = properties_without_times(H5P_GROUP_CREATE);
    for (size_t size = 0; group[size];) {
        size += 1 + strcspn(group + size + 1, "/");
        const char *path = arena_copy(&writer->arena, group, size);
        if (H5Lexists(writer->file, path, H5P_DEFAULT) > 0)
            continue;
        AUTO_HID hid_t id = H5Gcreate2(writer->file, path, H5P_DEFAULT, creation, H5P_DEFAULT);
        if (id < 0)
            return fail_hdf5(err, "cannot create %s", path);
    }
    AUTO_HID hid_t id = H5Gopen2(writer->file, *group ? group : "/", H5P_DEFAULT);
    return origin ? hdf5_set_text(id, "source", origin, err) : 0;
}

/* A path for timestamps that says which rows they are. */
static const char *times_of(struct tts_writer *writer, const char *group)
{
    return arena_printf(&writer->arena, "%s/timestamps_%lld_%lld_%zu", group,
                        (long long)writer->shape.start_s, (long long)writer->shape.step_s,
                        writer->shape.rows);
}

int tts_begin_group(struct tts_writer *writer, const char *group, const char *origin,
                    const struct series_band *shape, struct error *err)
{
    writer->shape = *shape;
    if (!map_add(&writer->groups_arena, &writer->groups, slice_of(group)))
        return 0;
    map_add(&writer->groups_arena, &writer->groups, slice_of(times_of(writer, group)));
    if (make_group(writer, group, origin, err) < 0)
        return -1;
    return write_timestamps(writer, arena_printf(&writer->arena, "%s/timestamps", group), err);
}

static size_t chunk_cells(const struct tts_dataset *dataset)
{
    return dataset->chunk_size.steps * dataset->chunk_size.components;
}

static void clear_strip(struct tts_dataset *dataset)
{
    for (size_t i = 0; i < dataset->chunk_count; i++)
        series_fill(dataset->chunks[i].cells, chunk_cells(dataset), TTS_MISSING);
}

static struct tts_dataset *new_dataset(struct tts_writer *writer, enum series_id id,
                                       const char *path, size_t columns)
{
    struct tts_dataset *dataset = arena_new(&writer->arena, struct tts_dataset);
    const size_t rows = MIN(MIN(writer->shape.rows, CHUNK_ROWS), STRIP_CELLS / columns);
    *dataset = (struct tts_dataset){ writer, id, path, H5I_INVALID_HID, columns };
    dataset->chunk_size = (struct matrix_size){ rows, MIN(columns, CHUNK_COLUMNS) };
    dataset->chunk_count = (columns + CHUNK_COLUMNS - 1) / CHUNK_COLUMNS;
    dataset->chunks = arena_array(&writer->arena, struct chunk, dataset->chunk_count);
    dataset->deflated_capacity =
        libdeflate_zlib_compress_bound(NULL, chunk_cells(dataset) * sizeof(double));
    for (size_t i = 0; i < dataset->chunk_count; i++) {
        dataset->chunks[i].cells =
            arena_alloc_raw(&writer->arena, chunk_cells(dataset), sizeof(double));
        dataset->chunks[i].deflated =
            arena_alloc_raw(&writer->arena, dataset->deflated_capacity, 1);
    }
    clear_strip(dataset);
    return *vec_push(&writer->arena, &writer->datasets) = dataset;
}

static int create_dataset(struct tts_dataset *dataset, struct error *err)
{
    const char *path = dataset->path;
    const hsize_t dims[] = { dataset->writer->shape.rows, dataset->columns };
    const hsize_t chunk[] = { dataset->chunk_size.steps, dataset->chunk_size.components };

    AUTO_HID hid_t space = H5Screate_simple(2, dims, NULL);
    AUTO_HID hid_t creation = properties_without_times(H5P_DATASET_CREATE);
    if (H5Pset_chunk(creation, 2, chunk) < 0 || H5Pset_deflate(creation, DEFLATE_LEVEL) < 0 ||
        (dataset->handle = H5Dcreate2(dataset->writer->file, path, H5T_NATIVE_DOUBLE, space,
                                      H5P_DEFAULT, creation, H5P_DEFAULT)) < 0)
        return fail_hdf5(err, "cannot create %s", path);
    return 0;
}

static struct tts_dataset *add_dataset(struct tts_writer *writer, enum series_id id,
                                       const char *path, const struct names *columns,
                                       const char *unit, struct error *err)
{
    struct tts_dataset *dataset = new_dataset(writer, id, path, columns->count);
    if (create_dataset(dataset, err) < 0 ||
        hdf5_set_names(dataset->handle, "columns", columns, err) < 0 ||
        hdf5_set_text(dataset->handle, "units", tts_scale(id) == 1 ? unit : "KiB", err) < 0 ||
        hdf5_set_text(dataset->handle, "version", "1", err) < 0 ||
        hdf5_set_int(dataset->handle, "updated", writer->end_s, err) < 0)
        return NULL;
    return dataset;
}

struct tts_dataset *tts_add_dataset(struct tts_writer *writer, enum series_id id,
                                    const struct names *columns, const char *unit,
                                    struct error *err)
{
    return add_dataset(writer, id, series_datasets[id].path, columns, unit, err);
}

struct tts_dataset *tts_begin_extra(struct tts_writer *writer, const char *extra,
                                    const struct archive_dataset *dataset, struct error *err)
{
    const char *path = series_extra_path(&writer->arena, extra);
    struct slice parent = { 0 };
    slice_cut_last(slice_of(path), "/", &parent, NULL);
    const char *group = slice_dup(&writer->arena, parent);
    if (tts_begin_group(writer, group, dataset->origin, &dataset->shape, err) < 0)
        return NULL;

    struct tts_dataset *added =
        add_dataset(writer, SERIES_EXTRA, path, &dataset->columns, dataset->unit, err);
    const char *times = times_of(writer, group);
    if (!added || map_find(&writer->groups, slice_of(times)) != MAP_ABSENT)
        return added;
    if (H5Lexists(writer->file, times, H5P_DEFAULT) <= 0 &&
        write_timestamps(writer, times, err) < 0)
        return NULL;
    return hdf5_set_text(added->handle, "timestamps", times, err) < 0 ? NULL : added;
}

int tts_set_left_out(struct tts_writer *writer, const char *text, struct error *err)
{
    return hdf5_set_text(writer->file, "left_out", text, err);
}

static int deflate_chunk(void *context, size_t index, size_t thread, struct error *err)
{
    const struct tts_dataset *dataset = context;
    struct libdeflate_compressor **compressor = &dataset->writer->compressors[thread];
    if (!*compressor && !(*compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL)))
        return fail(err, EFBIG, "no memory left to deflate %s", dataset->path);

    struct chunk *chunk = &dataset->chunks[index];
    chunk->size =
        libdeflate_zlib_compress(*compressor, chunk->cells, chunk_cells(dataset) * sizeof(double),
                                 chunk->deflated, dataset->deflated_capacity);
    return 0;
}

/* Writes the strip that the last row is in. */
static int flush_strip(struct tts_dataset *dataset, struct error *err)
{
    if (parallel_for(dataset->chunk_count, deflate_chunk, dataset, err) < 0)
        return -1;

    const size_t last = dataset->row - 1;
    for (size_t i = 0; i < dataset->chunk_count; i++) {
        const struct chunk *chunk = &dataset->chunks[i];
        const hsize_t at[] = { last - last % dataset->chunk_size.steps, i * CHUNK_COLUMNS };
        if (count_bytes(dataset->writer, chunk->size, err) < 0)
            return -1;
        if (H5Dwrite_chunk(dataset->handle, H5P_DEFAULT, 0, at, chunk->size, chunk->deflated) < 0)
            return fail_hdf5(err, "cannot write %s", dataset->path);
    }
    clear_strip(dataset);
    return 0;
}

/* Moves on to `row`, leaving the rows in between as they are. */
static int advance(struct tts_dataset *dataset, size_t row, struct error *err)
{
    while (dataset->row < row) {
        dataset->row++;
        const bool ends_strip = dataset->row % dataset->chunk_size.steps == 0 ||
                                dataset->row == dataset->writer->shape.rows;
        if (ends_strip && flush_strip(dataset, err) < 0)
            return -1;
    }
    return 0;
}

static void store_row(struct tts_dataset *dataset, const double *cells)
{
    const double scale = tts_scale(dataset->id);
    const size_t offset = dataset->row % dataset->chunk_size.steps * dataset->chunk_size.components;
    for (size_t column = 0; column < dataset->columns; column++) {
        /* Adding zero turns a measured -0.0, which would read as missing, into +0.0. */
        if (!isnan(cells[column]))
            dataset->chunks[column / CHUNK_COLUMNS].cells[offset + column % CHUNK_COLUMNS] =
                cells[column] / scale + 0.0;
    }
}

int tts_write(struct tts_dataset *dataset, const struct series_band *band, struct error *err)
{
    const struct series_band *shape = &dataset->writer->shape;
    if (advance(dataset, (size_t)((band->start_s - shape->start_s) / shape->step_s), err) < 0)
        return -1;
    for (size_t row = 0; row < band->rows; row++) {
        store_row(dataset, series_band_row(band, row));
        if (advance(dataset, dataset->row + 1, err) < 0)
            return -1;
    }
    return 0;
}

int tts_end_group(struct tts_writer *writer, struct error *err)
{
    vec_each(struct tts_dataset *, dataset, &writer->datasets) {
        if (advance(*dataset, writer->shape.rows, err) < 0)
            return -1;
        if (H5Dclose((*dataset)->handle) < 0)
            return fail_hdf5(err, "cannot finish %s", (*dataset)->path);
    }
    arena_free(&writer->arena);
    memset(&writer->datasets, 0, sizeof writer->datasets);
    return 0;
}

int tts_finish(struct tts_writer *writer, struct error *err)
{
    const hid_t file = writer->file;
    writer->file = H5I_INVALID_HID;
    return H5Fclose(file) < 0 ? fail_hdf5(err, "cannot finish the HDF5 file") : 0;
}

void tts_close(struct tts_writer **writer)
{
    if (!*writer)
        return;
    hdf5_release(&(*writer)->file);
    for (size_t i = 0; i < PARALLEL_MAX_THREADS; i++)
        libdeflate_free_compressor((*writer)->compressors[i]);
    arena_free(&(*writer)->arena);
    arena_free(&(*writer)->groups_arena);
    free(*writer);
    *writer = NULL;
}
