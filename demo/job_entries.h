/* job_entries.h: the entries of Lustre's job_stats. A target starts one when a job first touches
 * it, and drops it once the job has left it alone for ten minutes. */
#pragma once

#include "demo/workload.h"

#define JOB_ENTRY_IDLE_S 600

struct job_entry {
    const struct scenario_job *job;
    int ost;              /* NO_TARGET for the MDT */
    struct window active; /* from its first request to its last */
    const struct flow *flows;
    size_t flow_count;
};

struct job_entries VEC_OF(struct job_entry);

/* Those that exist at some time in `window`: the MDT's, then by OST; each by job, then by time. */
struct job_entries job_entries_in(struct arena *arena, const struct scenario *scenario,
                                  enum fs_id fs, struct window window);

static inline bool job_entry_exists(const struct job_entry *entry, int64_t at_s)
{
    return at_s > entry->active.start_s && at_s < entry->active.end_s + JOB_ENTRY_IDLE_S;
}

struct job_counters {
    int64_t bytes[2], requests[2]; /* by FLOW_READ and FLOW_WRITE */
    int64_t request_bytes;
    int64_t ops[OP_COUNT];
    int64_t updated_s;
};

struct job_counters job_entry_counters(const struct job_entry *entry, int64_t at_s);
