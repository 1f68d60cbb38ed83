/* index.h: SQLite databases in the cache, shared by all workers. */
#pragma once

#include "cache/cache.h"

#include <sqlite3.h>

/* The database `name`, with `schema` applied. One that is damaged, deleted or was made with another
 * schema or version starts again empty, and one that cannot be written lives in memory. Writers
 * wait for each other, so never hold a transaction while touching a source.
 *
 * The cache owns the handle and keeps it open between requests; ask again in each. An index may be
 * removed to keep within `index_size`, so only the rest of a request can count on what it has seen.
 */
struct index *index_open(struct cache *cache, const char *name, const char *schema,
                         struct error *err);

sqlite3 *index_db(const struct index *index);

/* A prepared statement, reset and unbound. It is kept by the address of `sql`, which must be a
 * string constant, and is not for the caller to finalise. */
sqlite3_stmt *index_statement(struct index *index, const char *sql, struct error *err);

/* Returns 1 for a row and 0 at the end. `statement` may be the NULL of a failed preparation, and
 * then `err` is left as it is. */
int index_step(struct index *index, sqlite3_stmt *statement, struct error *err);

/* Between requests: resets statements, rolls back what was left open and discards any database in
 * which the functions above met damage. Returns whether an index was opened or written. */
bool index_end_request(struct cache *cache);

/* Between requests: closes the indexes whose files were removed, which frees their disk. Returns
 * whether any file is still open. */
bool index_close_removed(struct cache *cache);

void index_close_all(struct cache *cache);
