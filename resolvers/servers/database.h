/* database.h: a database as the config names it, and opening it for a request.
 *
 *     {"sqlite": "db/jobs.sqlite3"}
 *     {"host": "db1", "database": "jobs", "option_file": "/etc/tokiofs/my.cnf", "tls": true}
 */
#pragma once

#include "common/zone.h"
#include "connectors/sql/sql.h"
#include "resolvers/request/request.h"

struct database {
    const char *sqlite;
    struct sql_server server;
    const char *option_file;
    const struct zone *zone; /* of the clock times stored in it; NULL for the site's */
};

extern const struct setting database_settings[];
setting_type setting_database; /* struct database */

/* For a source's `finish`: fills in what a server lacks from PREFIX_HOST, PREFIX_USER,
 * PREFIX_PASSWORD and PREFIX_DB. All four together stand in for a config that has no database. */
void database_from_environment(struct setting_reader *reader, const char *prefix,
                               struct database *database);

bool database_is_set(const struct database *database);

/* The handle, which lasts as long as the request and is the same each time. An SQLite file that is
 * absent is EIO. Call this before each use, since it also enters the source. */
struct sql *database_open(struct request *req, const struct source *source, const char *instance,
                          const struct database *database, struct error *err);

/* request_asked_until() for a server; an answer from a file already depends on that file. INT64_MAX
 * says that the answer may change at any moment. */
void database_asked_until(struct request *req, const struct database *database, int64_t end_s);
