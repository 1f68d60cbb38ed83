#include "connectors/sql/driver.h"

#include "common/out.h"

#include <inttypes.h>
#include <math.h>

const char *sql_server_name(struct arena *arena, const struct sql_server *server)
{
    struct out out = out_to_memory(arena);
    if (server->user)
        out_printf(&out, "%s@", server->user);
    out_str(&out, server->socket ? server->socket : server->host ? server->host : "(no host)");
    if (server->port && !server->socket)
        out_printf(&out, ":%" PRId64, server->port);
    if (server->database)
        out_printf(&out, "/%s", server->database);
    return out_contents(&out).data;
}

const char *sql_name(const struct sql *db)
{
    return db->name;
}

bool sql_is_file(const struct sql *db)
{
    return db->driver->is_file;
}

static size_t count_placeholders(const char *query)
{
    size_t count = 0;
    for (; *query; query++)
        count += *query == '?';
    return count;
}

int sql_query(struct sql *db, const char *query, struct sql_args args, struct error *err)
{
    if (count_placeholders(query) != args.count)
        return fail(err, EIO, "%s: %zu values do not fit the query %s", db->name, args.count,
                    query);
    db->column_count = 0;
    return db->driver->query(db, query, args, err);
}

int sql_next(struct sql *db, struct error *err)
{
    return db->driver->next(db, err);
}

size_t sql_column_count(const struct sql *db)
{
    return db->column_count;
}

struct slice sql_text(struct sql *db, size_t column)
{
    return column < db->column_count ? db->driver->text(db, column) : (struct slice){ 0 };
}

static int fail_value(struct sql *db, size_t column, const char *expected, struct error *err)
{
    const struct slice text = sql_text(db, column);
    return fail(err, EIO, "%s: expected %s in %s, got %s", db->name, expected,
                db->driver->column_name(db, column), error_quote(text).text);
}

int sql_integer(struct sql *db, size_t column, int64_t *value, struct error *err)
{
    if (db->driver->integer && db->driver->integer(db, column, value))
        return 0;
    const struct slice text = sql_text(db, column);
    *value = MISSING;
    if (text.data && !slice_to_i64(text, value))
        return fail_value(db, column, "an integer", err);
    return 0;
}

int sql_real(struct sql *db, size_t column, double *value, struct error *err)
{
    if (db->driver->real && db->driver->real(db, column, value))
        return 0;
    const struct slice text = sql_text(db, column);
    *value = (double)NAN;
    if (text.data && !slice_to_double(text, value))
        return fail_value(db, column, "a number", err);
    return 0;
}
