/* Jobs from NERSC's jobs database. Every answer is a memo, so a server is asked once. */
#include "connectors/jobsdb.h"

#include "resolvers/files/check.h"
#include "resolvers/jobs/assemble.h"
#include "resolvers/jobs/fetch.h"
#include "resolvers/jobs/pack.h"
#include "resolvers/jobs/snapshot.h"
#include "resolvers/servers/database.h"

#include <inttypes.h>

extern const struct source jobsdb_source;

static const struct database *database_of(const struct config *config)
{
    return config_of(config, &jobsdb_source);
}

static bool is_configured(UNUSED const struct job_provider *self, const struct config *config)
{
    return database_is_set(database_of(config));
}

struct question {
    enum {
        ONE_JOB,
        NEWEST,
        BUSY_PERIODS
    } kind;
    const char *host;
    int64_t number;
    struct window window;
};

struct packed_rows {
    struct out out;
    size_t count;
    int64_t last_end_s;
};

static int pack_row(void *context, const struct job_record *record, struct error *err)
{
    struct packed_rows *rows = context;
    if (++rows->count > JOBS_MAX_RUNS)
        return jobs_fail_too_many(err);
    rows->last_end_s = MAX(rows->last_end_s, record->end_s != MISSING ? record->end_s : INT64_MAX);
    return job_pack_each(&rows->out, record, err);
}

/* Sets `final_s` to the time after which the answer no longer changes. */
static int run_query(struct sql *db, const struct question *q, struct packed_rows *rows,
                     int64_t *final_s, struct error *err)
{
    const struct job_sink sink = { pack_row, rows };
    *final_s = INT64_MAX;
    if (q->kind == NEWEST)
        return jobsdb_newest(db, q->host, JOBS_LISTED, sink, err);
    if (q->kind == BUSY_PERIODS) {
        *final_s = q->window.end_s;
        return jobsdb_busy_periods(db, q->host, q->window, sink, err);
    }
    const int status = jobsdb_find(db, q->host, q->number, sink, err);
    if (rows->count > 0)
        *final_s = rows->last_end_s;
    return status;
}

static int make(struct request *req, const void *context, struct slice *bytes, struct error *err)
{
    const struct database *database = database_of(req->config);
    struct packed_rows rows = { out_to_memory(req->arena) };
    struct sql *db = database_open(req, &jobsdb_source, NULL, database, err);
    int64_t final_s;
    if (!db || run_query(db, context, &rows, &final_s, err) < 0)
        return -1;
    database_asked_until(req, database, final_s);
    *bytes = out_contents(&rows.out);
    return 0;
}

static int ask(struct request *req, struct question q, struct job_records *records,
               struct error *err)
{
    q.host = q.host ? q.host : req->config->nersc_host;
    const char *key =
        arena_printf(req->arena, "jobsdb %d %" PRId64 " %" PRId64 " %" PRId64 " %s", (int)q.kind,
                     q.number, q.window.start_s, q.window.end_s, q.host ? q.host : "");
    const bool is_listing = q.kind == NEWEST || q.kind == BUSY_PERIODS;
    struct slice bytes;
    if ((is_listing ? request_memo_or_last : request_memo)(req, key, make, &q, &bytes, err) < 0)
        return -1;
    return job_unpack(req->arena, bytes, records, err);
}

/* Each row is a job of its own, and the last to complete wins. */
static int find(UNUSED const struct job_provider *self, struct request *req,
                const struct job_query *query, struct job_records *records, struct error *err)
{
    struct job_records rows = { 0 };
    if (query->parts.kind != JOB_ID_PLAIN)
        return 0;
    if (ask(req, (struct question){ ONE_JOB, query->system, query->parts.number }, &rows, err) < 0)
        return -1;
    vec_each(const struct job_record, row, &rows) {
        if (row->start_s == MISSING || job_record_overlaps(row, query->date, req->now_s)) {
            *vec_push(req->arena, records) = *row;
            break;
        }
    }
    return 0;
}

/* The table names no users. A user's jobs are those that their logs claim, and so have their
 * numbers in the selection. */
static int ask_part(struct request *req, const struct job_selection *part, struct job_sink sink,
                    struct error *err)
{
    const struct database *database = database_of(req->config);
    struct sql *db = database_open(req, &jobsdb_source, NULL, database, err);
    if (!db)
        return -1;
    /* A job gets its row when it ends, which may be days after a window that it ran in. */
    database_asked_until(req, database, part->window.end_s + INT64_C(14) * DAY_S);
    if (!part->is_narrow)
        return jobsdb_overlapping(db, part->system, part->window, sink, err);
    vec_each(const int64_t, number, &part->numbers)
        if (jobsdb_find(db, part->system, *number, sink, err) < 0)
            return -1;
    return 0;
}

static int find_runs(UNUSED const struct job_provider *self, struct request *req,
                     const struct job_selection *selection, struct job_sink sink, struct error *err)
{
    static const struct job_server server = { "jobsdb", INT32_MAX, ask_part };
    struct job_selection wanted = *selection;
    wanted.system = wanted.system ? wanted.system : req->config->nersc_host;
    if (wanted.is_narrow && wanted.numbers.count == 0)
        return 0;
    return job_fetch_runs(req, &server, &wanted, sink, err);
}

static int find_newest(UNUSED const struct job_provider *self, struct request *req,
                       struct job_refs *refs, struct error *err)
{
    struct job_records rows = { 0 };
    if (ask(req, (struct question){ NEWEST }, &rows, err) < 0)
        return -1;
    vec_each(const struct job_record, row, &rows) {
        const struct job_id id = job_id_of(row->id);
        if (id.number != MISSING && id.kind == JOB_ID_PLAIN)
            *vec_push(req->arena, refs) =
                (struct job_ref){ id.number, id.number, job_record_moment_s(row) };
    }
    return 0;
}

/* In two parts, so that the years before yesterday are gone through only once a day. */
static int find_days(UNUSED const struct job_provider *self, struct request *req, struct days *days,
                     struct error *err)
{
    const int64_t split_s = day_start_s(day_of(req->now_s) - 1);
    struct job_records periods = { 0 };
    if (ask(req, (struct question){ BUSY_PERIODS, .window = { 0, split_s } }, &periods, err) < 0 ||
        ask(req, (struct question){ BUSY_PERIODS, .window = { split_s, INT64_MAX } }, &periods,
            err) < 0)
        return -1;
    vec_each(const struct job_record, period, &periods)
        if (period->start_s != MISSING)
            job_days_add(req->arena, days, period->start_s, period->end_s);
    return 0;
}

static const struct job_provider jobsdb_provider = {
    .base = { PROVIDES_JOBS, "nersc_jobsdb", .rank = 90 },
    .yields_to_lists = true,
    .is_configured = is_configured,
    .find = find,
    .runs = find_runs,
    .newest = find_newest,
    .days = find_days,
};

static void check(struct checkup *checkup)
{
    struct request *req = checkup->req;
    const char *host = req->config->nersc_host;
    if (!database_is_set(database_of(req->config)))
        return;
    struct error err;
    struct packed_rows found = { out_to_memory(req->arena) };
    struct sql *db = database_open(req, &jobsdb_source, NULL, database_of(req->config), &err);
    if (!db || jobsdb_newest(db, host, 1, (struct job_sink){ pack_row, &found }, &err) < 0)
        checkup_report(checkup, NULL, SOURCE_FAILED, "%s", err.text);
    else if (found.count == 0)
        checkup_report(checkup, NULL, SOURCE_WARNING, "%s has no jobs%s%s", sql_name(db),
                       host ? " whose hostname is the nersc_host, " : "", host ? host : "");
    else
        checkup_report(
            checkup, NULL, SOURCE_OK, "%s: the newest job ended at %s", sql_name(db),
            time_text(found.last_end_s == INT64_MAX ? MISSING : found.last_end_s, TIME_ISO).text);
    if (found.count && found.last_end_s != INT64_MAX)
        checkup_age(checkup, NULL, found.last_end_s, ACTIVITY_LIMIT_S);
}

static int finish(struct setting_reader *reader, UNUSED const struct value *root, void *block)
{
    database_from_environment(reader, "NERSC_JOBSDB", block);
    return 0;
}

static const struct setting settings[] = {
    { "jobsdb", setting_database, 0, NULL,
      "NERSC's jobs database, as a server or an SQLite copy; NERSC_JOBSDB_HOST, _USER, _PASSWORD "
      "and _DB fill in what it lacks",
      SNAPSHOT_LEAVE },
    { 0 },
};

static int save(struct snapshot *snapshot, struct error *err)
{
    static const char file[] = "jobs.sqlite3";
    struct job_records records;
    if (!jobs_to_save(snapshot, &jobsdb_provider, file, &records))
        return 0;
    const char *path = snapshot_path(snapshot, file, err);
    if (!path || jobsdb_write(path, &records, err) < 0)
        return -1;
    snapshot_count(snapshot, path);
    snapshot_set(snapshot, snapshot_member(snapshot, &snapshot->config, "jobsdb", VALUE_OBJECT),
                 "sqlite", file);
    return 0;
}

extern const struct discovery jobsdb_discovery;

const struct source jobsdb_source = {
    .name = "jobsdb",
    .doc = "NERSC's jobs database",
    .settings = settings,
    .settings_size = sizeof(struct database),
    .finish = finish,
    .check = check,
    .discovery = &jobsdb_discovery,
    .providers = PROVIDERS(&jobsdb_provider.base),
    .save = save,
};
