#include "resolvers/darshan/files.h"

#include "connectors/darshan/file_kind.h"
#include "connectors/darshan/io_time.h"

#include <math.h>

#define LAYERED_MODULES \
    (DARSHAN_BIT(DARSHAN_MPIIO) | DARSHAN_BIT(DARSHAN_H5F) | DARSHAN_BIT(DARSHAN_H5D))

/* While the logs are read, the two times of a file or a file system are those of the latest log
 * that had it. Those of earlier logs are set aside, and all are combined at the end. */
struct last_seen {
    uint32_t log_plus_1; /* 0 before the first */
    bool has_earlier;
};

struct log_time {
    struct darshan_traffic *owner;
    size_t log;
    double time_s, top_time_s;
};

struct filesystem_entry {
    struct darshan_filesystem filesystem;
    struct last_seen last_seen;

    /* Of the current log, and in its arena. */
    struct darshan_perf_sum perf;
    struct darshan_perf_sum system, mpiio; /* as those layers of io_time.h */
    double library_s;                      /* what its files spent above both */
};

struct file_entry {
    struct darshan_used_file file;
    struct filesystem_entry *fs;
    struct last_seen last_seen;
    uint32_t modules; /* that gave figures in this log */

    /* Modules are read in turn. Their times add, while their ranks are mostly the same ones. */
    enum darshan_module module;
    int32_t module_ranks, log_ranks;
    double module_time_s;
};

struct loader {
    const struct darshan_job *job;
    struct arena *arena;
    struct arena *scratch; /* for the lists and maps here */
    struct id_map file_ids;
    struct map filesystem_names;
    VEC(struct file_entry *) files;
    VEC(struct filesystem_entry *) filesystems;
    VEC(struct log_time) log_times;
    struct run_interval *runs; /* of each log */

    const struct darshan_part *part;
    size_t log;
    VEC(struct filesystem_entry *) log_filesystems;
    struct darshan_names names;
    struct darshan_io_sum io;
    struct filesystem_entry **by_mount; /* the last is for names on no mount */
};

static const struct darshan_traffic no_traffic = { .first_s = NAN, .last_s = NAN };

static struct filesystem_entry *intern_filesystem(struct loader *loader,
                                                  const struct darshan_mount *mount)
{
    struct arena *arena = loader->arena;
    const char *mapped =
        mount ? config_fsname_of_mount(loader->job->req->config, mount->path) : NULL;
    const char *name = mapped ? mapped : mount ? mount->path : CATALOG_NO_MOUNT;
    const size_t count = loader->filesystems.count;
    const size_t index =
        map_intern(loader->scratch, &loader->filesystem_names, slice_of(name), count);
    if (index == count) {
        struct filesystem_entry *entry = arena_new(arena, struct filesystem_entry);
        entry->filesystem =
            (struct darshan_filesystem){ arena_strdup(arena, name), mapped != NULL,
                                         arena_strdup(arena, mount ? mount->type : NULL),
                                         .traffic = no_traffic };
        *vec_push(loader->scratch, &loader->filesystems) = entry;
    }
    struct filesystem_entry *entry = loader->filesystems.items[index];
    if (mount && !names_contain(&entry->filesystem.mounts, mount->path))
        names_add(arena, &entry->filesystem.mounts, arena_strdup(arena, mount->path));
    return entry;
}

static struct filesystem_entry *filesystem_of(struct loader *loader, const char *name)
{
    const struct darshan_log *log = loader->part->log;
    const struct darshan_mount *mount = darshan_mount_of(log, name);
    struct filesystem_entry **known =
        &loader->by_mount[mount ? (size_t)(mount - log->mounts.items) : log->mounts.count];
    if (!*known)
        *known = intern_filesystem(loader, mount);
    return *known;
}

static size_t intern_file(struct loader *loader, uint64_t id)
{
    const size_t count = loader->files.count;
    const size_t index = id_map_intern(loader->scratch, &loader->file_ids, id, count);
    if (index < count)
        return index;

    const char *name = darshan_name(&loader->names, id);
    struct file_entry *entry = arena_new(loader->arena, struct file_entry);
    entry->fs = filesystem_of(loader, name);
    entry->fs->filesystem.files++;
    entry->file = (struct darshan_used_file){
        id,         arena_strdup(loader->arena, name), &entry->fs->filesystem,
        no_traffic, .stripe_count = MISSING,           .stripe_size = MISSING
    };
    *vec_push(loader->scratch, &loader->files) = entry;
    return index;
}

static void set_times_aside(struct loader *loader, struct last_seen *last_seen,
                            struct darshan_traffic *traffic)
{
    *vec_push(loader->scratch, &loader->log_times) =
        (struct log_time){ traffic, last_seen->log_plus_1 - 1, traffic->time_s,
                           traffic->top_time_s };
    traffic->time_s = traffic->top_time_s = 0;
    last_seen->has_earlier = true;
}

/* Returns whether this is the current log's first record of the file or the file system. */
static bool is_new_in_log(struct loader *loader, struct last_seen *last_seen,
                          struct darshan_traffic *traffic)
{
    if (last_seen->log_plus_1 == loader->log + 1)
        return false;
    if (last_seen->log_plus_1)
        set_times_aside(loader, last_seen, traffic);
    last_seen->log_plus_1 = (uint32_t)loader->log + 1;
    return true;
}

static void add_traffic(struct darshan_traffic *traffic, const struct darshan_part *part,
                        enum darshan_module module, const struct darshan_io *io)
{
    traffic->read_bytes = darshan_add(traffic->read_bytes, io->read_bytes);
    traffic->write_bytes = darshan_add(traffic->write_bytes, io->write_bytes);
    traffic->reads = darshan_add(traffic->reads, io->reads);
    traffic->writes = darshan_add(traffic->writes, io->writes);
    traffic->opens = darshan_add(traffic->opens, io->opens);
    traffic->read_time_s += io->read_time_s;
    traffic->write_time_s += io->write_time_s;
    traffic->meta_time_s += io->meta_time_s;
    traffic->first_s = fmin(traffic->first_s, part->interval.start_s + io->first_s);
    traffic->last_s = fmax(traffic->last_s, part->interval.start_s + io->last_s);
    traffic->caveats |= part->log->regions[module].caveats | io->caveats;
}

static void add_rank(struct loader *loader, struct file_entry *entry,
                     const struct darshan_record *record, double time_s)
{
    if (!entry->modules || entry->module != record->module) {
        entry->module = record->module;
        entry->module_ranks = 0;
        entry->module_time_s = 0;
    }
    entry->modules |= DARSHAN_BIT(record->module);
    if (time_s > entry->module_time_s || isnan(time_s)) {
        entry->file.traffic.time_s += time_s - entry->module_time_s;
        entry->module_time_s = time_s;
    }
    const int64_t ranks = record->rank == DARSHAN_SHARED ? loader->part->log->nprocs
                                                         : entry->module_ranks + INT64_C(1);
    entry->module_ranks = (int32_t)MIN(ranks, INT32_MAX);
    if (entry->module_ranks > entry->log_ranks) {
        entry->file.ranks += entry->module_ranks - entry->log_ranks;
        entry->log_ranks = entry->module_ranks;
    }
}

static void add_top_bytes(struct file_entry *entry, int64_t read_bytes, int64_t write_bytes)
{
    struct darshan_traffic *both[] = { &entry->file.traffic, &entry->fs->filesystem.traffic };
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        both[i]->top_read_bytes = darshan_add(both[i]->top_read_bytes, read_bytes);
        both[i]->top_write_bytes = darshan_add(both[i]->top_write_bytes, write_bytes);
    }
}

/* The timers of threads can add up to more than the run. */
static void raise_top_time(const struct loader *loader, struct file_entry *entry, double time_s)
{
    const double run_s = loader->part->log->run_time_s;
    if (!(entry->file.traffic.top_time_s >= time_s))
        entry->file.traffic.top_time_s = run_s > 0 && time_s > run_s ? run_s : time_s;
}

/* For a file's first record in a log. */
static void add_layered(const struct loader *loader, struct file_entry *entry,
                        const struct darshan_layered_file *layered)
{
    const struct darshan_io_time top = darshan_io_of_file(layered);
    add_top_bytes(entry, top.read_bytes, top.write_bytes);
    raise_top_time(loader, entry, top.time_s);
    entry->fs->library_s += top.time_s - fmax(layered->slowest_s[DARSHAN_LAYER_MPIIO],
                                              layered->slowest_s[DARSHAN_LAYER_SYSTEM]);
}

static int add_to_top(struct loader *loader, struct file_entry *entry, const struct darshan_io *io,
                      const struct darshan_layered_file *layered, struct error *err)
{
    struct arena *arena = loader->part->arena;
    if (darshan_is_not_file(entry->file.name, io->read_bytes, io->write_bytes))
        return 0;
    if (!layered)
        add_top_bytes(entry, io->read_bytes, io->write_bytes);
    raise_top_time(loader, entry, entry->file.traffic.time_s);
    if (!(layered && layered->has[DARSHAN_LAYER_MPIIO]) &&
        darshan_perf_add(arena, &entry->fs->mpiio, io, err) < 0)
        return -1;
    return darshan_perf_add(arena, &entry->fs->system, io, err);
}

static int add_record(void *context, const struct darshan_record *record, struct error *err)
{
    struct loader *loader = context;
    const size_t index = intern_file(loader, record->id);
    if (index >= DARSHAN_MAX_FILES)
        return fail(err, EFBIG, "takes the job past the limit of %d files", DARSHAN_MAX_FILES);
    struct file_entry *entry = loader->files.items[index];
    struct filesystem_entry *fs = entry->fs;
    const struct darshan_layered_file *layered = darshan_io_sum_file(&loader->io, record->id);
    if (is_new_in_log(loader, &fs->last_seen, &fs->filesystem.traffic)) {
        fs->perf = fs->system = fs->mpiio = (struct darshan_perf_sum){ 0 };
        fs->library_s = 0;
        *vec_push(loader->scratch, &loader->log_filesystems) = fs;
    }
    if (is_new_in_log(loader, &entry->last_seen, &entry->file.traffic)) {
        entry->modules = 0;
        entry->log_ranks = 0;
        if (layered)
            add_layered(loader, entry, layered);
    }

    entry->file.traffic.modules |= DARSHAN_BIT(record->module);
    fs->filesystem.traffic.modules |= DARSHAN_BIT(record->module);
    const struct darshan_io io = darshan_io_of(record);
    if (record->module == DARSHAN_MPIIO &&
        darshan_perf_add(loader->part->arena, &fs->mpiio, &io, err) < 0)
        return -1;
    if (record->module == DARSHAN_MPIIO ? entry->modules & ~DARSHAN_BIT(DARSHAN_MPIIO)
                                        : darshan_has_lost_posix(loader->part->log, layered))
        return 0;

    add_traffic(&entry->file.traffic, loader->part, record->module, &io);
    add_traffic(&fs->filesystem.traffic, loader->part, record->module, &io);
    add_rank(loader, entry, record, io.time_s);
    if (add_to_top(loader, entry, &io, layered, err) < 0)
        return -1;
    return darshan_perf_add(loader->part->arena, &fs->perf, &io, err);
}

static void add_ost(struct arena *arena, struct darshan_used_file *file, uint16_t ost)
{
    size_t at = 0;
    for (size_t end = file->osts.count; at < end;) {
        const size_t middle = at + (end - at) / 2;
        if (file->osts.items[middle] == ost)
            return;
        if (file->osts.items[middle] < ost)
            at = middle + 1;
        else
            end = middle;
    }
    const uint16_t *last = vec_push(arena, &file->osts);
    uint16_t *place = &file->osts.items[at];
    memmove(place + 1, place, (size_t)(last - place) * sizeof *place);
    *place = ost;
}

static int add_layout(void *context, const struct darshan_record *record, UNUSED struct error *err)
{
    struct loader *loader = context;
    const size_t index = id_map_find(&loader->file_ids, record->id);
    if (index == MAP_ABSENT)
        return 0;
    struct darshan_used_file *file = &loader->files.items[index]->file;
    const struct darshan_layout *layout = &record->layout;
    loader->files.items[index]->fs->filesystem.type = "lustre";
    for (size_t i = 0; i < layout->component_count; i++) {
        if ((int64_t)layout->components[i].ost_count > file->stripe_count) {
            file->stripe_count = (int64_t)layout->components[i].ost_count;
            file->stripe_size = layout->components[i].stripe_size;
        }
    }
    for (size_t i = 0; i < layout->ost_count; i++)
        if (layout->osts[i] >= 0 && layout->osts[i] <= DARSHAN_MAX_OST)
            add_ost(loader->arena, file, (uint16_t)layout->osts[i]);
    return 0;
}

/* Files can be in use at the same time, so what they spent in a library is held to the log's time.
 */
static void finish_log(struct loader *loader)
{
    const struct darshan_log *log = loader->part->log;
    const double most_s = log->modules & LAYERED_MODULES ? darshan_io_sum_finish(&loader->io).time_s
                                                         : log->run_time_s;
    for (size_t i = 0; i < loader->log_filesystems.count; i++) {
        struct filesystem_entry *fs = loader->log_filesystems.items[i];
        const double system_s = darshan_perf_finish(&fs->system).time_s;
        const double mpiio_s = darshan_perf_finish(&fs->mpiio).time_s;
        const double top_s = (mpiio_s > system_s ? mpiio_s : system_s) + fs->library_s;
        fs->filesystem.traffic.time_s = darshan_perf_finish(&fs->perf).time_s;
        fs->filesystem.traffic.top_time_s = top_s > most_s ? most_s : top_s;
    }
}

static int add_log(void *context, const struct darshan_part *part, struct error *err)
{
    static const enum darshan_module lowest_first[] = { DARSHAN_POSIX, DARSHAN_STDIO, DARSHAN_DFS,
                                                        DARSHAN_MPIIO };
    struct loader *loader = context;
    loader->part = part;
    loader->log = (size_t)(part->entry - loader->job->logs);
    loader->runs[loader->log] = part->interval;
    loader->log_filesystems.count = 0;
    loader->by_mount =
        arena_array(part->arena, struct filesystem_entry *, part->log->mounts.count + 1);
    loader->io = (struct darshan_io_sum){ part->arena, part->log, &loader->names };
    if (darshan_names_load(part->log, part->arena, &loader->names, err) < 0 ||
        ((part->log->modules & LAYERED_MODULES) && darshan_io_sum_load(&loader->io, err) < 0))
        return -1;
    for (size_t i = 0; i < COUNT_OF(lowest_first); i++)
        if (darshan_each(part->log, lowest_first[i], add_record, loader, err) < 0)
            return -1;
    finish_log(loader);
    return darshan_each(part->log, DARSHAN_LUSTRE, add_layout, loader, err);
}

/* Records that Darshan had no space for could have been of any file. */
static uint32_t partial_caveat(const struct darshan_job *job)
{
    for (size_t i = 0; i < job->log_count; i++)
        if (job->logs[i].partial & (DARSHAN_FILE_MODULES | DARSHAN_BIT(DARSHAN_LUSTRE)))
            return DARSHAN_BIT(DARSHAN_CAVEAT_PARTIAL);
    return 0;
}

static int by_owner(const void *a, const void *b)
{
    return COMPARE((uintptr_t)((const struct log_time *)a)->owner,
                   (uintptr_t)((const struct log_time *)b)->owner);
}

/* Gives its times to whatever several logs had. */
static void combine_times(struct loader *loader)
{
    struct run_interval *system =
        arena_array(loader->scratch, struct run_interval, loader->job->log_count);
    struct run_interval *top =
        arena_array(loader->scratch, struct run_interval, loader->job->log_count);
    size_t count = 0;
    vec_sort(&loader->log_times, by_owner);
    for (size_t i = 0; i < loader->log_times.count; i++) {
        const struct log_time *time = &loader->log_times.items[i];
        const struct run_interval run = loader->runs[time->log];
        system[count] = (struct run_interval){ run.start_s, run.end_s, time->time_s };
        top[count++] = (struct run_interval){ run.start_s, run.end_s, time->top_time_s };
        if (i + 1 < loader->log_times.count && time[1].owner == time->owner)
            continue;
        time->owner->time_s = overlap_combine(system, count);
        time->owner->top_time_s = overlap_combine(top, count);
        count = 0;
    }
}

static int heaviest_first(const struct darshan_traffic *a, const struct darshan_traffic *b)
{
    /* As unsigned, a count that overflowed is the greatest. */
    return COMPARE((uint64_t)darshan_traffic_bytes(b), (uint64_t)darshan_traffic_bytes(a));
}

static int compare_files(const void *left, const void *right)
{
    const struct darshan_used_file *a = *(struct darshan_used_file *const *)left;
    const struct darshan_used_file *b = *(struct darshan_used_file *const *)right;
    int order = heaviest_first(&a->traffic, &b->traffic);
    if (order == 0)
        order = strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order : COMPARE(a->id, b->id);
}

static int compare_filesystems(const void *left, const void *right)
{
    const struct darshan_filesystem *a = *(struct darshan_filesystem *const *)left;
    const struct darshan_filesystem *b = *(struct darshan_filesystem *const *)right;
    const int order = heaviest_first(&a->traffic, &b->traffic);
    return order ? order : strcmp(a->name, b->name);
}

static void finish_traffic(struct loader *loader, struct last_seen *last_seen,
                           struct darshan_traffic *traffic, uint32_t partial)
{
    const uint32_t of_these_figures =
        DARSHAN_BIT(DARSHAN_CAVEAT_GARBLED_PATTERNS) | DARSHAN_BIT(DARSHAN_CAVEAT_NEGATIVE_TIMERS) |
        DARSHAN_BIT(DARSHAN_CAVEAT_STREAMS_DROPPED) | DARSHAN_BAD_COUNTS | DARSHAN_BAD_TIMES;
    traffic->caveats = (traffic->caveats & of_these_figures) | partial;
    if (last_seen->has_earlier)
        set_times_aside(loader, last_seen, traffic);
}

int darshan_job_files(const struct darshan_job *job, struct darshan_files *files, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct loader loader = { job, job->req->arena, &scratch,
                             .runs = arena_array(&scratch, struct run_interval, job->log_count) };
    if (darshan_job_each(job, DARSHAN_FILE_MODULES, add_log, &loader, err) < 0)
        return -1;
    *files = (struct darshan_files){ 0 };
    const uint32_t partial = partial_caveat(job);
    for (size_t i = 0; i < loader.files.count; i++) {
        struct file_entry *entry = loader.files.items[i];
        finish_traffic(&loader, &entry->last_seen, &entry->file.traffic, partial);
        *vec_push(loader.arena, &files->files) = &entry->file;
    }
    for (size_t i = 0; i < loader.filesystems.count; i++) {
        struct filesystem_entry *entry = loader.filesystems.items[i];
        finish_traffic(&loader, &entry->last_seen, &entry->filesystem.traffic, partial);
        *vec_push(loader.arena, &files->filesystems) = &entry->filesystem;
    }
    combine_times(&loader);
    vec_sort(&files->files, compare_files);
    vec_sort(&files->filesystems, compare_filesystems);
    return 0;
}
