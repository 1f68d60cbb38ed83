#include "resolvers/jobs/log_ids.h"

#include "common/when.h"
#include "resolvers/jobs/stream.h"
#include "resolvers/request/subrequest.h"

#include <inttypes.h>

static const char *number_text(struct arena *arena, int64_t number)
{
    return number == MISSING ? NULL : arena_printf(arena, "%" PRId64, number);
}

/* Any component of a heterogeneous job may have written its log. */
const char *log_match_id(struct arena *arena, const struct catalog_log *log,
                         const struct log_match *match)
{
    if (!log_match_has_job(match))
        return match->run || match->is_taken ? NULL : number_text(arena, runs_number(log->jobid));
    const struct job_id id = job_id_of(match->run->id);
    return log_match_run(match) && id.kind != JOB_ID_COMPONENT ? arena_strdup(arena, match->run->id)
                                                               : number_text(arena, id.number);
}

static struct window around(int64_t first_s, int64_t last_s, int64_t skew_s)
{
    return (struct window){ first_s - skew_s, last_s + skew_s + 1 };
}

/* One log. These ask by lookups, so that a finished job's files are kept. */

static int offer_job(struct log_matcher *matcher, const struct catalog_log *log, struct error *err)
{
    struct request *req = matcher->req;
    const struct window near = around(log->filed_s, log->filed_s, CATALOG_FAR_SKEW_S);
    const char *name = arena_printf(req->arena, "%" PRId64 "@%s", runs_number(log->jobid),
                                    when_name(req->arena, near));
    const struct job *job;
    const int found = job_lookup(req, name, &job, err);
    if (found <= 0)
        return found;
    matcher->matches->is_taken |= job->is_doubted;
    vec_each(const struct job_record, run, &job->runs)
        if (run->logged_as != JOB_LOGGED_AS_TEXT)
            log_matcher_offer(matcher, run);
    return 0;
}

/* The runs of the log's owner around the hour in which it started. A job's history may have many
 * logs of one hour, and they share these. */
static const struct job_records *runs_of_owner(struct request *req, const struct catalog_log *log,
                                               struct error *err)
{
    const int64_t hour_s = log->filed_s - log->filed_s % HOUR_S;
    void **known =
        request_local(req, arena_printf(req->arena, "runs near %" PRId64 " %" PRId64 " %s", hour_s,
                                        log->uid, log->user ? log->user : ""));
    const struct job_criteria criteria = { around(hour_s, hour_s + HOUR_S, CATALOG_SKEW_S),
                                           log->user, log->uid, MISSING };
    struct job_records runs = { 0 };
    if (!*known && jobs_matching(req, &criteria, &runs, err) == 0)
        *known = arena_copy(req->arena, &runs, sizeof runs);
    return *known;
}

static int match_log(struct log_matcher *matcher, const struct catalog_log *log, struct error *err)
{
    if (jobs_are_matched_by_time(matcher->req)) {
        const struct job_records *runs = runs_of_owner(matcher->req, log, err);
        if (!runs)
            return -1;
        vec_each(const struct job_record, run, runs)
            log_matcher_offer(matcher, run);
    }
    return matcher->matches->run ? 0 : offer_job(matcher, log, err);
}

const char *log_scheduler_id(struct request *req, const struct catalog_log *log)
{
    struct catalog_log copy = *log;
    const struct catalog_logs one = { &copy, 1, 1 };
    struct log_matcher matcher = log_matcher_new(req, &one);
    struct error err;
    if (log->jobid != MISSING && log->is_dated && jobs_have_scheduler(req) &&
        match_log(&matcher, log, &err) < 0) {
        request_do_without(req, &err);
        return NULL;
    }
    return log_match_id(req->arena, log, matcher.matches);
}

const char *log_job_id(struct request *req, const struct catalog_log *log)
{
    const char *id = jobs_are_matched_by_time(req) ? log_scheduler_id(req, log) : NULL;
    return id ? id : number_text(req->arena, runs_number(log->jobid));
}

/* Many logs. */

/* The runs within `skew_s` of the logs that have no match yet. False if there are no such logs. */
static bool select_runs(const struct log_matcher *matcher, int64_t skew_s,
                        struct job_selection *selection)
{
    struct request *req = matcher->req;
    const struct catalog_log *first = NULL;
    int64_t first_s = INT64_MAX, last_s = INT64_MIN;
    bool has_one_owner = true;
    *selection = (struct job_selection){ .is_narrow = true };
    vec_each(const struct catalog_log, log, matcher->logs) {
        if (matcher->matches[log - matcher->logs->items].run || log->jobid == MISSING)
            continue;
        *vec_push(req->arena, &selection->numbers) = runs_number(log->jobid);
        if (!log->is_dated || (skew_s > CATALOG_SKEW_S && runs_id_is_pid(log)))
            continue;
        first = first ? first : log;
        has_one_owner &= log->uid == first->uid && log->uid != MISSING;
        first_s = MIN(first_s, log->filed_s);
        last_s = MAX(last_s, log->filed_s);
    }
    if (!first)
        return false;
    job_numbers_sort_unique(&selection->numbers);
    selection->window = around(first_s, last_s, skew_s);
    if (skew_s == CATALOG_SKEW_S && jobs_are_matched_by_time(req)) {
        selection->user = has_one_owner ? request_user_name(req, first->uid) : NULL;
        selection->is_narrow = selection->user != NULL;
    }
    return true;
}

static int offer_selected(struct log_matcher *matcher, const struct job_selection *selection,
                          struct error *err)
{
    AUTO_JOB_STREAM struct job_stream stream = { 0 };
    int more = job_stream_open(&stream, matcher->req, selection, err);
    while (more >= 0 && (more = job_stream_next(&stream, err)) > 0)
        vec_each(const struct job_record, run, &stream.runs)
            log_matcher_offer(matcher, run);
    return more;
}

int logs_match(struct log_matcher *matcher, struct error *err)
{
    static const int64_t skews_s[] = { CATALOG_SKEW_S, CATALOG_FAR_SKEW_S };
    for (size_t i = 0; i < COUNT_OF(skews_s) && jobs_have_scheduler(matcher->req); i++) {
        struct job_selection selection;
        if (select_runs(matcher, skews_s[i], &selection) &&
            offer_selected(matcher, &selection, err) < 0)
            return -1;
    }
    return 0;
}

const char *log_match_note(const struct log_match *match)
{
    if (!match->run || log_match_run(match))
        return NULL;
    return log_match_has_job(match)
               ? "ambiguous: its times single out no task, so only the whole array has it"
               : "ambiguous: by owner and time it fits several of the scheduler's jobs, and is "
                 "attached to none";
}

const char **log_scheduler_ids_with_notes(struct request *outer, struct arena *arena,
                                          const struct catalog_logs *logs, const char ***notes)
{
    AUTO_SUBREQUEST struct subrequest sub = { outer };
    struct log_matcher matcher = log_matcher_new(subrequest_begin(&sub), logs);
    struct error err;
    const int status = logs_match(&matcher, &err);
    if (status < 0)
        request_do_without(sub.req, &err);
    const char **ids = arena_array(arena, const char *, logs->count);
    *notes = arena_array(arena, const char *, logs->count);
    for (size_t i = 0; status == 0 && i < logs->count; i++) {
        ids[i] = log_match_id(arena, &logs->items[i], &matcher.matches[i]);
        (*notes)[i] = log_match_note(&matcher.matches[i]);
    }
    return ids;
}

const char **log_scheduler_ids(struct request *outer, struct arena *arena,
                               const struct catalog_logs *logs)
{
    const char **notes;
    return log_scheduler_ids_with_notes(outer, arena, logs, &notes);
}

const char **log_accounts(struct request *outer, struct arena *arena,
                          const struct catalog_logs *logs, struct error *err)
{
    AUTO_SUBREQUEST struct subrequest sub = { outer };
    struct log_matcher matcher = log_matcher_new(subrequest_begin(&sub), logs);
    if (logs_match(&matcher, err) < 0)
        return NULL;
    const char **accounts = arena_array(arena, const char *, logs->count);
    for (size_t i = 0; i < logs->count; i++)
        if (log_match_has_job(&matcher.matches[i]))
            accounts[i] = arena_strdup(arena, matcher.matches[i].run->account);
    return accounts;
}
