/* provider.h: what each scheduler's source offers to job.c and many.c. */
#pragma once

#include "resolvers/jobs/job.h"

/* The name of a job in a path, such as 12_3@cori@2018-01-28, taken apart. */
struct job_query {
    const char *id; /* in the form of job_id.h, without any @ */
    struct job_id parts;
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

/* Keeps the refs of the newest JOBS_LISTED jobs, and puts one for each of those jobs in `jobs`. */
void job_refs_keep_newest(struct arena *arena, struct job_refs *refs, struct job_refs *jobs);

struct job_numbers VEC_OF(int64_t);

/* Which runs are wanted. A provider may give more. */
struct job_selection {
    struct window window; /* that they overlap */
    const char *system;   /* or NULL for the usual ones */

    /* If it is narrow, only the runs that are the user's, by name or else by uid, and those with
     * one of the numbers in their id or as their raw id. */
    bool is_narrow;
    const char *user; /* may be NULL */
    struct job_numbers numbers;
};

/* Sorts them, and leaves each once. */
void job_numbers_sort_unique(struct job_numbers *numbers);

struct job_provider;

/* Each of these adds to its result. Records come in the order in which they were made, and may
 * repeat or outdate each other. */

/* Every record with the query's number in its id or as its raw id; more do no harm. */
typedef int job_find_fn(const struct job_provider *self, struct request *req,
                        const struct job_query *query, struct job_records *records,
                        struct error *err);

typedef int job_runs_fn(const struct job_provider *self, struct request *req,
                        const struct job_selection *selection, struct job_sink sink,
                        struct error *err);

/* At least the runs of the newest JOBS_LISTED jobs. */
typedef int job_newest_fn(const struct job_provider *self, struct request *req,
                          struct job_refs *refs, struct error *err);

typedef int job_days_fn(const struct job_provider *self, struct request *req, struct days *days,
                        struct error *err);
typedef int job_users_fn(const struct job_provider *self, struct request *req, struct names *users,
                         struct error *err);

/* Whether a job_users_fn would give `user`. */
typedef int job_has_user_fn(const struct job_provider *self, struct request *req, const char *user,
                            struct error *err);

/* 1 if it can see cheaply that some run overlaps `window`, and 0 if not. */
typedef int job_has_runs_fn(const struct job_provider *self, struct request *req,
                            struct window window, struct error *err);

/* A provider is asked as soon as it is configured, unless it `is_opt_in`. Its source needs no
 * `save`, because saved.h keeps the records of any provider, and check.h has its `check`. */
struct job_provider {
    struct provider base;
    bool has_nodes;
    bool yields_to_lists;         /* a list that does not name it turns it off */
    enum job_logged_as logged_as; /* of all its runs */
    bool (*is_configured)(const struct job_provider *self, const struct config *config);
    job_find_fn *find;
    job_runs_fn *runs;
    job_newest_fn *newest;
    job_days_fn *days;

    /* Each of the rest may be NULL. */
    job_days_fn *last_days; /* at least the last of `days`, where that is cheaper */
    job_users_fn *users;
    job_has_user_fn *has_user;
    job_has_runs_fn *has_runs;
    const struct dump_format *dumps; /* for the functions of dump_provider.h */

    /* Reads the scheduler's other spellings of an id, and gives the id in the form of job_id.h. The
     * daemon calls it too, so it must look at nothing but `text`. A server's name goes into
     * `id->server` as it stands: Lustre may have cut it anywhere, even just after a dot. */
    bool (*parse_id)(struct arena *arena, struct slice text, struct job_id *id);

    /* Is given the ids in a listing, whoever provided them, as each will soon be looked up. */
    int (*listed)(struct request *req, const struct names *ids, struct error *err);
};

/* Whether two providers are one scheduler's, so that a run that is still going in one yields to its
 * end in the other. Providers with raw ids are asked strictly in their order instead. */
static inline bool job_providers_are_peers(const struct job_provider *a,
                                           const struct job_provider *b)
{
    return a != b && a->logged_as != JOB_LOGGED_AS_RAW_ID && a->parse_id == b->parse_id &&
           a->logged_as == b->logged_as;
}

/* For two such providers' records with one number: whether they tell of the same job. */
bool job_records_are_of_one_job(const struct job_record *a, const struct job_record *b);

/* Puts into the empty `runs` the provider's runs of `system` that overlap `window`, each once. */
int job_provider_runs(struct request *req, const struct job_provider *provider, const char *system,
                      struct window window, struct job_records *runs, struct error *err);

/* The EFBIG for a window with more than JOBS_MAX_RUNS. */
int jobs_fail_too_many(struct error *err);

enum job_question {
    JOB_ASK_FACTS,
    JOB_ASK_NODES,
};

struct job_providers VEC_OF(const struct job_provider *);

/* The configured providers to ask, in order. Asking again is free. */
struct job_providers job_providers(struct request *req, enum job_question question);

/* Whether either list has `provider` in use. */
bool job_provider_is_used(struct request *req, const struct job_provider *provider);
