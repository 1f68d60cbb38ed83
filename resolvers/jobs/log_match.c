#include "resolvers/jobs/log_match.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/pack.h"

#include <inttypes.h>

#define ROUNDING_S 2 /* both sides drop fractions of a second, and good clocks differ by less */

static bool has_shared_number(const struct job_record *run)
{
    return run->logged_as != JOB_LOGGED_AS_RAW_ID || job_id_of(run->id).kind == JOB_ID_COMPONENT;
}

const char *run_logged_id(struct arena *arena, const struct job_record *run)
{
    return has_shared_number(run) ? arena_printf(arena, "%" PRId64, job_id_of(run->id).number)
                                  : run->raw_id;
}

bool run_is_matched_by_time(const struct job_record *run)
{
    return run->logged_as == JOB_LOGGED_AS_TEXT ||
           (run->logged_as == JOB_LOGGED_AS_NUMBER && job_id_of(run->id).kind != JOB_ID_PLAIN);
}

struct catalog_query run_log_query(struct request *req, const struct job_record *run)
{
    struct catalog_query query = catalog_query_for(run_logged_id(req->arena, run));
    if (run->system && catalog_has_system(req->config, run->system))
        query.system = run->system;
    query.window = (struct window){ run->start_s, run->end_s == MISSING ? req->now_s : run->end_s };
    query.uid = run->uid;
    query.user = run->user;
    query.is_id_weak = run->logged_as != JOB_LOGGED_AS_RAW_ID;
    return query;
}

const struct job_record *log_match_run(const struct log_match *match)
{
    return match->fit > LOG_FITS_ARRAY && !match->is_ambiguous ? match->run : NULL;
}

bool log_match_has_job(const struct log_match *match)
{
    return match->run && (!match->is_ambiguous || match->run->logged_as != JOB_LOGGED_AS_TEXT);
}

/* One run and one log. */

/* A run, with what is worked out once for all the logs that it is tried on. */
struct candidate {
    const struct job_record *run;
    struct catalog_query query;
    int64_t number;
    bool is_by_time;
};

static bool lies_within(const struct catalog_log *log, struct window run, int64_t slack_s)
{
    return log->is_dated && log->filed_s >= run.start_s - slack_s &&
           MAX(log->filed_s, log->end_s) <= run.end_s + slack_s;
}

/* `nearly` is one of the two fits of that name, and the next is its exact form. */
static enum log_fit fit_in_time(const struct catalog_log *log, struct window run,
                                enum log_fit nearly)
{
    if (lies_within(log, run, ROUNDING_S))
        return (enum log_fit)(nearly + 1);
    if (lies_within(log, run, MINUTE_S) && log->filed_s <= run.end_s &&
        MAX(log->filed_s, log->end_s) >= run.start_s)
        return nearly;
    return nearly == LOG_FITS_NUMBER_NEARLY && lies_within(log, run, CATALOG_SKEW_S)
               ? LOG_FITS_NUMBER_SKEWED
               : LOG_FITS_NOT;
}

/* The fit, supposing that the log is of the run's owner and system. This is the cheap half. */
static enum log_fit best_possible_fit(const struct candidate *candidate,
                                      const struct catalog_log *log)
{
    const struct window ran = candidate->query.window;
    const bool has_number =
        runs_log_has_number(log, candidate->number, candidate->query.is_id_weak);
    if (candidate->run->logged_as == JOB_LOGGED_AS_TEXT)
        return fit_in_time(log, ran,
                           has_number && !runs_id_is_pid(log) ? LOG_FITS_NUMBER_NEARLY
                                                              : LOG_FITS_TIME_NEARLY);
    if (!has_number || !candidate->is_by_time)
        return has_number ? LOG_FITS_ID : LOG_FITS_NOT;
    const enum log_fit fit = fit_in_time(log, ran, LOG_FITS_NUMBER_NEARLY);
    return MAX(fit, LOG_FITS_ARRAY);
}

static bool may_have_written(const struct candidate *candidate, const struct catalog_log *log)
{
    const struct catalog_query *query = &candidate->query;
    if (candidate->run->logged_as != JOB_LOGGED_AS_TEXT)
        return runs_log_fits(query, log);
    return !log->is_refused && runs_systems_agree(query->system, log->system) &&
           runs_owner_is_proven(query, log);
}

/* Finding the logs to try. Each log is filed under its number, its uid and its user. */

struct log_key {
    uint64_t key;
    int64_t at_s;
    size_t position;
};

enum key_kind {
    KEY_NUMBER = 1,
    KEY_UID,
    KEY_USER,
};

static uint64_t key_of(enum key_kind kind, uint64_t value)
{
    return (uint64_t)kind << 32 | (uint32_t)value;
}

static uint64_t user_key(const char *user)
{
    return key_of(KEY_USER, hash_bytes(slice_of(user), 0));
}

static int by_key(const void *left, const void *right)
{
    const struct log_key *a = left, *b = right;
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->at_s, b->at_s);
}

struct log_matcher log_matcher_new(struct request *req, const struct catalog_logs *logs)
{
    struct log_matcher matcher = { arena_array(req->arena, struct log_match, logs->count),
                                   .req = req, .logs = logs };
    for (size_t i = 0; i < logs->count; i++) {
        const struct catalog_log *log = &logs->items[i];
        const uint64_t keys[] = { key_of(KEY_NUMBER, (uint64_t)log->jobid),
                                  key_of(KEY_UID, (uint64_t)log->uid), user_key(log->user) };
        for (size_t k = 0; k < COUNT_OF(keys) && log->jobid != MISSING; k++)
            *vec_push(req->arena, &matcher.keys) = (struct log_key){ keys[k], log->filed_s, i };
    }
    vec_sort(&matcher.keys, by_key);
    return matcher;
}

struct search {
    const struct log_matcher *matcher;
    struct candidate candidate;
    void (*try_log)(struct search *search, size_t position);

    const struct job_record *copy; /* of the run, once a match has needed it */
    bool has_fitted;
    log_match_visitor *visit;
    void *context;
};

/* Logs with the uid `tried_uid` have been tried already. */
static void try_key(struct search *search, uint64_t key, struct window starts, int64_t tried_uid)
{
    const struct log_matcher *matcher = search->matcher;
    const struct log_key first = { key, starts.start_s }, *keys = matcher->keys.items;
    size_t low = vec_lower_bound(&matcher->keys, &first, by_key);
    for (; low < matcher->keys.count && keys[low].key == key && keys[low].at_s <= starts.end_s;
         low++)
        if (tried_uid == MISSING || matcher->logs->items[keys[low].position].uid != tried_uid)
            search->try_log(search, keys[low].position);
}

/* A task looks only at the logs near it, or an array would cost the square of its size. But for
 * each array and day, the task that is offered first looks at them all. */
static void search_logs(struct search *search, const struct job_record *run, bool tries_all)
{
    struct request *req = search->matcher->req;
    const struct catalog_query query = run_log_query(req, run);
    const struct job_id id = job_id_of(query.id ? query.id : run->id);
    if (id.kind != JOB_ID_PLAIN || (run->start_s == MISSING && run_is_matched_by_time(run)))
        return;
    search->candidate = (struct candidate){ run, query, id.number, run_is_matched_by_time(run) };
    struct window starts = { INT64_MIN, INT64_MAX };
    if (search->candidate.is_by_time && !tries_all)
        starts = (struct window){ query.window.start_s - CATALOG_SKEW_S,
                                  query.window.end_s + CATALOG_SKEW_S };
    if (run->logged_as != JOB_LOGGED_AS_TEXT) {
        try_key(search, key_of(KEY_NUMBER, (uint64_t)id.number), starts, MISSING);
        return;
    }
    const int64_t uid = run->uid == MISSING && run->user ? request_uid(req, run->user) : run->uid;
    if (uid != MISSING)
        try_key(search, key_of(KEY_UID, (uint64_t)uid), starts, MISSING);
    if (run->user)
        try_key(search, user_key(run->user), starts, uid);
}

/* Offering a run. */

static bool is_same_task(const struct job_record *a, const struct job_record *b)
{
    return strcmp(a->id, b->id) == 0 && runs_systems_agree(a->system, b->system) &&
           runs_systems_agree(a->server, b->server);
}

/* Of the runs of a requeued task, the one that had started last when the log did. */
static bool is_likelier_run(const struct job_record *run, const struct job_record *other,
                            const struct catalog_log *log)
{
    const struct job_record *later = run->start_s > other->start_s ? run : other;
    return (later->start_s <= log->filed_s) == (later == run);
}

static void improve_match(struct search *search, size_t position)
{
    const struct candidate *candidate = &search->candidate;
    const struct job_record *run = candidate->run;
    const struct catalog_log *log = &search->matcher->logs->items[position];
    struct log_match *match = &search->matcher->matches[position];
    if (match->is_ambiguous && match->fit == LOG_FITS_NUMBER && candidate->is_by_time) {
        search->has_fitted = true; /* it may, and no task can do better than those two */
        return;
    }
    const enum log_fit fit = best_possible_fit(candidate, log);
    if (fit == LOG_FITS_NOT || fit < match->fit)
        return;
    search->has_fitted = true;
    if (fit == match->fit && match->is_ambiguous)
        return;
    if (!may_have_written(candidate, log)) {
        match->is_taken |= run->logged_as != JOB_LOGGED_AS_TEXT && !runs_id_is_pid(log) &&
                           runs_systems_agree(candidate->query.system, log->system);
        return;
    }
    if (fit == match->fit && fit != LOG_FITS_ID) {
        match->is_ambiguous = !is_same_task(run, match->run);
        if (match->is_ambiguous || !is_likelier_run(run, match->run, log))
            return;
    }
    struct arena *arena = search->matcher->req->arena;
    if (!search->copy) {
        const struct job_record copy = job_record_copy(arena, run);
        search->copy = arena_copy(arena, &copy, sizeof copy);
    }
    *match = (struct log_match){ search->copy, fit };
}

void log_matcher_offer(struct log_matcher *matcher, const struct job_record *run)
{
    struct arena *arena = matcher->req->arena;
    const int64_t array[] = { job_id_of(run->id).number, run->start_s / DAY_S };
    const bool is_first_task = run->logged_as == JOB_LOGGED_AS_NUMBER &&
                               run_is_matched_by_time(run) &&
                               map_add(arena, &matcher->arrays, SLICE_OF_OBJECT(array));
    struct search search = { matcher, .try_log = improve_match };
    search_logs(&search, run, is_first_task);
    if (matcher->runs && search.has_fitted && search.candidate.is_by_time)
        *vec_push(arena, matcher->runs) = search.copy ? *search.copy : job_record_copy(arena, run);
}

/* A run's logs. */

static bool has_same_owner(const struct job_record *a, const struct job_record *b)
{
    return a->uid == b->uid && job_texts_compare(a->user, b->user) == 0 &&
           job_texts_compare(a->system, b->system) == 0;
}

/* The match's run may have written the log, which spares most others the user database. */
static bool fits_as_well(const struct candidate *candidate, const struct catalog_log *log,
                         const struct log_match *match)
{
    return best_possible_fit(candidate, log) == match->fit &&
           (has_same_owner(candidate->run, match->run) || may_have_written(candidate, log));
}

static void visit_if_fitting(struct search *search, size_t position)
{
    const struct candidate *candidate = &search->candidate;
    const struct catalog_log *log = &search->matcher->logs->items[position];
    const struct log_match *match = &search->matcher->matches[position];
    if (match->fit <= LOG_FITS_ARRAY)
        return;
    if (match->is_ambiguous ? fits_as_well(candidate, log, match)
                            : match->run->start_s == candidate->run->start_s &&
                                  is_same_task(match->run, candidate->run))
        search->visit(search->context, log, match->is_ambiguous);
}

void log_matcher_each_of(const struct log_matcher *matcher, const struct job_record *run,
                         log_match_visitor *visit, void *context)
{
    struct search search = { matcher, .try_log = visit_if_fitting, .visit = visit,
                             .context = context };
    search_logs(&search, run, false);
}
