#include "resolvers/site/workload.h"

#include "connectors/darshan/modules.h"
#include "resolvers/analysis/overlap.h"
#include "resolvers/catalog/lookup.h"
#include "resolvers/jobs/log_ids.h"

#include <math.h>

/* Logs are summarised this many at a time: enough for all cores, in bounded memory. */
enum {
    BATCH_LOGS = 4096,
};

struct loader {
    struct request *req;
    const struct workload_query *query;
    struct catalog *catalog; /* NULL at a site without Darshan */
    struct workload *jobs;

    struct job_records runs;
    struct map by_raw_id; /* the first of `runs` that has it */
    bool *is_repeated;    /* for each such first */

    /* The logs of the jobs from `first_waiting` on, in the same order. */
    struct arena scratch;
    struct catalog_logs waiting;
    size_t first_waiting;
};

static void loader_free(struct loader *loader)
{
    arena_free(&loader->scratch);
}

static void add_io(struct loader *loader, struct workload_job *job, const struct catalog_log *logs)
{
    struct run_interval *intervals = arena_array(&loader->scratch, struct run_interval, job->logs);
    int64_t read_bytes = 0, write_bytes = 0;
    size_t counted = 0;
    bool is_timed = true;
    for (const struct catalog_log *log = logs; log < logs + job->logs; log++) {
        const struct catalog_summary *summary = log->summary;
        job->partial_logs += catalog_is_partial(log);
        if (!summary) {
            request_note(loader->req, "%s",
                         log->problem ? log->problem : error_private(log->name).text);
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
    if (job->unreadable_logs > 0 || counted == 0)
        return;
    job->read_bytes = read_bytes;
    job->write_bytes = write_bytes;
    job->io_time_s = is_timed ? overlap_combine(intervals, counted) : (double)NAN;
}

static int flush(struct loader *loader, struct error *err)
{
    if (loader->query->with_io) {
        if (catalog_summarize(loader->req, &loader->scratch, &loader->waiting, err) < 0)
            return -1;
        for (size_t i = loader->first_waiting, next = 0; next < loader->waiting.count; i++) {
            add_io(loader, &loader->jobs->items[i], &loader->waiting.items[next]);
            next += loader->jobs->items[i].logs;
        }
    }
    arena_free(&loader->scratch);
    loader->waiting = (struct catalog_logs){ 0 };
    loader->first_waiting = loader->jobs->count;
    return 0;
}

static bool is_wanted(const struct loader *loader, const char *user)
{
    return !loader->query->user || (user && strcmp(user, loader->query->user) == 0);
}

static bool follows_leader(const struct job_record *run)
{
    const struct job_id id = job_id_of(run->id);
    return id.kind == JOB_ID_COMPONENT && id.index > 0;
}

/* `logged` may be NULL. */
static void add_job(struct loader *loader, struct job_record record,
                    const struct catalog_job *logged)
{
    struct arena *arena = loader->req->arena;
    if (!record.user && logged)
        record.user = arena_strdup(arena, logged->user);
    if (!record.name && logged)
        record.name = arena_strdup(arena, logged->app);
    if (!is_wanted(loader, record.user))
        return;

    struct workload_job *job = vec_push(arena, loader->jobs);
    *job = (struct workload_job){ record, .read_bytes = MISSING, .write_bytes = MISSING,
                                  .io_time_s = NAN, .follows_leader = follows_leader(&record) };
    if (!logged)
        return;
    job->logs = logged->logs.count + logged->indexed.count;
    vec_each(const struct catalog_log, log, &logged->logs)
        *vec_push(&loader->scratch, &loader->waiting) = *log;
    vec_each(const struct catalog_log, log, &logged->indexed)
        *vec_push(&loader->scratch, &loader->waiting) = *log;
}

static int add_run(struct loader *loader, struct job_record run, struct error *err)
{
    struct request *req = loader->req;
    if (!run.user)
        run.user = request_user_name(req, run.uid);
    if (run.user && !is_wanted(loader, run.user))
        return 0;

    const struct catalog_query query = run_log_query(req, &run);
    const size_t first = map_find(&loader->by_raw_id, slice_of(run.raw_id));
    const struct run_filter filter = { &query, loader->is_repeated[first], &req->notes };
    struct catalog_jobs found = { 0 };
    if (loader->catalog && !follows_leader(&run) &&
        catalog_load_jobs(loader->catalog, &loader->scratch, &filter, false, &found, err) < 0)
        return -1;
    add_job(loader, run, runs_choose(&found, filter.notes));
    return 0;
}

/* Logs with a run's id are that run's or nobody's, unless they were written outside any job. */
static bool is_claimed(const struct catalog_query *run, const struct catalog_job *job)
{
    if (!runs_systems_agree(run->system, job->system))
        return false;
    vec_each(const struct catalog_log, log, &job->logs)
        if (!runs_id_is_pid(log) || runs_log_fits(run, log))
            return true;
    return job->logs.count == 0;
}

static bool is_scheduled(const struct loader *loader, const struct catalog_job *job)
{
    const size_t first = map_find(&loader->by_raw_id, slice_of(job->id));
    if (first == MAP_ABSENT)
        return false;
    const size_t end = loader->is_repeated[first] ? loader->runs.count : first + 1;
    for (const struct job_record *run = &loader->runs.items[first]; run < loader->runs.items + end;
         run++) {
        if (strcmp(run->raw_id, job->id) != 0)
            continue;
        const struct catalog_query query = run_log_query(loader->req, run);
        if (is_claimed(&query, job))
            return true;
    }
    return false;
}

static int add_unscheduled(struct loader *loader, const char *id, struct error *err)
{
    struct catalog_query query = catalog_query_for(id);
    query.date = loader->query->window;
    const struct run_filter filter = { &query };
    struct catalog_jobs found = { 0 };
    if (catalog_load_jobs(loader->catalog, &loader->scratch, &filter, false, &found, err) < 0)
        return -1;

    vec_each(const struct catalog_job, job, &found) {
        struct job_record record = job_record_blank();
        record.id = record.raw_id = id;
        record.system = arena_strdup(loader->req->arena, job->system);
        record.uid = job->uid;
        record.start_s = job->start_s;
        record.end_s = job->end_s;
        if (!is_scheduled(loader, job))
            add_job(loader, record, job);
    }
    return 0;
}

static int load_runs(struct loader *loader, struct error *err)
{
    struct request *req = loader->req;
    if (jobs_have_scheduler(req) &&
        jobs_overlapping(req, loader->query->window, &loader->runs, err) < 0)
        return -1;
    loader->is_repeated = arena_array(req->arena, bool, loader->runs.count);
    for (size_t i = 0; i < loader->runs.count; i++) {
        const struct slice id = slice_of(loader->runs.items[i].raw_id);
        const size_t first = map_intern(req->arena, &loader->by_raw_id, id, i);
        loader->is_repeated[first] |= first != i;
    }
    return 0;
}

/* A job's logs reach as far beyond the window as the job does. */
static int open_catalog(struct loader *loader, struct error *err)
{
    if (!catalog_is_configured(loader->req->config))
        return 0;
    struct window span = catalog_widen(loader->query->window, CATALOG_LONGEST_RUN_S);
    vec_each(const struct job_record, run, &loader->runs) {
        const struct window window = run_log_query(loader->req, run).window;
        span = (struct window){ MIN(span.start_s, window.start_s), MAX(span.end_s, window.end_s) };
    }
    loader->catalog = catalog_complete(loader->req, span, err);
    return loader->catalog ? 0 : -1;
}

static int by_start(const void *a, const void *b)
{
    const struct job_record *x = &((const struct workload_job *)a)->record;
    const struct job_record *y = &((const struct workload_job *)b)->record;
    if (x->start_s != y->start_s)
        return COMPARE(x->start_s, y->start_s);
    const int order = strverscmp(x->id, y->id);
    return order ? order : COMPARE(x->uid, y->uid);
}

int workload_load(struct request *req, const struct workload_query *query, struct workload *jobs,
                  struct error *err)
{
    CLEANUP(loader_free) struct loader loader = { req, query, .jobs = jobs };
    struct names ids = { 0 };
    if (load_runs(&loader, err) < 0 || open_catalog(&loader, err) < 0 ||
        (loader.catalog &&
         catalog_ids_in(loader.catalog, req->arena, catalog_widen(query->window, 0), query->user,
                        &ids, err) < 0))
        return -1;

    const size_t runs = loader.runs.count;
    for (size_t i = 0; i < runs + ids.count; i++) {
        if ((i < runs ? add_run(&loader, loader.runs.items[i], err)
                      : add_unscheduled(&loader, ids.items[i - runs], err)) < 0)
            return -1;
        const bool is_full = loader.waiting.count >= BATCH_LOGS || i % BATCH_LOGS == BATCH_LOGS - 1;
        if (is_full && flush(&loader, err) < 0)
            return -1;
    }
    if (flush(&loader, err) < 0)
        return -1;
    vec_sort(jobs, by_start);
    return 0;
}

int workload_exists(struct request *req, struct window window, const char *user, struct error *err)
{
    const struct catalog_selection selection = { window, user };
    const int has_logs = catalog_has_logs(req, &selection, err);
    if (has_logs != 0)
        return has_logs;
    const struct workload_query query = { window, user };
    struct workload jobs = { 0 };
    return workload_load(req, &query, &jobs, err) < 0 ? -1 : jobs.count > 0;
}
