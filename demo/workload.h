/* workload.h: what a job does and when, as its ranks see it and as the servers do. */
#pragma once

#include "demo/scenario.h"

/* A stretch in which one rank reads or writes steadily, in seconds from the start of its launch. */
struct phase {
    bool is_write;
    int64_t bytes;
    double start_s, end_s;
};

struct phases {
    struct phase items[MAX_BURSTS + 1];
    size_t count;
};

int64_t workload_runtime_s(const struct scenario_job *job);
int workload_launch_count(const struct scenario_job *job);
int workload_log_count(const struct scenario *scenario,
                       const struct scenario_job *job); /* Darshan's */
struct window workload_launch(const struct scenario_job *job, int launch);
struct phases workload_phases(const struct scenario *scenario, const struct scenario_job *job,
                              int rank);

/* How many OSTs a file of the job lies on, and the nth of them all: the stripes of the shared file,
 * or the files of the ranks. */
int workload_stripe_count(const struct scenario *scenario, const struct scenario_job *job);
int workload_ost(const struct scenario *scenario, const struct scenario_job *job, int nth);

enum md_op {
    OP_OPEN,
    OP_CLOSE,
    OP_MKNOD,
    OP_LINK,
    OP_UNLINK,
    OP_MKDIR,
    OP_RMDIR,
    OP_RENAME,
    OP_GETATTR,
    OP_SETATTR,
    OP_GETXATTR,
    OP_STATFS,
    OP_COUNT,
};

extern const char *const workload_op_names[OP_COUNT];

enum flow_kind {
    FLOW_READ,
    FLOW_WRITE,
    FLOW_METADATA,
};

/* Bytes or operations that reach a server at a steady rate. */
struct flow {
    enum flow_kind kind;
    int index; /* the OST, or the operation */
    struct window window;
    int64_t amount;
};

struct flows VEC_OF(struct flow);

/* Appends the job's flows, also any that come after the scenario's end. */
void workload_flows(struct arena *arena, const struct scenario *scenario,
                    const struct scenario_job *job, struct flows *flows);

/* How much has arrived by then. Its differences add up exactly, however time is cut. */
static inline int64_t flow_amount_by(const struct flow *flow, int64_t at_s)
{
    const int64_t length_s = flow->window.end_s - flow->window.start_s;
    const int64_t past_s = MIN(MAX(at_s - flow->window.start_s, 0), length_s);
    return (flow->amount / length_s * past_s) + (flow->amount % length_s * past_s / length_s);
}
