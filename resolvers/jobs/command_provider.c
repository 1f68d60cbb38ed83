/* The questions about jobs, answered from a command's last reply. */
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/command_reply.h"

#define PRESENT_S (2 * MINUTE_S) /* a window that starts so lately asks what is running now */

static const struct command_provider *provider_of(const struct job_provider *self)
{
    return (const struct command_provider *)self;
}

bool command_is_configured(const struct job_provider *self, const struct config *config)
{
    return command_argv(provider_of(self), config)->count > 0;
}

/* One job. */

/* 1 if the reply has the job, even if its records could not be read. */
static int load_job(const struct command_reply *reply, int64_t number, struct job_records *records,
                    struct error *err)
{
    sqlite3_stmt *select =
        index_query(reply->index, "SELECT record" FROM_REPLY " AND number = ?2 ORDER BY runs.rowid",
                    PARAMS(param_int(reply->asked), param_int(number)), err);
    int more, found = 0;
    for (; (more = index_step(reply->index, select, err)) > 0; found = 1)
        if (job_store_records(reply->req->arena, select, 0, records, err) < 0)
            return -1;
    return more < 0 ? -1 : found;
}

/* A job that had finished by the last good reply is still right while the scheduler is down. */
static int use_last_reply(struct command_reply *reply, const struct job_query *query,
                          struct job_records *records, const struct error *failure)
{
    struct request *req = reply->req;
    struct error ignored;
    struct job_records old = { 0 };
    if (!reply->index || load_job(reply, query->parts.number, &old, &ignored) <= 0)
        return -1;
    const struct job *job =
        job_assemble(req->arena, query, &old, req->config->nersc_host, req->now_s);
    if (!job || !job_is_over(job))
        return -1;
    vec_each(const struct job_record, record, &old)
        *vec_push(req->arena, records) = *record;
    request_do_without(req, failure);
    return 0;
}

int command_find(const struct job_provider *self, struct request *req,
                 const struct job_query *query, struct job_records *records, struct error *err)
{
    struct command_reply reply;
    if (command_reply_job(req, provider_of(self), query->parts.number, &reply, err) < 0)
        return use_last_reply(&reply, query, records, err);
    const size_t before = records->count;
    const int found = load_job(&reply, query->parts.number, records, err);
    if (found > 0 && reply.loss && records->count == before)
        return fail(err, EIO, "job %s has no record that can be read: %s", query->id, reply.loss);
    if (found > 0 && reply.loss && records->count > before + 1) /* a task may be missing */
        request_note(req, "%s", reply.loss);
    return MIN(found, 0);
}

/* Windows. */

/* Whether another provider has runs on the last day before `until_s`, or on the day before it. */
static bool is_saved(const struct command_reply *reply, int64_t until_s)
{
    const int32_t day = day_of(until_s - 1);
    return jobs_surely_ran(reply->req,
                           (struct window){ day_start_s(day - 1), day_start_s(day + 1) });
}

static int check_forgotten(const struct command_reply *reply, struct window window, bool has_runs,
                           struct error *err)
{
    struct request *req = reply->req;
    if (window.start_s >= MIN(reply->since_s, req->now_s - PRESENT_S) ||
        is_saved(reply, MIN(reply->since_s, window.end_s)))
        return 0;
    const char *name = reply->provider->jobs.base.name;
    const char *why = arena_printf(
        req->arena, "the scheduler may have forgotten jobs that ended before %s; for those, set %s",
        time_text(reply->since_s, TIME_ISO).text, reply->provider->saved_key);
    if (!has_runs)
        return fail(err, EIO, "%s: %s", name, why);
    request_note(req, "%s: %c%s", name, MARK_LOSS, why);
    return 0;
}

/* `uid` is that of the selection's user. */
static bool is_selected(const struct job_record *run, const struct job_selection *selection,
                        int64_t uid, const struct map *numbers)
{
    const int64_t number = job_id_of(run->id).number;
    if (!selection->is_narrow || map_find(numbers, SLICE_OF_OBJECT(number)) != MAP_ABSENT)
        return true;
    return (run->user && job_texts_compare(run->user, selection->user) == 0) ||
           (uid != MISSING && run->uid == uid);
}

int command_find_runs(const struct job_provider *self, struct request *req,
                      const struct job_selection *selection, struct job_sink sink,
                      struct error *err)
{
    struct command_reply reply;
    if (command_reply_all(req, provider_of(self), &reply, err) < 0)
        return -1;
    const int64_t uid = selection->user ? request_uid(req, selection->user) : MISSING;
    struct map numbers = { 0 };
    vec_each(const int64_t, number, &selection->numbers)
        map_add(req->arena, &numbers, SLICE_OF_OBJECT(*number));

    sqlite3_stmt *select =
        index_query(reply.index, "SELECT record" FROM_REPLY " AND until_s > ?2 AND start_s < ?3",
                    PARAMS(param_int(COMMAND_ALL), param_int(MAX(selection->window.start_s, 0)),
                           param_int(selection->window.end_s)),
                    err);
    bool has_runs = false;
    int more;
    for (; (more = index_step(reply.index, select, err)) > 0; has_runs = true) {
        struct slice bytes = job_store_bytes(select, 0);
        struct job_record run;
        if (job_unpack_next(&bytes, &run, err) < 0 ||
            (is_selected(&run, selection, uid, &numbers) &&
             sink.take(sink.context, &run, err) < 0)) {
            sqlite3_reset(select);
            return -1;
        }
    }
    if (reply.loss)
        request_note(req, "%s", reply.loss);
    return more < 0 ? -1 : check_forgotten(&reply, selection->window, has_runs, err);
}

/* Listings. */

/* Starts a query of the reply about all jobs. Listings outlast an outage, on the last good one. */
static sqlite3_stmt *query_listing(const struct job_provider *self, struct request *req,
                                   const char *sql, const char *user, struct index **index,
                                   struct error *err)
{
    struct command_reply reply;
    struct error ignored;
    const int status = command_reply_all(req, provider_of(self), &reply, err);
    const struct param all = param_int(COMMAND_ALL);
    *index = reply.index;
    if (status < 0 &&
        (!*index || index_run(*index, "SELECT 1" FROM_REPLY, PARAMS(all), &ignored) <= 0))
        return NULL;
    if (status < 0)
        request_do_without(req, err);
    return index_query(*index, sql, user ? PARAMS(all, param_text(user)) : PARAMS(all), err);
}

int command_find_newest(const struct job_provider *self, struct request *req, struct job_refs *refs,
                        struct error *err)
{
    struct index *index;
    sqlite3_stmt *select = query_listing(self, req,
                                         "SELECT number, max(moment_s)" FROM_REPLY
                                         " GROUP BY number ORDER BY 2 DESC, 1 DESC",
                                         NULL, &index, err);
    int more = 0;
    for (size_t i = 0; i < JOBS_LISTED && (more = index_step(index, select, err)) > 0; i++)
        *vec_push(req->arena, refs) =
            (struct job_ref){ column_int(select, 0), column_int(select, 0), column_int(select, 1) };
    sqlite3_reset(select);
    return MIN(more, 0);
}

int command_find_days(const struct job_provider *self, struct request *req, struct days *days,
                      struct error *err)
{
    struct index *index;
    sqlite3_stmt *select = query_listing(
        self, req, "SELECT start_s, until_s" FROM_REPLY " AND until_s > 0", NULL, &index, err);
    int more;
    for (size_t rows = 1; (more = index_step(index, select, err)) > 0; rows++) {
        const int64_t until_s = column_int(select, 1);
        job_days_add(req->arena, days, column_int(select, 0),
                     until_s == INT64_MAX ? req->now_s : until_s);
        if (rows % JOBS_LISTED == 0)
            days_sort_unique(days);
    }
    return more;
}

int command_find_users(const struct job_provider *self, struct request *req, struct names *users,
                       struct error *err)
{
    struct index *index;
    sqlite3_stmt *select = query_listing(
        self, req, "SELECT DISTINCT user" FROM_REPLY " AND user NOT NULL AND start_s NOT NULL",
        NULL, &index, err);
    int more;
    while ((more = index_step(index, select, err)) > 0)
        names_add(req->arena, users, column_text(req->arena, select, 0));
    return more;
}

int command_has_user(const struct job_provider *self, struct request *req, const char *user,
                     struct error *err)
{
    struct index *index;
    sqlite3_stmt *select = query_listing(
        self, req, "SELECT 1" FROM_REPLY " AND user = ?2 AND start_s NOT NULL", user, &index, err);
    const int found = index_step(index, select, err);
    sqlite3_reset(select);
    return found;
}

/* Checking. */

/* A scheduler that hides other people's jobs gives no sign of it. */
void command_check(struct checkup *checkup, const struct command_provider *provider)
{
    struct request *req = checkup->req;
    if (!command_is_configured(&provider->jobs, req->config))
        return;
    struct command_reply reply;
    struct error err;
    int64_t jobs, others;
    const struct param all = param_int(COMMAND_ALL);
    if (command_reply_all(req, provider, &reply, &err) < 0 ||
        index_int(reply.index, "SELECT count(record)" FROM_REPLY, PARAMS(all), &jobs, &err) < 0 ||
        index_int(reply.index,
                  "SELECT count(*)" FROM_REPLY " AND coalesce(uid != ?2, user IS NOT ?3)",
                  PARAMS(all, param_int(geteuid()), param_text(request_user_name(req, geteuid()))),
                  &others, &err) < 0) {
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
        return;
    }
    const char *found = arena_printf(req->arena, "%lld job%s, back to %s", (long long)jobs,
                                     jobs == 1 ? "" : "s", time_text(reply.since_s, TIME_ISO).text);
    if (reply.loss)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s; %s", found, reply.loss);
    else if (others == 0 && geteuid() != 0)
        checkup_report(
            checkup, NULL, SOURCE_WARNING,
            "%s, and none of another user; the scheduler may hide them from this account", found);
    else
        checkup_report(checkup, NULL, SOURCE_OK, "%s", found);
}
