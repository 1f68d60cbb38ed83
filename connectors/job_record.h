/* job_record.h: a scheduler's account of one run of a job, or of one of its steps. */
#pragma once

#include "common/calendar.h"

/* Whatever the source does not say is NULL or MISSING. */
struct job_record {
    const char *id;     /* 12, 12_3, 12+1, or 12_[4-9] for tasks yet to start; never NULL */
    const char *raw_id; /* the run's $SLURM_JOB_ID, under which Darshan files it */
    const char *step;   /* 0, batch or extern; NULL for the run itself */
    const char *system; /* the cluster */
    const char *name;
    const char *user;
    const char *account;
    const char *partition;
    const char *state;     /* as printed: COMPLETED, CANCELLED by 1001 */
    const char *exit_code; /* status:signal */
    const char *nodes;     /* a host list, as in nid0[5301-5428]; "" if it was given none */
    int64_t uid;
    int64_t submit_s;
    int64_t start_s; /* MISSING until it starts, and for good if it was cancelled first */
    int64_t end_s;   /* MISSING until it ends */
    int64_t elapsed_s;
    int64_t node_count;
    int64_t cpu_count;
};

struct job_records VEC_OF(struct job_record);

/* A record that says nothing yet. */
static inline struct job_record job_record_blank(void)
{
    return (struct job_record){ .uid = MISSING,
                                .submit_s = MISSING,
                                .start_s = MISSING,
                                .end_s = MISSING,
                                .elapsed_s = MISSING,
                                .node_count = MISSING,
                                .cpu_count = MISSING };
}
