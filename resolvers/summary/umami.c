#include "resolvers/summary/umami.h"

#include "resolvers/jobs/log_ids.h"
#include "resolvers/storage/kind.h"
#include "resolvers/summary/keys.h"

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
    struct umami_metrics metrics; /* empty unless they are chosen */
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

static void add_chosen_values(const struct umami_metrics *metrics,
                              const struct job_summary *summary, double *values)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct summary_fields fields = summary_fields_of(&scratch, summary);
    for (size_t metric = UMAMI_METRICS; metric < metrics->all.count; metric++) {
        const struct summary_field *field =
            summary_field_find(&fields, metrics->all.items[metric].key);
        if (field->is_known)
            values[metric] = field->type == SUMMARY_REAL ? field->real : (double)field->integer;
    }
}

static struct umami_run run_of(struct arena *arena, const struct umami_metrics *metrics,
                               const struct job_summary *summary)
{
    const struct catalog_log *log = summary->logs.logs;
    struct umami_run run = { summary->jobid, log, log->name, log->start_s };
    run.values = arena_array(arena, double, metrics->all.count);
    series_fill(run.values, metrics->all.count, NAN);
    if (metrics->all.count > UMAMI_METRICS)
        add_chosen_values(metrics, summary, run.values);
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
    umami->standings = arena_array(arena, struct quartiles, umami->metrics.all.count);
    for (size_t metric = 0; metric < umami->metrics.all.count; metric++) {
        const enum umami_direction direction = umami->metrics.all.items[metric].direction;
        for (size_t i = 0; i < count; i++)
            history[i] = umami->runs.items[i].values[metric];
        umami->standings[metric] = quartiles_place(umami->runs.items[count].values[metric], history,
                                                   count, direction == BIG_IS_GOOD);
        if (direction == BIG_IS_NEITHER)
            umami->standings[metric].grade = GRADE_NONE;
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
    add_note(arena, umami, "figures from the log's records", own->gaps[SUMMARY_DARSHAN]);
    add_note(arena, umami, "failovers", own->gaps[SUMMARY_FAILOVERS]);
    add_note(arena, umami, "concurrent jobs", own->gaps[SUMMARY_CONCURRENCY]);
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

static int load(struct request *req, const struct job *job, const struct catalog_log *log,
                struct umami_metrics metrics, struct umami *umami, struct error *err)
{
    const struct catalog_logs *all = job_logs(req, job, err);
    if (!all)
        return -1;
    const struct darshan_job logs = { req, job->id, log ? log : all->items, log ? 1 : all->count };
    log = find_run(&logs, err);
    struct catalog_logs history = { 0 };
    if (!log || find_history(req, job, log, &history, err) < 0)
        return -1;

    unsigned parts = WANTED_PARTS;
    vec_each(const struct umami_metric_info, metric, &metrics.all)
        parts |= summary_parts_for(metric->key);
    const struct job_summary *own = job_summary_of_log(req, job, log, parts);
    *umami = (struct umami){ log->user,    log->app, own->fs, darshan_job_processes(&logs),
                             kind_of(own), metrics };
    vec_each(const struct catalog_log, earlier, &history)
        *vec_push(req->arena, &umami->runs) =
            run_of(req->arena, &metrics, job_summary_of_log(req, NULL, earlier, parts));
    *vec_push(req->arena, &umami->runs) = run_of(req->arena, &metrics, own);
    find_standings(req->arena, umami);
    add_notes(req->arena, umami, own);
    return 0;
}

int umami_load_log(struct request *req, const struct job *job, const struct catalog_log *log,
                   struct umami *umami, struct error *err)
{
    return load(req, job, log, umami_default_metrics(req->arena), umami, err);
}

int umami_load(struct request *req, const struct job *job, struct umami *umami, struct error *err)
{
    const struct settings *settings = config_of(req->config, &umami_source);
    return settings->metrics.all.count ? load(req, job, NULL, settings->metrics, umami, err)
                                       : umami_load_log(req, job, NULL, umami, err);
}

static const struct setting settings[] = {
    { "umami_history", setting_duration, offsetof(struct settings, history_ms), "60d",
      "how far back to look for runs to compare a job with", SNAPSHOT_CARRY },
    { "umami_runs", setting_count, offsetof(struct settings, runs), "30",
      "how many of those to compare it with, up to 1000", SNAPSHOT_CARRY },
    { "umami_metrics", setting_umami_metrics, offsetof(struct settings, metrics), NULL,
      "the metrics to draw, in order: keys of umami.csv or summary.json, or objects with key, "
      "label, unit and big_is_good",
      SNAPSHOT_CARRY },
    { 0 },
};

const struct source umami_source = {
    .name = "umami",
    .doc = "the comparison of a job with earlier runs",
    .settings = settings,
    .settings_size = sizeof(struct settings),
};
