#include "demo/sqlite_file.h"

static void close_database(void *db)
{
    sqlite3_close(db);
}

sqlite3 *sqlite_file_create(struct arena *arena, const struct site *site, const char *name,
                            struct error *err)
{
    const char *path = site_path(arena, site, name, err);
    if (!path)
        return NULL;
    sqlite3 *db = NULL;
    const int status = sqlite3_open(path, &db);
    arena_defer(arena, close_database, db);
    if (status != SQLITE_OK ||
        sqlite3_exec(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", NULL, NULL,
                     NULL) != SQLITE_OK) {
        error_set(err, EIO, "cannot create %s: %s", path, sqlite3_errmsg(db));
        return NULL;
    }
    return db;
}

int sqlite_file_run(sqlite3 *db, struct out *statements, struct error *err)
{
    if (sqlite3_exec(db, out_contents(statements).data, NULL, NULL, NULL) != SQLITE_OK)
        return fail(err, EIO, "cannot write %s: %s", sqlite3_db_filename(db, "main"),
                    sqlite3_errmsg(db));
    out_commit(statements, statements->buffer);
    return 0;
}
