/* sql.h: rows streamed from a MySQL or MariaDB server, or from an SQLite file, read-only.
 *
 *     if (sql_query(db, "SELECT name, size FROM t WHERE id = ?", SQL_ARGS(sql_int(7)), err) < 0)
 *         return -1;
 *     while ((status = sql_next(db, err)) > 0)
 *         use(sql_text(db, 0));
 *     return status;
 *
 * A handle has one query in progress, belongs to one thread and is closed with its arena. A server
 * that is down or disconnects is EHOSTUNREACH, one that stays silent is ETIMEDOUT, and whatever
 * else goes wrong is EIO. Every sentence starts with the handle's name. */
#pragma once

#include "common/error.h"
#include "common/slice.h"

struct sql;

/* Text that is not given is NULL. One of `host` and `socket` is needed. */
struct sql_server {
    const char *host;
    int64_t port; /* 0 for the usual one */
    const char *socket;
    const char *user;
    const char *password;
    const char *database;

    /* With `tls` or any of these files, nothing is sent until the server has shown a certificate
     * for `host` that is trusted by `ca_file`, or else by the system. */
    bool tls;
    const char *ca_file;
    const char *cert_file;
    const char *key_file;
};

/* "user@host:port/database", without the password. */
const char *sql_server_name(struct arena *arena, const struct sql_server *server);

/* `timeout_ms` bounds each wait: for a server's next bytes (in whole seconds), or for a lock. */
struct sql *sql_connect(struct arena *arena, const struct sql_server *server, int64_t timeout_ms,
                        struct error *err);
struct sql *sql_open_file(struct arena *arena, const char *path, int64_t timeout_ms,
                          struct error *err);

const char *sql_name(const struct sql *db);
bool sql_is_file(const struct sql *db);

struct sql_arg {
    const char *text; /* NULL for an integer */
    int64_t integer;
};

struct sql_args {
    const struct sql_arg *items;
    size_t count;
};

static inline struct sql_arg sql_int(int64_t integer)
{
    return (struct sql_arg){ .integer = integer };
}

static inline struct sql_arg sql_str(const char *text)
{
    return (struct sql_arg){ .text = text };
}

#define SQL_NO_ARGS ((struct sql_args){ 0 })
#define SQL_ARGS(...)                                            \
    ((struct sql_args){ (const struct sql_arg[]){ __VA_ARGS__ }, \
                        COUNT_OF(((const struct sql_arg[]){ __VA_ARGS__ })) })

/* Starts `query`, and abandons the one before it. Each ? in the text stands for the next argument,
 * which can only ever be a value. A connection that was lost while idle is made again. */
int sql_query(struct sql *db, const char *query, struct sql_args args, struct error *err);

/* 1 with the next row, 0 once the whole result has arrived, and -1 if it broke off. */
int sql_next(struct sql *db, struct error *err);

/* The current row. Columns count from 0, and text is valid until the next row. */

size_t sql_column_count(const struct sql *db);
struct slice sql_text(struct sql *db, size_t column); /* `data` is NULL for a NULL */

/* A NULL gives MISSING or NAN. A value that is no such number is EIO. */
int sql_integer(struct sql *db, size_t column, int64_t *value, struct error *err);
int sql_real(struct sql *db, size_t column, double *value, struct error *err);
