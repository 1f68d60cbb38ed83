/* The SQLite side of sql.h. */
#include "connectors/sql/driver.h"

#include <limits.h>
#include <math.h>
#include <sqlite3.h>

struct file {
    struct sql sql;
    sqlite3 *handle;
    sqlite3_stmt *statement; /* NULL between queries */
};

static int fail_sqlite(const struct file *file, struct error *err)
{
    const int status = sqlite3_errcode(file->handle);
    const int cause = sqlite3_system_errno(file->handle);
    if (status == SQLITE_CANTOPEN && cause)
        return fail(err, EIO, "%s: %s", file->sql.name, strerror(cause));
    return fail(err, status == SQLITE_BUSY ? ETIMEDOUT : EIO, "%s: %s", file->sql.name,
                sqlite3_errmsg(file->handle));
}

static void end_query(struct file *file)
{
    sqlite3_finalize(file->statement);
    file->statement = NULL;
}

static int bind_arg(sqlite3_stmt *statement, int position, struct sql_arg arg)
{
    if (!arg.text)
        return sqlite3_bind_int64(statement, position, arg.integer);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): SQLITE_TRANSIENT is such a cast */
    return sqlite3_bind_text(statement, position, arg.text, -1, SQLITE_TRANSIENT);
}

static int file_query(struct sql *db, const char *query, struct sql_args args, struct error *err)
{
    struct file *file = (struct file *)db;
    end_query(file);
    if (sqlite3_prepare_v2(file->handle, query, -1, &file->statement, NULL) != SQLITE_OK)
        return fail_sqlite(file, err);
    for (size_t i = 0; i < args.count; i++)
        if (bind_arg(file->statement, (int)i + 1, args.items[i]) != SQLITE_OK)
            return fail_sqlite(file, err);
    db->column_count = (size_t)sqlite3_column_count(file->statement);
    return 0;
}

static int file_next(struct sql *db, struct error *err)
{
    struct file *file = (struct file *)db;
    if (!file->statement)
        return 0;
    const int step = sqlite3_step(file->statement);
    if (step == SQLITE_ROW)
        return 1;
    const int status = step == SQLITE_DONE ? 0 : fail_sqlite(file, err);
    end_query(file);
    return status;
}

static sqlite3_value *value_at(struct sql *db, size_t column)
{
    return sqlite3_column_value(((struct file *)db)->statement, (int)column);
}

static struct slice file_text(struct sql *db, size_t column)
{
    sqlite3_value *value = value_at(db, column);
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return (struct slice){ 0 };
    const char *text = (const char *)sqlite3_value_text(value);
    return text ? (struct slice){ text, (size_t)sqlite3_value_bytes(value) } : slice_of("");
}

/* Columns without a type keep whatever they were given, and some writers give 7.0 for 7. */
static bool file_integer(struct sql *db, size_t column, int64_t *integer)
{
    sqlite3_value *value = value_at(db, column);
    const int type = sqlite3_value_type(value);
    if (type == SQLITE_FLOAT) {
        const double real = sqlite3_value_double(value);
        if (real != floor(real) || fabs(real) >= 0x1p63)
            return false;
    } else if (type != SQLITE_INTEGER) {
        return false;
    }
    *integer = sqlite3_value_int64(value);
    return true;
}

static bool file_real(struct sql *db, size_t column, double *real)
{
    sqlite3_value *value = value_at(db, column);
    const int type = sqlite3_value_type(value);
    if (type != SQLITE_FLOAT && type != SQLITE_INTEGER)
        return false;
    *real = sqlite3_value_double(value);
    return isfinite(*real);
}

static const char *file_column_name(struct sql *db, size_t column)
{
    return sqlite3_column_name(((struct file *)db)->statement, (int)column);
}

static const struct sql_driver driver = {
    file_query, file_next, file_text, file_integer, file_real, file_column_name, .is_file = true,
};

static void close_file(void *argument)
{
    struct file *file = argument;
    end_query(file);
    sqlite3_close(file->handle);
}

struct sql *sql_open_file(struct arena *arena, const char *path, int64_t timeout_ms,
                          struct error *err)
{
    struct file *file = arena_new(arena, struct file);
    file->sql = (struct sql){ &driver, arena_strdup(arena, path) };
    arena_defer(arena, close_file, file);

    /* Some relative names, such as :memory: and file:x, would mean something else to SQLite. */
    const char *literal = path[0] == '/' ? path : arena_printf(arena, "./%s", path);
    if (sqlite3_open_v2(literal, &file->handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL)) {
        fail_sqlite(file, err);
        return NULL;
    }
    sqlite3_busy_timeout(file->handle, (int)MIN(timeout_ms, INT_MAX));
    sqlite3_db_config(file->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
#ifdef SQLITE_DBCONFIG_TRUSTED_SCHEMA /* since SQLite 3.31 */
    sqlite3_db_config(file->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
#endif
    return &file->sql;
}
