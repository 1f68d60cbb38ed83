/* job_record.h: a scheduler's record of one run of a job, or of one of its steps. */
#pragma once

#include "common/calendar.h"
#include "common/error.h"
#include "connectors/job_id.h"

/* What a scheduler's state means. Indexes store these values, so never give one a new meaning. */
enum job_phase {
    JOB_PHASE_UNKNOWN = 0,   /* the source gives no state */
    JOB_PHASE_PENDING = 'P', /* it waits to start or, if suspended, to resume */
    JOB_PHASE_RUNNING = 'R',
    JOB_PHASE_REQUEUED = 'Q', /* this run ended, and the job will have another */
    JOB_PHASE_COMPLETED = 'C',
    JOB_PHASE_FAILED = 'F', /* any other state, such as cancelled or timed out */
};

/* What the environment of a run gives Darshan and Lustre to know it by. */
enum job_logged_as {
    JOB_LOGGED_AS_RAW_ID, /* a number of its own; a component has its leader's */
    JOB_LOGGED_AS_NUMBER, /* the number in its id, which all the tasks of an array share */
    JOB_LOGGED_AS_TEXT,   /* text that Lustre keeps, but in which Darshan may find no number */
};

/* Whatever the source does not say is NULL or MISSING. */
struct job_record {
    const char *id;     /* in a form of job_id.h; never NULL */
    const char *raw_id; /* a number that no other task has, such as sacct's JobIDRaw */
    const char *step;   /* 0, batch or extern; NULL for the run itself */
    const char *system; /* the cluster */
    const char *server; /* the pbs01 of 1234.pbs01, where the scheduler's ids name one */
    const char *name;
    const char *user;
    const char *account;
    const char *partition;
    const char *state;     /* as printed: COMPLETED, CANCELLED by 1001 */
    const char *exit_code; /* status:signal */
    const char *nodes;     /* a host list, as in nid0[5301-5428]; "" if it was given none */
    const char *further;   /* sacct's other columns, in the form of slurm/further.h */
    enum job_phase phase;
    enum job_logged_as logged_as; /* a connector leaves this alone: it is the provider's */
    int64_t uid;
    int64_t submit_s;
    int64_t start_s; /* MISSING until it starts, if it never does, or if the source does not say */
    int64_t end_s;   /* MISSING until it ends, unless the source cut it off while it was going */
    int64_t elapsed_s; /* without the time for which it was suspended */
    int64_t node_count;
    int64_t cpu_count;
    int64_t suspended_s;
};

struct job_records VEC_OF(struct job_record);

/* Receives each record that a connector reads. The record's strings last only for the call. */
struct job_sink {
    int (*take)(void *context, const struct job_record *record, struct error *err);
    void *context;

    /* Is told the number of a job one of whose records could not be read. May be NULL. */
    int (*skip)(void *context, int64_t number, struct error *err);
};

/* A record in which every field is unknown. */
static inline struct job_record job_record_blank(void)
{
    return (struct job_record){ .uid = MISSING,
                                .submit_s = MISSING,
                                .start_s = MISSING,
                                .end_s = MISSING,
                                .elapsed_s = MISSING,
                                .node_count = MISSING,
                                .cpu_count = MISSING,
                                .suspended_s = MISSING };
}
