#include "connectors/hdf5/matrix.h"

#include "common/parallel.h"
#include "common/series.h"

#include <libdeflate.h>
#include <math.h>

#define MAX_STEPS (64 * MIB)
#define BAND_CELLS ((size_t)(64 * KIB))     /* to aim for: it stays in the processor's cache */
#define MAX_BAND_CELLS ((size_t)(2 * MIB))  /* taller chunks are inflated more than once */
#define MAX_CHUNK_CELLS ((size_t)(8 * MIB)) /* larger ones are left to the library */
#define BATCH_BYTES ((size_t)(8 * MIB))     /* of raw chunks held at once */

static struct matrix_size from_axes(const struct matrix *matrix, const hsize_t dims[2])
{
    if (matrix->rank == 1)
        return (struct matrix_size){ dims[0], 1 };
    return matrix->axes == TIME_DOWN ? (struct matrix_size){ dims[0], dims[1] }
                                     : (struct matrix_size){ dims[1], dims[0] };
}

static void to_axes(const struct matrix *matrix, struct matrix_size size, hsize_t dims[2])
{
    const bool is_down = matrix->rank == 1 || matrix->axes == TIME_DOWN;
    dims[0] = is_down ? size.steps : size.components;
    dims[1] = is_down ? size.components : size.steps;
}

static bool is_plain_deflate(const struct matrix *matrix, hid_t creation)
{
    AUTO_HID hid_t type = H5Dget_type(matrix->id);
    unsigned options = 0;
    return H5Tequal(type, H5T_NATIVE_DOUBLE) > 0 && H5Pget_nfilters(creation) == 1 &&
           H5Pget_filter2(creation, 0, NULL, NULL, NULL, 0, NULL, NULL) == H5Z_FILTER_DEFLATE &&
           H5Pget_chunk_opts(creation, &options) >= 0 && options == 0 && matrix->chunk.steps > 0 &&
           matrix->chunk.components > 0 &&
           matrix->chunk.steps <= MAX_CHUNK_CELLS / matrix->chunk.components;
}

static void read_chunk_layout(struct matrix *matrix)
{
    AUTO_HID hid_t creation = H5Dget_create_plist(matrix->id);
    hsize_t dims[2] = { 0 };
    if (H5Pget_layout(creation) != H5D_CHUNKED || H5Pget_chunk(creation, 2, dims) != matrix->rank)
        return;
    matrix->chunk = from_axes(matrix, dims);
    matrix->is_plain_deflate = is_plain_deflate(matrix, creation);
}

int matrix_open(hid_t file, const char *path, enum matrix_axes axes, struct matrix *matrix,
                struct error *err)
{
    *matrix = (struct matrix){ path, H5Dopen2(file, path, H5P_DEFAULT), axes };
    if (matrix->id < 0)
        return fail_hdf5(err, "cannot open %s", path);

    AUTO_HID hid_t space = H5Dget_space(matrix->id);
    hsize_t dims[2] = { 0 };
    matrix->rank = H5Sget_simple_extent_ndims(space);
    if (matrix->rank < 1 || matrix->rank > 2 || H5Sget_simple_extent_dims(space, dims, NULL) < 0)
        return fail(err, EIO, "%s is neither a list nor a matrix", path);

    matrix->size = from_axes(matrix, dims);
    if (matrix->size.steps > MAX_STEPS)
        return fail(err, EFBIG, "%s has more than %lld time steps", path, (long long)MAX_STEPS);
    read_chunk_layout(matrix);
    return 0;
}

size_t matrix_band_steps(const struct matrix *matrix, size_t step, size_t components)
{
    components = MAX(components, 1);
    const size_t tall = MAX(matrix->chunk.steps, 1);
    const size_t chunks = MAX(BAND_CELLS / components / tall, 1);
    return MIN(chunks * tall - step % tall, MAX(MAX_BAND_CELLS / components, 1));
}

/* Reading through libhdf5. */

static int read_through_library(const struct matrix *matrix, struct matrix_size from,
                                struct matrix_size size, double *cells, struct error *err)
{
    hsize_t start[2], count[2];
    to_axes(matrix, from, start);
    to_axes(matrix, size, count);

    AUTO_HID hid_t in_file = H5Dget_space(matrix->id);
    AUTO_HID hid_t in_memory = H5Screate_simple(matrix->rank, count, NULL);
    if (H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        H5Dread(matrix->id, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, cells) < 0)
        return fail_hdf5(err, "cannot read %s from step %zu", matrix->path, from.steps);
    return 0;
}

static int read_and_transpose(const struct matrix *matrix, struct matrix_size from,
                              struct matrix_size size, double *cells, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    double *across = arena_alloc_raw(&arena, size.steps * size.components, sizeof *across);
    if (read_through_library(matrix, from, size, across, err) < 0)
        return -1;
    for (size_t step = 0; step < size.steps; step++)
        for (size_t component = 0; component < size.components; component++)
            *cells++ = across[component * size.steps + step];
    return 0;
}

/* Reading raw chunks, and inflating them here. */

struct raw_chunk {
    struct matrix_size at;
    const void *bytes; /* NULL if the chunk was never written */
    size_t size;
    bool is_deflated; /* the library stores a chunk as it is if the filter fails on it */
};

/* Each thread's buffers, kept from call to call: fresh memory for every band costs more in page
 * faults than the inflating does. */
static struct inflater {
    struct libdeflate_decompressor *decompressor;
    double *cells;
    size_t capacity;
} inflaters[PARALLEL_MAX_THREADS];

struct rectangle {
    const struct matrix *matrix;
    struct matrix_size from, size;
    double *cells;

    struct arena arena;
    VEC(struct raw_chunk) batch;
    size_t batch_bytes;
};

static size_t chunk_cells(const struct matrix *matrix)
{
    return matrix->chunk.steps * matrix->chunk.components;
}

static bool was_never_written(const struct matrix *matrix, const hsize_t at[2])
{
    haddr_t address = 0;
    hsize_t size;
    unsigned skipped;
    return H5Dget_chunk_info_by_coord(matrix->id, at, &skipped, &address, &size) >= 0 &&
           address == HADDR_UNDEF;
}

static int fetch_chunk(struct rectangle *rect, struct matrix_size at, struct error *err)
{
    const struct matrix *matrix = rect->matrix;
    struct raw_chunk *chunk = vec_push(&rect->arena, &rect->batch);
    chunk->at = at;

    hsize_t offset[2], size = 0;
    to_axes(matrix, at, offset);
    if (H5Dget_chunk_storage_size(matrix->id, offset, &size) < 0 || size == 0) {
        hdf5_error(err, "cannot find the chunk of %s at step %zu", matrix->path, at.steps);
        return was_never_written(matrix, offset) ? 0 : -1;
    }
    if (size > 2 * chunk_cells(matrix) * sizeof(double) + KIB)
        return fail(err, EIO, "the chunk of %s at step %zu claims to be %llu bytes long",
                    matrix->path, at.steps, (unsigned long long)size);

    uint32_t skipped_filters = 0;
    void *bytes = arena_alloc_raw(&rect->arena, size, 1);
#if H5_VERSION_GE(2, 0, 0)
    const herr_t status =
        H5Dread_chunk2(matrix->id, H5P_DEFAULT, offset, &skipped_filters, bytes, &(size_t){ size });
#else
    const herr_t status = H5Dread_chunk(matrix->id, H5P_DEFAULT, offset, &skipped_filters, bytes);
#endif
    if (status < 0)
        return fail_hdf5(err, "cannot read the chunk of %s at step %zu", matrix->path, at.steps);
    *chunk = (struct raw_chunk){ at, bytes, size, .is_deflated = !(skipped_filters & 1) };
    rect->batch_bytes += size;
    return 0;
}

static bool inflater_prepare(struct inflater *inflater, size_t cells)
{
    if (!inflater->decompressor)
        inflater->decompressor = libdeflate_alloc_decompressor();
    if (inflater->capacity < cells || inflater->capacity > MAX(cells, MAX_BAND_CELLS)) {
        free(inflater->cells);
        inflater->cells = malloc(cells * sizeof(double));
        inflater->capacity = inflater->cells ? cells : 0;
    }
    return inflater->decompressor && inflater->cells;
}

static bool unpack_chunk(struct inflater *inflater, const struct raw_chunk *chunk, size_t cells)
{
    const size_t size = cells * sizeof(double);
    if (!chunk->bytes)
        series_fill(inflater->cells, cells, NAN);
    else if (chunk->is_deflated)
        return libdeflate_zlib_decompress(inflater->decompressor, chunk->bytes, chunk->size,
                                          inflater->cells, size, NULL) == LIBDEFLATE_SUCCESS;
    else if (chunk->size == size)
        memcpy(inflater->cells, chunk->bytes, size);
    else
        return false;
    return true;
}

/* Copies what the chunk at `at` has in common with the rectangle. */
static void place_chunk(const struct rectangle *rect, struct matrix_size at, const double *cells)
{
    const struct matrix_size chunk = rect->matrix->chunk, from = rect->from, size = rect->size;
    const size_t first_step = MAX(at.steps, from.steps);
    const size_t end_step = MIN(at.steps + chunk.steps, from.steps + size.steps);
    const size_t first = MAX(at.components, from.components);
    const size_t count =
        MIN(at.components + chunk.components, from.components + size.components) - first;

    for (size_t step = first_step; step < end_step; step++) {
        double *to = rect->cells + (step - from.steps) * size.components + first - from.components;
        const size_t down = step - at.steps, across = first - at.components;
        if (rect->matrix->axes == TIME_DOWN)
            memcpy(to, cells + down * chunk.components + across, count * sizeof *to);
        else
            for (size_t i = 0; i < count; i++)
                to[i] = cells[(across + i) * chunk.steps + down];
    }
}

static int inflate_chunk(void *context, size_t index, size_t thread, struct error *err)
{
    const struct rectangle *rect = context;
    const struct raw_chunk *chunk = &rect->batch.items[index];
    struct inflater *inflater = &inflaters[thread];
    const size_t cells = chunk_cells(rect->matrix);

    if (!inflater_prepare(inflater, cells))
        return fail(err, EFBIG, "no memory left to inflate a chunk of %s", rect->matrix->path);
    if (!unpack_chunk(inflater, chunk, cells))
        return fail(err, EIO, "the chunk of %s at step %zu, component %zu is damaged",
                    rect->matrix->path, chunk->at.steps, chunk->at.components);
    place_chunk(rect, chunk->at, inflater->cells);
    return 0;
}

static int inflate_batch(struct rectangle *rect, struct error *err)
{
    const int status = parallel_for(rect->batch.count, inflate_chunk, rect, err);
    arena_free(&rect->arena);
    *rect = (struct rectangle){ rect->matrix, rect->from, rect->size, rect->cells };
    return status;
}

static int read_chunks(struct rectangle *rect, struct error *err)
{
    const struct matrix_size chunk = rect->matrix->chunk, from = rect->from;
    const size_t left = from.components - from.components % chunk.components;

    struct matrix_size at = { from.steps - from.steps % chunk.steps };
    for (; at.steps < from.steps + rect->size.steps; at.steps += chunk.steps) {
        for (at.components = left; at.components < from.components + rect->size.components;
             at.components += chunk.components) {
            if (fetch_chunk(rect, at, err) < 0 ||
                (rect->batch_bytes > BATCH_BYTES && inflate_batch(rect, err) < 0))
                return -1;
        }
    }
    return inflate_batch(rect, err);
}

int matrix_read(const struct matrix *matrix, struct matrix_size from, struct matrix_size size,
                double *cells, struct error *err)
{
    if (matrix->is_plain_deflate) {
        struct rectangle rect = { matrix, from, size, cells };
        const int status = read_chunks(&rect, err);
        arena_free(&rect.arena);
        return status;
    }
    if (matrix->axes == TIME_ACROSS && size.components > 1)
        return read_and_transpose(matrix, from, size, cells, err);
    return read_through_library(matrix, from, size, cells, err);
}
