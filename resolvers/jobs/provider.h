/* provider.h: what each scheduler's source offers to job.c and jobs.c. */
#pragma once

#include "resolvers/jobs/job.h"

#include "connectors/job_id.h"

/* An <id>, taken apart. */
struct job_query {
    const char *id; /* without any @ */
    struct slurm_id parts;
    const char *system; /* or NULL */
    struct window date; /* all time, unless one was given */
};

/* Enough of a run to list its job. */
struct job_ref {
    int64_t number; /* an array's, for its tasks */
    int64_t raw_number;
    int64_t at_s;
};
struct job_refs VEC_OF(struct job_ref);

/* Leaves the mentions of the newest JOBS_LISTED jobs, and puts one for each of those in `jobs`. */
void job_refs_keep_newest(struct arena *arena, struct job_refs *mentions, struct job_refs *jobs);

/* Each function appends to its result. Records come in the order in which they were made, and may
 * repeat or outdate each other. */
struct job_provider {
    struct provider base;
    bool has_nodes;
    bool (*is_configured)(const struct config *config);

    /* Every record with the query's number in its id or as its raw id; more do no harm. */
    int (*find)(struct request *req, const struct job_query *query, struct job_records *records,
                struct error *err);

    /* At least the runs of `system` (NULL for the usual ones) that overlap `window`. */
    int (*runs)(struct request *req, const char *system, struct window window,
                struct job_records *runs, struct error *err);

    /* At least the runs of the newest JOBS_LISTED jobs. */
    int (*newest)(struct request *req, struct job_refs *mentions, struct error *err);

    /* Optional. Hears which ids were listed, whoever gave them, as each will soon be looked up. */
    int (*listed)(struct request *req, const struct names *ids, struct error *err);

    int (*days)(struct request *req, struct days *days, struct error *err);
    int (*users)(struct request *req, struct names *users, struct error *err); /* or NULL */
};

/* The EFBIG for a window with more than JOBS_MAX_RUNS. */
int jobs_fail_too_many(struct error *err);

/* A sink's `take` that counts the records that are not steps, in a size_t. */
int job_count_runs(void *count, const struct job_record *record, struct error *err);

enum job_question {
    JOB_ASK_FACTS,
    JOB_ASK_NODES,
};

struct job_providers VEC_OF(const struct job_provider *);

/* The configured providers to ask, in order. */
struct job_providers job_providers(const struct request *req, enum job_question question);

/* Whether either list has `provider` in use. */
bool job_provider_is_used(const struct request *req, const struct job_provider *provider);
