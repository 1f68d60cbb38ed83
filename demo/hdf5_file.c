#include "demo/hdf5_file.h"

#include "common/parallel.h"

#include <libdeflate.h>
#include <math.h>

#define DEFLATE_LEVEL 4

static void release(const hid_t *id)
{
    if (*id >= 0)
        H5Idec_ref(*id);
}

#define AUTO_ID CLEANUP(release) const hid_t

static void check(struct hdf5_file *file, int64_t status)
{
    file->has_failed |= status < 0;
}

/* Creation properties that leave the clock out of the file. */
static hid_t properties_without_times(hid_t kind)
{
    const hid_t properties = H5Pcreate(kind);
    H5Pset_obj_track_times(properties, false);
    return properties;
}

int hdf5_file_create(struct hdf5_file *file, struct arena *arena, const struct site *site,
                     const char *name, struct error *err)
{
    *file = (struct hdf5_file){ arena, site_path(arena, site, name, err) };
    if (!file->path)
        return -1;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    AUTO_ID properties = properties_without_times(H5P_FILE_CREATE);
    file->id = H5Fcreate(file->path, H5F_ACC_EXCL, properties, H5P_DEFAULT);
    return file->id < 0 ? fail_errno(err, "cannot create %s", file->path) : 0;
}

int hdf5_file_close(struct hdf5_file *file, struct error *err)
{
    check(file, H5Fclose(file->id));
    return file->has_failed ? fail(err, EIO, "cannot write %s; is the disk full?", file->path) : 0;
}

void hdf5_file_group(struct hdf5_file *file, const char *path)
{
    if (H5Lexists(file->id, path, H5P_DEFAULT) > 0)
        return;
    AUTO_ID properties = properties_without_times(H5P_GROUP_CREATE);
    AUTO_ID group = H5Gcreate2(file->id, path, H5P_DEFAULT, properties, H5P_DEFAULT);
    check(file, group);
}

static hid_t create_dataset(const struct hdf5_file *file, const char *path, hid_t type,
                            hid_t properties, size_t rows, size_t columns)
{
    const hsize_t shape[] = { rows, columns };
    AUTO_ID space = H5Screate_simple(columns ? 2 : 1, shape, NULL);
    return H5Dcreate2(file->id, path, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
}

void hdf5_file_integers(struct hdf5_file *file, const char *path, hid_t stored_type,
                        const int64_t *values, size_t rows, size_t columns)
{
    AUTO_ID properties = properties_without_times(H5P_DATASET_CREATE);
    AUTO_ID dataset = create_dataset(file, path, stored_type, properties, rows, columns);
    check(file, H5Dwrite(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

void hdf5_file_reals(struct hdf5_file *file, const char *path, const double *values, size_t count)
{
    AUTO_ID properties = properties_without_times(H5P_DATASET_CREATE);
    AUTO_ID dataset = create_dataset(file, path, H5T_IEEE_F64LE, properties, count, 0);
    check(file, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
}

struct chunking {
    const struct hdf5_matrix *matrix;
    hsize_t shape[2];
    size_t across, count, bytes;
    struct {
        struct libdeflate_compressor *compressor;
        double *cells;
    } threads[PARALLEL_MAX_THREADS];
    char *packed; /* `capacity` bytes for each chunk */
    size_t capacity, *sizes;
};

/* h5py aims at 16 KiB for a dataset of 1 MiB, and at twice that for each tenfold. It halves the
 * sides by turns until the chunk is no more than half as large again. */
static void shape_chunks(struct chunking *c)
{
    const size_t rows = c->matrix->rows, columns = c->matrix->columns;
    const double mib = (double)(rows * columns * sizeof(double)) / (double)MIB;
    const double aim = fmin(fmax(16 * KIB * exp2(log10(mib)), 8 * KIB), MIB);
    c->shape[0] = rows;
    c->shape[1] = columns;
    for (size_t side = 0; (double)(c->shape[0] * c->shape[1] * sizeof(double)) >= 1.5 * aim;
         side ^= 1)
        c->shape[side] = (c->shape[side] + 1) / 2;
    c->across = (columns + c->shape[1] - 1) / c->shape[1];
    c->count = c->across * ((rows + c->shape[0] - 1) / c->shape[0]);
    c->bytes = c->shape[0] * c->shape[1] * sizeof(double);
}

static void free_compressor(void *compressor)
{
    libdeflate_free_compressor(compressor);
}

static int pack_chunk(void *context, size_t index, size_t thread, struct error *err)
{
    const struct chunking *c = context;
    const struct hdf5_matrix *m = c->matrix;
    const size_t top = index / c->across * c->shape[0], left = index % c->across * c->shape[1];
    double *cells = c->threads[thread].cells, *cell = cells;
    if (!c->threads[thread].compressor)
        return fail(err, EFBIG, "out of memory");
    for (size_t row = top; row < top + c->shape[0]; row++)
        for (size_t column = left; column < left + c->shape[1]; column++)
            *cell++ = row < m->rows && column < m->columns ? m->cell(m->context, row, column) : 0;
    c->sizes[index] = libdeflate_zlib_compress(c->threads[thread].compressor, cells, c->bytes,
                                               c->packed + (index * c->capacity), c->capacity);
    return 0;
}

static int pack_chunks(struct arena *arena, struct chunking *c)
{
    for (size_t i = 0; i < parallel_width(); i++) {
        c->threads[i].compressor = libdeflate_alloc_compressor(DEFLATE_LEVEL);
        arena_defer(arena, free_compressor, c->threads[i].compressor);
        c->threads[i].cells = arena_alloc_raw(arena, c->bytes, 1);
    }
    c->capacity = libdeflate_zlib_compress_bound(NULL, c->bytes);
    c->packed = arena_alloc_raw(arena, c->count, c->capacity);
    c->sizes = arena_array(arena, size_t, c->count);
    struct error ignored;
    return parallel_for(c->count, pack_chunk, c, &ignored);
}

/* The chunks are deflated here, several times faster than by libhdf5's own filter. */
void hdf5_file_matrix(struct hdf5_file *file, const char *path, const struct hdf5_matrix *matrix)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct chunking c = { matrix };
    shape_chunks(&c);
    check(file, pack_chunks(&arena, &c));

    AUTO_ID properties = properties_without_times(H5P_DATASET_CREATE);
    check(file, H5Pset_chunk(properties, 2, c.shape));
    check(file, H5Pset_deflate(properties, DEFLATE_LEVEL));
    AUTO_ID dataset =
        create_dataset(file, path, H5T_NATIVE_DOUBLE, properties, matrix->rows, matrix->columns);
    for (size_t i = 0; i < c.count && !file->has_failed; i++) {
        const hsize_t corner[] = { i / c.across * c.shape[0], i % c.across * c.shape[1] };
        check(file, H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner, c.sizes[i],
                                   c.packed + (i * c.capacity)));
    }
}

/* A count of 0 makes a scalar. */
static void set_attribute(struct hdf5_file *file, const char *path, const char *name, hid_t type,
                          hsize_t count, const void *values)
{
    AUTO_ID object = H5Oopen(file->id, path, H5P_DEFAULT);
    AUTO_ID space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    AUTO_ID attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    check(file, H5Awrite(attribute, type, values));
}

void hdf5_file_set_integer(struct hdf5_file *file, const char *path, const char *name,
                           int64_t value)
{
    set_attribute(file, path, name, H5T_NATIVE_INT64, 0, &value);
}

void hdf5_file_set_text(struct hdf5_file *file, const char *path, const char *name,
                        const char *text)
{
    AUTO_ID type = H5Tcopy(H5T_C_S1);
    check(file, H5Tset_size(type, H5T_VARIABLE));
    set_attribute(file, path, name, type, 0, (const void *)&text);
}

/* Of one fixed length, so the longest has no NUL. */
void hdf5_file_set_names(struct hdf5_file *file, const char *path, const char *name,
                         const struct names *names)
{
    size_t width = 1;
    for (size_t i = 0; i < names->count; i++)
        width = MAX(width, strlen(names->items[i]));
    char *padded = arena_alloc(file->arena, names->count + 1, width);
    for (size_t i = 0; i < names->count; i++)
        stpncpy(padded + (i * width), names->items[i], width);

    AUTO_ID type = H5Tcopy(H5T_C_S1);
    check(file, H5Tset_size(type, width));
    check(file, H5Tset_strpad(type, H5T_STR_NULLPAD));
    set_attribute(file, path, name, type, names->count, padded);
}
