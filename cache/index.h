/* index.h: SQLite databases in the cache, shared by all workers. */
#pragma once

#include "cache/cache.h"

#include <sqlite3.h>

/* The database `name`, with `schema` applied. One that is damaged, deleted or was made with another
 * schema or version starts again empty, and one that cannot be written lives in memory. Writers
 * wait for each other, so never hold a transaction while touching a source.
 *
 * The cache owns the handle and keeps it open between requests; ask again in each. */
sqlite3 *index_open(struct cache *cache, const char *name, const char *schema, struct error *err);

/* A prepared statement, reset and unbound. It is kept by the address of `sql`, which must be a
 * string constant, and is not for the caller to finalise. */
sqlite3_stmt *index_statement(struct cache *cache, sqlite3 *db, const char *sql, struct error *err);

/* 1 for a row, 0 at the end. */
int index_step(struct cache *cache, sqlite3_stmt *statement, struct error *err);

/* Between requests: resets statements, rolls back what was left open and discards any database in
 * which the functions above met damage. */
void index_settle(struct cache *cache);

void index_close_all(struct cache *cache);
