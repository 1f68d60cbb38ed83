#include "cache/statement.h"

#include <math.h>

struct param param_int(int64_t value)
{
    return (struct param){ value == MISSING ? SQLITE_NULL : SQLITE_INTEGER, .integer = value };
}

struct param param_bits(uint64_t value)
{
    return (struct param){ SQLITE_INTEGER, .integer = (int64_t)value };
}

struct param param_real(double value)
{
    return (struct param){ isfinite(value) ? SQLITE_FLOAT : SQLITE_NULL, .real = value };
}

struct param param_text(const char *text)
{
    return (struct param){ text ? SQLITE_TEXT : SQLITE_NULL, .bytes = slice_of(text) };
}

struct param param_blob(struct slice bytes)
{
    return (struct param){ SQLITE_BLOB, .bytes = bytes };
}

void params_bind(sqlite3_stmt *statement, const struct param *params)
{
    int at = 1;
    for (const struct param *p = params; p && p->type; p++, at++) {
        if (p->type == SQLITE_INTEGER)
            sqlite3_bind_int64(statement, at, p->integer);
        else if (p->type == SQLITE_FLOAT)
            sqlite3_bind_double(statement, at, p->real);
        else if (p->type == SQLITE_TEXT)
            sqlite3_bind_text64(statement, at, p->bytes.data, p->bytes.size, SQLITE_STATIC,
                                SQLITE_UTF8);
        else if (p->type == SQLITE_BLOB)
            sqlite3_bind_blob64(statement, at, p->bytes.data, p->bytes.size, SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, at);
    }
}

int64_t column_int(sqlite3_stmt *row, int column)
{
    const bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    return is_null ? MISSING : sqlite3_column_int64(row, column);
}

const char *peek_text(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

const char *column_text(struct arena *arena, sqlite3_stmt *row, int column)
{
    return arena_strdup(arena, peek_text(row, column));
}

sqlite3_stmt *index_query(struct index *index, const char *sql, const struct param *params,
                          struct error *err)
{
    sqlite3_stmt *query = index_statement(index, sql, err);
    if (query)
        params_bind(query, params);
    return query;
}

int index_int(struct index *index, const char *sql, const struct param *params, int64_t *value,
              struct error *err)
{
    sqlite3_stmt *query = index_query(index, sql, params, err);
    const int found = index_step(index, query, err);
    if (found > 0 && value)
        *value = column_int(query, 0);
    sqlite3_reset(query);
    return found;
}

int index_run(struct index *index, const char *sql, const struct param *params, struct error *err)
{
    return index_int(index, sql, params, NULL, err);
}

int index_begin(struct index *index, struct error *err)
{
    return index_run(index, "BEGIN IMMEDIATE", NULL, err);
}

int index_end(struct index *index, int status, struct error *err)
{
    if (status >= 0 && index_run(index, "COMMIT", NULL, err) == 0)
        return 0;
    sqlite3_exec(index_db(index), "ROLLBACK", NULL, NULL, NULL);
    return -1;
}
