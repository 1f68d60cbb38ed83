/* jobs/: what the scheduler knows of each job. */
#include "connectors/slurm/further.h"
#include "fs/route.h"
#include "resolvers/catalog/runs.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/running.h"
#include "resolvers/sources/cray/topology.h"

#include <inttypes.h>

static const struct job *job_of(struct view *view, struct error *err)
{
    return job_find(view->req, view_arg(view, "job"), err);
}

static int has_jobs(struct view *view, UNUSED struct error *err)
{
    return jobs_have_scheduler(view->req) || catalog_is_configured(view->req->config);
}

static int list_jobs(struct view *view, struct names *ids, struct error *err)
{
    return jobs_newest(view->req, ids, err);
}

static int job_exists(struct view *view, struct error *err)
{
    const struct job *job;
    const int found = job_lookup(view->req, view_arg(view, "job"), &job, err);
    const int64_t uid = found > 0 ? job_proven_owner(view->req, job) : MISSING;
    if (uid >= 0 && uid < NO_OWNER)
        view->owner = (uid_t)uid;
    return found;
}

static int has_scheduler(struct view *view, UNUSED struct error *err)
{
    return jobs_have_scheduler(view->req);
}

static int list_running(struct view *view, struct names *ids, struct error *err)
{
    return jobs_running(view->req, ids, err);
}

static int link_running(struct view *view, const char **target, struct error *err)
{
    const char *name = view_arg(view, "job");
    *target = arena_printf(view->arena, "../%s", name);
    return job_is_running(view->req, name, err);
}

static void write_further(struct arena *arena, struct json *json, const char *key,
                          const struct job_record *record)
{
    struct slice rest = slice_of(record->further);
    json_object(json, key);
    for (const char *name, *value; further_next(arena, &rest, &name, &value);)
        json_text(json, name, value);
    json_end(json);
}

/* A requeued job's earlier runs had steps of the same names. */
static bool is_step_of(const struct job_record *step, const struct job_record *run)
{
    return strcmp(step->id, run->id) == 0 && run->phase != JOB_PHASE_PENDING &&
           (step->start_s == MISSING || step->start_s >= run->start_s);
}

static void write_sacct(struct arena *arena, struct json *json, const struct job *job)
{
    const struct job_record *run = job->main_run;
    struct job_records steps = { 0 };
    vec_each(const struct job_record, step, &job->steps)
        if (run && step->further && is_step_of(step, run))
            *vec_push(arena, &steps) = *step;
    if (!run || (!run->further && steps.count == 0))
        return;

    json_object(json, "sacct");
    json_text(json, "jobid", run->id);
    write_further(arena, json, "columns", run);
    json_object(json, "steps");
    vec_each(const struct job_record, step, &steps)
        write_further(arena, json, step->step, step);
    json_end(json);
    json_end(json);
}

static int info(struct view *view, struct json *json, struct error *err)
{
    const struct job *job = job_of(view, err);
    if (!job)
        return -1;
    const struct job_identity identity = job_identify(view->req, job);
    json_text(json, "jobid", job->id);
    json_text(json, "name", identity.name);
    json_text(json, "user", identity.user);
    json_int(json, "uid", identity.uid);
    json_text(json, "state", job->state);
    json_time(json, "start", job->start_s);
    json_time(json, "end", job->end_s);
    json_int(json, "runtime_s", job->runtime_s);
    json_int(json, "node_count", job->node_count);
    json_text(json, "provider", job->provider);
    json_text(json, "system", job->system);
    json_text(json, "account", job->account);
    json_text(json, "partition", job->partition);
    json_text(json, "exit_code", job->exit_code);
    json_time(json, "submit", job->submit_s);
    json_int(json, "cpu_count", job->cpu_count);
    json_names(json, "raw_ids", &job->raw_ids);
    json_int(json, "suspended_s", job_suspended_s(job));
    const char *ambiguity = job_ambiguity_note(view->req, job);
    if (ambiguity)
        json_text(json, "darshan_notes", ambiguity);
    write_sacct(view->arena, json, job);
    return 0;
}

static int has_nodes(struct view *view, struct error *err)
{
    const struct job *job = job_of(view, err);
    return job ? job_nodes(view->req, job, NULL, err) : -1;
}

static int nodes_text(struct view *view, struct out *out, struct error *err)
{
    const struct job *job = job_of(view, err);
    struct names nodes = { 0 };
    const int known = job ? job_nodes(view->req, job, &nodes, err) : -1;
    if (known <= 0)
        return known < 0 ? -1 : fail(err, ENOENT, "no provider knows the nodes of job %s", job->id);
    vec_each(const char *const, node, &nodes) {
        out_str(out, *node);
        out_char(out, '\n');
    }
    return 0;
}

enum {
    RUNS,
    STEPS
};

static const struct job_records *records_of(const struct view *view, const struct job *job)
{
    return view->route->variant == STEPS ? &job->steps : &job->runs;
}

static int has_records(struct view *view, struct error *err)
{
    const struct job *job = job_of(view, err);
    return job ? records_of(view, job)->count > 0 : -1;
}

/* clang-format off */
#define RECORD_COLUMNS                                                                   \
    { "state", "as the scheduler has it" },                                                      \
    { "exit_code", "status:signal, once it has ended" },                                 \
    { "start", "when it started" },                                                      \
    { "end", "when it ended" },                                                          \
    { "runtime_s", "from start to end; if one is unknown, the elapsed time on record" }, \
    { "node_count", "the nodes it was given" },                                          \
    { "cpu_count", "the CPUs it was given" },                                            \
    { "nodes", "those nodes, as a host list such as nid[01-04]" },                                    \
    { "name", "what the user called it" }, \
    { "suspended_s", "how long it was suspended between its start and its end" }
/* clang-format on */

static const struct column task_columns[] = {
    { "jobid", "the task or component; tasks yet to start share a row, as in 12_[4-9]" },
    { "raw_id", "its own number, if it has one; Darshan and Lustre know a task by it, and a "
                "component by its leader's" },
    { "submit", "when it was submitted or requeued" },
    RECORD_COLUMNS,
    { 0 },
};

static const struct column step_columns[] = {
    { "jobid", "the job, task or component" },
    { "step", "a number, batch or extern" },
    RECORD_COLUMNS,
    { 0 },
};

static void write_record(struct csv *csv, const struct job_record *r)
{
    csv_text(csv, r->id);
    csv_text(csv, r->step ? r->step : r->raw_id);
    if (!r->step)
        csv_time(csv, r->submit_s);
    csv_text(csv, r->state);
    csv_text(csv, job_record_is_over(r) ? r->exit_code : NULL);
    csv_time(csv, r->start_s);
    csv_time(csv, r->end_s);
    csv_int(csv,
            r->start_s != MISSING && r->end_s != MISSING ? r->end_s - r->start_s : r->elapsed_s);
    csv_int(csv, r->node_count);
    csv_int(csv, r->cpu_count);
    csv_text(csv, r->nodes);
    csv_text(csv, r->name);
    csv_int(csv, r->suspended_s);
    csv_end_row(csv);
}

static int records_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct job *job = job_of(view, err);
    if (!job)
        return -1;
    vec_each(const struct job_record, record, records_of(view, job))
        write_record(csv, record);
    return 0;
}

static int has_ambiguous_logs(struct view *view, struct error *err)
{
    const struct job *job = job_of(view, err);
    const struct catalog_logs *logs = job ? job_ambiguous_logs(view->req, job, err) : NULL;
    return logs ? logs->count > 0 : -1;
}

static const struct column ambiguous_columns[] = {
    { "log", "the file's name" },
    { "start", "when the program started" },
    { "end", "when it ended" },
    { "nprocs", "how many processes it had" },
    { "app", "the program" },
    { "job", "the folder in jobs/ that has the log: its array's, or one named for its own number" },
    { 0 },
};

static int ambiguous_table(struct view *view, struct csv *csv, struct error *err)
{
    const struct job *job = job_of(view, err);
    const struct catalog_logs *logs = job ? job_ambiguous_logs(view->req, job, err) : NULL;
    if (!logs)
        return -1;
    const struct job_id id = job_id_of(job->id);
    vec_each(const struct catalog_log, log, logs) {
        csv_text(csv, log->name);
        csv_time(csv, log->start_s);
        csv_time(csv, log->end_s);
        csv_int(csv, log->nprocs);
        csv_text(csv, log->app);
        csv_text(csv, arena_printf(view->arena, "%" PRId64 "@%s",
                                   id.kind == JOB_ID_TASK ? id.number : runs_number(log->jobid),
                                   day_text(day_of(log->filed_s)).text));
        csv_end_row(csv);
    }
    return 0;
}

/* A scheduler that knows when this job ran knows of one job at that time, at least. */
static int has_concurrent(struct view *view, struct error *err)
{
    const struct job *job = job_of(view, err);
    struct window window;
    return job ? job->runs.count > 0 && job_window(view->req, job, &window) : -1;
}

static int concurrent(struct view *view, struct json *json, struct error *err)
{
    const struct job *job = job_of(view, err);
    if (!job)
        return -1;
    struct window window;
    struct concurrency others;
    const int known = job_window(view->req, job, &window)
                          ? jobs_concurrent(view->req, job->system, window, &others, err)
                          : 0;
    if (known <= 0)
        return known < 0 ? -1
                         : fail(err, ENOENT, "no provider knows what ran with job %s", job->id);
    json_text(json, "jobid", job->id);
    json_text(json, "system", job->system);
    json_time(json, "start", window.start_s);
    json_time(json, "end", window.end_s);
    json_int(json, "numjobs", others.jobs);
    json_int(json, "numnodes", others.nodes);
    json_real(json, "nodehrs", others.node_hours);
    json_real(json, "mean_busy_nodes",
              others.node_hours * HOUR_S / (double)(window.end_s - window.start_s));
    json_text(json, "provider", others.provider);
    json_text(json, "note",
              "This job is counted. numnodes adds up jobs that may not have overlapped each other, "
              "so it can exceed the machine.");
    return 0;
}

static int has_topology(struct view *view, struct error *err)
{
    const struct job *job = job_of(view, err);
    return job ? job_radius(view->req, job, NULL, err) : -1;
}

static int topology(struct view *view, struct json *json, struct error *err)
{
    const struct job *job = job_of(view, err);
    struct job_radius radius;
    const int known = job ? job_radius(view->req, job, &radius, err) : -1;
    if (known <= 0)
        return known < 0 ? -1 : fail(err, ENOENT, "job %s has no Cray nodes", job->id);
    json_text(json, "jobid", job->id);
    json_u64(json, "node_count", radius.node_count);
    json_real(json, "job_min_radius", radius.min);
    json_real(json, "job_avg_radius", radius.mean);
    json_real(json, "job_max_radius", radius.max);
    json_real(json, "centre_x", radius.centre[0]);
    json_real(json, "centre_y", radius.centre[1]);
    json_real(json, "centre_z", radius.centre[2]);
    json_text(json, "note",
              "A rough measure of spread: on a Cray XC the coordinates label group, chassis and "
              "blade, and are not distances.");
    return 0;
}

const struct route jobs_routes[] = {
    { "jobs/", "lists the newest 1,000 jobs; any id resolves", .exists = has_jobs },
    { "jobs/running/", "the jobs that are running now; unlisted, so that jobs/* has only jobs",
      .exists = has_scheduler, .is_unlisted = true },
    { "jobs/running/{job}", "a link to jobs/<id>", .list = list_running, .link = link_running },
    { "jobs/{job}/", "one job, such as 12, 12_3 or 12.server, then perhaps @system or @date",
      .exists = job_exists, .list = list_jobs, .audience = AUDIENCE_OWNER },
    { "jobs/{job}/info.json", "who ran it, when and where", .document = info, .notes_loss = true },
    { "jobs/{job}/nodes.txt", "its nodes, one a line", .exists = has_nodes, .text = nodes_text },
    { "jobs/{job}/steps.csv", "its steps", .exists = has_records, .table = records_table,
      .columns = step_columns, .variant = STEPS },
    { "jobs/{job}/tasks.csv", "its array tasks, components and requeued runs",
      .exists = has_records, .table = records_table, .columns = task_columns, .variant = RUNS },
    { "jobs/{job}/ambiguous_logs.csv", "Darshan logs that may be its own, or another job's",
      .exists = has_ambiguous_logs, .table = ambiguous_table, .columns = ambiguous_columns },
    { "jobs/{job}/concurrent.json", "how busy the machine was while it ran",
      .exists = has_concurrent, .document = concurrent, .notes_loss = true },
    { "jobs/{job}/topology.json", "how far apart its nodes were on a Cray", .exists = has_topology,
      .document = topology },
    { 0 },
};
