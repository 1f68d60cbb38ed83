/* job_quotas.h: the quotas that held for a job's writes. */
#pragma once

#include "resolvers/analysis/diagnosis/input.h"
#include "resolvers/request/request.h"

struct fs_writes {
    const char *fs;
    double bytes;
    struct names files; /* the few largest, if a log names them */
};

struct job_writes {
    const char *user, *account;        /* or NULL */
    int64_t uid;                       /* or MISSING */
    struct window run;                 /* either end may be MISSING */
    VEC(struct fs_writes) filesystems; /* the most bytes first */
};

/* Fills in `filesystems`, with copies in `arena`. */
void job_writes_find(struct arena *arena, const struct diagnosis_input *input,
                     struct job_writes *writes);

/* Makes the check `over_quota`, if the job wrote anything. */
void diagnosis_add_quotas(struct request *req, const struct job_writes *writes,
                          struct diagnosis *diagnosis);

/* The same for one of many jobs, each in a subrequest of one request. It looks only at quotas that
 * were at a limit in those days, so nothing but its findings means anything. False if a log or the
 * user database failed. */
bool diagnosis_sift_quotas(struct request *req, const struct job_writes *writes,
                           struct diagnosis *diagnosis);
