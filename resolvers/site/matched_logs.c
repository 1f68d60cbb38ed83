#include "resolvers/site/matched_logs.h"

#include "resolvers/catalog/copies.h"
#include "resolvers/jobs/log_ids.h"
#include "resolvers/request/subrequest.h"

#include <inttypes.h>

/* Logs that agree in these have the same match. */
struct log_facts {
    int64_t filed_s, jobid, uid, end_s;
};

struct run_logs {
    VEC(struct log_facts) own;
    int64_t ambiguous;
};

static struct log_facts facts_of(const struct catalog_log *log)
{
    return (struct log_facts){ log->filed_s, log->jobid, log->uid, log->end_s };
}

static size_t find_log(const struct map *logs, const struct catalog_log *log)
{
    const struct log_facts facts = facts_of(log);
    return map_find(logs, SLICE_OF_OBJECT(facts));
}

static struct slice key_of(struct arena *arena, const struct job_record *run)
{
    return slice_of(arena_printf(arena, "%s %" PRId64 " %s", run->id, run->start_s,
                                 run->server ? run->server : ""));
}

/* Matching a day. */

struct day {
    struct matched_logs *matched;
    struct request *req;
    struct run_logs *run; /* whose logs are being visited */
    struct map taken;     /* the facts that some run has */
};

static void take_log(void *context, const struct catalog_log *log, bool is_ambiguous)
{
    struct day *day = context;
    const struct log_facts facts = facts_of(log);
    if (is_ambiguous)
        day->run->ambiguous += log->path != NULL;
    else if (map_add(day->req->arena, &day->taken, SLICE_OF_OBJECT(facts)))
        *vec_push(&day->matched->arena, &day->run->own) = facts;
}

static struct ambiguity ambiguity_of(struct arena *arena, const struct catalog_log *log,
                                     const struct log_match *match)
{
    const struct job_record *task = match->run;
    if (!log_match_has_job(match))
        return (struct ambiguity){ log_match_note(match) };
    return (struct ambiguity){ log_match_note(match), log_match_id(arena, log, match),
                               arena_strdup(arena, task->user), arena_strdup(arena, task->account),
                               arena_strdup(arena, task->name) };
}

static int match_logs(void *context, UNUSED struct arena *scratch, const struct catalog_logs *logs,
                      struct error *err)
{
    struct day *day = context;
    struct matched_logs *matched = day->matched;
    struct job_records runs = { 0 };
    struct log_matcher matcher = log_matcher_new(day->req, logs);
    matcher.runs = &runs;
    if (logs_match(&matcher, err) < 0)
        return -1;
    for (size_t i = 0; i < logs->count; i++) {
        const struct log_match *match = &matcher.matches[i];
        const struct log_facts facts = facts_of(&logs->items[i]);
        if (log_match_run(match) || (match->is_taken && !match->run))
            map_add(&matched->arena, &matched->placed, SLICE_OF_OBJECT(facts));
        else if (match->run &&
                 map_add(&matched->arena, &matched->ambiguous, SLICE_OF_OBJECT(facts)))
            *vec_push(&matched->arena, &matched->ambiguities) =
                ambiguity_of(&matched->arena, &logs->items[i], match);
    }
    struct map visited = { 0 };
    vec_each(const struct job_record, run, &runs) {
        const struct slice key = key_of(day->req->arena, run);
        if (!map_add(day->req->arena, &visited, key))
            continue;
        if (map_add(&matched->arena, &matched->by_run, key))
            vec_push(&matched->arena, &matched->runs);
        day->run = &matched->runs.items[map_find(&matched->by_run, key)];
        log_matcher_each_of(&matcher, run, take_log, day);
    }
    return 0;
}

static int match_days(struct matched_logs *matched, struct request *req, int64_t first_s,
                      int64_t last_s, struct error *err)
{
    for (int32_t number = day_of(first_s); number <= day_of(last_s); number++) {
        if (!map_add(&matched->arena, &matched->days, SLICE_OF_OBJECT(number)))
            continue;
        AUTO_SUBREQUEST struct subrequest sub = { req };
        struct day day = { matched, subrequest_begin(&sub) };
        const struct catalog_selection selection = { day_window(number), matched->user };
        if (catalog_each_day(day.req, &selection, match_logs, &day, err) < 0)
            return -1;
    }
    return 0;
}

/* Questions. */

static int load_logs(struct catalog *catalog, const struct log_facts *facts,
                     struct catalog_logs *logs, struct error *err)
{
    struct arena *arena = catalog->req->arena;
    const struct log_query query = { SELECT_LOGS "WHERE filed = ? AND +jobid = ?",
                                     PARAMS(param_int(facts->filed_s), param_int(facts->jobid)) };
    struct catalog_logs found = { 0 };
    if (catalog_load(catalog, arena, &query, &found, err) < 0)
        return -1;
    vec_each(const struct catalog_log, log, &found)
        if (log->uid == facts->uid && log->end_s == facts->end_s && !log->is_refused)
            *vec_push(arena, logs) = *log;
    return 0;
}

int matched_logs_of_run(struct matched_logs *matched, struct catalog *catalog,
                        const struct job_record *run, struct catalog_job *job, int64_t *ambiguous,
                        struct error *err)
{
    struct request *req = catalog->req;
    const struct window near = catalog_widen(run_log_query(req, run).window, CATALOG_SKEW_S);
    if (match_days(matched, req, near.start_s, MIN(near.end_s, req->now_s + DAY_S), err) < 0)
        return -1;
    const size_t at = map_find(&matched->by_run, key_of(req->arena, run));
    if (at == MAP_ABSENT)
        return 0;
    *ambiguous = matched->runs.items[at].ambiguous;
    struct catalog_logs logs = { 0 };
    vec_each(const struct log_facts, facts, &matched->runs.items[at].own)
        if (load_logs(catalog, facts, &logs, err) < 0)
            return -1;
    catalog_drop_copies(&logs);
    *job = runs_job_of(req->arena, &logs);
    return 0;
}

int matched_logs_keep_unscheduled(struct matched_logs *matched, struct request *req,
                                  struct catalog_job *job, struct ambiguity *ambiguity,
                                  struct error *err)
{
    const struct catalog_logs *const lists[] = { &job->logs, &job->indexed };
    struct catalog_logs left = { 0 };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        vec_each(const struct catalog_log, log, lists[i]) {
            if (match_days(matched, req, log->filed_s, log->filed_s, err) < 0)
                return -1;
            const size_t at = find_log(&matched->ambiguous, log);
            if (at != MAP_ABSENT)
                *ambiguity = matched->ambiguities.items[at];
            if (find_log(&matched->placed, log) == MAP_ABSENT)
                *vec_push(req->arena, &left) = *log;
        }
    }
    if (left.count < job->logs.count + job->indexed.count)
        *job = runs_job_of(req->arena, &left);
    return 0;
}

void matched_logs_free(struct matched_logs *matched)
{
    arena_free(&matched->arena);
}
