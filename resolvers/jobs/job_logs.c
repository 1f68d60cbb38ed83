/* A job's Darshan logs. */
#include "resolvers/jobs/job_logs.h"

#include "resolvers/jobs/log_match.h"

#include <inttypes.h>

struct found_logs {
    struct arena *arena;
    struct catalog_logs own, ambiguous;
};

static void **slot_of(struct request *req, const struct job *job)
{
    return request_local(req, arena_printf(req->arena, "job logs %p", (const void *)job));
}

void job_set_logs(struct request *req, const struct job *job, const struct catalog_logs *logs)
{
    const struct found_logs found = { .own = *logs };
    *slot_of(req, job) = arena_copy(req->arena, &found, sizeof found);
}

const struct catalog_logs *job_known_logs(struct request *req, const struct job *job)
{
    const struct found_logs *found = *slot_of(req, job);
    return found ? &found->own : NULL;
}

static bool never_ran(const struct job *job)
{
    vec_each(const struct job_record, run, &job->runs)
        if (!run->nodes || *run->nodes)
            return false;
    return job->runs.count > 0;
}

/* A whole array has all the logs with its number. */
static bool is_matched_by_time(const struct job *job)
{
    const struct job_record *run = job->runs.items;
    return job->runs.count > 0 && run_is_matched_by_time(run) &&
           (run->logged_as == JOB_LOGGED_AS_TEXT || job_id_of(job->id).kind != JOB_ID_PLAIN);
}

static int by_start(const void *left, const void *right)
{
    const struct catalog_log *a = left, *b = right;
    const int order =
        a->filed_s != b->filed_s ? COMPARE(a->filed_s, b->filed_s) : COMPARE(a->jobid, b->jobid);
    return order ? order : strcmp(a->name, b->name);
}

static struct catalog_query query_for(struct request *req, const struct job *job)
{
    struct catalog_query query = catalog_query_for(NULL);
    query.uid = job->uid;
    query.user = job->user;
    query.is_id_weak = job->runs.count > 0 && job->runs.items->logged_as != JOB_LOGGED_AS_RAW_ID;
    if (job->system && catalog_has_system(req->config, job->system))
        query.system = job->system;
    if (job->start_s != MISSING)
        query.window =
            (struct window){ job->start_s, job->end_s != MISSING ? job->end_s : INT64_MAX };
    return query;
}

static int find_by_ids(struct request *req, const struct job *job, struct catalog_logs *logs,
                       struct error *err)
{
    struct catalog_query query = query_for(req, job);
    vec_each(const char *const, raw_id, &job->raw_ids) {
        struct catalog_job task;
        query.id = *raw_id;
        const int found = catalog_find_job(req, &query, &task, err);
        if (found < 0)
            return -1;
        if (!found)
            continue;
        if (query.uid == MISSING && !query.user) /* a job has one owner */
            query.uid = task.uid;
        vec_each(const struct catalog_log, log, &task.logs)
            *vec_push(req->arena, logs) = *log;
    }
    if (job->raw_ids.count > 1) {
        vec_sort(logs, by_start);
        runs_name_logs(req->arena, logs);
    }
    return 0;
}

static void take_log(void *context, const struct catalog_log *log, bool is_ambiguous)
{
    struct found_logs *found = context;
    struct catalog_logs *logs = is_ambiguous ? &found->ambiguous : &found->own;
    if (log->path)
        *vec_push(found->arena, logs) = *log;
}

static int by_path(const void *left, const void *right)
{
    const int order = by_start(left, right);
    return order ? order
                 : strcmp(((const struct catalog_log *)left)->path,
                          ((const struct catalog_log *)right)->path);
}

static int find_by_time(struct request *req, const struct job *job, struct found_logs *found,
                        struct error *err)
{
    const int64_t number = job_id_of(job->id).number;
    struct catalog_query query = query_for(req, job);
    if (job->runs.items->logged_as == JOB_LOGGED_AS_NUMBER)
        query.id = arena_printf(req->arena, "%" PRId64, number);
    if (query.uid == MISSING && query.user)
        query.uid = request_uid(req, query.user);
    struct catalog_logs near = { 0 };
    if (job->start_s != MISSING && catalog_find_near(req, &query, &near, err) < 0)
        return -1;
    if (near.count == 0)
        return 0;

    vec_sort(&near, by_start);
    const struct job_criteria criteria = { { near.items[0].filed_s - CATALOG_SKEW_S,
                                             near.items[near.count - 1].filed_s + CATALOG_SKEW_S +
                                                 1 },
                                           job->user ? job->user : near.items->user,
                                           query.uid,
                                           number };
    struct job_records others = { 0 };
    if (jobs_matching(req, &criteria, &others, err) < 0)
        return -1;
    struct log_matcher matcher = log_matcher_new(req, &near);
    vec_each(const struct job_record, run, &others)
        log_matcher_offer(&matcher, run);
    vec_each(const struct job_record, run, &job->runs)
        log_matcher_offer(&matcher, run);
    vec_each(const struct job_record, run, &job->runs)
        log_matcher_each_of(&matcher, run, take_log, found);

    vec_sort(&found->own, by_path);
    runs_name_logs(req->arena, &found->own);
    vec_sort(&found->ambiguous, by_path);
    vec_unique(&found->ambiguous, by_path); /* each run of a requeued task may have given it */
    return 0;
}

const char *logs_ambiguity_note(struct arena *arena, int64_t count, const char *see)
{
    return count == 0
               ? NULL
               : arena_printf(arena,
                              "%" PRId64 " Darshan log%s ambiguous and left out: by owner and "
                              "time, another job or task fits as well as this one; see %s",
                              count, count == 1 ? " is" : "s are", see);
}

static const char *note_of(struct request *req, const struct found_logs *found)
{
    return logs_ambiguity_note(req->arena, (int64_t)found->ambiguous.count, "ambiguous_logs.csv");
}

static const struct found_logs *find_logs(struct request *req, const struct job *job,
                                          struct error *err)
{
    struct found_logs *found = *slot_of(req, job);
    if (found)
        return found;
    found = arena_new(req->arena, struct found_logs);
    found->arena = req->arena;
    if (!never_ran(job) && (is_matched_by_time(job) ? find_by_time(req, job, found, err)
                                                    : find_by_ids(req, job, &found->own, err)) < 0)
        return NULL;
    if (found->ambiguous.count > 0)
        request_note(req, "job %s: %s", job->id, note_of(req, found));
    return *slot_of(req, job) = found;
}

const struct catalog_logs *job_logs(struct request *req, const struct job *job, struct error *err)
{
    const struct found_logs *found = find_logs(req, job, err);
    return found ? &found->own : NULL;
}

const struct catalog_logs *job_ambiguous_logs(struct request *req, const struct job *job,
                                              struct error *err)
{
    static const struct catalog_logs none;
    if (!is_matched_by_time(job))
        return &none;
    const struct found_logs *found = find_logs(req, job, err);
    return found ? &found->ambiguous : NULL;
}

const char *job_ambiguity_note(struct request *req, const struct job *job)
{
    struct error err;
    if (job_ambiguous_logs(req, job, &err))
        return is_matched_by_time(job) ? note_of(req, *slot_of(req, job)) : NULL;
    request_do_without(req, &err);
    return NULL;
}
