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
    /* A job that is known only from its logs has run and ended, even if they cannot say when. */
    const bool is_logged = strcmp(job->provider, "darshan") == 0;
    struct job_progress progress = { job->start_s != MISSING || is_logged,
                                     .window = { job->start_s, job->end_s } };
    bool has_finished_run = false, has_open_run = false;
    vec_each(const struct job_record, run, &job->runs) {
        const bool is_finished =
            run->phase == JOB_PHASE_COMPLETED || run->phase == JOB_PHASE_FAILED;
        progress.may_have_run |= may_have_run(run);
        has_finished_run |= is_finished;
        has_open_run |= !is_finished && run->phase != JOB_PHASE_REQUEUED && run->end_s == MISSING;
    }
    progress.is_over = job->end_s != MISSING || is_logged || (has_finished_run && !has_open_run);
    if (job->end_s != MISSING || !progress.is_over)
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
