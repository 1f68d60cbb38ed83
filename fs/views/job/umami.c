/* jobs/{job}/umami.csv and umami.json: a run among the earlier ones like it. */
#include "resolvers/summary/umami.h"

#include "fs/route.h"
#include "fs/views/site/days.h"
#include "resolvers/jobs/log_ids.h"

static int has_umami(struct view *view, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    return job ? umami_exists(view->req, job, err) : -1;
}

static int load(struct view *view, struct umami *umami, struct error *err)
{
    const struct job *job = job_find(view->req, view_arg(view, "job"), err);
    return job ? umami_load(view->req, job, umami, err) : -1;
}

/* The metrics are in the order of `enum umami_metric`, around the log's name and its job's id. */
static const struct column columns[] = {
    { "start", "of the run; oldest first, so this job's is the last row" },
    { "jobid", "as Darshan has it" },
    { "performance_gib_per_s", "POSIX bytes over the slowest rank's I/O time" },
    { "coverage_factor", "its share of all the bytes that the servers moved meanwhile" },
    { "max_oss_cpu_pct", "the highest load of any data server" },
    { "ave_mds_cpu_pct", "the mean load of the metadata servers" },
    { "opens_millions", "on the whole file system, meanwhile" },
    { "fullest_ost_pct", "at its start" },
    { "max_radius", "how far its farthest node was from their centre, on a Cray" },
    { "log", "the log's name" },
    { DAYS_SCHEDULER_JOBID },
    { "io_gib_per_s", "the rate at the highest layer that the program used; compare runs by this" },
    { 0 },
};
_Static_assert(COUNT_OF(columns) == UMAMI_METRICS + 5, "a column for each metric");

static int table(struct view *view, struct csv *csv, struct error *err)
{
    struct umami umami;
    if (load(view, &umami, err) < 0)
        return -1;
    for (const struct column *column = columns; column->name; column++)
        csv_text(csv, column->name);
    for (size_t metric = UMAMI_METRICS; metric < umami.metrics.all.count; metric++)
        csv_text(csv, umami.metrics.all.items[metric].key);
    csv_end_row(csv);

    vec_each(const struct umami_run, run, &umami.runs) {
        csv_time(csv, run->start_s);
        csv_text(csv, run->jobid);
        for (size_t metric = 0; metric < UMAMI_IO_RATE; metric++)
            csv_real(csv, run->values[metric]);
        csv_text(csv, run->log);
        csv_text(csv, log_scheduler_id(view->req, run->entry));
        for (size_t metric = UMAMI_IO_RATE; metric < umami.metrics.all.count; metric++)
            csv_real(csv, run->values[metric]);
        csv_end_row(csv);
    }
    return 0;
}

static void write_metric(struct arena *arena, struct json *json, const struct umami *umami,
                         size_t metric)
{
    const struct umami_metric_info *info = &umami->metrics.all.items[metric];
    const struct quartiles *standing = &umami->standings[metric];
    json_object(json, info->key);
    json_text(json, "label", in_words_of(arena, umami->kind, info->label));
    json_text(json, "unit", info->unit);
    if (info->direction == BIG_IS_NEITHER)
        json_null(json, "big_is_good");
    else
        json_bool(json, "big_is_good", info->direction == BIG_IS_GOOD);
    json_real(json, "value", umami->runs.items[umami->runs.count - 1].values[metric]);
    json_int(json, "band", standing->band ? standing->band : MISSING);
    json_text(json, "grade", grades[standing->grade].key);
    json_text(json, "colour", grades[standing->grade].colour);
    json_u64(json, "history_count", standing->count);
    json_real(json, "min", standing->min);
    json_real(json, "p5", standing->p5);
    json_real(json, "p25", standing->p25);
    json_real(json, "median", standing->median);
    json_real(json, "p75", standing->p75);
    json_real(json, "p95", standing->p95);
    json_real(json, "max", standing->max);
    json_end(json);
}

static void write_run(struct request *req, struct json *json, const struct umami_metrics *metrics,
                      const struct umami_run *run)
{
    json_object(json, NULL);
    json_time(json, "start", run->start_s);
    json_text(json, "jobid", run->jobid);
    json_text(json, "log", run->log);
    for (size_t metric = 0; metric < metrics->all.count; metric++)
        json_real(json, metrics->all.items[metric].key, run->values[metric]);
    json_text(json, "scheduler_jobid", log_scheduler_id(req, run->entry));
    json_end(json);
}

static int document(struct view *view, struct json *json, struct error *err)
{
    struct umami umami;
    if (load(view, &umami, err) < 0)
        return -1;
    json_text(json, "jobid", job_find(view->req, view_arg(view, "job"), err)->id);
    json_text(json, "user", umami.user);
    json_text(json, "app", umami.app);
    json_int(json, "nprocs", umami.nprocs);
    json_text(json, "filesystem", umami.fs);

    json_object(json, "metrics");
    for (size_t metric = 0; metric < umami.metrics.all.count; metric++)
        write_metric(view->arena, json, &umami, metric);
    json_end(json);

    json_array(json, "runs");
    vec_each(const struct umami_run, run, &umami.runs)
        write_run(view->req, json, &umami.metrics, run);
    json_end(json);
    json_names(json, "notes", &umami.notes);

    json_array(json, "shown");
    vec_each(const size_t, metric, &umami.metrics.shown)
        json_text(json, NULL, umami.metrics.all.items[*metric].key);
    json_end(json);
    return 0;
}

const struct route umami_routes[] = {
    { "jobs/{job}/umami.csv", "this run and the earlier ones of its user, program and scale",
      .exists = has_umami, .table = table, .columns = columns, .writes_header = true },
    { "jobs/{job}/umami.json", "the same, and in which quartile of them this run is",
      .exists = has_umami, .document = document },
    { 0 },
};
