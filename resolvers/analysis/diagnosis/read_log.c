/* A log is read twice. The first pass adds up its files and ranks, and so finds any damage. The
 * second works out each record's costs, for which it needs the totals of the record's file and its
 * rank's share of the elapsed time. */
#include "connectors/darshan/file_kind.h"
#include "connectors/darshan/totals.h"
#include "resolvers/analysis/diagnosis/costs.h"

#define MAX_TIMER_S 1e12

/* The time that the ranks spent in one layer of the I/O stack. */
struct layer {
    struct darshan_perf_sum sum;
    double own_data_s, own_meta_s; /* of all the records that are not shared */
    struct darshan_perf perf;
};

/* One file system's totals within one log. */
struct mount_totals {
    struct log_filesystem result;
    struct layer lower;      /* POSIX, STDIO and DFS */
    struct layer upper;      /* the same, but MPI-IO for the files that have it */
    struct rank_group group; /* over the records that are not shared */
};

struct log_reader {
    const struct profile *profile;
    struct arena *arena;
    const struct darshan_log *log;
    struct log_profile *result;
    struct darshan_names names;
    struct darshan_io_sum io;
    struct id_map file_ids;
    VEC(struct file_totals) files;
    VEC(struct mount_totals *) mounts;
    uint32_t *mount_indexes; /* indexes plus one; the last is for names on no mount */
};

/* MPI-IO comes first, so that the others know which files lie under it. */
static const enum darshan_module io_modules[] = { DARSHAN_MPIIO, DARSHAN_POSIX, DARSHAN_STDIO,
                                                  DARSHAN_DFS };

static double valid_s(double time_s)
{
    return time_s > 0 && time_s < MAX_TIMER_S ? time_s : 0;
}

/* The record's figures with 0 for those that are unknown, which `caveats` tells of. */
static struct darshan_io valid_io(struct darshan_io io)
{
    io.read_bytes = MAX(io.read_bytes, 0);
    io.write_bytes = MAX(io.write_bytes, 0);
    io.read_time_s = valid_s(io.read_time_s);
    io.write_time_s = valid_s(io.write_time_s);
    io.meta_time_s = valid_s(io.meta_time_s);
    io.time_s = valid_s(io.time_s);
    return io;
}

static double summed_s(const struct darshan_io *io)
{
    return io->read_time_s + io->write_time_s + io->meta_time_s;
}

static uint32_t find_mount(struct log_reader *r, const char *name)
{
    const struct darshan_mount *mount = darshan_mount_of(r->log, name);
    uint32_t *known =
        &r->mount_indexes[mount ? (size_t)(mount - r->log->mounts.items) : r->log->mounts.count];
    if (!*known) {
        struct mount_totals *on_mount = arena_new(r->arena, struct mount_totals);
        struct fs_profile *fs = &on_mount->result.fs;
        fs->filesystem = mount ? r->profile->name_of(r->profile->context, mount->path) : NULL;
        fs->is_lustre = mount && strcmp(mount->type, "lustre") == 0;
        fs->is_nfs = mount && slice_starts(slice_of(mount->type), "nfs");
        *vec_push(r->arena, &r->mounts) = on_mount;
        *vec_push(r->arena, &r->result->filesystems) = &on_mount->result;
        *known = (uint32_t)r->mounts.count;
    }
    return *known - 1;
}

static struct mount_totals *mount_of(const struct log_reader *r, const struct file_totals *file)
{
    return r->mounts.items[file->mount_index];
}

/* Darshan's modules for HDF5 and PnetCDF are often left out of a build, so the name counts too. */
static enum io_layer layer_by_name(const char *name)
{
    static const char *const hdf5_endings[] = { ".h5", ".hdf5", ".he5", ".h5part" };
    const char *ending = name ? strrchr(name, '.') : NULL;
    for (size_t i = 0; ending && i < COUNT_OF(hdf5_endings); i++)
        if (strcmp(ending, hdf5_endings[i]) == 0)
            return LAYER_HDF5;
    return ending && strcmp(ending, ".nc4") == 0 ? LAYER_NETCDF4 : LAYER_POSIX;
}

static struct file_totals *intern_file(struct log_reader *r, uint64_t id, const char *name)
{
    const size_t index = id_map_intern(r->arena, &r->file_ids, id, r->files.count);
    if (index == r->files.count)
        *vec_push(r->arena, &r->files) =
            (struct file_totals){ .mount_index = find_mount(r, name),
                                  .layer = (uint8_t)layer_by_name(name) };
    return &r->files.items[index];
}

static struct file_totals *find_file(const struct log_reader *r, uint64_t id)
{
    const size_t index = id_map_find(&r->file_ids, id);
    return index == MAP_ABSENT ? NULL : &r->files.items[index];
}

static struct file_details *details_of(struct log_reader *r, struct file_totals *file, uint64_t id)
{
    if (!file->details) {
        file->details = arena_new(r->arena, struct file_details);
        file->details->id = id;
    }
    return file->details;
}

static bool is_pipe(const char *name, const struct darshan_record *record,
                    const struct darshan_io *io)
{
    return record->module != DARSHAN_MPIIO &&
           darshan_is_not_file(name, io->read_bytes, io->write_bytes);
}

static int64_t ranks_of(const struct log_reader *r, const struct darshan_record *record)
{
    return record->rank == DARSHAN_SHARED ? MAX(MIN(r->log->nprocs, INT32_MAX), 1) : 1;
}

/* The first pass. */

static int add_to_layer(struct log_reader *r, struct layer *layer, const struct darshan_io *io,
                        struct error *err)
{
    if (io->rank != DARSHAN_SHARED) {
        layer->own_data_s += io->read_time_s + io->write_time_s;
        layer->own_meta_s += io->meta_time_s;
    }
    return darshan_perf_add(r->arena, &layer->sum, io, err);
}

static void count_mpiio(struct log_reader *r, struct file_totals *file,
                        const struct darshan_record *record, const struct darshan_io *io)
{
    struct file_details *details = details_of(r, file, record->id);
    const union darshan_value *values = record->values;
    file->layer = MAX(file->layer, LAYER_MPIIO);
    details->mpiio_ranks = (int32_t)MIN(details->mpiio_ranks + ranks_of(r, record), INT32_MAX);
    details->mpiio_slowest_s = fmax(details->mpiio_slowest_s, io->time_s);
    details->mpiio_switches += fmax((double)values[MPIIO_RW_SWITCHES].i, 0);
    for (size_t is_write = 0; is_write < 2; is_write++) {
        details->mpiio_bytes[is_write] += (double)(is_write ? io->write_bytes : io->read_bytes);
        details->independent_calls[is_write] +=
            fmax((double)values[MPIIO_INDEP_READS + is_write].i, 0);
        details->collective_calls[is_write] +=
            fmax((double)values[MPIIO_COLL_READS + is_write].i, 0) +
            fmax((double)values[MPIIO_SPLIT_READS + is_write].i, 0);
    }
}

/* The sum of the squares of each rank's bytes. */
static double squared_bytes(const struct darshan_record *record, const struct darshan_io *io,
                            double ranks)
{
    const double bytes = (double)io->read_bytes + (double)io->write_bytes;
    const bool has_variance = record->module == DARSHAN_POSIX && record->rank == DARSHAN_SHARED;
    const double variance = has_variance ? record->values[POSIX_F_VARIANCE_RANK_BYTES].f : 0;
    return (bytes * bytes / ranks) + (ranks * fmax(variance, 0));
}

static void count_lower(struct log_reader *r, struct file_totals *file,
                        const struct darshan_record *record, const struct darshan_io *io)
{
    const int64_t ranks = ranks_of(r, record);
    file->ranks = (int32_t)MIN(file->ranks + ranks, INT32_MAX);
    file->read_bytes += (double)io->read_bytes;
    file->write_bytes += (double)io->write_bytes;
    file->extent = fmax(file->extent, (double)io->max_offset + 1);
    file->slowest_s = fmax(file->slowest_s, io->time_s);
    if (record->module == DARSHAN_POSIX)
        file->read_extent =
            fmax(file->read_extent, (double)record->values[POSIX_MAX_BYTE_READ].i + 1);
    if (file->details || file->ranks > 1)
        details_of(r, file, record->id)->squared_bytes += squared_bytes(record, io, (double)ranks);
}

static int count_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct log_reader *r = context;
    const struct darshan_io raw = darshan_io_of(record), io = valid_io(raw);
    const char *name = darshan_name(&r->names, record->id);
    if (is_pipe(name, record, &raw)) {
        r->result->pipe_s += summed_s(&io);
        return 0;
    }
    if ((record->module == DARSHAN_POSIX || record->module == DARSHAN_STDIO) &&
        darshan_io_sum_add(&r->io, record, &raw, err) < 0)
        return -1;
    struct file_totals *file = intern_file(r, record->id, name);
    if (r->files.count > DARSHAN_MAX_FILES)
        return fail(err, EFBIG, "is past the limit of %d files", DARSHAN_MAX_FILES);

    struct mount_totals *on_mount = mount_of(r, file);
    r->result->caveats |= io.caveats;
    if (record->module == DARSHAN_MPIIO) {
        count_mpiio(r, file, record, &io);
        return add_to_layer(r, &on_mount->upper, &io, err);
    }
    count_lower(r, file, record, &io);
    r->result->has_unpriced_records |= (io.caveats & DARSHAN_BAD_COUNTS) != 0;
    if (!file_has_mpiio(file) && add_to_layer(r, &on_mount->upper, &io, err) < 0)
        return -1;
    return add_to_layer(r, &on_mount->lower, &io, err);
}

static int count_library(void *context, const struct darshan_record *record,
                         UNUSED struct error *err)
{
    const bool is_dataset = record->module == DARSHAN_H5D;
    const uint64_t id = is_dataset ? record->values[H5D_FILE_REC_ID].u : record->id;
    struct file_totals *file = find_file(context, id);
    if (!file)
        return 0;
    const struct log_reader *r = context;
    const bool is_netcdf = slice_ends(slice_of(darshan_name(&r->names, id)), ".nc");
    if (file->layer != LAYER_NETCDF4)
        file->layer = record->module == DARSHAN_PNETCDF_FILE ? LAYER_PNETCDF
                      : is_netcdf                            ? LAYER_NETCDF4
                                                             : LAYER_HDF5;
    if (is_dataset)
        details_of(context, file, id)->dataset_calls +=
            fmax((double)record->values[H5D_READS].i, 0) +
            fmax((double)record->values[H5D_WRITES].i, 0);
    return 0;
}

/* A file that POSIX has no records of, or has lost some of, is known by MPI-IO's. */
static void fill_in_from_mpiio(struct log_reader *r, struct file_totals *file)
{
    struct file_details *details = file->details;
    if (file->ranks > 0 &&
        !darshan_has_lost_posix(r->log, darshan_io_sum_file(&r->io, details->id)))
        return;
    details->has_lost_posix = true;
    file->read_bytes = details->mpiio_bytes[0];
    file->write_bytes = details->mpiio_bytes[1];
    file->extent = fmax(file->extent, fmax(file->read_bytes, file->write_bytes));
    file->slowest_s = details->mpiio_slowest_s;
}

static int by_index(const void *a, const void *b)
{
    return COMPARE(*(const uint16_t *)a, *(const uint16_t *)b);
}

static void observe_osts(struct log_reader *r, const struct file_totals *file,
                         const struct darshan_record *record)
{
    struct log_filesystem *fs = &mount_of(r, file)->result;
    VEC(uint16_t) osts = { arena_array(r->arena, uint16_t, record->layout.ost_count) };
    for (size_t i = 0; i < record->layout.ost_count; i++)
        if (record->layout.osts[i] >= 0 && record->layout.osts[i] <= UINT16_MAX)
            osts.items[osts.count++] = (uint16_t)record->layout.osts[i];
    vec_sort(&osts, by_index);
    vec_unique(&osts, by_index);
    *vec_push(r->arena, &fs->observations) =
        (struct ost_observation){ file_bytes_moved(file), file->slowest_s, osts.items, osts.count };
    *vec_push(r->arena, &fs->files) =
        (struct striped_file){ darshan_name(&r->names, record->id), file->write_bytes };
}

/* A Lustre record is proof of Lustre, whatever the type of the mount above the file. */
static int count_stripes(void *context, const struct darshan_record *record,
                         UNUSED struct error *err)
{
    struct file_totals *file = find_file(context, record->id);
    if (!file)
        return 0;
    mount_of(context, file)->result.fs.is_lustre = true;
    for (size_t i = 0; i < record->layout.component_count; i++)
        file->stripes = MAX(file->stripes, (int32_t)record->layout.components[i].ost_count);
    if (!file->has_layout)
        observe_osts(context, file, record);
    file->has_layout = true;
    return 0;
}

static int count_records(struct log_reader *r, struct error *err)
{
    static const enum darshan_module libraries[] = { DARSHAN_H5F, DARSHAN_H5D,
                                                     DARSHAN_PNETCDF_FILE };
    if (darshan_names_load(r->log, r->arena, &r->names, err) < 0 ||
        darshan_io_sum_start(&r->io, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        if (darshan_each(r->log, io_modules[i], count_record, r, err) < 0)
            return -1;
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        if (darshan_each(r->log, libraries[i], count_library, r, err) < 0)
            return -1;
    r->result->io = darshan_io_sum_finish(&r->io);
    vec_each(struct file_totals, file, &r->files)
        if (file_has_mpiio(file))
            fill_in_from_mpiio(r, file);
    for (size_t i = 0; i < r->mounts.count; i++) {
        struct mount_totals *on_mount = r->mounts.items[i];
        on_mount->lower.perf = darshan_perf_finish(&on_mount->lower.sum);
        on_mount->upper.perf = darshan_perf_finish(&on_mount->upper.sum);
        on_mount->group =
            (struct rank_group){ r->log->nprocs, (int64_t)on_mount->lower.sum.ranks.count,
                                 .slowest_rank = on_mount->lower.perf.slowest_rank };
    }
    return darshan_each(r->log, DARSHAN_LUSTRE, count_stripes, r, err);
}

/* The second pass. */

static double share_of(double part, double whole)
{
    return whole > 0 ? fmin(part / whole, 1) : 0;
}

/* Of a shared record: the slowest rank, and then its bytes. NULL where those are of no use. */
static const union darshan_value *slowest_of(const struct darshan_record *record)
{
    if (record->module == DARSHAN_POSIX)
        return &record->values[POSIX_SLOWEST_RANK];
    return record->module == DARSHAN_STDIO ? &record->values[STDIO_SLOWEST_RANK] : NULL;
}

/* A shared record does not say how its slowest rank's time divides. Take it to divide as everyone's
 * does, except that a rank with most of the bytes also has most of the time for them. */
static void find_weights(struct weighted_record *w, const struct layer *layer)
{
    if (w->record->rank != DARSHAN_SHARED) {
        w->weight = share_of(valid_s(layer->perf.slowest_rank_rw_time_s), layer->own_data_s);
        w->meta_weight = share_of(valid_s(layer->perf.slowest_rank_meta_time_s), layer->own_meta_s);
        return;
    }
    const union darshan_value *slowest = slowest_of(w->record);
    const double data_s = w->io.read_time_s + w->io.write_time_s;
    const double bytes = (double)w->io.read_bytes + (double)w->io.write_bytes;
    const double by_bytes = slowest ? share_of((double)slowest[1].i, bytes) : 0;
    const double by_time = share_of(w->io.time_s, summed_s(&w->io));
    w->weight = fmin(fmax(by_bytes, by_time), share_of(w->io.time_s, data_s));
    w->meta_weight = share_of(fmax(w->io.time_s - (w->weight * data_s), 0), w->io.meta_time_s);
}

/* Under collective I/O the work is uneven by design. */
static void weigh_ranks(struct mount_totals *on_mount, const struct weighted_record *w)
{
    const struct darshan_record *record = w->record;
    const double bytes = (double)w->io.read_bytes + (double)w->io.write_bytes;
    const double time_s = w->io.read_time_s + w->io.write_time_s;
    if (file_has_collectives(w->file.totals) || w->file.totals->is_import ||
        record->module == DARSHAN_DFS)
        return;
    if (record->rank == DARSHAN_SHARED) {
        const union darshan_value *slowest = slowest_of(record);
        struct rank_group group = {
            w->ranks,          w->ranks, bytes, time_s, slowest[0].i, (double)MAX(slowest[1].i, 0),
            time_s * w->weight
        };
        costly_files_offer(&group.files, w->file.name, group.slowest_s);
        costs_of_rank_group(w->file.fs, &group);
        return;
    }
    on_mount->group.bytes += bytes;
    on_mount->group.time_s += time_s;
    if (record->rank == on_mount->group.slowest_rank) {
        on_mount->group.slowest_bytes += bytes;
        on_mount->group.slowest_s += time_s;
        costly_files_offer(&on_mount->group.files, w->file.name, time_s);
    }
}

static void count_file(struct fs_profile *fs, struct file_totals *file, const char *name)
{
    file->is_counted = true;
    file->is_import = darshan_is_import(name, file->write_bytes > 0);
    if (file->is_import) {
        fs->issues[ISSUE_IMPORTS].count++;
        return;
    }
    fs->files++;
    fs->write_bytes += file->write_bytes;
    costly_files_offer(&fs->written, name, file->write_bytes);
    fs->has_hdf5 |= layer_is_hdf5(file->layer);
    if (file_bytes_moved(file) > 0 && file->extent < MIB) {
        fs->issues[ISSUE_SMALL_FILES].count++;
        fs->issues[ISSUE_SMALL_FILES].bytes += file->extent;
    }
}

static void weigh_time(const struct weighted_record *w)
{
    const struct file_totals *file = w->file.totals;
    const bool is_mpiio = w->record->module == DARSHAN_MPIIO;
    if (file->details)
        *(is_mpiio ? &file->details->mpiio_s : &file->details->lower_s) += weighted_s(w);
    if (is_mpiio == file_has_mpiio(file)) {
        const struct io_issue_example example =
            file_example(&w->file, file->write_bytes > 0, weighted_s(w));
        file_charge(&w->file, ISSUE_ANY, 0, 0, &example);
    }
    if (is_mpiio == (file->details && file->details->has_lost_posix)) {
        w->file.fs->write_s += w->weight * w->io.write_time_s;
        w->file.fs->meta_s += w->meta_weight * w->io.meta_time_s;
    }
}

static int weigh_record(void *context, const struct darshan_record *record,
                        UNUSED struct error *err)
{
    struct log_reader *r = context;
    const struct darshan_io raw = darshan_io_of(record);
    const char *name = darshan_name(&r->names, record->id);
    struct file_totals *file = find_file(r, record->id);
    if (!file || is_pipe(name, record, &raw))
        return 0;

    struct mount_totals *on_mount = mount_of(r, file);
    const bool is_mpiio = record->module == DARSHAN_MPIIO;
    struct weighted_record w = {
        { &on_mount->result.fs, file, name }, record, valid_io(raw), .ranks = ranks_of(r, record)
    };
    find_weights(&w, is_mpiio ? &on_mount->upper : &on_mount->lower);
    if (!file->is_counted)
        count_file(w.file.fs, file, name);
    weigh_time(&w);
    if (w.io.caveats & DARSHAN_BAD_COUNTS)
        return 0;
    if (is_mpiio) {
        costs_of_mpiio_record(&w);
    } else {
        weigh_ranks(on_mount, &w);
        costs_of_system_record(&w);
    }
    return 0;
}

static int weigh_records(struct log_reader *r, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        if (darshan_each(r->log, io_modules[i], weigh_record, r, err) < 0)
            return -1;
    vec_each(const struct file_totals, file, &r->files) {
        if (!file->details || file->is_import)
            continue;
        const char *name = darshan_name(&r->names, file->details->id);
        const struct darshan_mount *mount = darshan_mount_of(r->log, name);
        costs_of_file(&(struct priced_file){ &mount_of(r, file)->result.fs, file, name },
                      mount ? mount->path_size : SIZE_MAX);
    }
    for (size_t i = 0; i < r->mounts.count; i++) {
        struct mount_totals *on_mount = r->mounts.items[i];
        on_mount->result.fs.io_s =
            fmax(valid_s(on_mount->lower.perf.time_s), valid_s(on_mount->upper.perf.time_s));
        costs_of_rank_group(&on_mount->result.fs, &on_mount->group);
    }
    return 0;
}

int log_profile_read(struct arena *arena, const struct profile *profile,
                     const struct darshan_log *log, struct log_profile *result, struct error *err)
{
    struct log_reader r = { profile, arena, log, result };
    r.io = (struct darshan_io_sum){ arena, log, &r.names };
    r.mount_indexes = arena_array(arena, uint32_t, log->mounts.count + 1);
    *result = (struct log_profile){ 0 };
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        result->release_caveats |= log->regions[io_modules[i]].caveats;
    return count_records(&r, err) < 0 ? -1 : weigh_records(&r, err);
}
