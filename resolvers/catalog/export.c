/* Writes a window's logs in pytokio's schema. Two more tables hold what that has no place for, so
 * that import.c gets back all that went in. The same logs always give the same bytes. */
#include "common/out.h"
#include "resolvers/catalog/copies.h"
#include "resolvers/catalog/store.h"
#include "resolvers/catalog/summary.h"

#include <inttypes.h>

#define HEADER_COLUMNS                                                               \
    "(log_id INTEGER PRIMARY KEY, filename CHAR UNIQUE, end_time INTEGER, exe CHAR," \
    " exename CHAR, jobid CHAR, nprocs INTEGER, start_time INTEGER, uid INTEGER,"    \
    " username CHAR, version CHAR, walltime INTEGER)"
#define HEADER_VALUES " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"

/* Without a journal, nothing beside the file is needed to open it on a read-only mount. */
static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;"
    "CREATE TABLE mounts (fs_id INTEGER PRIMARY KEY, mountpt CHAR UNIQUE, fsname CHAR);"
    "CREATE TABLE headers " HEADER_COLUMNS ";"
    "CREATE TABLE unreadable_logs " HEADER_COLUMNS ";"
    "CREATE TABLE log_details (log_id INTEGER PRIMARY KEY, name CHAR, system CHAR, path CHAR,"
    " size_bytes INTEGER, digest CHAR, modules CHAR, partial CHAR, filed_time INTEGER,"
    " problem CHAR, is_refused INTEGER, posix_bytes INTEGER, posix_time_s REAL,"
    " stdio_time_s REAL, io_read_bytes INTEGER, io_write_bytes INTEGER, io_time_s REAL,"
    " script CHAR);";

enum statement {
    ADD_MOUNT,
    ADD_HEADER,
    ADD_UNREADABLE,
    ADD_DETAILS,
    ADD_SUMMARY,
    STATEMENTS
};

struct export
{
    struct arena *arena;
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS];
    struct map mounts; /* to fs_id */
    int64_t log_id;
};

static void export_close(struct export *export)
{
    for (size_t i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(export->statements[i]);
    sqlite3_close(export->db);
}

static int fail_to_write(const struct export *export, struct error *err)
{
    return fail(err, EIO, "cannot write the index of Darshan logs in the cache: %s",
                sqlite3_errmsg(export->db));
}

static const char *summaries_table(struct arena *arena)
{
    struct out sql = out_to_memory(arena);
    out_str(&sql, "CREATE TABLE summaries (log_id INTEGER, fs_id INTEGER");
    for (size_t i = 0; i < CATALOG_COUNTS; i++)
        out_printf(&sql, ", %s INTEGER", summary_counts[i].name);
    for (size_t i = 0; i < CATALOG_STAMPS; i++)
        out_printf(&sql, ", %s REAL", summary_stamps[i].name);
    out_str(&sql, ", FOREIGN KEY (fs_id) REFERENCES mounts (fs_id),"
                  " FOREIGN KEY (log_id) REFERENCES headers (log_id), UNIQUE (log_id, fs_id))");
    return out_contents(&sql).data;
}

static const char *summaries_insert(struct arena *arena)
{
    struct out sql = out_to_memory(arena);
    out_str(&sql, "INSERT INTO summaries VALUES (?, ?");
    for (size_t i = 0; i < CATALOG_COUNTS + CATALOG_STAMPS; i++)
        out_str(&sql, ", ?");
    out_str(&sql, ")");
    return out_contents(&sql).data;
}

static int export_open(struct export *export, const char *file, struct error *err)
{
    const char *const texts[STATEMENTS] = {
        [ADD_MOUNT] = "INSERT INTO mounts VALUES (?, ?, ?)",
        [ADD_HEADER] = "INSERT INTO headers" HEADER_VALUES,
        [ADD_UNREADABLE] = "INSERT INTO unreadable_logs" HEADER_VALUES,
        [ADD_DETAILS] = "INSERT INTO log_details VALUES"
                        " (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [ADD_SUMMARY] = summaries_insert(export->arena),
    };
    if (sqlite3_open_v2(file, &export->db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK ||
        sqlite3_exec(export->db, schema, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_exec(export->db, summaries_table(export->arena), NULL, NULL, NULL) != SQLITE_OK)
        return fail_to_write(export, err);
    for (size_t i = 0; i < STATEMENTS; i++)
        if (sqlite3_prepare_v2(export->db, texts[i], -1, &export->statements[i], NULL) != SQLITE_OK)
            return fail_to_write(export, err);
    return 0;
}

/* 1 if a row was added. */
static int add(struct export *export, enum statement which, const struct param *params,
               struct error *err)
{
    sqlite3_stmt *statement = export->statements[which];
    params_bind(statement, params);
    const int added = sqlite3_step(statement) == SQLITE_DONE ? sqlite3_changes(export->db)
                                                             : fail_to_write(export, err);
    sqlite3_reset(statement);
    return added;
}

static int add_usage(struct export *export, const struct catalog_usage *usage, struct error *err)
{
    const size_t next_id = export->mounts.count + 1;
    const size_t fs_id =
        map_intern(export->arena, &export->mounts, slice_of(usage->mount), next_id);
    if (fs_id == next_id &&
        add(export, ADD_MOUNT,
            PARAMS(param_bits(fs_id), param_text(usage->mount), param_text(usage->filesystem)),
            err) < 0)
        return -1;

    struct param params[2 + CATALOG_COUNTS + CATALOG_STAMPS + 1] = { param_int(export->log_id),
                                                                     param_bits(fs_id) };
    for (size_t i = 0; i < CATALOG_COUNTS; i++)
        params[2 + i] = param_int(usage->counts[i]);
    for (size_t i = 0; i < CATALOG_STAMPS; i++)
        params[2 + CATALOG_COUNTS + i] = param_real(usage->stamps_s[i]);
    return add(export, ADD_SUMMARY, params, err);
}

/* A log without a known user goes by its uid elsewhere, but here that has its own column. */
static const char *username_of(const struct catalog_log *log)
{
    int64_t number;
    return slice_to_i64(slice_of(log->user), &number) && number == log->uid ? NULL : log->user;
}

/* `filename` must be unique, so a repeated one gets the log's id after it. */
static int add_header(struct export *export, struct arena *scratch, const struct catalog_log *log,
                      struct error *err)
{
    int added = 0;
    for (const char *name = log->name; added == 0;) {
        added = add(export, log->problem ? ADD_UNREADABLE : ADD_HEADER,
                    PARAMS(param_int(export->log_id), param_text(name), param_int(log->end_s),
                           param_text(log->exe), param_text(catalog_base_name(log->exe)),
                           param_int(log->jobid), param_int(log->nprocs), param_int(log->start_s),
                           param_int(log->uid), param_text(username_of(log)),
                           param_text(log->version), param_int(log->walltime_s)),
                    err);
        if (added == 0)
            name = arena_printf(scratch, "%s~%" PRId64, name, export->log_id);
    }
    return added;
}

static int add_details(struct export *export, struct arena *scratch, const struct catalog_log *log,
                       struct error *err)
{
    const struct catalog_summary summary = log->summary ? *log->summary : summary_blank();
    const char *digest = log->digest ? arena_printf(scratch, "%016" PRIx64, log->digest) : NULL;
    return add(
        export, ADD_DETAILS,
        PARAMS(param_int(export->log_id), param_text(log->name), param_text(log->system),
               param_text(log->path ? log->path : log->indexed_path), param_int(log->size_bytes),
               param_text(digest), param_text(catalog_module_keys(scratch, log->modules)),
               param_text(catalog_module_keys(scratch, log->partial)), param_int(log->filed_s),
               param_text(error_unmark(arena_strdup(scratch, log->problem))),
               param_int(log->is_refused), param_int(summary.posix_bytes),
               param_real(summary.posix_time_s), param_real(summary.stdio_time_s),
               param_int(summary.io.read_bytes), param_int(summary.io.write_bytes),
               param_real(summary.io.time_s), param_text(catalog_script(log))),
        err);
}

static int add_day(void *context, struct arena *scratch, const struct catalog_logs *logs,
                   struct error *err)
{
    struct export *export = context;
    vec_each(const struct catalog_log, log, logs) {
        export->log_id++;
        if (add_header(export, scratch, log, err) < 0 || add_details(export, scratch, log, err) < 0)
            return -1;
        for (size_t i = 0; log->summary && i < log->summary->usage.count; i++)
            if (add_usage(export, &log->summary->usage.items[i], err) < 0)
                return -1;
    }
    return 0;
}

static int export_commit(struct export *export, struct error *err)
{
    if (sqlite3_exec(export->db, "COMMIT", NULL, NULL, NULL) != SQLITE_OK)
        return fail_to_write(export, err);
    return 0;
}

int catalog_export(struct request *req, struct window window, const char *file, struct error *err)
{
    CLEANUP(export_close) struct export export = { req->arena };
    const struct catalog_selection selection = { window, .with_summaries = true };
    if (export_open(&export, file, err) < 0 ||
        catalog_each_day(req, &selection, add_day, &export, err) < 0)
        return -1;
    return export_commit(&export, err);
}

int catalog_export_logs(struct request *req, struct catalog_logs *logs, const char *file,
                        struct error *err)
{
    CLEANUP(export_close) struct export export = { req->arena };
    catalog_sort_by_start(logs);
    if (catalog_summarize(req, req->arena, logs, err) < 0 || export_open(&export, file, err) < 0 ||
        add_day(&export, req->arena, logs, err) < 0)
        return -1;
    return export_commit(&export, err);
}
