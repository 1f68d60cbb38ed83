/* progress.h: whether a job has run, and when. A scheduler's records may lack either time, so a
 * missing start does not mean that the job is waiting, nor a missing end that it is running. */
#pragma once

#include "resolvers/jobs/job.h"

struct job_progress {
    bool may_have_run; /* false only if it is waiting, or was evidently cancelled while it waited */
    bool is_over;

    /* Either end is MISSING if it is unknown. A job that is running ends now. */
    struct window window;
};

struct job_progress job_progress_of(struct request *req, const struct job *job);

/* Why the window lacks one of its ends, as a clause; NULL if it has both. */
const char *job_progress_gap(const struct job_progress *progress);
