/* A log is read twice. The first pass adds up its files and ranks, and so finds any damage. The
 * second works out each record's costs, for which it needs the totals of the record's file and its
 * rank's share of the elapsed time. */
#include "resolvers/analysis/diagnosis/io_issues.h"

#include "connectors/darshan/names.h"
#include "connectors/darshan/totals.h"
#include "resolvers/analysis/diagnosis/costs.h"

#include <math.h>

#define MAX_TIMER_S 1e12

/* The time that the ranks spent in one layer of the I/O stack. */
struct layer {
    struct darshan_perf_sum sum;
    double own_data_s, own_meta_s; /* of all the records that are not shared */
    struct darshan_perf perf;
};

/* One file system's totals within one log. */
struct mount_totals {
    struct fs_profile fs;
    struct layer lower;      /* POSIX, STDIO and DFS */
    struct layer upper;      /* the same, but MPI-IO for the files that have it */
    struct rank_group group; /* over the records that are not shared */
    size_t index;            /* in the profile, once merged */
};

struct log_reader {
    struct profile *profile;
    struct arena *arena;
    const struct darshan_log *log;
    struct darshan_names names;
    struct id_map file_ids;
    VEC(struct file_totals) files;
    VEC(struct mount_totals) mounts;
    uint32_t *mount_indexes; /* indexes plus one; the last is for names on no mount */
    int64_t read_bytes, write_bytes;
    uint32_t caveats; /* of the records */
};

/* MPI-IO comes first, so that the others know which files lie under it. */
static const enum darshan_module io_modules[] = { DARSHAN_MPIIO, DARSHAN_POSIX, DARSHAN_STDIO,
                                                  DARSHAN_DFS };

static double valid_s(double time_s)
{
    return time_s > 0 && time_s < MAX_TIMER_S ? time_s : 0;
}

/* The record's figures with 0 for those that are unknown, which `caveats` tells of. */
static struct darshan_io valid_io(const struct darshan_record *record)
{
    struct darshan_io io = darshan_io_of(record);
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
        struct fs_profile *fs = &vec_push(r->arena, &r->mounts)->fs;
        fs->filesystem = mount ? r->profile->name_of(r->profile->context, mount->path) : NULL;
        fs->is_lustre = mount && strcmp(mount->type, "lustre") == 0;
        *known = (uint32_t)r->mounts.count;
    }
    return *known - 1;
}

static struct file_totals *intern_file(struct log_reader *r, uint64_t id)
{
    const size_t index = id_map_intern(r->arena, &r->file_ids, id, r->files.count);
    if (index == r->files.count)
        vec_push(r->arena, &r->files)->mount_index = find_mount(r, darshan_name(&r->names, id));
    return &r->files.items[index];
}

static struct file_totals *find_file(const struct log_reader *r, uint64_t id)
{
    const size_t index = id_map_find(&r->file_ids, id);
    return index == MAP_ABSENT ? NULL : &r->files.items[index];
}

static int64_t ranks_of(const struct log_reader *r, const struct darshan_record *record)
{
    return record->rank == DARSHAN_SHARED ? MAX(MIN(r->log->nprocs, INT32_MAX), 1) : 1;
}

/* The first pass. */

static int add_to_layer(struct log_reader *r, struct layer *layer,
                        const struct darshan_record *record, struct error *err)
{
    const struct darshan_io io = valid_io(record);
    r->caveats |= io.caveats;
    if (record->rank != DARSHAN_SHARED) {
        layer->own_data_s += io.read_time_s + io.write_time_s;
        layer->own_meta_s += io.meta_time_s;
    }
    return darshan_perf_add(r->arena, &layer->sum, &io, err);
}

static void count_mpiio(struct file_totals *file, const union darshan_value *values, int64_t ranks)
{
    file->mpiio_ranks = (int32_t)MIN(file->mpiio_ranks + ranks, INT32_MAX);
    file->reads_collectively |= values[MPIIO_COLL_READS].i > 0 || values[MPIIO_SPLIT_READS].i > 0;
    file->writes_collectively |=
        values[MPIIO_COLL_WRITES].i > 0 || values[MPIIO_SPLIT_WRITES].i > 0;
}

static void count_lower(struct file_totals *file, const struct darshan_record *record,
                        int64_t ranks)
{
    const struct darshan_io io = valid_io(record);
    file->has_lower = true;
    file->ranks = (int32_t)MIN(file->ranks + ranks, INT32_MAX);
    file->read_bytes += (double)io.read_bytes;
    file->write_bytes += (double)io.write_bytes;
    file->extent = fmax(file->extent, (double)io.max_offset + 1);
    file->slowest_s = fmax(file->slowest_s, io.time_s);
    if (record->module == DARSHAN_POSIX)
        file->read_extent =
            fmax(file->read_extent, (double)record->values[POSIX_MAX_BYTE_READ].i + 1);
}

static int count_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct log_reader *r = context;
    struct file_totals *file = intern_file(r, record->id);
    struct mount_totals *on_mount = &r->mounts.items[file->mount_index];
    if (r->files.count > DARSHAN_MAX_FILES)
        return fail(err, EFBIG, "is past the limit of %d files", DARSHAN_MAX_FILES);

    if (record->module == DARSHAN_MPIIO) {
        count_mpiio(file, record->values, ranks_of(r, record));
        return add_to_layer(r, &on_mount->upper, record, err);
    }
    count_lower(file, record, ranks_of(r, record));
    if (!file->mpiio_ranks && add_to_layer(r, &on_mount->upper, record, err) < 0)
        return -1;
    return add_to_layer(r, &on_mount->lower, record, err);
}

static int count_stripes(void *context, const struct darshan_record *record,
                         UNUSED struct error *err)
{
    struct file_totals *file = find_file(context, record->id);
    for (size_t i = 0; file && i < record->layout.component_count; i++)
        file->stripes = MAX(file->stripes, (int32_t)record->layout.components[i].ost_count);
    return 0;
}

static int count_records(struct log_reader *r, struct error *err)
{
    if (darshan_names_load(r->log, r->arena, &r->names, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        if (darshan_each(r->log, io_modules[i], count_record, r, err) < 0)
            return -1;
    vec_each(struct mount_totals, on_mount, &r->mounts) {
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

/* Users cannot restripe the top folder of a file system, so that one is never named. */
static void keep_folder(const struct log_reader *r, struct fs_profile *fs, uint64_t id,
                        bool is_written)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789/._+-";
    const char *name = darshan_name(&r->names, id);
    const struct darshan_mount *mount = is_written ? darshan_mount_of(r->log, name) : NULL;
    const size_t size = mount && *name == '/' ? (size_t)(strrchr(name, '/') - name) : 0;
    memset(fs->narrow_folder, 0, sizeof fs->narrow_folder);
    if (size && size > mount->path_size && size < sizeof fs->narrow_folder &&
        strspn(name, harmless) >= size)
        memcpy(fs->narrow_folder, name, size);
}

/* Under collective I/O the work is uneven by design. */
static void weigh_ranks(struct mount_totals *on_mount, const struct weighted_record *w)
{
    const struct darshan_record *record = w->record;
    const double bytes = (double)w->io.read_bytes + (double)w->io.write_bytes;
    const double time_s = w->io.read_time_s + w->io.write_time_s;
    if (file_is_collective(w->file) || record->module == DARSHAN_DFS)
        return;
    if (record->rank == DARSHAN_SHARED) {
        const union darshan_value *slowest = slowest_of(record);
        costs_of_rank_group(&on_mount->fs, &(struct rank_group){
                                               w->ranks, w->ranks, bytes, time_s, slowest[0].i,
                                               (double)MAX(slowest[1].i, 0), time_s * w->weight });
        return;
    }
    on_mount->group.bytes += bytes;
    on_mount->group.time_s += time_s;
    if (record->rank == on_mount->group.slowest_rank) {
        on_mount->group.slowest_bytes += bytes;
        on_mount->group.slowest_s += time_s;
    }
}

static void weigh_traffic(struct log_reader *r, struct fs_profile *fs,
                          const struct weighted_record *w)
{
    const struct darshan_io io = w->io.caveats ? darshan_io_of(w->record) : w->io;
    r->read_bytes = darshan_add(r->read_bytes, io.read_bytes);
    r->write_bytes = darshan_add(r->write_bytes, io.write_bytes);
    fs->write_s += w->weight * w->io.write_time_s;
    fs->meta_s += w->meta_weight * w->io.meta_time_s;
    fs->summed_meta_s += w->io.meta_time_s;
    fs->calls[CALL_OPEN] += fmax((double)w->io.opens, 0);
    fs->calls[CALL_FIRST_OPEN] += (double)w->ranks;
}

static int weigh_record(void *context, const struct darshan_record *record,
                        UNUSED struct error *err)
{
    struct log_reader *r = context;
    struct file_totals *file = intern_file(r, record->id);
    struct mount_totals *on_mount = &r->mounts.items[file->mount_index];
    struct fs_profile *fs = &on_mount->fs;
    const bool is_mpiio = record->module == DARSHAN_MPIIO;
    struct weighted_record w = { record, file, valid_io(record), .ranks = ranks_of(r, record) };
    find_weights(&w, is_mpiio ? &on_mount->upper : &on_mount->lower);

    if (!file->is_counted) {
        file->is_counted = true;
        fs->files++;
        if (costs_of_layout(fs, file))
            keep_folder(r, fs, record->id, file->write_bytes > 0);
    }
    if (!is_mpiio || !file->has_lower)
        weigh_traffic(r, fs, &w);
    if (w.io.caveats & DARSHAN_BAD_COUNTS)
        return 0;
    if (is_mpiio)
        costs_of_mpiio(fs, &w);
    else
        weigh_ranks(on_mount, &w);
    if (record->module == DARSHAN_POSIX)
        costs_of_posix(fs, &w);
    if (record->module == DARSHAN_STDIO)
        costs_of_stdio(fs, &w);
    return 0;
}

static int weigh_records(struct log_reader *r, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        if (darshan_each(r->log, io_modules[i], weigh_record, r, err) < 0)
            return -1;
    vec_each(struct mount_totals, on_mount, &r->mounts) {
        const double lower_s = valid_s(on_mount->lower.perf.time_s);
        on_mount->fs.io_s = fmax(lower_s, valid_s(on_mount->upper.perf.time_s));
        if (on_mount->fs.calls[CALL_READ] + on_mount->fs.calls[CALL_WRITE] > 0)
            on_mount->fs.mpiio_s = on_mount->fs.io_s - lower_s;
        costs_of_rank_group(&on_mount->fs, &on_mount->group);
    }
    return 0;
}

/* Merging a log into the profile. */

static void scale_times(struct fs_profile *fs, double factor)
{
    fs->io_s *= factor;
    fs->write_s *= factor;
    fs->meta_s *= factor;
    fs->mpiio_s *= factor;
    for (size_t i = 0; i < ISSUE_COUNT; i++)
        fs->issues[i].cost_s *= factor;
}

static void add_fs_profile(struct fs_profile *to, const struct fs_profile *from)
{
    to->is_lustre |= from->is_lustre;
    to->io_s += from->io_s;
    to->write_s += from->write_s;
    to->meta_s += from->meta_s;
    to->mpiio_s += from->mpiio_s;
    to->summed_meta_s += from->summed_meta_s;
    to->files += from->files;
    for (size_t i = 0; i < CALL_COUNT; i++)
        to->calls[i] += from->calls[i];
    for (size_t i = 0; i < ISSUE_COUNT; i++) {
        struct io_issue *issue = &to->issues[i];
        issue->cost_s += from->issues[i].cost_s;
        issue->count += from->issues[i].count;
        issue->bytes += from->issues[i].bytes;
        if (from->issues[i].example.rank_cost_s <= issue->example.rank_cost_s)
            continue;
        issue->example = from->issues[i].example;
        if (i == ISSUE_NARROW)
            memcpy(to->narrow_folder, from->narrow_folder, sizeof to->narrow_folder);
    }
}

static size_t intern_filesystem(struct profile *profile, const char *name)
{
    const size_t count = profile->filesystems.count;
    const size_t index =
        map_intern(profile->arena, &profile->filesystem_names, slice_of(name ? name : ""), count);
    if (index == count)
        vec_push(profile->arena, &profile->filesystems)->filesystem =
            arena_strdup(profile->arena, name);
    return index;
}

/* The timers of threads, and the slowest ranks of several files, can add up to more than
 * the run. */
static void merge_mounts(struct log_reader *r, struct run_interval ran)
{
    struct profile *profile = r->profile;
    double io_s = 0;
    vec_each(const struct mount_totals, on_mount, &r->mounts)
        io_s += on_mount->fs.io_s;
    const double run_s =
        valid_s(r->log->run_time_s) > 0 ? r->log->run_time_s : fmax(ran.end_s - ran.start_s, io_s);
    vec_each(struct mount_totals, on_mount, &r->mounts) {
        if (io_s > run_s)
            scale_times(&on_mount->fs, run_s / io_s);
        on_mount->index = intern_filesystem(profile, on_mount->fs.filesystem);
        add_fs_profile(&profile->filesystems.items[on_mount->index], &on_mount->fs);
    }
    *vec_push(profile->arena, &profile->runs) =
        (struct run_interval){ ran.start_s, ran.end_s, run_s };
    *vec_push(profile->arena, &profile->io_intervals) =
        (struct run_interval){ ran.start_s, ran.end_s, fmin(io_s, run_s) };
}

static struct ost_use *intern_ost(struct profile *profile, size_t filesystem, uint16_t ost)
{
    const size_t count = profile->osts.count;
    const size_t index =
        id_map_intern(profile->arena, &profile->ost_ids, (uint64_t)filesystem << 16 | ost, count);
    if (index == count)
        *vec_push(profile->arena, &profile->osts) =
            (struct ost_use){ profile->filesystems.items[filesystem].filesystem, ost };
    return &profile->osts.items[index];
}

static int merge_layout(void *context, const struct darshan_record *record,
                        UNUSED struct error *err)
{
    struct log_reader *r = context;
    const struct darshan_layout *layout = &record->layout;
    struct file_totals *file = find_file(r, record->id);
    if (!file || file->is_layout_merged)
        return 0;
    file->is_layout_merged = true;
    for (size_t i = 0; i < layout->ost_count; i++) {
        if (layout->osts[i] < 0 || layout->osts[i] > UINT16_MAX)
            continue;
        struct ost_use *use = intern_ost(r->profile, r->mounts.items[file->mount_index].index,
                                         (uint16_t)layout->osts[i]);
        use->bytes += (file->read_bytes + file->write_bytes) / (double)layout->ost_count;
        use->write_bytes += file->write_bytes / (double)layout->ost_count;
    }
    return 0;
}

int profile_add(struct profile *profile, const struct darshan_log *log, struct run_interval ran,
                struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct log_reader r = { profile, &arena, log };
    r.mount_indexes = arena_array(&arena, uint32_t, log->mounts.count + 1);
    if (count_records(&r, err) < 0 || weigh_records(&r, err) < 0)
        return -1;

    merge_mounts(&r, ran);
    profile->logs++;
    profile->processes = MAX(profile->processes, log->nprocs);
    profile->read_bytes = darshan_add(profile->read_bytes, r.read_bytes);
    profile->write_bytes = darshan_add(profile->write_bytes, r.write_bytes);
    profile->modules |= log->modules;
    profile->partial |= log->partial;
    profile->logs_without_end += log->end_s == MISSING;
    profile->has_bad_counts |= (r.caveats & DARSHAN_BAD_COUNTS) != 0;
    profile->has_bad_timers |= (r.caveats & DARSHAN_BAD_TIMES) != 0;
    for (size_t i = 0; i < COUNT_OF(io_modules); i++)
        profile->caveats |= log->regions[io_modules[i]].caveats;
    return darshan_each(log, DARSHAN_LUSTRE, merge_layout, &r, err);
}

static int most_time_first(const void *a, const void *b)
{
    return COMPARE(((const struct fs_profile *)b)->io_s, ((const struct fs_profile *)a)->io_s);
}

void profile_finish(struct profile *profile)
{
    double summed_io_s = 0;
    vec_each(const struct run_interval, wait, &profile->io_intervals)
        summed_io_s += wait->spent_s;
    profile->run_s = overlap_combine(profile->runs.items, profile->runs.count);
    profile->io_s = overlap_combine(profile->io_intervals.items, profile->io_intervals.count);
    vec_each(struct fs_profile, fs, &profile->filesystems)
        if (summed_io_s > 0)
            scale_times(fs, profile->io_s / summed_io_s);
    vec_sort(&profile->filesystems, most_time_first);
}
