/* sqlite_file.h: a new SQLite database in the site, filled by statements. */
#pragma once

#include "demo/site.h"

#include <sqlite3.h>

/* Opens it inside a transaction, which the last statement must COMMIT. It closes with `arena`. */
sqlite3 *sqlite_file_create(struct arena *arena, const struct site *site, const char *name,
                            struct error *err);

/* Runs the statements in a memory stream, and empties it. */
int sqlite_file_run(sqlite3 *db, struct out *statements, struct error *err);
