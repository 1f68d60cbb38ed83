#include "resolvers/jobs/log_ids.h"

#include "common/when.h"
#include "resolvers/catalog/runs.h"
#include "resolvers/jobs/stream.h"
#include "resolvers/request/subrequest.h"

#include <inttypes.h>

static const char *number_text(struct arena *arena, int64_t number)
{
    return number == MISSING ? NULL : arena_printf(arena, "%" PRId64, number);
}

static bool is_component(const struct job_record *run)
{
    return job_id_of(run->id).kind == JOB_ID_COMPONENT;
}

const char *run_logged_id(struct arena *arena, const struct job_record *run)
{
    return is_component(run) ? number_text(arena, job_id_of(run->id).number) : run->raw_id;
}

struct catalog_query run_log_query(struct request *req, const struct job_record *run)
{
    struct catalog_query query = catalog_query_for(run_logged_id(req->arena, run));
    if (run->system && catalog_has_system(req->config, run->system))
        query.system = run->system;
    query.window = (struct window){ run->start_s, run->end_s == MISSING ? req->now_s : run->end_s };
    query.uid = run->uid;
    query.user = run->user;
    return query;
}

/* What the runs that have a log's number say of it. */
struct match {
    const char *id, *account;
    bool is_taken; /* the number is another job's */
};

static void try_run(struct request *req, const struct job_record *run,
                    const struct catalog_log *log, struct match *match)
{
    const struct catalog_query query = run_log_query(req, run);
    if (runs_log_fits(&query, log)) {
        /* Any component may have written it. */
        match->id = is_component(run) ? query.id : arena_strdup(req->arena, run->id);
        match->account = arena_strdup(req->arena, run->account);
    } else if (runs_systems_agree(query.system, log->system) && !runs_id_is_pid(log)) {
        match->is_taken = true;
    }
}

static const char *id_of(struct arena *arena, const struct catalog_log *log, struct match match)
{
    return match.id || match.is_taken ? arena_strdup(arena, match.id)
                                      : number_text(arena, log->jobid);
}

static struct window around(int64_t first_s, int64_t last_s, int64_t skew_s)
{
    return (struct window){ first_s - skew_s, last_s + skew_s + 1 };
}

const char *log_scheduler_id(struct request *req, const struct catalog_log *log)
{
    struct match match = { 0 };
    if (log->jobid == MISSING || !log->is_dated || !jobs_have_scheduler(req))
        return id_of(req->arena, log, match);

    const struct window near = around(log->filed_s, log->filed_s, CATALOG_FAR_SKEW_S);
    const char *name =
        arena_printf(req->arena, "%" PRId64 "@%s", log->jobid, when_name(req->arena, near));
    const struct job *job;
    struct error err;
    const int found = job_lookup(req, name, &job, &err);
    if (found < 0)
        request_do_without(req, &err);
    if (found < 0 || (found && job->is_doubted))
        return NULL;
    for (size_t i = 0; found && i < job->runs.count; i++) {
        const struct job_record *run = &job->runs.items[i];
        const char *logged_id = run_logged_id(req->arena, run);
        if (job_id_of(logged_id ? logged_id : run->id).number == log->jobid)
            try_run(req, run, log, &match);
    }
    return id_of(req->arena, log, match);
}

/* Tries the runs of `window` on the logs that have no match yet. */
static int match_logs(struct request *req, const struct catalog_logs *logs, struct window window,
                      struct match *matches, struct error *err)
{
    struct job_selection selection = { window, .is_narrow = true };

    /* The logs of one number form a chain, which starts at the first of them. */
    struct map firsts = { 0 };
    size_t *next = arena_array(req->arena, size_t, logs->count);
    for (size_t i = 0; i < logs->count; i++) {
        if (matches[i].id)
            continue;
        const size_t first =
            map_intern(req->arena, &firsts, SLICE_OF_OBJECT(logs->items[i].jobid), i);
        next[i] = first == i ? MAP_ABSENT : next[first];
        if (first != i)
            next[first] = i;
        else if (logs->items[i].jobid != MISSING)
            *vec_push(req->arena, &selection.numbers) = logs->items[i].jobid;
    }
    job_numbers_sort_unique(&selection.numbers);

    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, req, &selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0) {
        vec_each(const struct job_record, run, &stream.runs) {
            const struct job_id id = job_id_of(run_logged_id(req->arena, run));
            size_t i = id.kind == JOB_ID_PLAIN ? map_find(&firsts, SLICE_OF_OBJECT(id.number))
                                               : MAP_ABSENT;
            for (; i != MAP_ABSENT; i = next[i])
                try_run(req, run, &logs->items[i], &matches[i]);
        }
    }
    return more;
}

/* When the logs without a match started, give or take `skew_s`. False if there are none. */
static bool span_unmatched(const struct catalog_logs *logs, const struct match *matches,
                           int64_t skew_s, struct window *span)
{
    int64_t first_s = INT64_MAX, last_s = INT64_MIN;
    for (size_t i = 0; i < logs->count; i++) {
        const struct catalog_log *log = &logs->items[i];
        if (matches[i].id || log->jobid == MISSING || !log->is_dated ||
            (skew_s > CATALOG_SKEW_S && runs_id_is_pid(log)))
            continue;
        first_s = MIN(first_s, log->filed_s);
        last_s = MAX(last_s, log->filed_s);
    }
    if (first_s <= last_s)
        *span = around(first_s, last_s, skew_s);
    return first_s <= last_s;
}

/* A match for each log, or NULL. */
static const struct match *match_all(struct request *req, const struct catalog_logs *logs,
                                     struct error *err)
{
    static const int64_t skews_s[] = { CATALOG_SKEW_S, CATALOG_FAR_SKEW_S };
    struct match *matches = arena_array(req->arena, struct match, logs->count);
    for (size_t i = 0; i < COUNT_OF(skews_s) && jobs_have_scheduler(req); i++) {
        struct window span;
        if (span_unmatched(logs, matches, skews_s[i], &span) &&
            match_logs(req, logs, span, matches, err) < 0)
            return NULL;
    }
    return matches;
}

const char **log_scheduler_ids(struct request *outer, struct arena *arena,
                               const struct catalog_logs *logs)
{
    AUTO_SUBREQUEST struct subrequest sub = { outer };
    struct error err;
    const struct match *matches = match_all(subrequest_begin(&sub), logs, &err);
    if (!matches)
        request_do_without(sub.req, &err);
    const char **ids = arena_array(arena, const char *, logs->count);
    for (size_t i = 0; matches && i < logs->count; i++)
        ids[i] = id_of(arena, &logs->items[i], matches[i]);
    return ids;
}

const char **log_accounts(struct request *outer, struct arena *arena,
                          const struct catalog_logs *logs, struct error *err)
{
    AUTO_SUBREQUEST struct subrequest sub = { outer };
    const struct match *matches = match_all(subrequest_begin(&sub), logs, err);
    if (!matches)
        return NULL;
    const char **accounts = arena_array(arena, const char *, logs->count);
    for (size_t i = 0; i < logs->count; i++)
        accounts[i] = arena_strdup(arena, matches[i].account);
    return accounts;
}
