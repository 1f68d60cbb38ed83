/* input.h: what is known of a job and of the system around it, from which a diagnosis is made. */
#pragma once

#include "common/target.h"
#include "resolvers/analysis/diagnosis/profile.h"
#include "resolvers/analysis/findings.h"

/* What the servers of one file system counted for a job that has no log. NAN where unknown. */
struct server_totals {
    const char *filesystem;
    double read_bytes, write_bytes;
    double requests, metadata_ops;
};

/* An OST that was out of the ordinary at some time during the job. */
struct abnormal_ost {
    uint16_t index;
    double used_pct; /* the highest seen, or 0 */
    bool is_degraded;
    int64_t server_osts, usual_osts; /* 0 unless its server held more than is usual */
};

/* What job_stats counted for the job on one OST. */
struct counted_ost {
    uint16_t index;
    double bytes, write_bytes;
};

/* A target whose requests took far longer than its peers', at some time during the job. */
struct slowed_target {
    enum target_role role;
    uint16_t index;
    double latency_s, peer_latency_s; /* at the worst time */
    double requests;                  /* the job's, while it was slow; NAN without job_stats */
    const char *name;
};

/* The file system that the job used most, while it ran. Each `no_` member is NULL if the figures
 * after it are known, and otherwise a clause that says why they are not. */
struct conditions {
    const char *filesystem; /* or NULL */
    struct window window;
    int64_t ost_count; /* or 0 */

    const char *no_traffic;
    double own_bytes, others_bytes;
    double own_write_bytes; /* by its logs; 0 if the figures are from job_stats */
    double traffic_s;       /* the time in which those were moved */

    const char *no_mds;
    double mds_cpu_pct;      /* the mean of the busiest server */
    double others_mdops_pct; /* NAN if that alone is unknown */

    const char *no_space;
    double used_pct;          /* of the whole file system, at the most */
    const char *fullest_pool; /* NULL if no pool is known to have held anything */
    double pool_pct;

    const char *no_fullness, *no_map;
    VEC(struct abnormal_ost) osts;

    /* In the busiest sample of job_stats, or else over the whole run; 0 if unknown. */
    double others_peak_bytes_per_s, others_peak_mdops_per_s;

    bool has_counted_osts; /* job_stats saw the job, so it used no others than these */
    VEC(struct counted_ost) counted_osts;

    bool has_latency;
    VEC(struct slowed_target) slowed; /* the slowest first */
};

/* Earlier runs of the same user, program and scale. */
struct history {
    const char *no_runs;
    int64_t runs;
    double mib_per_s, median_mib_per_s, p25_mib_per_s, p75_mib_per_s;
    bool had_low_coverage; /* its coverage factor is in the worst quartile */
};

struct diagnosis_input {
    bool has_started, is_over;
    bool has_only_logs; /* so `history` is unset, and `conditions` has only its first two members */
    double job_s;       /* the scheduler's run time, so far; NAN if it is unknown */

    const struct profile *profile; /* NULL if no log could be read */
    const char *no_logs;           /* why `profile` is NULL, as a clause */
    int64_t unreadable_logs;

    VEC(struct server_totals) server_totals; /* heaviest first; only without a profile */
    const char *no_server_totals;
    const char *server_gaps; /* what job_stats lack from the time of the job, or NULL */

    struct conditions conditions;
    struct history history;
};

/* Whether the job did so little I/O that the verdict needs nothing of the system or the past. */
bool profile_has_little_io(const struct profile *profile);

/* Fills in `diagnosis`, of which the caller has set jobid, program, state, start_s, end_s and
 * processes. */
void diagnosis_make(struct arena *arena, const struct diagnosis_input *input,
                    struct diagnosis *diagnosis);
