#include "connectors/jobsdb.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>

#define SELECT_JOBS "SELECT stepid, hostname, start, completion, numnodes FROM summary"
#define OF_HOST " WHERE (? = '' OR hostname = ?)"
#define HOST_ARGS(host) sql_str((host) ? (host) : ""), sql_str((host) ? (host) : "")

/* A job that never started may have a time of 0. */
static int read_time(struct sql *db, size_t column, int64_t *at_s, struct error *err)
{
    if (sql_integer(db, column, at_s, err) < 0)
        return -1;
    if (*at_s >= LAST_TIME_S)
        return fail(err, EIO, "%s: %" PRId64 " is not a time in seconds", sql_name(db), *at_s);
    *at_s = *at_s > 0 ? *at_s : MISSING;
    return 0;
}

static int read_row(struct arena *arena, struct sql *db, struct job_record *record,
                    struct error *err)
{
    *record = job_record_blank();
    struct slice id = sql_text(db, 0);
    slice_cut(id, ".", &id, NULL);
    record->id = record->raw_id = slice_dup(arena, id);
    const struct slice host = sql_text(db, 1);
    record->system = host.size > 0 ? slice_dup(arena, host) : NULL;

    if (read_time(db, 2, &record->start_s, err) < 0 || read_time(db, 3, &record->end_s, err) < 0 ||
        sql_integer(db, 4, &record->node_count, err) < 0)
        return -1;
    if (record->node_count < 0 || record->node_count > UINT32_MAX)
        record->node_count = MISSING;
    return 0;
}

static int run(struct sql *db, const char *query, struct sql_args args, struct job_sink sink,
               struct error *err)
{
    if (sql_query(db, query, args, err) < 0)
        return -1;
    AUTO_ARENA struct arena scratch = { 0 };
    int more;
    for (size_t rows = 1; (more = sql_next(db, err)) > 0; rows++) {
        struct job_record record;
        if (read_row(&scratch, db, &record, err) < 0 || sink.take(sink.context, &record, err) < 0)
            return -1;
        if (rows % 1024 == 0)
            arena_free(&scratch);
    }
    return more;
}

/* Each engine is asked in the way that lets it use the key: SQLite's LIKE ignores case and so
 * cannot, and a server's collation may not put '/' next after '.'. */
int jobsdb_find(struct sql *db, const char *host, int64_t number, struct job_sink sink,
                struct error *err)
{
    char from[32], to[32];
    snprintf(from, sizeof from, sql_is_file(db) ? "%" PRId64 "." : "%" PRId64 ".%%", number);
    snprintf(to, sizeof to, "%" PRId64 "/", number);
    if (sql_is_file(db))
        return run(db,
                   SELECT_JOBS OF_HOST " AND stepid >= ? AND stepid < ? ORDER BY completion DESC",
                   SQL_ARGS(HOST_ARGS(host), sql_str(from), sql_str(to)), sink, err);
    return run(db, SELECT_JOBS OF_HOST " AND stepid LIKE ? ORDER BY completion DESC",
               SQL_ARGS(HOST_ARGS(host), sql_str(from)), sink, err);
}

int jobsdb_overlapping(struct sql *db, const char *host, struct window window, struct job_sink sink,
                       struct error *err)
{
    return run(db, SELECT_JOBS OF_HOST " AND completion >= ? AND start < ?",
               SQL_ARGS(HOST_ARGS(host), sql_int(window.start_s), sql_int(window.end_s)), sink,
               err);
}

int jobsdb_newest(struct sql *db, const char *host, int64_t limit, struct job_sink sink,
                  struct error *err)
{
    return run(db, SELECT_JOBS OF_HOST " ORDER BY start DESC LIMIT ?",
               SQL_ARGS(HOST_ARGS(host), sql_int(limit)), sink, err);
}

int jobsdb_busy_periods(struct sql *db, const char *host, struct window window,
                        struct job_sink sink, struct error *err)
{
    return run(db,
               "SELECT '', '', MIN(start), MAX(completion), NULL FROM summary" OF_HOST
               " AND completion >= ? AND completion < ? AND start > 0 GROUP BY start - start % 900",
               SQL_ARGS(HOST_ARGS(host), sql_int(window.start_s), sql_int(window.end_s)), sink,
               err);
}

/* A row's key is its job's id and then a dot; what follows that is not read, and not kept. */
static const char schema[] =
    "PRAGMA journal_mode = OFF; BEGIN;"
    "CREATE TABLE summary (stepid TEXT, hostname TEXT, start INTEGER, completion INTEGER,"
    " numnodes INTEGER);"
    "CREATE UNIQUE INDEX by_id ON summary (stepid, ifnull(start, 0), ifnull(completion, 0));";

static bool insert_record(sqlite3_stmt *insert, const struct job_record *record)
{
    const int64_t numbers[] = { record->start_s, record->end_s, record->node_count };
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
    sqlite3_bind_text(insert, 1, record->id, -1, SQLITE_STATIC);
    sqlite3_bind_text(insert, 2, record->system, -1, SQLITE_STATIC);
    for (int i = 0; i < (int)COUNT_OF(numbers); i++)
        if (numbers[i] != MISSING)
            sqlite3_bind_int64(insert, 3 + i, numbers[i]);
    return sqlite3_step(insert) == SQLITE_DONE;
}

int jobsdb_write(const char *path, const struct job_records *records, struct error *err)
{
    sqlite3 *db = NULL;
    sqlite3_stmt *insert = NULL;
    bool is_ok = sqlite3_open(path, &db) == SQLITE_OK &&
                 sqlite3_exec(db, schema, NULL, NULL, NULL) == SQLITE_OK &&
                 sqlite3_prepare_v2(db,
                                    "INSERT OR IGNORE INTO summary"
                                    " VALUES (?1 || '.' || ifnull(?2, ''), ?2, ?3, ?4, ?5)",
                                    -1, &insert, NULL) == SQLITE_OK;
    for (size_t i = 0; is_ok && i < records->count; i++)
        is_ok = insert_record(insert, &records->items[i]);
    is_ok = is_ok && sqlite3_exec(db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK;
    if (!is_ok)
        error_set(err, EIO, "cannot write %s: %s", path, sqlite3_errmsg(db));
    sqlite3_finalize(insert);
    sqlite3_close(db);
    return is_ok ? 0 : -1;
}
