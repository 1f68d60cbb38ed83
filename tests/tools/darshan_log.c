/* darshan_log [KEY=VALUE...] PATH: writes one Darshan log, and prints its path.
 *
 * A PATH that ends in "/" is a log root: the log gets Darshan's own name, in its day's folder (by
 * $TZ). Each file is used by one rank, in turn, and has one stripe. The keys and their defaults:
 *
 *   jobid=1 uid=1000 user=user01 pid=1 nprocs=4 start=1709640000 runtime=60 exe=/bin/app
 *   mount=/scratch type=lustre compression=zlib (or bzip2, none) partial=0
 *   files=1 osts=4 read=0 write=1048576 (bytes of each file; each direction takes a second)
 *   end=start+runtime
 *   first_write=write first_write_s=1 (what the first file's record claims; these may be negative)
 *   segments=0 (DXT writes, spread over the ranks, on the first file)
 *   read_back=0 (1: each traced write is followed by a read of it) trace_partial=0
 *   mpiio_s=0 (otherwise the ranks write the first file with MPI-IO, collectively and in that time,
 *   and the trace is in both layers)
 *   bins=0 (of a heatmap, in which each rank reads up to 4 KiB in each bin, at random, and the
 *   middle rank writes `write` in the middle bin) */
#include "common/calendar.h"
#include "demo/darshan_writer.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

struct wishes {
    struct dw_job job;
    const char *user, *mount, *type, *compression;
    int64_t pid, runtime_s, is_partial, files, osts, read_bytes, write_bytes, segments, bins;
    int64_t first_write_bytes, first_write_s, reads_back, is_trace_partial, mpiio_s;
};

static bool take_wish(struct wishes *w, const char *argument)
{
    const struct {
        const char *key;
        int64_t *number;
        const char **text;
        bool may_be_negative;
    } keys[] = {
        { "jobid=", &w->job.jobid, .may_be_negative = true },
        { "uid=", &w->job.uid },
        { "nprocs=", &w->job.nprocs },
        { "start=", &w->job.start_s },
        { "pid=", &w->pid },
        { "runtime=", &w->runtime_s },
        { "partial=", &w->is_partial },
        { "files=", &w->files },
        { "bins=", &w->bins },
        { "osts=", &w->osts },
        { "read=", &w->read_bytes },
        { "write=", &w->write_bytes },
        { "segments=", &w->segments },
        { "read_back=", &w->reads_back },
        { "trace_partial=", &w->is_trace_partial },
        { "mpiio_s=", &w->mpiio_s },
        { "end=", &w->job.end_s, .may_be_negative = true },
        { "first_write=", &w->first_write_bytes, .may_be_negative = true },
        { "first_write_s=", &w->first_write_s, .may_be_negative = true },
        { "user=", NULL, &w->user },
        { "exe=", NULL, &w->job.command },
        { "mount=", NULL, &w->mount },
        { "type=", NULL, &w->type },
        { "compression=", NULL, &w->compression },
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct slice value = slice_of(argument);
        if (!slice_eat(&value, keys[i].key))
            continue;
        if (keys[i].number)
            return slice_to_i64(value, keys[i].number) &&
                   (*keys[i].number >= 0 || keys[i].may_be_negative);
        *keys[i].text = argument + strlen(keys[i].key);
        return true;
    }
    return false;
}

static bool choose_compression(struct wishes *w)
{
    static const char *const names[] = { "zlib", "bzip2", "none" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(w->compression, names[i]) == 0) {
            w->job.compression = (enum dw_compression)i;
            return true;
        }
    return false;
}

static uint64_t name_file(struct darshan_writer *writer, const struct wishes *w, int64_t file)
{
    char name[4096];
    snprintf(name, sizeof name, "%s/%s/file.%" PRId64, w->mount, w->user, file);
    return darshan_writer_name(writer, name);
}

static void add_file(struct darshan_writer *writer, const struct wishes *w, int64_t file)
{
    struct dw_posix record = dw_posix_of(&(struct dw_activity){
        .id = name_file(writer, w, file),
        .rank = file % w->job.nprocs,
        .read = w->read_bytes ? (struct dw_transfer){ w->read_bytes, MIB, 1, 2, 1 }
                              : (struct dw_transfer){ 0 },
        .write = w->write_bytes ? (struct dw_transfer){ w->write_bytes, MIB, 2, 3, 1 }
                                : (struct dw_transfer){ 0 },
    });
    if (file == 0 && w->first_write_bytes != MISSING)
        record.bytes_written = w->first_write_bytes;
    if (file == 0 && w->first_write_s != MISSING)
        record.timers.write_s = (double)w->first_write_s;
    darshan_writer_posix(writer, &record);
    if (w->osts)
        darshan_writer_lustre(writer, record.id, record.rank, MIB, &(int64_t){ file % w->osts }, 1);
}

static void add_mpiio(struct darshan_writer *writer, const struct wishes *w)
{
    const double busy_s = (double)w->mpiio_s;
    const struct dw_mpiio record = dw_mpiio_of(&(struct dw_activity){
        .id = name_file(writer, w, 0),
        .rank = DW_ALL_RANKS,
        .rank_count = w->job.nprocs,
        .write = { w->write_bytes, MIB / 4, 2, 2 + busy_s, busy_s },
        .is_collective = true,
    });
    darshan_writer_mpiio(writer, &record);
}

/* A rank's requests have equal turns. A write takes the first half of one, and a read its last
 * quarter. */
static void add_traces(struct darshan_writer *writer, const struct wishes *w, enum dw_module module)
{
    const uint64_t id = name_file(writer, w, 0);
    for (int64_t rank = 0; rank < MIN(w->job.nprocs, w->segments); rank++) {
        const int64_t count = (w->segments - rank + w->job.nprocs - 1) / w->job.nprocs;
        const int64_t reads = w->reads_back ? count : 0;
        const double each_s = (double)w->runtime_s / (double)count;
        darshan_writer_trace(writer, module,
                             &(struct dw_trace){ id, rank, 0, "nid00001", count, reads });
        for (int64_t i = 0; i < count + reads; i++) {
            const int64_t turn = i % count;
            const double from = i < count ? 0 : 0.75, to = i < count ? 0.5 : 1;
            darshan_writer_segment(writer, module,
                                   (struct dw_segment){ ((turn * w->job.nprocs) + rank) * 4096,
                                                        4096, ((double)turn + from) * each_s,
                                                        ((double)turn + to) * each_s });
        }
    }
}

static void add_heatmap(struct arena *arena, struct darshan_writer *writer, const struct wishes *w)
{
    const uint64_t id = darshan_writer_name(writer, "heatmap:POSIX");
    const size_t bins = (size_t)w->bins;
    int64_t *reads = arena_array(arena, int64_t, bins), *writes = arena_array(arena, int64_t, bins);
    uint64_t noise = 1;
    for (int64_t rank = 0; rank < w->job.nprocs; rank++) {
        for (size_t bin = 0; bin < bins; bin++) {
            noise = noise * UINT64_C(6364136223846793005) + 1;
            reads[bin] = INT64_C(32) << (noise >> 61);
        }
        writes[bins / 2] = rank == w->job.nprocs / 2 ? w->write_bytes : 0;
        darshan_writer_heatmap(writer, id, rank, (double)w->runtime_s / (double)bins, writes, reads,
                               bins);
    }
}

/* A folder that cannot be made shows when the log is saved. */
static const char *place_in_root(struct arena *arena, const struct wishes *w, const char *root)
{
    char *path =
        arena_printf(arena, "%s%s", root, darshan_writer_path(arena, &w->job, w->user, w->pid));
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0755);
        *slash = '/';
    }
    return path;
}

static int write_log(struct arena *arena, const struct wishes *w, const char *path,
                     struct error *err)
{
    struct darshan_writer *writer = darshan_writer_new(arena, &w->job);
    for (int64_t file = 0; file < w->files; file++)
        add_file(writer, w, file);
    if (w->segments)
        add_traces(writer, w, DW_DXT_POSIX);
    if (w->mpiio_s)
        add_mpiio(writer, w);
    if (w->mpiio_s && w->segments)
        add_traces(writer, w, DW_DXT_MPIIO);
    if (w->is_trace_partial)
        darshan_writer_mark_partial(writer, DW_DXT_POSIX);
    if (w->bins)
        add_heatmap(arena, writer, w);
    if (w->is_partial)
        darshan_writer_mark_partial(writer, DW_POSIX);
    return darshan_writer_save(writer, path, err);
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct wishes w = {
        .job = { .jobid = 1,
                 .uid = 1000,
                 .nprocs = 4,
                 .start_s = 1709640000,
                 .end_s = MISSING,
                 .command = "/bin/app" },
        .user = "user01",
        .mount = "/scratch",
        .type = "lustre",
        .compression = "zlib",
        .pid = 1,
        .runtime_s = 60,
        .files = 1,
        .osts = 4,
        .write_bytes = MIB,
        .first_write_bytes = MISSING,
        .first_write_s = MISSING,
    };
    bool is_understood = argc >= 2 && argv[argc - 1][0];
    for (int i = 1; is_understood && i < argc - 1; i++)
        is_understood = take_wish(&w, argv[i]);
    if (!is_understood || !choose_compression(&w) || !w.job.nprocs) {
        fputs("usage: darshan_log [KEY=VALUE...] PATH; the keys are in " __FILE__ "\n", stderr);
        return 2;
    }
    zone_use(NULL);
    if (w.job.end_s == MISSING)
        w.job.end_s = w.job.start_s + w.runtime_s;
    w.job.mounts = arena_printf(&arena, "%s\t%s", w.type, w.mount);

    struct error err;
    const char *path = argv[argc - 1];
    if (slice_ends(slice_of(path), "/"))
        path = place_in_root(&arena, &w, path);
    if (write_log(&arena, &w, path, &err) < 0) {
        fprintf(stderr, "darshan_log: %s\n", err.text);
        return 1;
    }
    puts(path);
    return 0;
}
