/* owners.h: whose load one of Lustre's ids stands for. */
#pragma once

#include "connectors/lustre/jobid_name.h"
#include "resolvers/request/request.h"

/* What an id says by itself. */
struct id_owner {
    const char *jobid; /* in the form of job_id.h, or else the id itself */
    bool is_job;
    int64_t uid;         /* or MISSING */
    const char *command; /* of an id that names no job, or NULL */
};

struct id_owner owner_of_id(const struct config *config, struct arena *arena,
                            const struct jobid_name *pattern, const char *id);

/* What the scheduler says of a job. Whatever it does not say is NULL or MISSING. */
struct job_owner {
    const char *id; /* its own name for it, such as 12_3 for the raw id 15 */
    const char *user, *account, *name;
    int64_t uid, node_count;
    int64_t start_s; /* of the run that this describes, which is the latest */
};

/* Fills `owners`, which has a place for each of the distinct `jobids`, from the runs that may have
 * left load in `window`. No other run is kept, and up to a limit no other is read. */
int job_owners_find(struct request *req, struct window window, const struct names *jobids,
                    struct job_owner *owners, struct error *err);

/* The one lookup of the job_stats source. */
lookup_fn job_owners_answer;
