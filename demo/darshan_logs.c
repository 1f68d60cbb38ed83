/* One Darshan log for each launch of each job that has ended. */
#include "common/parallel.h"
#include "demo/darshan_writer.h"
#include "demo/job_ids.h"
#include "demo/noise.h"
#include "demo/sources.h"
#include "demo/workload.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MAX_HEATMAP_BINS 200

struct log {
    struct arena *arena;
    struct darshan_writer *writer;
    const struct scenario *scenario;
    const struct scenario_job *job;
    int launch;
};

static bool uses_mpiio(const struct program *program)
{
    return program->api == API_COLLECTIVE || program->api == API_INDEPENDENT;
}

static uint64_t name_file(const struct log *log, int rank)
{
    const struct scenario_job *job = log->job;
    const char *ending = rank == DW_ALL_RANKS ? "h5" : arena_printf(log->arena, "%05d", rank);
    return darshan_writer_name(log->writer,
                               arena_printf(log->arena, "%s/%s/%s/%" PRId64 "/data%d.%s",
                                            log->scenario->filesystems[job->program->fs].mount,
                                            scenario_user(job->user).text, job->program->name,
                                            job->id, log->launch, ending));
}

static struct dw_activity activity_of(const struct log *log, int rank)
{
    const struct program *program = log->job->program;
    const struct phases phases = workload_phases(log->scenario, log->job, MAX(rank, 0));
    struct dw_activity activity = {
        .id = name_file(log, rank),
        .rank = rank,
        .rank_count = rank == DW_ALL_RANKS ? program->ranks : 1,
        .opens = program->opens,
        .stats = program->stats,
        .meta_s = log->job->meta_s * noise_real(noise_mix(log->job->noise, -rank), 0.97, 1),
        .straggler_s = program->straggler_s,
        .is_random = program->is_random,
        .is_collective = program->api == API_COLLECTIVE,
    };
    for (const struct phase *p = phases.items; p < phases.items + phases.count; p++) {
        struct dw_transfer *transfer = p->is_write ? &activity.write : &activity.read;
        if (!transfer->bytes)
            transfer->start_s = p->start_s;
        transfer->bytes += p->bytes * activity.rank_count;
        transfer->request_bytes = program->request_bytes;
        transfer->end_s = p->end_s;
        transfer->busy_s += p->end_s - p->start_s;
    }
    activity.write.end_s += program->straggler_s / MAX(program->bursts, 1);
    return activity;
}

static void add_layout(const struct log *log, uint64_t id, int rank)
{
    const int count = workload_stripe_count(log->scenario, log->job);
    int64_t *osts = arena_array(log->arena, int64_t, (size_t)count);
    for (int stripe = 0; stripe < count; stripe++)
        osts[stripe] = workload_ost(log->scenario, log->job, MAX(rank, 0) + stripe);
    darshan_writer_lustre(log->writer, id, rank, MIB, osts, (size_t)count);
}

static void add_segments(const struct log *log, enum dw_module module, int rank, bool writes)
{
    const struct program *program = log->job->program;
    const struct phases phases = workload_phases(log->scenario, log->job, rank);
    int64_t offset =
        rank * (writes ? log->job->burst_bytes * program->bursts : log->job->read_bytes);
    for (const struct phase *p = phases.items; p < phases.items + phases.count; p++) {
        const int64_t count = p->is_write == writes ? p->bytes / program->request_bytes : 0;
        for (int64_t i = 0; i < count; i++, offset += program->request_bytes) {
            const double each_s = (p->end_s - p->start_s) / (double)count;
            const double start_s = p->start_s + ((double)i * each_s);
            darshan_writer_segment(
                log->writer, module,
                (struct dw_segment){ offset, program->request_bytes, start_s, start_s + each_s });
        }
    }
}

static void add_traces(const struct log *log, enum dw_module module, uint64_t id)
{
    const struct scenario_job *job = log->job;
    const struct program *program = job->program;
    for (int rank = 0; rank < program->ranks; rank++) {
        struct dw_trace trace = {
            .id = id,
            .rank = rank,
            .write_count = program->bursts * job->burst_bytes / program->request_bytes,
            .read_count = job->read_bytes / program->request_bytes,
        };
        snprintf(trace.host, sizeof trace.host, "nid%05d",
                 job->first_node + (rank * program->nodes / program->ranks));
        darshan_writer_trace(log->writer, module, &trace);
        add_segments(log, module, rank, true);
        add_segments(log, module, rank, false);
    }
}

static void add_file(const struct log *log, int rank)
{
    const struct program *program = log->job->program;
    const struct dw_activity activity = activity_of(log, rank);
    if (program->api == API_STDIO) {
        const struct dw_stdio record = dw_stdio_of(&activity);
        darshan_writer_stdio(log->writer, &record);
    } else {
        const struct dw_posix record = dw_posix_of(&activity);
        darshan_writer_posix(log->writer, &record);
    }
    if (uses_mpiio(program)) {
        const struct dw_mpiio record = dw_mpiio_of(&activity);
        darshan_writer_mpiio(log->writer, &record);
    }
    if (program->fs < LUSTRE_FS_COUNT)
        add_layout(log, activity.id, rank);
    if (program->is_traced) {
        add_traces(log, DW_DXT_POSIX, activity.id);
        add_traces(log, DW_DXT_MPIIO, activity.id);
    }
}

static void add_standard_output(const struct log *log, double runtime_s)
{
    const int64_t lines = noise_int(noise_for(log->job->noise, "stdout"), 20, 400);
    const struct dw_stdio record = dw_stdio_of(&(struct dw_activity){
        .id = darshan_writer_name(log->writer, "<STDOUT>"),
        .write = { lines * 64, 64, 0.1, runtime_s - 0.1, (double)lines * 2e-6 },
    });
    darshan_writer_stdio(log->writer, &record);
}

static void spread_over_bins(const struct phase *phase, double bin_s, int64_t *bins)
{
    int64_t placed = 0;
    for (size_t bin = (size_t)(phase->start_s / bin_s); placed < phase->bytes; bin++) {
        const double done =
            (((double)(bin + 1) * bin_s) - phase->start_s) / (phase->end_s - phase->start_s);
        const int64_t by_then = (int64_t)(fmin(done, 1) * (double)phase->bytes);
        bins[bin] += by_then - placed;
        placed = by_then;
    }
}

/* Darshan doubles the width of its bins whenever the run outgrows them. */
static void add_heatmap(const struct log *log, const char *name, double runtime_s)
{
    const uint64_t id = darshan_writer_name(log->writer, name);
    double bin_s = 0.1;
    while (runtime_s > bin_s * MAX_HEATMAP_BINS)
        bin_s *= 2;
    for (int rank = 0; rank < log->job->program->ranks; rank++) {
        const struct phases phases = workload_phases(log->scenario, log->job, rank);
        int64_t read[MAX_HEATMAP_BINS] = { 0 }, written[MAX_HEATMAP_BINS] = { 0 };
        for (const struct phase *p = phases.items; p < phases.items + phases.count; p++)
            spread_over_bins(p, bin_s, p->is_write ? written : read);
        darshan_writer_heatmap(log->writer, id, rank, bin_s, written, read,
                               (size_t)ceil(runtime_s / bin_s));
    }
}

static void add_records(const struct log *log, double runtime_s)
{
    const struct program *program = log->job->program;
    if (log->scenario->options.has_tiny_logs && strcmp(log->job->role, "ordinary") == 0) {
        const struct dw_activity activity = activity_of(log, DW_ALL_RANKS);
        const struct dw_posix record = dw_posix_of(&activity);
        darshan_writer_posix(log->writer, &record);
        return;
    }
    if (program->stripes)
        add_file(log, DW_ALL_RANKS);
    for (int rank = 0; !program->stripes && rank < program->ranks; rank++)
        add_file(log, rank);
    add_standard_output(log, runtime_s);
    add_heatmap(log, program->api == API_STDIO ? "heatmap:STDIO" : "heatmap:POSIX", runtime_s);
    if (uses_mpiio(program))
        add_heatmap(log, "heatmap:MPIIO", runtime_s);
}

static const char *mount_table(struct arena *arena, const struct scenario *scenario)
{
    struct out out = out_to_memory(arena);
    for (const struct scenario_fs *fs = scenario->filesystems;
         fs < scenario->filesystems + FS_COUNT; fs++)
        out_printf(&out, "%s\t%s\n", fs->type, fs->mount);
    out_str(&out, "nfs\t" HOME_MOUNT "\nrootfs\t/");
    return out_contents(&out).data;
}

struct job_loop {
    const struct site *site;
    const char *mounts;
};

static int write_log(const struct job_loop *loop, const struct scenario_job *job, int launch,
                     struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct window run = workload_launch(job, launch);
    const int64_t pid = noise_int(job->noise, 2000, 60000) + launch;
    const struct dw_job header = {
        .jobid = job_id_in_darshan(loop->site->scenario, job, pid),
        .uid = FIRST_UID + job->user - 1,
        .nprocs = job->program->ranks,
        .start_s = run.start_s,
        .end_s = run.end_s,
        .command = job->program->command,
        .mounts = loop->mounts,
        .compression = job->program->uses_bzip2 ? DW_BZIP2 : DW_ZLIB,
    };
    const struct log log = { &arena, darshan_writer_new(&arena, &header), loop->site->scenario, job,
                             launch };
    add_records(&log, (double)(run.end_s - run.start_s));

    const char *name = darshan_writer_path(&arena, &header, scenario_user(job->user).text, pid);
    const char *path = site_path(&arena, loop->site, arena_printf(&arena, "darshan/%s", name), err);
    return path ? darshan_writer_save(log.writer, path, err) : -1;
}

static int write_job(void *context, size_t index, size_t thread UNUSED, struct error *err)
{
    const struct job_loop *loop = context;
    const struct scenario_job *job = &loop->site->scenario->jobs.items[index];
    for (int launch = 0; launch < workload_log_count(loop->site->scenario, job); launch++)
        if (write_log(loop, job, launch, err) < 0)
            return -1;
    return 0;
}

int demo_write_darshan(struct arena *arena, const struct site *site, struct error *err)
{
    struct job_loop loop = { site, mount_table(arena, site->scenario) };
    return parallel_for(site->scenario->jobs.count, write_job, &loop, err);
}
