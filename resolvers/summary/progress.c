#include "resolvers/summary/progress.h"

static bool may_have_run(const struct job_record *run)
{
    if (run->elapsed_s > 0 || run->phase == JOB_PHASE_RUNNING || run->phase == JOB_PHASE_COMPLETED)
        return true;
    const bool got_no_nodes = run->nodes && !*run->nodes;
    const bool was_cancelled_at_once =
        run->elapsed_s == 0 && slice_starts(slice_of(run->state), "CANCELLED");
    return job_record_is_over(run) && !got_no_nodes && !was_cancelled_at_once;
}

struct job_progress job_progress_of(struct request *req, const struct job *job)
{
    /* A job that is known only from its logs has run, even if they cannot say when. */
    const bool is_logged = strcmp(job->provider, "darshan") == 0;
    struct job_progress progress = { job->start_s != MISSING || is_logged, job_has_finished(job),
                                     .window = { job->start_s, job->end_s } };
    vec_each(const struct job_record, run, &job->runs)
        progress.may_have_run |= may_have_run(run);
    job_window(req, job, &progress.window);
    if (!progress.may_have_run)
        progress.window.end_s = MISSING;
    return progress;
}

const char *job_progress_gap(const struct job_progress *progress)
{
    if (!progress->may_have_run)
        return "the job has not started";
    if (progress->window.start_s == MISSING)
        return "the job's records do not say when it started";
    return progress->window.end_s == MISSING ? "the job's records do not say when it ended" : NULL;
}
