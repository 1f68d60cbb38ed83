/* Merges the logs of a job, one at a time. */
#include "resolvers/analysis/diagnosis/costs.h"

static void scale_times(struct fs_profile *fs, double factor)
{
    fs->io_s *= factor;
    fs->write_s *= factor;
    fs->meta_s *= factor;
    for (size_t i = 0; i < ISSUE_COUNT; i++)
        fs->issues[i].cost_s *= factor;
}

static void add_issue(struct arena *arena, struct io_issue *to, const struct io_issue *from,
                      const char *log)
{
    if (from->example.rank_cost_s > to->example.rank_cost_s || to->example.ranks == 0) {
        to->example = from->example;
        to->example.name = arena_strdup(arena, from->example.name);
    }
    to->cost_s += from->cost_s;
    to->count += from->count;
    to->bytes += from->bytes;
    costly_files_merge(arena, &to->files, &from->files, log);
}

static void add_fs_profile(struct arena *arena, struct fs_profile *to,
                           const struct fs_profile *from, const char *log)
{
    to->is_lustre |= from->is_lustre;
    to->is_nfs |= from->is_nfs;
    to->has_hdf5 |= from->has_hdf5;
    to->io_s += from->io_s;
    to->write_s += from->write_s;
    to->meta_s += from->meta_s;
    to->summed_meta_s += from->summed_meta_s;
    to->files += from->files;
    to->write_bytes += from->write_bytes;
    costly_files_merge(arena, &to->written, &from->written, log);
    for (size_t i = 0; i < CALL_COUNT; i++)
        to->calls[i] += from->calls[i];
    for (size_t i = 0; i < ISSUE_COUNT; i++)
        add_issue(arena, &to->issues[i], &from->issues[i], log);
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

/* A name is copied once, however many OSTs keep it. */
static void add_to_osts(struct profile *profile, size_t filesystem,
                        const struct ost_observation *seen, const struct striped_file *file,
                        const char *log)
{
    struct costly_files alone = { 0 };
    costly_files_offer(&alone, file->name, seen->bytes > 0 ? seen->time_s : 0);
    for (size_t i = 0; i < seen->ost_count; i++) {
        struct ost_use *use = intern_ost(profile, filesystem, seen->osts[i]);
        use->bytes += seen->bytes / (double)seen->ost_count;
        use->write_bytes += file->write_bytes / (double)seen->ost_count;
        if (alone.count == 0 || seen->time_s <= use->files.items[COSTLY_FILES - 1].cost_s)
            continue;
        if (alone.items->name == file->name)
            alone.items->name = arena_strdup(profile->arena, file->name);
        costly_files_merge(NULL, &use->files, &alone, log);
    }
}

/* The slowest ranks of several file systems can add up to more than the log's I/O time. */
static void add_filesystems(struct profile *profile, const struct log_profile *own, const char *log)
{
    double summed_s = 0;
    for (size_t i = 0; i < own->filesystems.count; i++)
        summed_s += own->filesystems.items[i]->fs.io_s;
    for (size_t i = 0; i < own->filesystems.count; i++) {
        struct log_filesystem *used = own->filesystems.items[i];
        if (summed_s > own->io.least_time_s)
            scale_times(&used->fs, own->io.least_time_s / summed_s);
        const size_t index = intern_filesystem(profile, used->fs.filesystem);
        add_fs_profile(profile->arena, &profile->filesystems.items[index], &used->fs, log);
        for (size_t file = 0; file < used->files.count; file++)
            add_to_osts(profile, index, &used->observations.items[file], &used->files.items[file],
                        log);
        if (used->fs.filesystem && used->observations.count)
            ost_correlation_add(&profile->correlation, used->fs.filesystem, log,
                                used->observations.items, used->observations.count);
    }
}

int profile_add(struct profile *profile, const struct darshan_log *log, const char *name,
                struct run_interval ran, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct log_profile own;
    if (log_profile_read(&scratch, profile, log, &own, err) < 0)
        return -1;

    profile->correlation.arena = profile->arena;
    add_filesystems(profile, &own, name);
    const double io_s = own.io.least_time_s;
    const double run_s =
        log->run_time_s > 0 ? log->run_time_s : fmax(ran.end_s - ran.start_s, io_s);
    *vec_push(profile->arena, &profile->runs) =
        (struct run_interval){ ran.start_s, ran.end_s, run_s };
    *vec_push(profile->arena, &profile->io_intervals) =
        (struct run_interval){ ran.start_s, ran.end_s, io_s };
    profile->logs++;
    profile->has_ranks |= log->nprocs > 1;
    profile->read_bytes = darshan_add(profile->read_bytes, own.io.read_bytes);
    profile->write_bytes = darshan_add(profile->write_bytes, own.io.write_bytes);
    profile->modules |= log->modules;
    profile->partial |= log->partial;
    profile->caveats |= own.release_caveats;
    profile->logs_without_end += log->end_s == MISSING;
    profile->has_bad_counts |= (own.caveats & DARSHAN_BAD_COUNTS) != 0;
    profile->has_bad_timers |= (own.caveats & DARSHAN_BAD_TIMES) != 0;
    profile->has_unpriced_records |= own.has_unpriced_records;
    profile->is_time_unknown |= isnan(own.io.time_s);
    profile->pipe_s += own.pipe_s;
    return 0;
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
    if (profile->logs)
        profile->slow_osts = ost_correlation_finish(&profile->correlation);
}
