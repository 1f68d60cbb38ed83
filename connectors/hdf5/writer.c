#include "connectors/hdf5/writer.h"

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

    /* The current group. */
    struct arena arena;
    struct series_band shape;
    VEC(struct tts_sheet *) sheets;
};

struct chunk {
    double *cells;
    void *deflated;
    size_t size;
};

/* A dataset, and the strip of chunks across it that is being filled. */
struct tts_sheet {
    struct tts_writer *writer;
    enum series_id id;
    hid_t dataset;
    size_t columns;
    struct matrix_size chunk_size;
    struct chunk *chunks;
    size_t chunk_count;
    size_t room; /* for one deflated chunk */
    size_t row;  /* the next */
};

/* Times of creation would make each render differ from the last. */
static hid_t timeless(hid_t property_class)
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
    AUTO_HID hid_t creation = timeless(H5P_FILE_CREATE);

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

static int write_timestamps(hid_t group, const struct series_band *shape, struct error *err)
{
    AUTO_HID hid_t space = H5Screate_simple(1, &(hsize_t){ shape->rows }, NULL);
    AUTO_HID hid_t creation = timeless(H5P_DATASET_CREATE);
    AUTO_HID hid_t dataset =
        H5Dcreate2(group, "timestamps", H5T_STD_I64LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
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

int tts_begin_group(struct tts_writer *writer, const char *group, const char *origin,
                    const struct series_band *shape, struct error *err)
{
    writer->shape = *shape;
    if (count_bytes(writer, shape->rows * sizeof(int64_t), err) < 0)
        return -1;

    AUTO_HID hid_t creation = timeless(H5P_GROUP_CREATE);
    AUTO_HID hid_t id = H5Gcreate2(writer->file, group, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (id < 0)
        return fail_hdf5(err, "cannot create %s", group);
    if (origin && hdf5_set_text(id, "source", origin, err) < 0)
        return -1;
    return write_timestamps(id, shape, err);
}

static size_t chunk_cells(const struct tts_sheet *sheet)
{
    return sheet->chunk_size.steps * sheet->chunk_size.components;
}

static void clear_strip(struct tts_sheet *sheet)
{
    for (size_t i = 0; i < sheet->chunk_count; i++)
        series_fill(sheet->chunks[i].cells, chunk_cells(sheet), TTS_MISSING);
}

static struct tts_sheet *new_sheet(struct tts_writer *writer, enum series_id id, size_t columns)
{
    struct tts_sheet *sheet = arena_new(&writer->arena, struct tts_sheet);
    const size_t rows = MIN(MIN(writer->shape.rows, CHUNK_ROWS), STRIP_CELLS / columns);
    *sheet = (struct tts_sheet){ writer, id, H5I_INVALID_HID, columns };
    sheet->chunk_size = (struct matrix_size){ rows, MIN(columns, CHUNK_COLUMNS) };
    sheet->chunk_count = (columns + CHUNK_COLUMNS - 1) / CHUNK_COLUMNS;
    sheet->chunks = arena_array(&writer->arena, struct chunk, sheet->chunk_count);
    sheet->room = libdeflate_zlib_compress_bound(NULL, chunk_cells(sheet) * sizeof(double));
    for (size_t i = 0; i < sheet->chunk_count; i++) {
        sheet->chunks[i].cells =
            arena_alloc_raw(&writer->arena, chunk_cells(sheet), sizeof(double));
        sheet->chunks[i].deflated = arena_alloc_raw(&writer->arena, sheet->room, 1);
    }
    clear_strip(sheet);
    return *vec_push(&writer->arena, &writer->sheets) = sheet;
}

static int create_dataset(struct tts_sheet *sheet, struct error *err)
{
    const char *path = series_datasets[sheet->id].path;
    const hsize_t dims[] = { sheet->writer->shape.rows, sheet->columns };
    const hsize_t chunk[] = { sheet->chunk_size.steps, sheet->chunk_size.components };

    AUTO_HID hid_t space = H5Screate_simple(2, dims, NULL);
    AUTO_HID hid_t creation = timeless(H5P_DATASET_CREATE);
    if (H5Pset_chunk(creation, 2, chunk) < 0 || H5Pset_deflate(creation, DEFLATE_LEVEL) < 0 ||
        (sheet->dataset = H5Dcreate2(sheet->writer->file, path, H5T_NATIVE_DOUBLE, space,
                                     H5P_DEFAULT, creation, H5P_DEFAULT)) < 0)
        return fail_hdf5(err, "cannot create %s", path);
    return 0;
}

struct tts_sheet *tts_add_dataset(struct tts_writer *writer, enum series_id id,
                                  const struct names *columns, const char *unit, struct error *err)
{
    struct tts_sheet *sheet = new_sheet(writer, id, columns->count);
    if (create_dataset(sheet, err) < 0 ||
        hdf5_set_names(sheet->dataset, "columns", columns, err) < 0 ||
        hdf5_set_text(sheet->dataset, "units", tts_scale(id) == 1 ? unit : "KiB", err) < 0 ||
        hdf5_set_text(sheet->dataset, "version", "1", err) < 0 ||
        hdf5_set_int(sheet->dataset, "updated", writer->end_s, err) < 0)
        return NULL;
    return sheet;
}

static int deflate_chunk(void *context, size_t index, size_t thread, struct error *err)
{
    const struct tts_sheet *sheet = context;
    struct libdeflate_compressor **compressor = &sheet->writer->compressors[thread];
    if (!*compressor && !(*compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL)))
        return fail(err, EFBIG, "no memory left to deflate %s", series_datasets[sheet->id].path);

    struct chunk *chunk = &sheet->chunks[index];
    chunk->size =
        libdeflate_zlib_compress(*compressor, chunk->cells, chunk_cells(sheet) * sizeof(double),
                                 chunk->deflated, sheet->room);
    return 0;
}

/* Writes the strip that the last row is in. */
static int flush_strip(struct tts_sheet *sheet, struct error *err)
{
    if (parallel_for(sheet->chunk_count, deflate_chunk, sheet, err) < 0)
        return -1;

    const size_t last = sheet->row - 1;
    for (size_t i = 0; i < sheet->chunk_count; i++) {
        const struct chunk *chunk = &sheet->chunks[i];
        const hsize_t at[] = { last - last % sheet->chunk_size.steps, i * CHUNK_COLUMNS };
        if (count_bytes(sheet->writer, chunk->size, err) < 0)
            return -1;
        if (H5Dwrite_chunk(sheet->dataset, H5P_DEFAULT, 0, at, chunk->size, chunk->deflated) < 0)
            return fail_hdf5(err, "cannot write %s", series_datasets[sheet->id].path);
    }
    clear_strip(sheet);
    return 0;
}

/* Moves on to `row`, leaving the rows in between as they are. */
static int advance(struct tts_sheet *sheet, size_t row, struct error *err)
{
    while (sheet->row < row) {
        sheet->row++;
        const bool ends_strip =
            sheet->row % sheet->chunk_size.steps == 0 || sheet->row == sheet->writer->shape.rows;
        if (ends_strip && flush_strip(sheet, err) < 0)
            return -1;
    }
    return 0;
}

static void store_row(struct tts_sheet *sheet, const double *cells)
{
    const double scale = tts_scale(sheet->id);
    const size_t offset = sheet->row % sheet->chunk_size.steps * sheet->chunk_size.components;
    for (size_t column = 0; column < sheet->columns; column++) {
        /* Adding zero turns a measured -0.0, which would read as missing, into +0.0. */
        if (!isnan(cells[column]))
            sheet->chunks[column / CHUNK_COLUMNS].cells[offset + column % CHUNK_COLUMNS] =
                cells[column] / scale + 0.0;
    }
}

int tts_write(struct tts_sheet *sheet, const struct series_band *band, struct error *err)
{
    const struct series_band *shape = &sheet->writer->shape;
    if (advance(sheet, (size_t)((band->start_s - shape->start_s) / shape->step_s), err) < 0)
        return -1;
    for (size_t row = 0; row < band->rows; row++) {
        store_row(sheet, series_band_row(band, row));
        if (advance(sheet, sheet->row + 1, err) < 0)
            return -1;
    }
    return 0;
}

int tts_end_group(struct tts_writer *writer, struct error *err)
{
    vec_each(struct tts_sheet *, sheet, &writer->sheets) {
        if (advance(*sheet, writer->shape.rows, err) < 0)
            return -1;
        if (H5Dclose((*sheet)->dataset) < 0)
            return fail_hdf5(err, "cannot finish %s", series_datasets[(*sheet)->id].path);
    }
    arena_free(&writer->arena);
    memset(&writer->sheets, 0, sizeof writer->sheets);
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
    free(*writer);
    *writer = NULL;
}
