/* matched_logs.h: the logs of the runs that are matched by time, for a walk over many jobs.
 *
 * A day's logs are matched all at once, when a run or a log first needs that day. Only a few
 * numbers are then kept of each. */
#pragma once

#include "resolvers/catalog/lookup.h"
#include "resolvers/jobs/log_match.h"

/* What is known of logs that fit several jobs, or several tasks of an array. */
struct ambiguity {
    const char *note;                          /* NULL if there are no such logs */
    const char *array, *user, *account, *name; /* the id and more of that array, or all NULL */
};

/* A zeroed one is ready for use. */
struct matched_logs {
    const char *user; /* whose logs are wanted, or NULL for everyone's */

    /* For its own use. */
    struct arena arena;
    struct map days;
    struct map placed;    /* logs */
    struct map ambiguous; /* for other logs, positions in `ambiguities` */
    struct map by_run;    /* positions in `runs` */
    VEC(struct ambiguity) ambiguities;
    VEC(struct run_logs) runs;
};

/* Puts the run's logs into the zeroed `job`, and counts those that it may have written. */
int matched_logs_of_run(struct matched_logs *matched, struct catalog *catalog,
                        const struct job_record *run, struct catalog_job *job, int64_t *ambiguous,
                        struct error *err);

/* Takes out of a job that only logs tell of those that belong to a scheduler's run, or that claim
 * the number of another's job. Fills the zeroed `ambiguity` if any that is left is ambiguous. */
int matched_logs_keep_unscheduled(struct matched_logs *matched, struct request *req,
                                  struct catalog_job *job, struct ambiguity *ambiguity,
                                  struct error *err);

void matched_logs_free(struct matched_logs *matched);
