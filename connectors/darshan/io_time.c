#include "connectors/darshan/io_time.h"

#include "connectors/darshan/file_kind.h"
#include "connectors/darshan/totals.h"

#include <math.h>

/* Old releases often spoil the timer of <STDERR>. A record with less than this share of the bytes
 * does not make the whole time unknown. */
#define NEGLIGIBLE_SHARE 1e-6

/* Where a library's module keeps each figure. Field 0 is the record's own id, so for the others it
 * means that there is none. PnetCDF counts its bytes both for the file and for each variable. */
static const struct library_fields {
    enum darshan_module module;
    uint8_t file_id, bytes_read, bytes_written;
    uint8_t times[4];
} library_fields[] = {
    { DARSHAN_H5F, .times = { H5F_F_META_TIME } },
    { DARSHAN_H5D, H5D_FILE_REC_ID, H5D_BYTES_READ, H5D_BYTES_WRITTEN,
      .times = { H5D_F_READ_TIME, H5D_F_WRITE_TIME, H5D_F_META_TIME } },
    { DARSHAN_PNETCDF_FILE, 0, PNETCDF_FILE_BYTES_READ, PNETCDF_FILE_BYTES_WRITTEN,
      .times = { PNETCDF_FILE_F_META_TIME, PNETCDF_FILE_F_WAIT_TIME } },
    { DARSHAN_PNETCDF_VAR, PNETCDF_VAR_FILE_REC_ID,
      .times = { PNETCDF_VAR_F_READ_TIME, PNETCDF_VAR_F_WRITE_TIME, PNETCDF_VAR_F_META_TIME } },
};

static struct darshan_layered_file *intern_file(struct darshan_io_sum *sum, uint64_t id,
                                                struct error *err)
{
    const size_t index = id_map_intern(sum->arena, &sum->by_id, id, sum->files.count);
    if (index == DARSHAN_MAX_FILES) {
        error_set(err, EFBIG, "is past the limit of %d files", DARSHAN_MAX_FILES);
        return NULL;
    }
    return index == sum->files.count ? vec_push(sum->arena, &sum->files) : &sum->files.items[index];
}

/* Counts a record in its own layer, and in each one above until its file has records there. */
static int add_to_layers(struct darshan_io_sum *sum, struct darshan_layered_file *file,
                         enum darshan_layer own, struct darshan_io io, struct error *err)
{
    int64_t *read_bytes = file ? &file->read_bytes[own] : &sum->read_bytes;
    int64_t *write_bytes = file ? &file->write_bytes[own] : &sum->write_bytes;
    *read_bytes = darshan_add(*read_bytes, io.read_bytes);
    *write_bytes = darshan_add(*write_bytes, io.write_bytes);
    if (io.caveats & DARSHAN_BAD_TIMES) {
        sum->has_bad_timers = true;
        sum->untimed_bytes += real_of(io.read_bytes) + real_of(io.write_bytes);
    }
    if (isnan(io.time_s) && io.rank != DARSHAN_SHARED)
        io.time_s = fmax(io.read_time_s, 0) + fmax(io.write_time_s, 0) + fmax(io.meta_time_s, 0);
    io.time_s = fmax(io.time_s, 0);
    if (file)
        file->slowest_s[own] = fmax(file->slowest_s[own], io.time_s);

    const size_t layers = sum->files.count ? DARSHAN_LAYER_COUNT : 1;
    for (size_t layer = own; layer < layers; layer++) {
        if (layer > own && file && file->has[layer])
            break;
        if (darshan_perf_add(sum->arena, &sum->layers[layer], &io, err) < 0)
            return -1;
    }
    return 0;
}

/* The times of a file's datasets add up. In a module, the records of a rank follow each other. */
static void add_library_time(struct darshan_layered_file *file, const struct darshan_record *record,
                             double time_s)
{
    double *slowest_s = &file->slowest_s[DARSHAN_LAYER_LIBRARY];
    if (record->rank == DARSHAN_SHARED) {
        *slowest_s += time_s;
        return;
    }
    if (record->module != file->module)
        file->most_rank_s = 0;
    if (record->module != file->module || record->rank != file->rank)
        file->rank_s = 0;
    file->module = record->module;
    file->rank = record->rank;
    file->rank_s += time_s;
    *slowest_s += fmax(file->rank_s - file->most_rank_s, 0);
    file->most_rank_s = fmax(file->most_rank_s, file->rank_s);
}

/* A file has many datasets, whose slowest ranks differ, and its own record names none. So a shared
 * record counts with its mean. An old log does not say which file a dataset is in. */
static int add_library_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct darshan_io_sum *sum = context;
    const struct library_fields *at = library_fields;
    while (at->module != record->module)
        at++;
    const union darshan_value *values = record->values;
    const uint64_t id = at->file_id ? values[at->file_id].u : record->id;
    struct darshan_io io = { .rank = record->rank };
    for (const uint8_t *field = at->times; *field; field++)
        io.time_s += fmax(darshan_time(record, values[*field].f), 0);
    if (record->rank == DARSHAN_SHARED)
        io.time_s /= (double)MAX(sum->log->nprocs, 1);
    if (at->bytes_read) {
        io.read_bytes = darshan_count(values[at->bytes_read].i);
        io.write_bytes = darshan_count(values[at->bytes_written].i);
    }
    if (id == 0 || id == UINT64_MAX || io.time_s == 0)
        return 0;

    struct darshan_layered_file *file = intern_file(sum, id, err);
    if (!file)
        return -1;
    file->has[DARSHAN_LAYER_LIBRARY] = true;
    add_library_time(file, record, io.time_s);
    return add_to_layers(sum, file, DARSHAN_LAYER_LIBRARY, io, err);
}

static int add_mpiio_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct darshan_layered_file *file = intern_file(context, record->id, err);
    if (!file)
        return -1;
    file->has[DARSHAN_LAYER_MPIIO] = true;
    return add_to_layers(context, file, DARSHAN_LAYER_MPIIO, darshan_io_of(record), err);
}

/* Reads that alternate with a library's writes are its own way of filling gaps. */
static bool reads_only_to_write(const struct darshan_layered_file *file,
                                const struct darshan_record *record, const struct darshan_io *io)
{
    return file && record->module == DARSHAN_POSIX && io->reads > 0 &&
           record->values[POSIX_RW_SWITCHES].i >= io->reads &&
           (file->write_bytes[DARSHAN_LAYER_MPIIO] || file->write_bytes[DARSHAN_LAYER_LIBRARY]);
}

int darshan_io_sum_add(struct darshan_io_sum *sum, const struct darshan_record *record,
                       const struct darshan_io *io, struct error *err)
{
    const size_t index = id_map_find(&sum->by_id, record->id);
    struct darshan_layered_file *file = index == MAP_ABSENT ? NULL : &sum->files.items[index];
    if (!file &&
        darshan_is_not_file(darshan_name(sum->names, record->id), io->read_bytes, io->write_bytes))
        return 0;
    struct darshan_io own = *io;
    if (reads_only_to_write(file, record, io))
        own.read_bytes = 0;
    return add_to_layers(sum, file, DARSHAN_LAYER_SYSTEM, own, err);
}

static int add_system_record(void *context, const struct darshan_record *record, struct error *err)
{
    const struct darshan_io io = darshan_io_of(record);
    return darshan_io_sum_add(context, record, &io, err);
}

/* A library that ran out of records has only a part of its files' bytes. */
int darshan_io_sum_start(struct darshan_io_sum *sum, struct error *err)
{
    uint32_t libraries = 0;
    for (size_t i = 0; i < COUNT_OF(library_fields); i++)
        libraries |= DARSHAN_BIT(library_fields[i].module);
    for (uint32_t left = sum->log->partial & libraries ? 0 : sum->log->modules & libraries; left;)
        if (darshan_each(sum->log, darshan_take(&left), add_library_record, sum, err) < 0)
            return -1;
    if (darshan_each(sum->log, DARSHAN_MPIIO, add_mpiio_record, sum, err) < 0)
        return -1;
    return darshan_each(sum->log, DARSHAN_DFS, add_system_record, sum, err);
}

int darshan_io_sum_load(struct darshan_io_sum *sum, struct error *err)
{
    if (darshan_io_sum_start(sum, err) < 0 ||
        darshan_each(sum->log, DARSHAN_POSIX, add_system_record, sum, err) < 0)
        return -1;
    return darshan_each(sum->log, DARSHAN_STDIO, add_system_record, sum, err);
}

/* Those of the highest layer that counted any. One whose count is impossible gives way. */
static int64_t top_bytes(const int64_t bytes[DARSHAN_LAYER_COUNT])
{
    bool is_missing = false;
    for (size_t layer = DARSHAN_LAYER_COUNT; layer-- > 0;) {
        if (bytes[layer] > 0)
            return bytes[layer];
        is_missing |= bytes[layer] == MISSING;
    }
    return is_missing ? MISSING : 0;
}

struct darshan_io_time darshan_io_of_file(const struct darshan_layered_file *file)
{
    double time_s = 0;
    for (size_t layer = 0; layer < DARSHAN_LAYER_COUNT; layer++)
        time_s = fmax(time_s, file->slowest_s[layer]);
    return (struct darshan_io_time){ top_bytes(file->read_bytes), top_bytes(file->write_bytes),
                                     time_s, time_s };
}

const struct darshan_layered_file *darshan_io_sum_file(const struct darshan_io_sum *sum,
                                                       uint64_t id)
{
    const size_t index = id_map_find(&sum->by_id, id);
    return index == MAP_ABSENT ? NULL : &sum->files.items[index];
}

bool darshan_has_lost_posix(const struct darshan_log *log, const struct darshan_layered_file *file)
{
    return file && (log->partial & DARSHAN_BIT(DARSHAN_POSIX)) &&
           darshan_add(file->read_bytes[DARSHAN_LAYER_MPIIO],
                       file->write_bytes[DARSHAN_LAYER_MPIIO]) >
               darshan_add(file->read_bytes[DARSHAN_LAYER_SYSTEM],
                           file->write_bytes[DARSHAN_LAYER_SYSTEM]);
}

struct darshan_io_time darshan_io_sum_finish(const struct darshan_io_sum *sum)
{
    struct darshan_io_time io = { sum->read_bytes, sum->write_bytes };
    vec_each(const struct darshan_layered_file, file, &sum->files) {
        const struct darshan_io_time own = darshan_io_of_file(file);
        io.read_bytes = darshan_add(io.read_bytes, own.read_bytes);
        io.write_bytes = darshan_add(io.write_bytes, own.write_bytes);
    }
    for (size_t layer = 0; layer < DARSHAN_LAYER_COUNT; layer++)
        io.least_time_s = fmax(io.least_time_s, darshan_perf_finish(&sum->layers[layer]).time_s);

    /* The timers of threads, and the slowest ranks of several files, can add up to more. */
    if (sum->log->run_time_s > 0)
        io.least_time_s = fmin(io.least_time_s, sum->log->run_time_s);
    const double bytes = real_of(io.read_bytes) + real_of(io.write_bytes);
    const bool is_known = !sum->has_bad_timers || sum->untimed_bytes < NEGLIGIBLE_SHARE * bytes;
    io.time_s = is_known ? io.least_time_s : (double)NAN;
    return io;
}

int darshan_io_time_load(const struct darshan_log *log, struct darshan_io_time *io,
                         struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct darshan_names names;
    struct darshan_io_sum sum = { &arena, log, &names };
    if (darshan_names_load(log, &arena, &names, err) < 0 || darshan_io_sum_load(&sum, err) < 0)
        return -1;
    *io = darshan_io_sum_finish(&sum);
    return 0;
}

double darshan_io_mib_per_s(const struct darshan_io_time *io)
{
    const int64_t bytes = darshan_add(io->read_bytes, io->write_bytes);
    return bytes > 0 ? darshan_mib_per_s(bytes, io->time_s) : (double)NAN;
}
