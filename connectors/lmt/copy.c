/* A window of an LMT database as an SQLite file, in the form that pytokio's caches have. */
#include "connectors/lmt/stamps.h"

#include "common/grid.h"
#include "common/out.h"

#include <math.h>
#include <sqlite3.h>
#include <stdio.h>

static const struct table {
    const char *name;
    const char *columns;
    const char *types; /* a letter for each column: integer, real or text */
    const char *key;
    const char *component; /* of a table that has a TS_ID; the others are copied whole */
    bool is_optional;      /* nothing reads it, so the source need not have it */
    const char *on_conflict;
} tables[] = {
    /* clang-format off */
    { "TIMESTAMP_INFO", "TS_ID, TIMESTAMP", "it", "TS_ID" },
    { "FILESYSTEM_INFO", "FILESYSTEM_ID, FILESYSTEM_NAME, FILESYSTEM_MOUNT_NAME, SCHEMA_VERSION",
      "ittr", "FILESYSTEM_ID", .is_optional = true },
    { "OST_INFO", "OST_ID, OSS_ID, OST_NAME, HOSTNAME, OFFLINE, DEVICE_NAME", "iittit", "OST_ID" },
    { "OSS_INFO", "OSS_ID, FILESYSTEM_ID, HOSTNAME, FAILOVERHOST", "iitt", "OSS_ID, HOSTNAME" },
    { "MDS_INFO", "MDS_ID, FILESYSTEM_ID, MDS_NAME, HOSTNAME, DEVICE_NAME", "iittt", "MDS_ID" },
    { "OPERATION_INFO", "OPERATION_ID, OPERATION_NAME, UNITS", "itt", "OPERATION_ID" },
    { "OST_VARIABLE_INFO",
      "VARIABLE_ID, VARIABLE_NAME, VARIABLE_LABEL, THRESH_TYPE, THRESH_VAL1, THRESH_VAL2",
      "ittirr", "VARIABLE_ID", .is_optional = true },
    { "MDS_VARIABLE_INFO",
      "VARIABLE_ID, VARIABLE_NAME, VARIABLE_LABEL, THRESH_TYPE, THRESH_VAL1, THRESH_VAL2",
      "ittirr", "VARIABLE_ID", .is_optional = true },
    { "OST_DATA", "OST_ID, TS_ID, READ_BYTES, WRITE_BYTES, PCT_CPU, "
      "KBYTES_FREE, KBYTES_USED, INODES_FREE, INODES_USED", "iiiiriiii", "OST_ID, TS_ID", "OST" },
    { "OSS_DATA", "OSS_ID, TS_ID, PCT_CPU, PCT_MEMORY", "iirr", "OSS_ID, TS_ID", "OSS" },
    { "MDS_DATA", "MDS_ID, TS_ID, PCT_CPU, KBYTES_FREE, KBYTES_USED, INODES_FREE, INODES_USED",
      "iiriiii", "MDS_ID, TS_ID", "MDS" },
    { "MDS_OPS_DATA", "MDS_ID, TS_ID, OPERATION_ID, SAMPLES, SUM, SUMSQUARES", "iiiiii",
      "MDS_ID, TS_ID, OPERATION_ID", "MDS",
      .on_conflict = "UPDATE SET SAMPLES = excluded.SAMPLES, SUM = excluded.SUM, "
                   "SUMSQUARES = excluded.SUMSQUARES "
                   "WHERE SAMPLES IS NULL OR excluded.SAMPLES > SAMPLES" },
    /* clang-format on */
};

#define STAMPS_TABLE 0 /* the index of TIMESTAMP_INFO */

struct copy {
    const struct lmt *lmt;
    const struct window *windows;
    size_t window_count;
    const char *path;
    sqlite3 *handle;
    sqlite3_stmt *inserts[COUNT_OF(tables)];
};

static int fail_copy(const struct copy *copy, struct error *err)
{
    return fail(err, EIO, "%s: %s", copy->path, sqlite3_errmsg(copy->handle));
}

static int execute(const struct copy *copy, const char *sql, struct error *err)
{
    return sqlite3_exec(copy->handle, sql, NULL, NULL, NULL) ? fail_copy(copy, err) : 0;
}

static int create_table(struct copy *copy, size_t index, struct error *err)
{
    const struct table *table = &tables[index];
    AUTO_ARENA struct arena arena = { 0 };
    const char *create = arena_printf(&arena, "CREATE TABLE %s (%s, PRIMARY KEY(%s))", table->name,
                                      table->columns, table->key);
    if (execute(copy, create, err) < 0)
        return -1;

    struct out insert = out_to_memory(&arena);
    out_printf(&insert, "INSERT INTO %s VALUES (?", table->name);
    for (size_t i = 1; table->types[i]; i++)
        out_str(&insert, ", ?");
    out_printf(&insert, ") ON CONFLICT (%s) DO %s", table->key,
               table->on_conflict ? table->on_conflict : "NOTHING");
    if (sqlite3_prepare_v2(copy->handle, out_contents(&insert).data, -1, &copy->inserts[index],
                           NULL))
        return fail_copy(copy, err);
    return 0;
}

static int insert_bound(const struct copy *copy, sqlite3_stmt *insert, struct error *err)
{
    const int status = sqlite3_step(insert) == SQLITE_DONE ? 0 : fail_copy(copy, err);
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
    return status;
}

/* What is left unbound is NULL. */
static int bind_column(struct sql *db, size_t column, char type, sqlite3_stmt *insert,
                       struct error *err)
{
    const int position = (int)column + 1;
    int64_t integer = MISSING;
    double real = (double)NAN;
    if ((type == 'i' && sql_integer(db, column, &integer, err) < 0) ||
        (type == 'r' && sql_real(db, column, &real, err) < 0))
        return -1;
    if (integer != MISSING) {
        sqlite3_bind_int64(insert, position, integer);
    } else if (!isnan(real)) {
        sqlite3_bind_double(insert, position, real);
    } else if (type == 't') {
        const struct slice text = sql_text(db, column);
        sqlite3_bind_text64(insert, position, text.data, text.size, SQLITE_STATIC, SQLITE_UTF8);
    }
    return 0;
}

static int copy_rows(const struct copy *copy, size_t index, struct error *err)
{
    const char *types = tables[index].types;
    int status;
    while ((status = sql_next(copy->lmt->db, err)) > 0) {
        for (size_t i = 0; types[i]; i++)
            if (bind_column(copy->lmt->db, i, types[i], copy->inserts[index], err) < 0)
                return -1;
        if (insert_bound(copy, copy->inserts[index], err) < 0)
            return -1;
    }
    return status;
}

static int copy_whole(const struct copy *copy, size_t index, struct error *err)
{
    const struct table *table = &tables[index];
    AUTO_ARENA struct arena arena = { 0 };
    const char *query = arena_printf(&arena, "SELECT %s FROM %s", table->columns, table->name);
    if (sql_query(copy->lmt->db, query, SQL_NO_ARGS, err) < 0)
        return table->is_optional && !error_is_outage(err) ? 0 : -1;
    return copy_rows(copy, index, err);
}

static int copy_stamps(const struct copy *copy, const struct lmt_stamps *stamps, struct error *err)
{
    sqlite3_stmt *insert = copy->inserts[STAMPS_TABLE];
    for (size_t i = 0; i < stamps->ids.count; i++) {
        const struct time_text wall = lmt_timestamp_text(stamps->times.items[i].wall_s);
        sqlite3_bind_int64(insert, 1, stamps->ids.items[i]);
        sqlite3_bind_text(insert, 2, wall.text, -1, SQLITE_STATIC);
        if (insert_bound(copy, insert, err) < 0)
            return -1;
    }
    return 0;
}

/* 1 if there was anything to copy. */
static int copy_hour(const struct copy *copy, struct window hour, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct lmt_stamps stamps;
    const int found = lmt_read_stamps(copy->lmt, hour, &arena, &stamps, err);
    if (found <= 0)
        return found;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct table *t = &tables[i];
        if (t->component &&
            (lmt_query_range(copy->lmt, t->columns, t->name, t->component, &stamps, err) < 0 ||
             copy_rows(copy, i, err) < 0))
            return -1;
    }
    return copy_stamps(copy, &stamps, err) < 0 ? -1 : 1;
}

static int copy_samples(const struct copy *copy, struct error *err)
{
    const int64_t step_s = copy->lmt->step_s;
    bool has_any = false;
    for (size_t i = 0; i < copy->window_count; i++) {
        const struct window *w = &copy->windows[i];
        const struct window span = { w->start_s, grid_ceiling(w->end_s, step_s) + step_s };
        struct window extent = { 0 };
        if (lmt_extent(copy->lmt, span, &extent, err) < 0)
            return -1;
        for (int64_t at_s = extent.start_s; at_s < extent.end_s; at_s += HOUR_S) {
            const struct window hour = { at_s, MIN(at_s + HOUR_S, extent.end_s) };
            const int found = copy_hour(copy, hour, err);
            if (found < 0)
                return -1;
            has_any |= found > 0;
        }
    }
    return has_any ? 0 : fail(err, ENOENT, "%s: no samples in that time", sql_name(copy->lmt->db));
}

static int write_database(struct copy *copy, const char *temp_path, struct error *err)
{
    if (sqlite3_open_v2(temp_path, &copy->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL))
        return fail_copy(copy, err);
    if (execute(copy, "PRAGMA journal_mode = OFF; BEGIN", err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (create_table(copy, i, err) < 0)
            return -1;
    if (copy_samples(copy, err) < 0)
        return -1;

    /* These come last, so that they include any component that was added during the copy. */
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        if (i != STAMPS_TABLE && !tables[i].component && copy_whole(copy, i, err) < 0)
            return -1;
    return execute(copy, "COMMIT", err);
}

int lmt_copy(const struct lmt *lmt, const struct window *windows, size_t count, const char *path,
             struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *temp_path =
        arena_printf(&arena, "%s%s.%d", *path == '/' ? "" : "./", path, getpid());
    struct copy copy = { lmt, windows, count, path };
    unlink(temp_path);
    int status = write_database(&copy, temp_path, err);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        sqlite3_finalize(copy.inserts[i]);
    sqlite3_close(copy.handle);
    if (status == 0 && rename(temp_path, path) < 0)
        status = fail_errno(err, "%s", path);
    if (status < 0)
        unlink(temp_path);
    return status;
}
