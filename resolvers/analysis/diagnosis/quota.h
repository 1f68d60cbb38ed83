/* quota.h: the check `over_quota`. It is about writes that failed and not about time, so it is made
 * however little I/O the job did, and its finding comes before the others. */
#pragma once

#include "resolvers/analysis/findings.h"
#include "resolvers/analysis/quota.h"

#define OVER_QUOTA "over_quota"

/* A quota on a file system that the job wrote to. */
struct met_quota {
    const struct quota *samples; /* by time */
    size_t count;
    const char *tie;    /* why it holds for the job, as a sentence; NULL for the owner's own */
    bool is_uncertain;  /* it holds within a fileset that the job may not have written to */
    double write_bytes; /* the job's, on that file system */
};

struct quota_input {
    struct window run;
    VEC(struct met_quota) quotas;
    const char *gap; /* why some quotas that matter may be missing, as a clause; or NULL */
};

/* Adds the outcome to a diagnosis that diagnosis_make() has filled in. */
void diagnosis_check_quotas(struct arena *arena, const struct quota_input *input,
                            struct diagnosis *diagnosis);
