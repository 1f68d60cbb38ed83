#include "resolvers/jobs/running.h"

#include "resolvers/jobs/stream.h"

/* A source that gives no states has only the times to go by. */
static bool is_running(const struct job_record *run)
{
    return run->start_s != MISSING && run->end_s == MISSING &&
           (run->phase == JOB_PHASE_RUNNING || run->phase == JOB_PHASE_UNKNOWN);
}

int jobs_running(struct request *req, struct names *ids, struct error *err)
{
    /* A window that moved every second would have a server asked as often. */
    const int64_t minute_s = req->now_s - req->now_s % MINUTE_S;
    const struct job_selection selection = { { minute_s, minute_s + MINUTE_S } };
    request_is_live(req);
    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, req, &selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
        vec_each(const struct job_record, run, &stream.runs)
            if (is_running(run))
                names_add(req->arena, ids, arena_strdup(req->arena, run->id));
    if (more < 0)
        return -1;
    names_sort_unique(ids);
    jobs_were_listed(req, ids);
    return 0;
}

int job_is_running(struct request *req, const char *name, struct error *err)
{
    const struct job *job;
    const int found = job_lookup(req, name, &job, err);
    for (size_t i = 0; found > 0 && i < job->runs.count; i++)
        if (is_running(&job->runs.items[i]))
            return 1;
    return MIN(found, 0);
}
