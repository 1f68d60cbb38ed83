#include "resolvers/site/app_runs.h"

#include "resolvers/catalog/apps.h"
#include "resolvers/catalog/copies.h"
#include "resolvers/darshan/figures.h"
#include "resolvers/darshan/summed_io.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/request/subrequest.h"

#include <inttypes.h>

struct run_walk {
    struct request *req;
    app_run_visitor *visit;
    void *context;
    const char *app;
    struct window window;
    struct map completed; /* the ids of the jobs whose logs were gathered from several days */
};

static const char *busiest_filesystem(const struct catalog_log *log)
{
    const char *busiest = NULL;
    double most = 0;
    vec_each(const struct catalog_usage, usage, &log->summary->usage) {
        const double bytes = real_of(usage->counts[CATALOG_BYTES_READ]) +
                             real_of(usage->counts[CATALOG_BYTES_WRITTEN]);
        if (bytes > most) {
            busiest = usage->filesystem;
            most = bytes;
        }
    }
    return busiest;
}

static struct app_run run_of(struct request *req, const struct catalog_job *job, const char *id)
{
    const struct darshan_job logs = { req, job->id, job->logs.items, job->logs.count };
    const struct darshan_io_time io = darshan_summed_io_time(&logs);
    const struct catalog_log *main_log = darshan_main_log(&logs);
    struct app_run run = {
        .jobid = id,
        .logged_jobid = logs.logs->jobid,
        .user = job->user,
        .filesystem = main_log ? busiest_filesystem(main_log) : NULL,
        .start_s = INT64_MAX,
        .end_s = MISSING,
        .processes = darshan_job_processes(&logs),
        .logs = (int64_t)logs.log_count,
        .read_bytes = io.read_bytes,
        .write_bytes = io.write_bytes,
        .io_s = io.time_s,
        .mib_per_s = darshan_io_mib_per_s(&io),
    };
    vec_each(const struct catalog_log, log, &job->logs) {
        if (log->app)
            run.start_s = MIN(run.start_s, log->filed_s);
        if (log->problem)
            request_note(req, "%s", log->problem);
        run.end_s = MAX(run.end_s, log->end_s);
        run.unreadable_logs += log->problem != NULL;
        run.partial_logs += catalog_is_partial(log);
    }
    return run;
}

static int by_start(const void *left, const void *right)
{
    const struct app_run *a = left, *b = right;
    if (a->start_s != b->start_s)
        return COMPARE(a->start_s, b->start_s);
    const int order = COMPARE(a->logged_jobid, b->logged_jobid);
    return order ? order : slice_compare(slice_of(a->user), slice_of(b->user));
}

struct app_runs VEC_OF(struct app_run);

static void add_runs_by_number(struct request *req, struct arena *scratch,
                               const struct catalog_jobs *jobs, struct app_runs *runs)
{
    struct catalog_logs firsts = { 0 };
    vec_each(const struct catalog_job, job, jobs)
        *vec_push(scratch, &firsts) = job->logs.items[0];
    const char **ids = log_scheduler_ids(req, scratch, &firsts);
    for (size_t i = 0; i < jobs->count; i++)
        *vec_push(scratch, runs) = run_of(req, &jobs->items[i], ids[i]);
}

/* The logs of one job or task, out of those of a day's numbers. */
struct matched_job {
    struct catalog_job logged;
    bool
        spans_days; /* and its logs have numbers of their own, so it is met on each of those days */
};

/* Gives such a job the program's logs of all its days, in `req`. */
static int complete_job(const char *app, struct request *req, struct catalog_job *logged,
                        struct error *err)
{
    const int32_t day = day_of(logged->logs.items->filed_s);
    const struct job *job;
    const int found = job_lookup(
        req, arena_printf(req->arena, "%s@%s", logged->id, day_text(day).text), &job, err);
    if (found <= 0)
        return found;
    const struct catalog_logs *all = job_logs(req, job, err);
    struct catalog_logs own = { 0 };
    for (size_t i = 0; all && i < all->count; i++)
        if (!all->items[i].app || strcmp(all->items[i].app, app) == 0)
            *vec_push(req->arena, &own) = all->items[i];
    if (!all || catalog_summarize(req, req->arena, &own, err) < 0)
        return -1;
    if (own.count > logged->logs.count)
        logged->logs = own;
    return 0;
}

static void add_matched_run(struct run_walk *walk, struct arena *scratch, struct matched_job job,
                            struct app_runs *runs)
{
    bool is_in_window = false;
    vec_each(const struct catalog_log, log, &job.logged.logs)
        is_in_window |= log->app && window_holds(walk->window, log->filed_s);
    if (!is_in_window ||
        (job.spans_days && !map_add(walk->req->arena, &walk->completed, slice_of(job.logged.id))))
        return;
    AUTO_SUBREQUEST struct subrequest sub = { walk->req };
    struct request *req = job.spans_days ? subrequest_begin(&sub) : walk->req;
    struct error err;
    if (job.spans_days && complete_job(walk->app, req, &job.logged, &err) < 0)
        request_do_without(req, &err);
    struct app_run *run = vec_push(scratch, runs);
    *run = run_of(req, &job.logged, job.logged.id);
    run->filesystem = arena_strdup(scratch, run->filesystem);
}

static bool spans_days(const struct job_record *run)
{
    return run && run->logged_as == JOB_LOGGED_AS_TEXT &&
           (run->end_s == MISSING || day_of(run->start_s) != day_of(run->end_s));
}

/* The logs of one number may be of several tasks, and those of one job may have several numbers. */
static void add_runs_by_match(struct run_walk *walk, struct arena *scratch,
                              const struct catalog_jobs *jobs, struct app_runs *runs)
{
    struct catalog_logs logs = { 0 };
    vec_each(const struct catalog_job, job, jobs)
        vec_each(const struct catalog_log, log, &job->logs)
            *vec_push(scratch, &logs) = *log;
    catalog_sort_by_start(&logs);
    AUTO_SUBREQUEST struct subrequest sub = { walk->req };
    struct log_matcher matcher = log_matcher_new(subrequest_begin(&sub), &logs);
    struct error err;
    const bool is_matched = logs_match(&matcher, &err) == 0;
    if (!is_matched)
        request_do_without(sub.req, &err);

    struct map positions = { 0 };
    struct matched_job *matched = arena_array(scratch, struct matched_job, logs.count);
    for (size_t i = 0; i < logs.count; i++) {
        const struct catalog_log *log = &logs.items[i];
        const char *id = is_matched ? log_match_id(scratch, log, &matcher.matches[i]) : NULL;
        const char *key = arena_printf(scratch, "%s %" PRId64 " %" PRId64, id ? id : "",
                                       id ? 0 : log->jobid, log->uid);
        struct matched_job *job =
            &matched[map_intern(scratch, &positions, slice_of(key), positions.count)];
        if (job->logged.logs.count == 0)
            *job = (struct matched_job){ { id, .user = log->user },
                                         id && spans_days(log_match_run(&matcher.matches[i])) };
        *vec_push(scratch, &job->logged.logs) = *log;
    }
    for (size_t i = 0; i < positions.count; i++)
        add_matched_run(walk, scratch, matched[i], runs);
}

static int visit_day(void *context, struct arena *scratch, const struct catalog_jobs *jobs,
                     struct error *err)
{
    struct run_walk *walk = context;
    struct app_runs runs = { 0 };
    if (jobs_are_matched_by_time(walk->req))
        add_runs_by_match(walk, scratch, jobs, &runs);
    else
        add_runs_by_number(walk->req, scratch, jobs, &runs);
    vec_sort(&runs, by_start);
    vec_each(const struct app_run, run, &runs)
        if (walk->visit(walk->context, run, err) < 0)
            return -1;
    return 0;
}

int app_runs_each(struct request *req, const char *app, struct window window,
                  app_run_visitor *visit, void *context, struct error *err)
{
    struct run_walk walk = { req, visit, context, app, window };
    return catalog_each_app_day(req, app, window, visit_day, &walk, err);
}
