#include "resolvers/summary/umami.h"

#include "resolvers/jobs/log_ids.h"
#include "resolvers/storage/kind.h"
#include "resolvers/summary/job_summary.h"

#include <math.h>

#define MAX_RUNS 1000

/* The index chooses neither by file system nor by job, so it is asked for more logs than runs. */
#define CANDIDATES_PER_RUN 8

#define WANTED_PARTS                                                                               \
    (SUMMARY_BIT(SUMMARY_JOBSTATS) | SUMMARY_BIT(SUMMARY_SERIES) | SUMMARY_BIT(SUMMARY_FULLNESS) | \
     SUMMARY_BIT(SUMMARY_TOPOLOGY))

extern const struct source umami_source;

struct settings {
    int64_t history_ms;
    int64_t runs;
};

const struct umami_metric_info umami_metrics[UMAMI_METRICS] = {
    [UMAMI_PERFORMANCE] = { "performance_gib_per_s", "Performance", "GiB/s", true },
    [UMAMI_COVERAGE] = { "coverage_factor", "Coverage factor", "", true },
    [UMAMI_OSS_CPU] = { "max_oss_cpu_pct", "Peak OSS CPU", "%", false },
    [UMAMI_MDS_CPU] = { "ave_mds_cpu_pct", "Mean MDS CPU", "%", false },
    [UMAMI_OPENS] = { "opens_millions", "Opens", "millions", false },
    [UMAMI_FULLEST_OST] = { "fullest_ost_pct", "Fullest OST", "%", false },
    [UMAMI_RADIUS] = { "max_radius", "Job radius", "", false },
    [UMAMI_IO_RATE] = { "io_gib_per_s", "I/O rate", "GiB/s", true },
};

int umami_exists(struct request *req, const struct job *job, struct error *err)
{
    const struct catalog_logs *logs = job_logs(req, job, err);
    return logs ? logs->count > 0 : -1;
}

static double performance_of(const struct catalog_summary *io)
{
    if (io->posix_bytes <= 0 || !(io->posix_time_s > 0))
        return NAN;
    return (double)io->posix_bytes / GIB / io->posix_time_s;
}

/* An older index file has only POSIX's figures, which will do for a program that used no more. */
static double io_rate_of(const struct catalog_log *log)
{
    const bool is_posix_alone =
        !log->path && !(log->modules & (DARSHAN_BIT(DARSHAN_MPIIO) | DARSHAN_BIT(DARSHAN_H5F)));
    const double gib_per_s = darshan_io_mib_per_s(&log->summary->io) / KIB;
    return isnan(gib_per_s) && is_posix_alone ? performance_of(log->summary) : gib_per_s;
}

static struct umami_run run_of(const struct job_summary *summary)
{
    const struct catalog_log *log = summary->logs.logs;
    struct umami_run run = { summary->jobid, log, log->name, log->start_s };
    series_fill(run.values, UMAMI_METRICS, NAN);
    run.values[UMAMI_PERFORMANCE] = performance_of(log->summary);
    run.values[UMAMI_IO_RATE] = io_rate_of(log);
    run.values[UMAMI_COVERAGE] = summary->coverage.factor;
    if (summary_has(summary, SUMMARY_SERIES)) {
        run.values[UMAMI_OSS_CPU] = summary->series.oss_cpu.max_pct;
        run.values[UMAMI_MDS_CPU] = summary->series.mds_cpu.ave_pct;
        run.values[UMAMI_OPENS] = summary->series.ops[0].total / 1e6;
    }
    if (summary_has(summary, SUMMARY_FULLNESS)) {
        const struct fullness_summary osts = fullness_summarize(&summary->fullness, TARGET_DATA);
        run.values[UMAMI_FULLEST_OST] = fullness_pct(osts.most);
    }
    if (summary_has(summary, SUMMARY_TOPOLOGY))
        run.values[UMAMI_RADIUS] = summary->radius.max;
    return run;
}

/* The run's file system or, if that has no name, the mount on which the log moved the most. */
static const char *filesystem_of(struct request *req, const struct catalog_log *log)
{
    const struct job_summary *summary = job_summary_of_log(req, NULL, log, 0);
    struct darshan_biggest read, written;
    darshan_biggest_mounts(&summary->logs, &read, &written);
    const char *mount =
        (uint64_t)written.mount_bytes > (uint64_t)read.mount_bytes ? written.mount : read.mount;
    return summary->fs ? summary->fs : mount ? mount : "";
}

/* `id` is the log_job_id() of a log. */
static bool is_of_job(const char *id, const struct job *job)
{
    vec_each(const struct job_record, run, &job->runs)
        if (slice_is(slice_of(id), run->id))
            return true;
    return names_contain(&job->raw_ids, id);
}

/* An earlier job appears in the history once, as this one does: by the log that moved the most.
 * `jobs` has the position of each. */
static void add_run(struct arena *arena, struct catalog_logs *history, struct map *jobs,
                    size_t limit, const char *id, const struct catalog_log *log)
{
    const size_t at = map_find(jobs, slice_of(id));
    if (at < history->count) {
        const struct catalog_log both[] = { *log, history->items[at] };
        history->items[at] =
            *darshan_main_log(&(struct darshan_job){ .logs = both, .log_count = 2 });
    } else if (history->count < limit) {
        map_add(arena, jobs, slice_of(id));
        *vec_push(arena, history) = *log;
    }
}

static int by_start(const void *left, const void *right)
{
    const struct catalog_log *a = left, *b = right;
    const int order = COMPARE(a->start_s, b->start_s);
    return order ? order : COMPARE(a->jobid, b->jobid);
}

static int find_history(struct request *req, const struct job *job, const struct catalog_log *like,
                        struct catalog_logs *history, struct error *err)
{
    const struct settings *settings = config_of(req->config, &umami_source);
    const size_t limit = (size_t)MIN(settings->runs, MAX_RUNS);
    const struct window before = { like->start_s - settings->history_ms / 1000, like->start_s };
    struct catalog_logs similar = { 0 };
    if (catalog_similar_logs(req, like, before, limit * CANDIDATES_PER_RUN, &similar, err) < 0)
        return -1;

    const char *fs = filesystem_of(req, like);
    const char *own_id = log_job_id(req, like);
    struct map jobs = { 0 };
    for (size_t i = similar.count; i-- > 0;) {
        const struct catalog_log *log = &similar.items[i];
        const char *id = log_job_id(req, log);
        if (id && !slice_is(slice_of(own_id), id) && !is_of_job(id, job) &&
            strcmp(filesystem_of(req, log), fs) == 0)
            add_run(req->arena, history, &jobs, limit, id, log);
    }
    vec_sort(history, by_start);
    return 0;
}

static void find_standings(struct arena *arena, struct umami *umami)
{
    const size_t count = umami->runs.count - 1;
    double *history = arena_array(arena, double, umami->runs.count);
    for (size_t metric = 0; metric < UMAMI_METRICS; metric++) {
        for (size_t i = 0; i < count; i++)
            history[i] = umami->runs.items[i].values[metric];
        umami->standings[metric] = quartiles_place(umami->runs.items[count].values[metric], history,
                                                   count, umami_metrics[metric].big_is_good);
    }
}

static void add_note(struct arena *arena, struct umami *umami, const char *what, const char *why)
{
    if (why)
        names_add(arena, &umami->notes, arena_printf(arena, "no %s: %s", what, why));
}

static void add_notes(struct arena *arena, struct umami *umami, const struct job_summary *own)
{
    if (umami->runs.count <= QUARTILES_MIN_HISTORY)
        add_note(arena, umami, "grades",
                 arena_printf(arena, "they need %d earlier runs, and %zu were found",
                              QUARTILES_MIN_HISTORY, umami->runs.count - 1));
    const struct catalog_log *log = own->logs.logs;
    const bool has_moved_data =
        (log->modules & DARSHAN_BIT(DARSHAN_POSIX)) && log->summary->posix_bytes != 0;
    if (isnan(performance_of(log->summary)))
        add_note(arena, umami, "performance",
                 has_moved_data ? "the log's POSIX counters or timers are impossible"
                                : "the run moved no data through POSIX");
    add_note(arena, umami, "coverage factor", own->coverage.reason);
    add_note(arena, umami, "server load", own->gaps[SUMMARY_SERIES]);
    add_note(arena, umami, "fullness", own->gaps[SUMMARY_FULLNESS]);
    add_note(arena, umami, "job radius", own->gaps[SUMMARY_TOPOLOGY]);
}

static const struct catalog_log *find_run(const struct darshan_job *given, struct error *err)
{
    struct request *req = given->req;
    struct catalog_logs logs = { 0 };
    for (size_t i = 0; i < given->log_count; i++)
        *vec_push(req->arena, &logs) = given->logs[i];
    if (catalog_summarize(req, req->arena, &logs, err) < 0)
        return NULL;

    vec_each(const struct catalog_log, log, &logs) {
        if (log->problem) {
            error_set(err, log->problem_code, "%s", log->problem);
            return NULL;
        }
    }
    if (logs.count == 0) {
        error_set(err, ENOENT, "job %s has no Darshan log", given->id);
        return NULL;
    }
    return darshan_main_log(&(struct darshan_job){ req, given->id, logs.items, logs.count });
}

/* A log that has Lustre's layouts does not say of which file system they are. */
static enum storage_kind kind_of(const struct job_summary *own)
{
    if (summary_has(own, SUMMARY_FULLNESS))
        return storage_kind_of_sample(&own->fullness);
    const bool has_layouts = own->logs.logs->modules & DARSHAN_BIT(DARSHAN_LUSTRE);
    return has_layouts && own->filesystems.count <= 1 ? STORAGE_LUSTRE : STORAGE_WHOLE;
}

int umami_load_log(struct request *req, const struct job *job, const struct catalog_log *log,
                   struct umami *umami, struct error *err)
{
    const struct catalog_logs *all = job_logs(req, job, err);
    if (!all)
        return -1;
    const struct darshan_job logs = { req, job->id, log ? log : all->items, log ? 1 : all->count };
    log = find_run(&logs, err);
    struct catalog_logs history = { 0 };
    if (!log || find_history(req, job, log, &history, err) < 0)
        return -1;

    const struct job_summary *own = job_summary_of_log(req, job, log, WANTED_PARTS);
    *umami =
        (struct umami){ log->user, log->app, own->fs, darshan_job_processes(&logs), kind_of(own) };
    vec_each(const struct catalog_log, earlier, &history)
        *vec_push(req->arena, &umami->runs) =
            run_of(job_summary_of_log(req, NULL, earlier, WANTED_PARTS));
    *vec_push(req->arena, &umami->runs) = run_of(own);
    find_standings(req->arena, umami);
    add_notes(req->arena, umami, own);
    return 0;
}

int umami_load(struct request *req, const struct job *job, struct umami *umami, struct error *err)
{
    return umami_load_log(req, job, NULL, umami, err);
}

static const struct setting settings[] = {
    { "umami_history", setting_duration, offsetof(struct settings, history_ms), "60d",
      "how far back to look for runs to compare a job with", SNAPSHOT_CARRY },
    { "umami_runs", setting_count, offsetof(struct settings, runs), "30",
      "how many of those to compare it with, up to 1000", SNAPSHOT_CARRY },
    { 0 },
};

const struct source umami_source = {
    .name = "umami",
    .doc = "the comparison of a job with earlier runs",
    .settings = settings,
    .settings_size = sizeof(struct settings),
};
