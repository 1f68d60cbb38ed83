/* runs.h: the scheduler's runs around the sampled logs and job_stats. */
#pragma once

#include "resolvers/check/audit.h"
#include "resolvers/jobs/provider.h"

/* The most by which the clocks of two zones differ. */
#define ZONES_APART_S (INT64_C(26) * HOUR_S)

struct sampled_run {
    struct window time;
    int64_t uid;        /* or MISSING */
    const char *user;   /* or NULL */
    bool lacks_raw_id;  /* it is a task of Slurm's, whose own number the records do not give */
    bool has_no_number; /* its logs are matched by owner and time, as under Flux */
};

struct sampled_runs {
    struct job_providers providers;
    int64_t end_s; /* the latest time in their records; INT64_MAX if there are none */

    VEC(struct sampled_run) all;
    struct window ends; /* from the first run that is over to the last */

    /* For the module's own use. */
    VEC(struct numbered_run) numbered;
};

/* Chooses the providers, and reads nothing. */
struct sampled_runs sampled_runs_plan(struct audit *audit);

/* Whether there are any. */
bool sampled_runs_load(struct audit *audit, struct sampled_runs *runs);

const char *sampled_runs_origin(struct audit *audit, const struct sampled_runs *runs);

/* Whether some job has `number` as its id or raw id. `job` then has the time from its first start
 * to its last end. With a `log`, only its owner's jobs count, and only the low 32 bits. */
bool sampled_runs_find(const struct sampled_runs *runs, int64_t number,
                       const struct catalog_log *log, struct sampled_run *job);

bool sampled_run_is_of_owner(const struct sampled_run *run, const struct catalog_log *log);
