/* fetch.h: the runs of a window from a server, in parts that are each kept as a memo. */
#pragma once

#include "resolvers/jobs/provider.h"

/* For more numbers than this, a server is asked for all its runs. */
#define JOB_FETCH_MAX_NUMBERS 5000

struct job_server {
    const char *name;
    int64_t longest_s; /* of the window of one part */

    /* Asks for one part, and says how long the answer holds; see request_asked_until(). */
    int (*ask)(struct request *req, const struct job_selection *part, struct job_sink sink,
               struct error *err);
};

/* The body of a job_runs_fn. Each part's length is chosen by the number of runs in the one before,
 * so a busy site's month is never in memory at once, and a quiet site's takes few calls. */
int job_fetch_runs(struct request *req, const struct job_server *server,
                   const struct job_selection *selection, struct job_sink sink, struct error *err);
