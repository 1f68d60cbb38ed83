/* Joins the scheduler's runs with the ids that logs claim. Both come in the order of their ids. */
#include "resolvers/site/workload.h"

#include "connectors/darshan/modules.h"
#include "resolvers/analysis/overlap.h"
#include "resolvers/darshan/summed_io.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/stream.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/site/matched_logs.h"

#include <math.h>

static const struct spill_table ids_table = {
    "job ids",
    "PRAGMA cache_size = -8192; CREATE TABLE ids (id TEXT)",
    "INSERT INTO ids VALUES (?)",
    "SELECT id FROM ids GROUP BY id ORDER BY id",
};

struct loader {
    const struct workload_query *query;
    workload_visitor *visit;
    void *context;

    struct job_stream stream;
    struct spill ids;
    const char *next_id; /* or NULL once there are no more */
    struct window span;  /* in which the catalog has to be complete */
    struct matched_logs matched;

    /* The batch. */
    struct subrequest sub;
    struct catalog *catalog;            /* NULL at a site without Darshan */
    int64_t unlogged_from, next_logged; /* it has no log with an id between these */
    struct workload jobs;
    struct catalog_logs logs; /* of those jobs, in the same order */
    size_t tried;             /* runs and ids, wanted or not */
};

static void loader_free(struct loader *loader)
{
    subrequest_end(&loader->sub);
    matched_logs_free(&loader->matched);
    spill_close(&loader->ids);
    job_stream_close(&loader->stream);
}

static void add_io(struct request *req, struct workload_job *job)
{
    struct run_interval *intervals = arena_array(req->arena, struct run_interval, job->log_count);
    int64_t read_bytes = 0, write_bytes = 0;
    size_t counted = 0;
    bool is_timed = true;
    for (const struct catalog_log *log = job->logs; log < job->logs + job->log_count; log++) {
        const struct catalog_summary *summary = log->summary;
        job->partial_logs += catalog_is_partial(log);
        if (!summary) {
            request_note(req, "%s", log->problem ? log->problem : error_private(log->name).text);
            job->unreadable_logs++;
        } else if (log->modules & (DARSHAN_BIT(DARSHAN_POSIX) | DARSHAN_BIT(DARSHAN_STDIO)) ||
                   summary->read_bytes != MISSING) {
            const double spent_s = fmax(summary->posix_time_s, summary->stdio_time_s);
            const double end_s = log->end_s == MISSING ? HUGE_VAL : (double)log->end_s;
            intervals[counted++] = (struct run_interval){ (double)log->start_s, end_s, spent_s };
            is_timed &= !isnan(spent_s);
            read_bytes = darshan_add(read_bytes, summary->read_bytes);
            write_bytes = darshan_add(write_bytes, summary->write_bytes);
        }
    }
    job->total = darshan_summed_io_time(
        &(struct darshan_job){ .logs = job->logs, .log_count = job->log_count });
    if (job->unreadable_logs > 0 || counted == 0)
        return;
    job->read_bytes = read_bytes;
    job->write_bytes = write_bytes;
    job->io_time_s = is_timed ? overlap_combine(intervals, counted) : (double)NAN;
}

/* Batches. */

static int open_catalog(struct loader *loader, struct error *err)
{
    struct request *req = loader->sub.req;
    if (!catalog_is_configured(req->config))
        return 0;
    loader->unlogged_from = INT64_MAX;
    loader->catalog = catalog_complete(req, loader->span, err);
    return loader->catalog ? 0 : -1;
}

static int begin_batch(struct loader *loader, struct error *err)
{
    subrequest_begin(&loader->sub);
    loader->jobs = (struct workload){ 0 };
    loader->logs = (struct catalog_logs){ 0 };
    loader->tried = 0;
    return open_catalog(loader, err);
}

/* Returns what the visitor does. */
static int end_batch(struct loader *loader, struct error *err)
{
    struct request *req = loader->sub.req;
    if (loader->query->with_io && catalog_summarize(req, req->arena, &loader->logs, err) < 0)
        return -1;
    size_t next = 0;
    vec_each(struct workload_job, job, &loader->jobs) {
        if (job->log_count == 0)
            continue;
        job->logs = &loader->logs.items[next];
        next += job->log_count;
        if (loader->query->with_io)
            add_io(req, job);
    }
    return loader->jobs.count > 0 ? loader->visit(loader->context, req, &loader->jobs, err) : 0;
}

static int make_room(struct loader *loader, struct error *err)
{
    if (loader->tried++ < WORKLOAD_BATCH && loader->logs.count < WORKLOAD_BATCH)
        return 0;
    const int status = end_batch(loader, err);
    return status != 0 ? status : begin_batch(loader, err);
}

/* Jobs. */

static bool is_wanted(const struct loader *loader, const char *user)
{
    return !loader->query->user || (user && strcmp(user, loader->query->user) == 0);
}

static bool follows_leader(const struct job_record *run)
{
    const struct job_id id = job_id_of(run->id);
    return id.kind == JOB_ID_COMPONENT && id.index > 0;
}

const char *workload_job_note(struct arena *arena, const struct workload_job *job)
{
    if (job->follows_leader)
        return "any logs are counted in the row of component 0";
    return job->ambiguity ? job->ambiguity
                          : logs_ambiguity_note(arena, job->ambiguous_logs, "darshan_logs.csv");
}

static int64_t logged_jobid(struct arena *arena, const struct job_record *run,
                            const struct catalog_job *logged)
{
    if (logged && run->logged_as != JOB_LOGGED_AS_RAW_ID)
        return (logged->logs.count ? logged->logs.items : logged->indexed.items)->jobid;
    const struct job_id id = job_id_of(run_logged_id(arena, run));
    if (id.kind != JOB_ID_PLAIN || id.number == MISSING || run->logged_as == JOB_LOGGED_AS_TEXT)
        return MISSING;
    return runs_truncated(id.number, run->logged_as != JOB_LOGGED_AS_RAW_ID);
}

/* `logged` may be NULL. Returns NULL for a job that is not wanted. */
static struct workload_job *add_job(struct loader *loader, struct job_record record,
                                    const struct catalog_job *logged)
{
    struct arena *arena = loader->sub.req->arena;
    if (!record.user && logged)
        record.user = logged->user;
    if (!record.name && logged)
        record.name = logged->app;
    if (!is_wanted(loader, record.user))
        return NULL;

    struct workload_job *job = vec_push(arena, &loader->jobs);
    *job = (struct workload_job){ .record = job_record_copy(arena, &record),
                                  .follows_leader = follows_leader(&record),
                                  .logged_jobid = logged_jobid(arena, &record, logged),
                                  .read_bytes = MISSING,
                                  .write_bytes = MISSING,
                                  .io_time_s = NAN,
                                  .total = { MISSING, MISSING, NAN, NAN } };
    if (!logged)
        return job;
    job->log_count = logged->logs.count + logged->indexed.count;
    vec_each(const struct catalog_log, log, &logged->logs)
        *vec_push(arena, &loader->logs) = *log;
    vec_each(const struct catalog_log, log, &logged->indexed)
        *vec_push(arena, &loader->logs) = *log;
    return job;
}

static bool has_logs(const struct catalog_job *job)
{
    return job->logs.count + job->indexed.count > 0;
}

/* A job's logs reach as far beyond the window as the job does. */
static int cover(struct loader *loader, struct window window, struct error *err)
{
    const struct window span = loader->span;
    window = catalog_widen(window, 0);
    if (window.start_s >= span.start_s && window.end_s <= span.end_s)
        return 0;
    window = catalog_widen(window, DAY_S);
    loader->span =
        (struct window){ MIN(span.start_s, window.start_s), MAX(span.end_s, window.end_s) };
    return open_catalog(loader, err);
}

/* Most jobs have no log, and ids come nearly in order, so one query usually answers for many. */
static int may_have_logs(struct loader *loader, const struct catalog_query *query,
                         struct error *err)
{
    const int64_t jobid = job_id_of(query->id).number;
    if (cover(loader, query->window, err) < 0)
        return -1;
    if (jobid > INT32_MAX) /* its logs have another number */
        return 1;
    if (jobid < loader->unlogged_from || jobid > loader->next_logged) {
        loader->unlogged_from = jobid;
        if (catalog_next_id(loader->catalog, jobid, &loader->next_logged, err) < 0)
            return -1;
    }
    return jobid == loader->next_logged;
}

static int add_matched_run(struct loader *loader, const struct job_record *run, struct error *err)
{
    struct catalog_job logged = { 0 };
    int64_t ambiguous = 0;
    if (matched_logs_of_run(&loader->matched, loader->catalog, run, &logged, &ambiguous, err) < 0)
        return -1;
    struct workload_job *job = add_job(loader, *run, has_logs(&logged) ? &logged : NULL);
    if (job)
        job->ambiguous_logs = ambiguous;
    return 0;
}

static int add_run(struct loader *loader, struct job_record run, bool is_repeated,
                   struct error *err)
{
    struct request *req = loader->sub.req;
    if (!run.user)
        run.user = request_user_name(req, run.uid);
    if (run.user && !is_wanted(loader, run.user))
        return 0;
    if (loader->catalog && run_is_matched_by_time(&run))
        return add_matched_run(loader, &run, err);

    const struct catalog_query query = run_log_query(req, &run);
    const struct run_filter filter = { &query, is_repeated, &req->notes };
    struct catalog_jobs found = { 0 };
    const int is_logged =
        loader->catalog && !follows_leader(&run) ? may_have_logs(loader, &query, err) : 0;
    if (is_logged < 0 ||
        (is_logged && catalog_load_jobs(loader->catalog, req->arena, &filter, &found, err) < 0))
        return -1;
    add_job(loader, run, runs_choose(&found, filter.notes));
    return 0;
}

/* Logs with a run's id are that run's or nobody's, unless they were written outside any job. */
static bool is_claimed(struct request *req, const struct job_record *run,
                       const struct catalog_job *job)
{
    const struct catalog_query query = run_log_query(req, run);
    if (run_is_matched_by_time(run) || !runs_systems_agree(query.system, job->system))
        return false;
    vec_each(const struct catalog_log, log, &job->logs)
        if (!runs_id_is_pid(log) || runs_log_fits(&query, log))
            return true;
    return job->logs.count == 0;
}

static bool ran_in(const struct catalog_job *job, struct window window)
{
    return job->start_s < window.end_s && MAX(job->start_s, job->end_s) >= window.start_s;
}

/* Adds the jobs that only logs tell of, and each array that has logs which are no one task's.
 * `runs` are the scheduler's that have that id. */
static int add_unscheduled(struct loader *loader, const char *id, const struct job_records *runs,
                           struct error *err)
{
    struct request *req = loader->sub.req;
    struct catalog_query query = catalog_query_for(id);
    query.date = loader->query->window;
    const struct run_filter filter = { &query };
    struct catalog_jobs found = { 0 };
    if (catalog_load_jobs(loader->catalog, req->arena, &filter, &found, err) < 0)
        return -1;

    vec_each(struct catalog_job, job, &found) {
        bool is_scheduled = false;
        vec_each(const struct job_record, run, runs)
            is_scheduled |= is_claimed(req, run, job);
        if (is_scheduled)
            continue;
        struct ambiguity ambiguity = { 0 };
        if (jobs_are_matched_by_time(req) &&
            matched_logs_keep_unscheduled(&loader->matched, req, job, &ambiguity, err) < 0)
            return -1;
        if (!has_logs(job) || (ambiguity.array && !ran_in(job, query.date)))
            continue;
        struct job_record record = job_record_blank();
        record.id = record.raw_id = ambiguity.array ? ambiguity.array : id;
        record.logged_as = ambiguity.array ? JOB_LOGGED_AS_NUMBER : JOB_LOGGED_AS_RAW_ID;
        record.user = ambiguity.user;
        record.account = ambiguity.account;
        record.name = ambiguity.name;
        record.system = job->system;
        record.uid = job->uid;
        record.start_s = job->start_s;
        record.end_s = job->end_s;
        struct workload_job *added = add_job(loader, record, job);
        if (added)
            added->ambiguity = ambiguity.note;
    }
    return 0;
}

/* The join. */

static int take_next_id(struct loader *loader, struct error *err)
{
    const int more = spill_next(&loader->ids, err);
    loader->next_id = more > 0 ? peek_text(loader->ids.row, 0) : NULL;
    return MIN(more, 0);
}

/* Goes through the ids of logs as far as that of `runs`, or to their end if it is empty. */
static int add_ids_up_to(struct loader *loader, const struct job_records *runs, struct error *err)
{
    static const struct job_records none = { 0 };
    while (loader->next_id) {
        const int order = runs->count > 0 ? strcmp(loader->next_id, runs->items->raw_id) : -1;
        const int status = order > 0 ? 0 : make_room(loader, err);
        if (order > 0 || status != 0)
            return status;
        if (add_unscheduled(loader, loader->next_id, order == 0 ? runs : &none, err) < 0 ||
            take_next_id(loader, err) < 0)
            return -1;
    }
    return 0;
}

static int add_task(struct loader *loader, const struct job_records *runs, struct error *err)
{
    vec_each(const struct job_record, run, runs) {
        const int status = make_room(loader, err);
        if (status != 0)
            return status;
        if (add_run(loader, *run, runs->count > 1, err) < 0)
            return -1;
    }
    return add_ids_up_to(loader, runs, err);
}

static int spill_id(void *ids, int64_t jobid, struct error *err)
{
    return spill_insert(ids, PARAMS(param_int(jobid)), err);
}

struct claims {
    struct arena *arena;
    struct job_numbers *numbers;
};

static int add_claim(void *context, int64_t jobid, UNUSED struct error *err)
{
    const struct claims *claims = context;
    *vec_push(claims->arena, claims->numbers) = jobid;
    return 0;
}

/* A user's runs include those that have no user but a log of theirs, which may lie outside the
 * window. Other people's runs show which of the user's logs are of no job of their own. Where
 * logs are matched by time, only an account can select the runs that have a uid and no user. */
static int open_sources(struct loader *loader, struct error *err)
{
    struct request *req = loader->sub.outer;
    const struct workload_query *query = loader->query;
    const bool is_narrow =
        query->user && (!jobs_are_matched_by_time(req) || request_uid(req, query->user) != MISSING);
    struct job_selection selection = { query->window, .is_narrow = is_narrow, .user = query->user };
    if (loader->catalog && (spill_open(&loader->ids, err) < 0 ||
                            catalog_each_id(loader->catalog, catalog_widen(query->window, 0),
                                            query->user, spill_id, &loader->ids, err) < 0 ||
                            take_next_id(loader, err) < 0))
        return -1;
    if (loader->catalog && query->user &&
        catalog_each_id(loader->catalog, loader->span, query->user, add_claim,
                        &(struct claims){ req->arena, &selection.numbers }, err) < 0)
        return -1;
    job_numbers_sort_unique(&selection.numbers);
    return job_stream_open(&loader->stream, req, &selection, err);
}

int workload_each(struct request *req, const struct workload_query *query, workload_visitor *visit,
                  void *context, struct error *err)
{
    CLEANUP(loader_free)
    struct loader loader = { query,
                             visit,
                             context,
                             .ids = { &ids_table },
                             .span = catalog_widen(query->window, CATALOG_LONGEST_RUN_S),
                             .matched = { query->user },
                             .sub = { req } };
    if (begin_batch(&loader, err) < 0 || open_sources(&loader, err) < 0)
        return -1;
    int status;
    while ((status = job_stream_next(&loader.stream, err)) > 0)
        if ((status = add_task(&loader, &loader.stream.runs, err)) != 0)
            return status;
    if (status == 0)
        status = add_ids_up_to(&loader, &(struct job_records){ 0 }, err);
    return status != 0 ? status : end_batch(&loader, err);
}

static int stop(UNUSED void *context, UNUSED struct request *req,
                UNUSED const struct workload *jobs, UNUSED struct error *err)
{
    return 1;
}

int workload_exists(struct request *req, struct window window, const char *user, struct error *err)
{
    const struct catalog_selection selection = { window, user };
    const int is_logged = catalog_has_logs(req, &selection, err);
    if (is_logged != 0)
        return is_logged;
    if (!user && jobs_surely_ran(req, window))
        return 1;
    return workload_each(req, &(struct workload_query){ window, user }, stop, NULL, err);
}
