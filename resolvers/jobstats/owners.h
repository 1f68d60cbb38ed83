/* owners.h: whose load one of Lustre's ids stands for. */
#pragma once

#include "connectors/job_id.h"
#include "connectors/lustre/jobid_name.h"
#include "resolvers/request/request.h"

/* What an id says by itself. */
struct id_owner {
    const char *jobid; /* in the form of job_id.h, or else the id itself */
    bool is_job;
    int64_t uid;         /* or MISSING */
    const char *command; /* of an id that names no job, or NULL */

    /* The job that it names or, as a word such as `find` may, happens to spell. Only a scheduler
     * that has such a job can tell. The number is MISSING if it does neither. */
    struct job_id job;
};

struct id_owner owner_of_id(const struct config *config, struct arena *arena,
                            const struct jobid_name *pattern, const char *id);

/* What the scheduler says of a job. Whatever it does not say is NULL or MISSING. */
struct job_owner {
    /* The question. */
    struct job_id job;
    int64_t id_uid;       /* the uid in Lustre's id, or MISSING */
    struct window active; /* when it had load */

    /* Its own name for it, such as 12_3 for the raw id 15. For a number that all the tasks of an
     * array share, that is the one task that ran while it was active, or else the array. */
    const char *id;
    const char *user, *account, *name;
    int64_t uid, node_count;
    int64_t start_s;      /* of the run that this describes, which is the latest */
    bool is_other_server; /* the scheduler has that number, but from another server */
};
struct job_owners VEC_OF(struct job_owner);

/* Answers each of `owners` from the runs that may have left load in `window`. No other run is kept,
 * and up to a limit no other is read. */
int job_owners_find(struct request *req, struct window window, struct job_owners *owners,
                    struct error *err);

/* The one lookup of the job_stats source. */
lookup_fn job_owners_answer;
