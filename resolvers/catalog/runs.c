#include "resolvers/catalog/runs.h"

#include "common/map.h"
#include "connectors/darshan/filename.h"
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/store.h"
#include "resolvers/request/accounts.h"

#include <inttypes.h>

bool runs_systems_agree(const char *a, const char *b)
{
    return !a || !b || strcmp(a, b) == 0;
}

static struct darshan_filename name_of(const struct catalog_log *log)
{
    return darshan_filename_parse(slice_of(log->name), catalog_base_name(log->exe));
}

bool runs_id_is_pid(const struct catalog_log *log)
{
    return name_of(log).id_is_pid;
}

static bool has_header(const struct catalog_log *log)
{
    return log->start_s != MISSING;
}

static bool is_user(const struct catalog_log *log, const char *user)
{
    return log->user && strcmp(log->user, user) == 0;
}

bool runs_owner_is_proven(const struct catalog_query *query, const struct catalog_log *log)
{
    if (query->uid != MISSING && log->uid != MISSING)
        return query->uid == log->uid;
    if (!query->user)
        return false;
    int64_t account;
    struct error ignored; /* whoever asked for the job's owner has reported it */
    const int has_account = account_uid(query->user, &account, &ignored);
    if (has_account > 0 && account == log->uid)
        return true;
    if (is_user(log, query->user))
        return log->has_trusted_owner || has_account == 0;

    /* At a copied site, the log's uid may be that of someone else's account here. */
    return log->has_trusted_owner && has_account == 0 && slice_is(name_of(log).user, query->user);
}

/* Such a log's `user` is its uid. */
static bool names_nobody(const struct catalog_log *log)
{
    int64_t uid;
    return !log->user || (slice_to_i64(slice_of(log->user), &uid) && uid == log->uid);
}

/* A scheduler may give only a name, and at a copied site that is not an account here, or is another
 * person's. Then a log is turned away only if it is known to be someone else's. */
static bool owner_agrees(const struct run_filter *filter, const struct catalog_log *log)
{
    const struct catalog_query *query = filter->query;
    if (query->uid == MISSING && !query->user)
        return true;
    if (query->is_id_weak && !names_nobody(log))
        return runs_owner_is_proven(query, log);
    if (log->uid == MISSING)
        return true;
    if (query->uid != MISSING && query->uid == log->uid)
        return true;

    int64_t account;
    struct error err;
    if (account_uid(query->user, &account, &err) < 0) {
        notes_add(filter->notes, "%s", err.text);
        return query->uid == MISSING && log->has_trusted_owner && is_user(log, query->user);
    }
    if (query->uid != MISSING && query->uid != account)
        return false;
    if (account != MISSING)
        return log->uid == account || (log->has_trusted_owner && is_user(log, query->user));
    return log->has_trusted_owner || is_user(log, query->user);
}

static bool starts_within(const struct catalog_log *log, struct window window, int64_t skew_s)
{
    if (window.start_s == MISSING || !log->is_dated)
        return true;
    if (!has_header(log))
        skew_s = CATALOG_FAR_SKEW_S;
    return log->filed_s + skew_s >= window.start_s && log->filed_s - skew_s <= window.end_s;
}

static bool fits_filter(const struct run_filter *filter, const struct catalog_log *log)
{
    const struct catalog_query *query = filter->query;
    const bool is_pid = runs_id_is_pid(log);
    const int64_t skew_s = filter->is_exact ? 0 : is_pid ? CATALOG_SKEW_S : CATALOG_FAR_SKEW_S;
    if (!runs_systems_agree(query->system, log->system) ||
        !starts_within(log, query->window, skew_s))
        return false;
    if (!log->is_refused && owner_agrees(filter, log))
        return true;
    if (!log->is_refused && is_pid)
        return false;

    /* The job's owner reads this, so it does not say whose the log is or what it is called. */
    notes_add(filter->notes, "a Darshan log that claims job %" PRId64 " was passed over: %s",
              runs_number(log->jobid),
              log->is_refused ? "its file does not belong to the user in its header"
                              : "it is not of the user that the scheduler names");
    return false;
}

bool runs_log_fits(const struct catalog_query *query, const struct catalog_log *log)
{
    return fits_filter(&(struct run_filter){ query }, log);
}

static void keep_fitting(const struct run_filter *filter, struct catalog_logs *logs)
{
    size_t kept = 0;
    bool has_near = false;
    vec_each(const struct catalog_log, log, logs) {
        if (!fits_filter(filter, log))
            continue;
        has_near |= has_header(log) && starts_within(log, filter->query->window, CATALOG_SKEW_S);
        logs->items[kept++] = *log;
    }
    logs->count = kept;

    kept = 0;
    vec_each(const struct catalog_log, log, logs)
        if (!has_near || starts_within(log, filter->query->window, CATALOG_SKEW_S))
            logs->items[kept++] = *log;
    logs->count = kept;
}

static struct window span_of(const struct catalog_log *log)
{
    return (struct window){ log->filed_s, MAX(log->filed_s, log->end_s) + 1 };
}

static struct window cover(struct window a, struct window b)
{
    return (struct window){ MIN(a.start_s, b.start_s), MAX(a.end_s, b.end_s) };
}

static bool are_near(struct window a, struct window b)
{
    return a.start_s - CATALOG_JOB_GAP_S < b.end_s && b.start_s - CATALOG_JOB_GAP_S < a.end_s;
}

static const struct catalog_log *first_log(const struct catalog_job *job)
{
    return job->logs.count ? job->logs.items : job->indexed.items;
}

struct window runs_span(const struct catalog_job *job)
{
    if (job->start_s != MISSING)
        return (struct window){ job->start_s, MAX(job->start_s, job->end_s) + 1 };
    struct window span = span_of(first_log(job));
    vec_each(const struct catalog_log, log, &job->logs)
        span = cover(span, span_of(log));
    return span;
}

static bool belongs(const struct catalog_log *log, const struct catalog_job *job,
                    const struct catalog_query *query)
{
    const bool is_any_time = query->window.start_s != MISSING || !log->is_dated;
    return runs_systems_agree(log->system, job->system) &&
           (log->uid == job->uid || log->uid == MISSING || job->uid == MISSING) &&
           (is_any_time || are_near(span_of(log), runs_span(job)));
}

static void add_log(struct arena *arena, struct catalog_job *job, const struct catalog_log *log)
{
    struct catalog_logs *list = log->path ? &job->logs : &job->indexed;
    *vec_push(arena, list) = *log;
    if (!job->system)
        job->system = log->system;
    if (job->uid == MISSING)
        job->uid = log->uid;
    if (!job->user)
        job->user = log->user;
    if (!job->app)
        job->app = log->app;
    if (job->start_s == MISSING)
        job->start_s = log->start_s;
    job->end_s = MAX(job->end_s, log->end_s);
    job->nprocs = MAX(job->nprocs, log->nprocs);
}

static struct catalog_job empty_job(void)
{
    return (struct catalog_job){
        .uid = MISSING, .start_s = MISSING, .end_s = MISSING, .nprocs = MISSING
    };
}

struct catalog_job runs_job_of(struct arena *arena, const struct catalog_logs *logs)
{
    struct catalog_job job = empty_job();
    vec_each(const struct catalog_log, log, logs)
        add_log(arena, &job, log);
    return job;
}

/* A log without a header may be of any job that it fits, and so is added to each. */
static void assign_log(struct arena *arena, const struct catalog_query *query,
                       const struct catalog_log *log, struct catalog_jobs *jobs)
{
    bool is_assigned = false;
    for (size_t i = jobs->count; i-- > 0 && !(is_assigned && has_header(log));) {
        if (belongs(log, &jobs->items[i], query)) {
            add_log(arena, &jobs->items[i], log);
            is_assigned = true;
        }
    }
    if (is_assigned)
        return;
    struct catalog_job *job = vec_push(arena, jobs);
    *job = empty_job();
    job->id = arena_printf(arena, "%" PRId64, runs_number(log->jobid));
    add_log(arena, job, log);
}

void runs_split(struct arena *arena, const struct run_filter *filter, struct catalog_logs *logs,
                struct catalog_jobs *jobs)
{
    const struct catalog_query *query = filter->query;
    keep_fitting(filter, logs);
    catalog_drop_copies(logs);

    struct catalog_jobs all = { 0 };
    vec_each(const struct catalog_log, log, logs)
        if (has_header(log))
            assign_log(arena, query, log, &all);
    vec_each(const struct catalog_log, log, logs)
        if (!has_header(log))
            assign_log(arena, query, log, &all);

    vec_each(struct catalog_job, job, &all) {
        catalog_sort_by_start(&job->logs);
        if (query->date.start_s == MISSING || window_overlaps(query->date, runs_span(job)))
            *vec_push(arena, jobs) = *job;
    }
}

/* A job's claim to its id. */
struct claim {
    struct window span;
    int64_t arrived_ns; /* of its first file */
    bool has_trusted_owner;
};

static struct claim claim_of(const struct catalog_job *job)
{
    struct claim claim = { runs_span(job), INT64_MAX, job->logs.count == 0 };
    int64_t last_ns = 0;
    vec_each(const struct catalog_log, log, &job->logs) {
        claim.arrived_ns = MIN(claim.arrived_ns, log->arrived_ns);
        claim.has_trusted_owner |= log->has_trusted_owner;
        last_ns = MAX(last_ns, log->arrived_ns);
    }
    /* A header can be dated to any day, but no program runs on after its log is written. */
    if (!claim.has_trusted_owner) {
        claim.span.start_s = MIN(claim.span.start_s, claim.arrived_ns / CATALOG_NS_PER_S);
        claim.span.end_s = MIN(claim.span.end_s, last_ns / CATALOG_NS_PER_S + 1);
    }
    return claim;
}

static bool is_undated(const struct catalog_job *job)
{
    return job->start_s == MISSING && !first_log(job)->is_dated;
}

/* Whether the jobs are of different users, and too close in time for the id to have been reused. */
static bool are_in_conflict(const struct catalog_job *a, const struct catalog_job *b)
{
    return a->uid != b->uid && runs_systems_agree(a->system, b->system) &&
           (is_undated(a) || is_undated(b) || are_near(claim_of(a).span, claim_of(b).span));
}

/* In a conflict, a trusted owner's copy beats a user's file. Of users' files, the oldest wins. */
static bool has_better_claim(const struct catalog_job *a, const struct catalog_job *b)
{
    const struct claim x = claim_of(a), y = claim_of(b);
    if (x.has_trusted_owner || y.has_trusted_owner)
        return !y.has_trusted_owner;
    return x.arrived_ns < y.arrived_ns;
}

struct catalog_job *runs_choose(const struct catalog_jobs *jobs, struct notes *notes)
{
    struct catalog_job *newest = NULL;
    vec_each(struct catalog_job, job, jobs)
        if (!newest || claim_of(job).span.start_s >= claim_of(newest).span.start_s)
            newest = job;
    if (!newest)
        return NULL;

    struct catalog_job *chosen = newest;
    vec_each(struct catalog_job, job, jobs) {
        if (!are_in_conflict(job, newest))
            continue;
        notes_add(notes, "Darshan logs of several users claim job %s; only one user's are shown",
                  job->id);
        if (has_better_claim(job, chosen))
            chosen = job;
    }
    return chosen;
}

void runs_name_logs(struct arena *arena, struct catalog_logs *logs)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct map taken = { 0 };
    size_t *uses = arena_array(&scratch, size_t, logs->count);
    for (size_t i = 0; i < logs->count; i++) {
        struct catalog_log *log = &logs->items[i];
        const char *name = log->name;
        const size_t first = map_intern(&scratch, &taken, slice_of(name), i);
        while (map_intern(&scratch, &taken, slice_of(log->name), i) != i)
            log->name = arena_printf(arena, "%s~%zu", name, ++uses[first] + 1);
    }
}
