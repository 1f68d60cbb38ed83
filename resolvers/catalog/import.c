#include "resolvers/catalog/import.h"

#include "connectors/sql/sql.h"
#include "resolvers/catalog/summary.h"

#include <inttypes.h>
#include <math.h>

enum {
    BATCH_LOGS = 2048,
};

/* The columns that are read, before those of `summaries`. Files differ in their order, and in which
 * they have at all. */
enum column {
    LOG_ID,
    FILENAME,
    JOBID,
    UID,
    USERNAME,
    NPROCS,
    START_TIME,
    END_TIME,
    WALLTIME,
    EXE,
    VERSION,
    NAME,
    SYSTEM,
    PATH,
    SIZE_BYTES,
    DIGEST,
    MODULES,
    PARTIAL,
    FILED_TIME,
    PROBLEM,
    IS_REFUSED,
    POSIX_BYTES,
    POSIX_TIME_S,
    STDIO_TIME_S,
    IO_READ_BYTES,
    IO_WRITE_BYTES,
    IO_TIME_S,
    SCRIPT,
    MOUNTPT,
    FSNAME,
    FIRST_COUNT,
    FIRST_STAMP = FIRST_COUNT + CATALOG_COUNTS,
};

static const char *const column_names[FIRST_COUNT] = {
    [LOG_ID] = "headers.log_id",
    [FILENAME] = "headers.filename",
    [JOBID] = "headers.jobid",
    [UID] = "headers.uid",
    [USERNAME] = "headers.username",
    [NPROCS] = "headers.nprocs",
    [START_TIME] = "headers.start_time",
    [END_TIME] = "headers.end_time",
    [WALLTIME] = "headers.walltime",
    [EXE] = "headers.exe",
    [VERSION] = "headers.version",
    [NAME] = "log_details.name",
    [SYSTEM] = "log_details.system",
    [PATH] = "log_details.path",
    [SIZE_BYTES] = "log_details.size_bytes",
    [DIGEST] = "log_details.digest",
    [MODULES] = "log_details.modules",
    [PARTIAL] = "log_details.partial",
    [FILED_TIME] = "log_details.filed_time",
    [PROBLEM] = "log_details.problem",
    [IS_REFUSED] = "log_details.is_refused",
    [POSIX_BYTES] = "log_details.posix_bytes",
    [POSIX_TIME_S] = "log_details.posix_time_s",
    [STDIO_TIME_S] = "log_details.stdio_time_s",
    [IO_READ_BYTES] = "log_details.io_read_bytes",
    [IO_WRITE_BYTES] = "log_details.io_write_bytes",
    [IO_TIME_S] = "log_details.io_time_s",
    [SCRIPT] = "log_details.script",
    [MOUNTPT] = "mounts.mountpt",
    [FSNAME] = "mounts.fsname",
};

static const char *const needed_columns[] = {
    "headers.log_id",       "headers.filename",        "headers.start_time",
    "mounts.fs_id",         "mounts.mountpt",          "summaries.log_id",
    "summaries.bytes_read", "summaries.bytes_written", "summaries.fs_id",
};

struct entry {
    int64_t log_id;
    struct catalog_log log;
    struct catalog_summary summary;
};

struct import {
    struct catalog *catalog;
    const struct catalog_folder *file;
    struct arena arena;
    struct sql *db;
    struct names columns; /* that the file has, as table.column */

    struct arena batch_arena;
    VEC(struct entry) batch;
    int64_t count;
    bool is_index_error; /* the cache's index failed, and not the file */
};

static void import_free(struct import *import)
{
    arena_free(&import->batch_arena);
    arena_free(&import->arena);
}

/* Rows wait under this folder, which no query joins, until all of them can appear at once. */
static int64_t staging_of(const struct catalog_folder *file)
{
    return -file->id;
}

/* Only tables are read, since a view could compute for ever. */
static int read_columns(struct import *import, struct error *err)
{
    if (sql_query(import->db,
                  "SELECT t.name || '.' || c.name FROM sqlite_master AS t,"
                  " pragma_table_info(t.name) AS c WHERE t.type = 'table'",
                  SQL_NO_ARGS, err) < 0)
        return -1;
    int more;
    while ((more = sql_next(import->db, err)) > 0)
        names_add(&import->arena, &import->columns,
                  slice_dup(&import->arena, sql_text(import->db, 0)));

    for (size_t i = 0; more == 0 && i < COUNT_OF(needed_columns); i++)
        if (!names_contain(&import->columns, needed_columns[i]))
            return fail(err, EIO, "%s: not an index of Darshan logs, since it lacks %s",
                        import->file->path, needed_columns[i]);
    return more;
}

static void select_column(struct import *import, struct names *selected, const char *name)
{
    names_add(&import->arena, selected, names_contain(&import->columns, name) ? name : "NULL");
}

/* One row for each log and mount. `table` is `headers`, or another with its columns. */
static const char *query_of(struct import *import, const char *table)
{
    struct arena *arena = &import->arena;
    struct names selected = { 0 };
    for (size_t i = 0; i < FIRST_COUNT; i++)
        select_column(import, &selected, column_names[i]);
    for (size_t i = 0; i < CATALOG_COUNTS; i++)
        select_column(import, &selected,
                      arena_printf(arena, "summaries.%s", summary_counts[i].name));
    for (size_t i = 0; i < CATALOG_STAMPS; i++)
        select_column(import, &selected,
                      arena_printf(arena, "summaries.%s", summary_stamps[i].name));

    const bool has_details = names_contain(&import->columns, "log_details.log_id");
    return arena_printf(arena,
                        "SELECT %s FROM %s AS headers %s LEFT JOIN summaries USING (log_id)"
                        " LEFT JOIN mounts USING (fs_id) ORDER BY headers.log_id, summaries.rowid",
                        names_join(arena, &selected, ", "), table,
                        has_details ? "LEFT JOIN log_details USING (log_id)" : "");
}

static const char *text_at(struct import *import, enum column column)
{
    const struct slice text = sql_text(import->db, column);
    return text.size ? slice_dup(&import->batch_arena, text) : NULL;
}

static int read_numbers(struct import *import, struct entry *entry, struct error *err)
{
    struct catalog_log *log = &entry->log;
    const struct {
        enum column column;
        int64_t *value;
    } integers[] = {
        { UID, &log->uid },
        { NPROCS, &log->nprocs },
        { START_TIME, &log->start_s },
        { END_TIME, &log->end_s },
        { SIZE_BYTES, &log->size_bytes },
        { FILED_TIME, &log->filed_s },
        { POSIX_BYTES, &entry->summary.posix_bytes },
        { IO_READ_BYTES, &entry->summary.io.read_bytes },
        { IO_WRITE_BYTES, &entry->summary.io.write_bytes },
    };
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        if (sql_integer(import->db, integers[i].column, integers[i].value, err) < 0)
            return -1;

    double walltime_s;
    if (sql_real(import->db, WALLTIME, &walltime_s, err) < 0 ||
        sql_real(import->db, POSIX_TIME_S, &entry->summary.posix_time_s, err) < 0 ||
        sql_real(import->db, STDIO_TIME_S, &entry->summary.stdio_time_s, err) < 0 ||
        sql_real(import->db, IO_TIME_S, &entry->summary.io.time_s, err) < 0)
        return -1;
    entry->summary.io.least_time_s = entry->summary.io.time_s;
    log->walltime_s = fabs(walltime_s) < (double)CATALOG_LAST_S ? (int64_t)walltime_s : MISSING;
    if (!slice_to_i64(sql_text(import->db, JOBID), &log->jobid))
        log->jobid = MISSING;
    if (!slice_to_hex(sql_text(import->db, DIGEST), &log->digest))
        log->digest = 0;
    return 0;
}

/* The problem starts with the log's path at the site that wrote the file. That path need not lie in
 * any of our log folders, so it is marked as private. */
static const char *problem_of(struct import *import, const char *path)
{
    const char *problem = text_at(import, PROBLEM);
    struct slice reason = slice_of(problem);
    if (!problem || !path || !slice_eat(&reason, path))
        return problem ? arena_strdup(&import->batch_arena, error_private(problem).text) : NULL;
    return arena_printf(&import->batch_arena, "%s%s", error_private(path).text, reason.data);
}

static void read_texts(struct import *import, struct catalog_log *log)
{
    const char *name = text_at(import, NAME), *system = text_at(import, SYSTEM);
    log->name = name ? name : text_at(import, FILENAME);
    log->system = system ? system : import->file->root->template.key;
    log->user = text_at(import, USERNAME);
    log->exe = text_at(import, EXE);
    log->app = text_at(import, SCRIPT);
    if (!log->app)
        log->app = catalog_own_app(&import->batch_arena, log->exe);
    log->version = text_at(import, VERSION);
    log->indexed_path = text_at(import, PATH);
    log->problem = problem_of(import, log->indexed_path);
    log->problem_code = log->problem ? EIO : 0;
    log->modules = modules_of_keys(sql_text(import->db, MODULES));
    log->partial = modules_of_keys(sql_text(import->db, PARTIAL));
    log->is_refused = slice_is(sql_text(import->db, IS_REFUSED), "1");
}

static int read_header(struct import *import, struct entry *entry, struct error *err)
{
    struct catalog_log *log = &entry->log;
    if (read_numbers(import, entry, err) < 0)
        return -1;
    read_texts(import, log);
    if (log->start_s != MISSING)
        log->filed_s = log->start_s;
    if (log->end_s == 0 || (log->end_s != MISSING && log->end_s < log->start_s))
        log->end_s = log->walltime_s = MISSING; /* the program never shut down */
    if (!window_holds(CATALOG_ALL_TIME, log->end_s))
        log->end_s = MISSING;
    if (!log->name || !window_holds(CATALOG_ALL_TIME, log->filed_s))
        return fail(err, EIO, "%s: log %" PRId64 " lacks a filename or a sound start_time",
                    import->file->path, entry->log_id);
    log->folder = staging_of(import->file);
    log->is_dated = log->is_settled = log->has_trusted_owner = true;
    return 0;
}

/* pytokio keeps Darshan's 0 for "never" and -1 for "not measured" as if they were values. */
static int read_usage(struct import *import, struct entry *entry, struct error *err)
{
    struct catalog_usage usage = usage_blank(text_at(import, MOUNTPT));
    if (!usage.mount)
        return 0;
    usage.filesystem = text_at(import, FSNAME);
    for (size_t i = 0; i < CATALOG_COUNTS; i++) {
        if (sql_integer(import->db, FIRST_COUNT + i, &usage.counts[i], err) < 0)
            return -1;
        if (usage.counts[i] < 0)
            usage.counts[i] = MISSING;
    }
    for (size_t i = 0; i < CATALOG_STAMPS; i++) {
        if (sql_real(import->db, FIRST_STAMP + i, &usage.stamps_s[i], err) < 0)
            return -1;
        if (usage.stamps_s[i] <= 0)
            usage.stamps_s[i] = NAN;
    }
    *vec_push(&import->batch_arena, &entry->summary.usage) = usage;
    return 0;
}

static int write_entry(struct catalog *catalog, const struct entry *entry, int64_t serial,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct catalog_log log = entry->log;
    struct catalog_summary summary = entry->summary;
    const bool has_records =
        summary.usage.count > 0 || !isnan(summary.posix_time_s) || !isnan(summary.stdio_time_s);
    if (has_records && !summary_total(&summary))
        summary.read_bytes = summary.write_bytes = MISSING;

    /* Rows are unique by name, which those of an index file need not be. */
    log.name = arena_printf(&scratch, "%" PRId64 "/%s", serial, log.name);
    if (store_put_log(catalog, &log, 0, err) < 0)
        return -1;
    return index_run(catalog->index, "INSERT INTO summaries VALUES (?, ?)",
                     PARAMS(param_int(log.row), param_blob(summary_pack(&scratch, &summary))), err);
}

static int write_batch(const struct import *import, struct error *err)
{
    int64_t serial = import->count - (int64_t)import->batch.count;
    vec_each(const struct entry, entry, &import->batch)
        if (write_entry(import->catalog, entry, serial++, err) < 0)
            return -1;
    return 0;
}

static int flush(struct import *import, struct error *err)
{
    if (INDEX_TRANSACTION(import->catalog->index, write_batch(import, err), err) < 0) {
        import->is_index_error = true;
        return -1;
    }
    arena_free(&import->batch_arena);
    memset(&import->batch, 0, sizeof import->batch);
    return folder_enter(import->catalog, import->file, err);
}

static int start_entry(struct import *import, int64_t log_id, struct error *err)
{
    if (import->batch.count == BATCH_LOGS && flush(import, err) < 0)
        return -1;
    if (++import->count > CATALOG_MAX_ENTRIES)
        return fail(err, EFBIG, "%s: more than %d logs", import->file->path, CATALOG_MAX_ENTRIES);
    struct entry *entry = vec_push(&import->batch_arena, &import->batch);
    *entry = (struct entry){ log_id, catalog_log_blank(), summary_blank() };
    return read_header(import, entry, err);
}

static int read_table(struct import *import, const char *table, struct error *err)
{
    if (sql_query(import->db, query_of(import, table), SQL_NO_ARGS, err) < 0)
        return -1;
    int more;
    while ((more = sql_next(import->db, err)) > 0) {
        int64_t log_id;
        if (sql_integer(import->db, LOG_ID, &log_id, err) < 0)
            return -1;
        const size_t count = import->batch.count;
        const bool is_new = count == 0 || import->batch.items[count - 1].log_id != log_id;
        if ((is_new && start_entry(import, log_id, err) < 0) ||
            read_usage(import, &import->batch.items[import->batch.count - 1], err) < 0)
            return -1;
    }
    return more < 0 ? -1 : flush(import, err);
}

static int read_file(struct import *import, struct stat *st, struct error *err)
{
    const char *path = import->file->path;
    if (stat(path, st) < 0)
        return fail_errno(err, "%s", path);
    if (!S_ISREG(st->st_mode))
        return fail(err, EIO, "%s: not a file; darshan_index_files names SQLite files", path);

    const int64_t timeout_ms = config_io_timeout_ms(import->catalog->req->config);
    import->db = sql_open_file(&import->arena, path, timeout_ms, err);
    if (!import->db || read_columns(import, err) < 0 || read_table(import, "headers", err) < 0)
        return -1;
    if (!names_contain(&import->columns, "unreadable_logs.log_id"))
        return 0;
    return read_table(import, "unreadable_logs", err);
}

static int drop_rows(struct catalog *catalog, int64_t folder, struct error *err)
{
    return index_run(catalog->index, "DELETE FROM logs WHERE folder = ?", PARAMS(param_int(folder)),
                     err);
}

static int publish(struct catalog *catalog, const struct catalog_folder *file, struct error *err)
{
    if (drop_rows(catalog, file->id, err) < 0)
        return -1;
    return index_run(catalog->index, "UPDATE logs SET folder = ? WHERE folder = ?",
                     PARAMS(param_int(file->id), param_int(staging_of(file))), err);
}

int folder_import(struct catalog *catalog, const struct catalog_folder *file,
                  struct folder_outcome *outcome, struct error *err)
{
    CLEANUP(import_free) struct import import = { catalog, file };
    struct stat st;
    if (drop_rows(catalog, staging_of(file), err) < 0)
        return -1;
    if (read_file(&import, &st, err) == 0) {
        const bool is_fresh = request_mtime_is_fresh(catalog->req, &st);
        *outcome = (struct folder_outcome){ is_fresh ? 0 : catalog_fingerprint(&st), import.count };
        return INDEX_TRANSACTION(catalog->index, publish(catalog, file, err), err);
    }
    if (import.is_index_error || error_is_outage(err))
        return -1;
    *outcome = (struct folder_outcome){ .problem = arena_strdup(catalog->req->arena, err->text),
                                        .is_required = true };
    return drop_rows(catalog, staging_of(file), err) < 0 ? -1 : drop_rows(catalog, file->id, err);
}
