/* One job from the dumps, and the listings. */
#include "resolvers/jobs/dump_provider.h"

#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/dump_dates.h"
#include "resolvers/jobs/dump_log.h"

bool dump_is_configured(const struct job_provider *self, const struct config *config)
{
    return dump_templates(self->dumps, config)->count > 0;
}

int dump_check_problems(const struct dump_index *dumps, struct window dates, struct error *err)
{
    sqlite3_stmt *select =
        index_query(dumps->index,
                    "SELECT problem_code, problem FROM dumps CROSS JOIN files ON dump = id"
                    " WHERE problem IS NOT NULL AND" IN_DATES OLDEST_DUMP_FIRST,
                    PARAMS(DATES(dates)), err);
    const int found = index_step(dumps->index, select, err);
    if (found > 0)
        error_set(err, sqlite3_column_int(select, 0), "%s", peek_text(select, 1));
    sqlite3_reset(select);
    return found == 0 ? 0 : -1;
}

void dump_add_notes(struct request *req, const char *note)
{
    for (struct slice rest = slice_of(note), line; slice_field(&rest, '\n', &line);)
        request_note(req, "%.*s", (int)line.size, line.data);
}

/* One job. */

/* The records that have one number, oldest dump first, and the dumps that hold them. */
struct holdings {
    struct job_records records;
    VEC(struct pair) notes; /* under each dump's path */
};

static int select_job(struct dump_index *dumps, struct window dates, int64_t number,
                      struct holdings *found, struct error *err)
{
    struct arena *arena = dumps->req->arena;
    found->records.count = found->notes.count = 0;
    if (dump_index_read_job(dumps, dates, number, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(
        dumps->index,
        "SELECT run, steps, id, path, note"
        " FROM runs CROSS JOIN files USING (dump) CROSS JOIN dumps ON id = runs.dump"
        " WHERE (number = ?3 OR (raw = ?3 AND raw != number)) AND" IN_DATES OLDEST_DUMP_FIRST
        ", runs.rowid",
        PARAMS(DATES(dates), param_int(number)), err);
    int more;
    for (int64_t last = 0; (more = index_step(dumps->index, select, err)) > 0;) {
        if (job_store_records(arena, select, 0, &found->records, err) < 0 ||
            job_store_records(arena, select, 1, &found->records, err) < 0)
            return -1;
        if (column_int(select, 2) != last)
            *vec_push(arena, &found->notes) =
                (struct pair){ column_text(arena, select, 3), column_text(arena, select, 4) };
        last = column_int(select, 2);
    }
    return more == 0 && dumps->format->join ? dump_log_join(dumps, arena, &found->records, err)
                                            : more;
}

/* 1 with the time in which the job that `records` give may have further runs, or 0 if they give
 * none. In a log, a job without an owner may have been submitted at any time before. */
static int find_lifetime(const struct dump_index *dumps, const struct job_query *query,
                         const struct job_records *records, struct window *lifetime)
{
    const struct request *req = dumps->req;
    AUTO_ARENA struct arena scratch = { 0 };
    const struct job *job =
        job_assemble(&scratch, query, records, req->config->nersc_host, req->now_s);
    if (job)
        *lifetime =
            (struct window){ job_earliest_s(job), job->end_s != MISSING ? job->end_s : INT64_MAX };
    if (job && !job->user && dumps->format->join)
        lifetime->start_s = MISSING;
    return job != NULL;
}

/* Goes back from the newest dump until it has a job that fits the query, and from there as far as
 * that job's own times call for. A job that is still running in the last dump before the query's
 * date fits that date. */
static int search_job(struct dump_index *dumps, const struct job_query *query,
                      struct holdings *found, struct error *err)
{
    const struct param block = param_int(dump_block(query->parts.number));
    const struct dump_item item = { DUMP_BLOCK, block, block };
    struct window dates, lifetime;
    const bool is_log = dumps->format->join;
    const int64_t reach_s = is_log && query->date.start_s != MISSING ? DUMP_LOG_REACH_S : 0;
    if (dump_dates_from(dumps, query->date.start_s - reach_s, &dates.start_s, err) < 0 ||
        (dates.start_s != MISSING && dump_step_back(dumps, &dates.start_s, err) < 0) ||
        dump_dates_to(dumps, query->date.end_s, &dates.end_s, err) < 0)
        return -1;

    bool has_job = false;
    int64_t from_s = INT64_MAX, to_s;
    int more;
    while ((more = dump_search_back(dumps, &item, dates, &from_s, err)) > 0) {
        from_s = has_job ? dates.start_s : from_s;
        if (select_job(dumps, (struct window){ from_s, dates.end_s }, query->parts.number, found,
                       err) < 0)
            return -1;
        if (!find_lifetime(dumps, query, &found->records, &lifetime))
            continue;
        has_job = true;
        if (dump_dates_from(dumps, lifetime.start_s, &dates.start_s, err) < 0 ||
            (is_log && dump_log_reach_first(dumps, query->parts.number, &dates.start_s, err) < 0) ||
            dump_dates_to(dumps, MAX(lifetime.end_s, query->date.end_s), &to_s, err) < 0)
            return -1;
        if (to_s > dates.end_s) {
            dates.end_s = to_s;
            from_s = INT64_MAX;
        }
    }
    return more;
}

/* Whether any of the dumps has changed since it was read. The answer comes to depend on them. */
static int have_changed(struct dump_index *dumps, const struct holdings *found, struct error *err)
{
    int status = 0;
    for (size_t i = 0; i < found->notes.count && status == 0; i++)
        status = dump_index_check(dumps, found->notes.items[i].key, err);
    return status;
}

static bool has_run(const struct job_records *records)
{
    vec_each(const struct job_record, record, records)
        if (!record->step)
            return true;
    return false;
}

/* A damaged dump may be the one that has the job, or that has its end. */
static int check_damage(const struct dump_index *dumps, const struct job_query *query,
                        const struct holdings *found, struct error *err)
{
    const struct job_records *records = &found->records;
    const struct pair *first = found->notes.count > 0 ? found->notes.items : NULL;
    if (first && first->text && !has_run(records))
        return fail(err, EIO, "job %s has %sno row of its own that can be read: %s", query->id,
                    records->count > 0 ? "steps, but " : "", first->text);
    if (!first || records->count == 0)
        return dump_check_problems(dumps, query->date, err);
    if (!has_run(records))
        return fail(err, EIO, "%s: job %s has steps, but no row of its own that can be read",
                    first->key, query->id);
    const struct job_record *last = &records->items[records->count - 1];
    const struct window since = { job_record_moment_s(last), INT64_MAX };
    if (!job_record_is_over(last) && dump_check_problems(dumps, since, err) < 0)
        request_do_without(dumps->req, err);
    return 0;
}

int dump_find(const struct job_provider *self, struct request *req, const struct job_query *query,
              struct job_records *records, struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    struct holdings found = { 0 };
    if (!dumps || search_job(dumps, query, &found, err) < 0)
        return -1;
    const int is_outdated = have_changed(dumps, &found, err);
    if (is_outdated > 0)
        found = (struct holdings){ 0 };
    if (is_outdated < 0 || (is_outdated && (dump_index_list_again(dumps, err) < 0 ||
                                            search_job(dumps, query, &found, err) < 0)))
        return -1;

    vec_each(const struct pair, note, &found.notes)
        dump_add_notes(req, note->text);
    vec_each(const struct job_record, record, &found.records)
        *vec_push(req->arena, records) = *record;
    return check_damage(dumps, query, &found, err);
}

/* Listings. */

/* Appends the runs of one dump's newest jobs, as many as are listed. */
static int select_newest(const struct dump_index *dumps, int64_t dump, struct job_refs *refs,
                         struct error *err)
{
    sqlite3_stmt *select = index_query(dumps->index,
                                       "SELECT number, raw, moment_s FROM runs WHERE dump = ?"
                                       " AND moment_s IS NOT NULL ORDER BY moment_s DESC",
                                       PARAMS(param_int(dump)), err);
    AUTO_ARENA struct arena scratch = { 0 };
    struct map seen = { 0 };
    int more = 0;
    while (seen.count <= JOBS_LISTED && (more = index_step(dumps->index, select, err)) > 0) {
        const struct job_ref ref = { column_int(select, 0), column_int(select, 1),
                                     column_int(select, 2) };
        map_add(&scratch, &seen, SLICE_OF_OBJECT(ref.number));
        *vec_push(dumps->req->arena, refs) = ref;
    }
    sqlite3_reset(select);
    return MIN(more, 0);
}

/* The same for each dump whose dates end after `from_s` and by `to_s`. */
static int add_newest(struct dump_index *dumps, int64_t from_s, int64_t to_s, struct job_refs *refs,
                      struct error *err)
{
    if (dump_index_read_all(dumps, (struct window){ from_s, to_s }, err) < 0)
        return -1;
    sqlite3_stmt *select = index_query(
        dumps->index, "SELECT dump FROM files WHERE dated_end_s > ? AND dated_end_s <= ?",
        PARAMS(param_int(from_s), param_int(to_s)), err);
    int more;
    while ((more = index_step(dumps->index, select, err)) > 0)
        if (select_newest(dumps, column_int(select, 0), refs, err) < 0)
            return -1;
    return more;
}

/* Goes back until it has enough jobs, and then as far as the start of the oldest of them. */
int dump_find_newest(const struct job_provider *self, struct request *req, struct job_refs *refs,
                     struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    if (!dumps)
        return -1;
    struct job_refs newest = { 0 };
    struct window dates = { INT64_MAX, INT64_MAX };
    for (;;) {
        AUTO_ARENA struct arena scratch = { 0 };
        struct job_refs jobs = { 0 };
        job_refs_keep_newest(&scratch, &newest, &jobs);
        int64_t from_s = dates.start_s;
        const bool has_enough = jobs.count == JOBS_LISTED;
        if ((has_enough ? dump_dates_from(dumps, jobs.items[JOBS_LISTED - 1].at_s, &from_s, err)
                        : dump_step_back(dumps, &from_s, err)) < 0)
            return -1;
        if (from_s >= dates.start_s) {
            vec_each(const struct job_ref, ref, &newest)
                *vec_push(req->arena, refs) = *ref;
            return dump_check_problems(dumps, has_enough ? dates : ANY_TIME, err);
        }
        if (add_newest(dumps, from_s, dates.start_s, &newest, err) < 0)
            return -1;
        dates.start_s = from_s;
    }
}

static int select_days(struct dump_index *dumps, struct window dates, struct days *days,
                       struct error *err)
{
    if (dump_index_outline(dumps, dates, err) < 0)
        return -1;
    sqlite3_stmt *select =
        index_query(dumps->index,
                    "SELECT DISTINCT value FROM contents CROSS JOIN files USING (dump)"
                    " WHERE kind IN (?3, ?4) AND" IN_DATES,
                    PARAMS(DATES(dates), param_int(DUMP_DAY), param_int(DUMP_FAILED_DAY)), err);
    int more;
    while ((more = index_step(dumps->index, select, err)) > 0)
        days_add(dumps->req->arena, days, sqlite3_column_int(select, 0));
    return more;
}

int dump_find_days(const struct job_provider *self, struct request *req, struct days *days,
                   struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    if (!dumps || select_days(dumps, ANY_TIME, days, err) < 0)
        return -1;
    return self->dumps->join ? dump_log_add_open_days(self, dumps, false, days, err) : 0;
}

int dump_find_last_days(const struct job_provider *self, struct request *req, struct days *days,
                        struct error *err)
{
    const struct dump_item any = { DUMP_DAY, param_int(INT32_MIN), param_int(INT32_MAX) };
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    struct window dates = { INT64_MAX - 1, INT64_MAX };
    const int found = dumps ? dump_search_back(dumps, &any, ANY_TIME, &dates.start_s, err) : -1;
    if (found < 0 ||
        dump_dates_from(dumps, found ? dates.start_s : MISSING, &dates.start_s, err) < 0 ||
        select_days(dumps, dates, days, err) < 0)
        return -1;
    return self->dumps->join ? dump_log_add_open_days(self, dumps, true, days, err) : 0;
}

/* Hops along the index from each user to the next, so the number of dumps does not matter. */
int dump_find_users(const struct job_provider *self, struct request *req, struct names *users,
                    struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    if (!dumps || dump_index_outline(dumps, ANY_TIME, err) < 0)
        return -1;
    for (const char *user = "";;) {
        sqlite3_stmt *select =
            index_query(dumps->index,
                        "SELECT value FROM contents CROSS JOIN files USING (dump)"
                        " WHERE kind = ? AND value > ? ORDER BY value",
                        PARAMS(param_int(DUMP_USER), param_text(user)), err);
        const int found = index_step(dumps->index, select, err);
        user = found > 0 ? column_text(req->arena, select, 0) : NULL;
        sqlite3_reset(select);
        if (!user)
            return found;
        names_add(req->arena, users, user);
    }
}

static int has_item(const struct job_provider *self, struct request *req,
                    const struct dump_item *item, struct window dates, struct error *err)
{
    struct dump_index *dumps = dump_index_open(req, self->dumps, err);
    int64_t from_s = INT64_MAX;
    return dumps ? dump_search_back(dumps, item, dates, &from_s, err) : -1;
}

int dump_has_user(const struct job_provider *self, struct request *req, const char *user,
                  struct error *err)
{
    const struct dump_item item = { DUMP_USER, param_text(user), param_text(user) };
    return has_item(self, req, &item, ANY_TIME, err);
}

int dump_has_runs(const struct job_provider *self, struct request *req, struct window window,
                  struct error *err)
{
    const int32_t first = day_of(window.start_s - 1) + 1, last = day_of(window.end_s) - 1;
    const struct dump_item whole_days = { DUMP_DAY, param_int(first), param_int(last) };
    return first > last ? 0 : has_item(self, req, &whole_days, window, err);
}
