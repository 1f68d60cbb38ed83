#include "resolvers/catalog/lookup.h"

#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/owners.h"
#include "resolvers/catalog/questions.h"

#include <inttypes.h>

/* While a job's log may arrive at any moment, the folders are looked at this often at most. */
#define LOOK_AGAIN_MS 1000
#define LOG_IS_DUE_S (INT64_C(5) * MINUTE_S) /* for how long after the job's end that is so */

struct window catalog_widen(struct window window, int64_t margin_s)
{
    window = window_common(window, CATALOG_ALL_TIME);
    return window_common((struct window){ window.start_s - margin_s, window.end_s + margin_s },
                         CATALOG_ALL_TIME);
}

/* Only in the form in which it is listed, so that 007 is not another name for job 7. */
static bool parse_id(const char *id, int64_t *jobid)
{
    const struct slice text = slice_of(id);
    return text.size > 0 && id[0] >= '0' + (text.size > 1) && id[0] <= '9' &&
           slice_to_i64(text, jobid);
}

int catalog_load_jobs(struct catalog *catalog, struct arena *arena, const struct run_filter *filter,
                      struct catalog_jobs *jobs, struct error *err)
{
    int64_t jobid;
    if (!parse_id(filter->query->id, &jobid))
        return 0;
    const struct log_query query = {
        SELECT_LOGS "WHERE jobid IN (?, ?)",
        PARAMS(param_int(jobid), param_int(runs_truncated(jobid, filter->query->is_id_weak))),
    };
    struct catalog_logs logs = { 0 };
    if (catalog_load(catalog, arena, &query, &logs, err) < 0)
        return -1;
    runs_split(arena, filter, &logs, jobs);
    return 0;
}

int catalog_next_id(struct catalog *catalog, int64_t jobid, int64_t *next, struct error *err)
{
    *next = INT64_MAX;
    const int found =
        index_int(catalog->index, "SELECT jobid FROM logs WHERE jobid >= ? ORDER BY jobid",
                  PARAMS(param_int(jobid)), next, err);
    return MIN(found, 0);
}

/* What is asked of the catalog, as a lookup's last number. */
enum {
    WITH_WEAK_ID = 1,
    WITH_ALL_NEAR = 2, /* as for catalog_find_near() */
};

static int look_near(struct catalog *catalog, const struct catalog_query *query,
                     struct catalog_job *job, struct error *err)
{
    const struct window starts = catalog_widen(query->window, CATALOG_SKEW_S);
    int64_t jobid = MISSING;
    const bool has_id = parse_id(query->id, &jobid);
    const struct log_query near = {
        has_id ? SELECT_LOGS "WHERE filed >= ? AND filed <= ? AND +jobid IN (?, ?)"
               : SELECT_LOGS "WHERE filed >= ? AND filed <= ? AND (+uid = ? OR +named = ?)",
        PARAMS(param_int(starts.start_s), param_int(starts.end_s),
               param_int(has_id ? jobid : query->uid),
               has_id ? param_int(runs_truncated(jobid, true)) : param_text(query->user)),
    };
    *job = (struct catalog_job){ 0 };
    if (catalog_load(catalog, catalog->req->arena, &near, &job->logs, err) < 0)
        return -1;
    catalog_drop_copies(&job->logs);
    return job->logs.count > 0;
}

/* 1 with the best of the jobs that the catalog holds now. */
static int look_up(struct catalog *catalog, const struct catalog_query *query,
                   struct catalog_job *job, struct error *err)
{
    if (query->wants_all_near)
        return look_near(catalog, query, job, err);
    struct request *req = catalog->req;
    const struct run_filter filter = { query, .notes = &req->notes };
    struct catalog_jobs jobs = { 0 };
    if (catalog_load_jobs(catalog, req->arena, &filter, &jobs, err) < 0)
        return -1;
    const struct catalog_job *chosen = runs_choose(&jobs, &req->notes);
    if (chosen)
        *job = *chosen;
    return chosen != NULL;
}

/* If no job is found and a folder cannot be read, that is an error: the job may be in it. */
static int find_within(struct catalog *catalog, const struct catalog_query *query,
                       struct window window, struct catalog_job *job, struct error *err)
{
    struct error failure;
    const int is_whole = catalog_refresh(catalog, query->system, window, &failure);
    const int found = is_whole < 0 ? 0 : look_up(catalog, query, job, err);
    if (is_whole > 0 || found < 0)
        return found;
    if (found == 0) {
        *err = failure;
        return -1;
    }
    request_do_without(catalog->req, &failure);
    return 1;
}

/* The newest job wins, so once one is found the folders of earlier weeks do not matter. */
static int find_newest(struct catalog *catalog, const struct catalog_query *query,
                       struct catalog_job *job, struct error *err)
{
    struct backward_scan scan = { query->system };
    do {
        const int found =
            catalog_scan_back(catalog, &scan, err) < 0 ? -1 : look_up(catalog, query, job, err);
        if (found < 0)
            return -1;
        scan.wanted_from_s = found ? runs_span(job).start_s - CATALOG_LONGEST_RUN_S : 0;
        if (found && scan.known_from_s <= scan.wanted_from_s)
            return 1;
    } while (scan.known_from_s != INT64_MIN);
    return find_within(catalog, query, CATALOG_ALL_TIME, job, err);
}

/* Searches around the scheduler's times. A look at a folder from before `since_ms` does not count.
 * One request still looks at each folder only once. */
static int find_as_of(struct catalog *catalog, const struct catalog_query *query, int64_t since_ms,
                      struct catalog_job *job, struct error *err)
{
    const int64_t usual_ms = catalog->current_from_ms;
    catalog->current_from_ms = MAX(usual_ms, MIN(since_ms, catalog->opened_ms));
    const int found =
        find_within(catalog, query, catalog_widen(query->window, CATALOG_FAR_SKEW_S), job, err);
    catalog->current_from_ms = usual_ms;
    return found;
}

/* People ask about a job as soon as it ends, which is when its last log arrives. So the folders
 * must have been seen since then. If there is still no log, it may be late, or the scheduler may
 * not yet have told of the end. */
static int find_scheduled(struct catalog *catalog, const struct catalog_query *query,
                          struct catalog_job *job, struct error *err)
{
    const int64_t end_s = MAX(query->window.end_s, 0), now_s = catalog->req->now_s;
    const int found = find_as_of(catalog, query, end_s <= now_s ? (end_s + 1) * 1000 : 0, job, err);
    if (found != 0 || end_s < now_s - LOG_IS_DUE_S)
        return found;
    deps_expire_in(catalog->req->deps, LOOK_AGAIN_MS);
    return find_as_of(catalog, query, catalog->opened_ms - LOOK_AGAIN_MS, job, err);
}

static int find(struct catalog *catalog, const struct catalog_query *query, struct catalog_job *job,
                struct error *err)
{
    if (query->window.start_s != MISSING)
        return find_scheduled(catalog, query, job, err);
    if (query->date.start_s != MISSING)
        return find_within(catalog, query, catalog_widen(query->date, CATALOG_LONGEST_RUN_S), job,
                           err);
    return find_newest(catalog, query, job, err);
}

int catalog_answer_job(struct request *req, const struct lookup *lookup, void *result,
                       uint64_t *digest, struct error *err)
{
    const int64_t *numbers = lookup->numbers;
    const struct catalog_query query = {
        .id = lookup->texts[0],
        .system = lookup->texts[1],
        .user = lookup->texts[2],
        .date = { numbers[0], numbers[1] },
        .window = { numbers[2], numbers[3] },
        .uid = numbers[4],
        .is_id_weak = numbers[5] & WITH_WEAK_ID,
        .wants_all_near = numbers[5] & WITH_ALL_NEAR,
    };
    struct catalog_job *job = result ? result : &(struct catalog_job){ 0 };
    struct catalog *catalog = catalog_of(req, err);
    const int found = catalog ? find(catalog, &query, job, err) : -1;
    if (found > 0) {
        *digest = catalog_logs_digest(job->logs.items, job->logs.count, *digest);
        *digest = catalog_logs_digest(job->indexed.items, job->indexed.count, *digest);
    }
    return found;
}

static int ask(struct request *req, const struct catalog_query *query, int64_t with,
               struct catalog_job *job, struct error *err)
{
    if (!catalog_is_configured(req->config) ||
        (query->system && !catalog_has_system(req->config, query->system)))
        return 0;
    const struct lookup lookup = {
        CATALOG_ASK_JOB,
        { query->date.start_s, query->date.end_s, query->window.start_s, query->window.end_s,
          query->uid, with | (query->is_id_weak ? WITH_WEAK_ID : 0) },
        { query->id, query->system, query->user },
    };
    const int found = request_lookup(req, &darshan_source, &lookup, job, err);
    if (found > 0) {
        catalog_record_logs(req, &job->logs);
        catalog_record_logs(req, &job->indexed);
    }
    return found;
}

int catalog_find_near(struct request *req, const struct catalog_query *query,
                      struct catalog_logs *logs, struct error *err)
{
    struct catalog_job job = { 0 };
    if (ask(req, query, WITH_ALL_NEAR, &job, err) < 0)
        return -1;
    vec_each(const struct catalog_log, log, &job.logs)
        *vec_push(req->arena, logs) = *log;
    return 0;
}

int catalog_find_job(struct request *req, const struct catalog_query *query,
                     struct catalog_job *job, struct error *err)
{
    int64_t jobid;
    const int found = parse_id(query->id, &jobid) ? ask(req, query, 0, job, err) : 0;
    if (found <= 0)
        return found;
    runs_name_logs(req->arena, &job->logs);
    if (job->logs.count > 0 && job->indexed.count > 0)
        request_note(req, "job %s: an index file lists %zu more Darshan logs, whose files are gone",
                     job->id, job->indexed.count);
    return 1;
}

/* Sets `*oldest_s` to the start of the last job that it took. */
static int load_newest(struct catalog *catalog, size_t limit, struct names *ids, int64_t *oldest_s,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct arena *arena = catalog->req->arena;
    struct map seen = { 0 };
    sqlite3_stmt *row = index_query(catalog->index,
                                    "SELECT jobid, filed" FROM_LOGS "WHERE filed >= 0"
                                    " AND" LOG_HAS_JOB "AND" LOG_IS_ACCEPTED "ORDER BY filed DESC",
                                    NULL, err);
    int more = row ? 0 : -1;
    for (size_t count = 0; count < limit && (more = index_step(catalog->index, row, err)) > 0;) {
        const int64_t jobid = runs_number(column_int(row, 0));
        if (!map_add(&scratch, &seen, SLICE_OF_OBJECT(jobid)))
            continue;
        names_add(arena, ids, arena_printf(arena, "%" PRId64, jobid));
        *oldest_s = column_int(row, 1);
        count++;
    }
    sqlite3_reset(row);
    return MIN(more, 0);
}

int catalog_newest_jobs(struct request *req, size_t limit, struct names *ids, struct error *err)
{
    if (!catalog_is_configured(req->config))
        return 0;
    struct catalog *catalog = catalog_of(req, err);
    struct backward_scan scan = { 0 };
    const size_t before = ids->count;
    int64_t oldest_s = MISSING;
    do {
        ids->count = before;
        if (!catalog || catalog_scan_back(catalog, &scan, err) < 0 ||
            load_newest(catalog, limit, ids, &oldest_s, err) < 0)
            return -1;
    } while (scan.known_from_s > (ids->count - before == limit ? oldest_s : INT64_MIN));
    return 0;
}

#define IDS_RUNNING                                                                               \
    "SELECT jobid" FROM_LOGS "WHERE filed >= ? AND filed < ? AND max(filed, ifnull(end, 0)) >= ?" \
    " AND" LOG_HAS_JOB "AND" LOG_IS_ACCEPTED

/* `owner` is NULL for everyone. */
static int visit_ids(struct catalog *catalog, struct window window, const struct owner *owner,
                     catalog_id_visitor *visit, void *context, struct error *err)
{
    struct param params[] = { param_int(window.start_s - CATALOG_LONGEST_RUN_S),
                              param_int(window.end_s),
                              param_int(window.start_s),
                              { 0 },
                              { 0 },
                              { 0 } };
    if (owner) {
        params[3] = param_int(owner->uid);
        params[4] = param_text(owner->named);
    }
    sqlite3_stmt *row = index_query(
        catalog->index, owner ? IDS_RUNNING "AND uid = ? AND named = ?" : IDS_RUNNING, params, err);
    int more;
    while ((more = index_step(catalog->index, row, err)) > 0) {
        if (visit(context, runs_number(column_int(row, 0)), err) < 0) {
            sqlite3_reset(row);
            return -1;
        }
    }
    return more;
}

int catalog_each_id(struct catalog *catalog, struct window window, const char *user,
                    catalog_id_visitor *visit, void *context, struct error *err)
{
    if (!user)
        return visit_ids(catalog, window, NULL, visit, context, err);
    struct owners owners = { 0 };
    if (owners_find(catalog, user, &owners, err) < 0)
        return -1;
    vec_each(const struct owner, owner, &owners)
        if (visit_ids(catalog, window, owner, visit, context, err) < 0)
            return -1;
    return 0;
}
