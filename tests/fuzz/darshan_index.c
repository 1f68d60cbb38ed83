/* Index files that are sound SQLite and hold anything at all, from darshan_index_files through to
 * the export. Each line is a row: its first cell chooses the table, by its first byte, as in
 *
 *     0|1|a.darshan|41|1000|user01|4|1709640000|1709640060|61|/bin/app */
#include "resolvers/catalog/catalog.h"

#include "common/out.h"

#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>

#define HEADER "log_id, filename, jobid, uid, username, nprocs, start_time, end_time, walltime, exe"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct table {
    const char *name, *columns;
} tables[] = {
    { "headers", HEADER },
    { "mounts", "fs_id, mountpt, fsname" },
    { "summaries", "log_id, fs_id, bytes_read, bytes_written, reads, f_read_start_timestamp" },
    { "unreadable_logs", HEADER },
    { "log_details", "log_id, name, system, path, size_bytes, digest, modules, partial, filed_time,"
                     " problem, is_refused, posix_bytes, posix_time_s, stdio_time_s" },
};

static void bind_cell(sqlite3_stmt *insert, int at, struct slice cell)
{
    int64_t integer;
    double real;
    if (slice_to_i64(cell, &integer))
        sqlite3_bind_int64(insert, at, integer);
    else if (slice_to_double(cell, &real))
        sqlite3_bind_double(insert, at, real);
    else if (cell.size > 0)
        sqlite3_bind_text(insert, at, cell.data, (int)cell.size, SQLITE_STATIC);
}

static void add_row(struct arena *arena, sqlite3 *db, struct slice line)
{
    struct slice cell;
    if (!slice_field(&line, '|', &cell) || cell.size == 0)
        return;
    const struct table *table = &tables[(uint8_t)(cell.data[0] - '0') % COUNT_OF(tables)];
    struct out sql = out_to_memory(arena);
    out_printf(&sql, "INSERT INTO %s VALUES (?", table->name);
    for (const char *comma = table->columns; (comma = strchr(comma + 1, ','));)
        out_str(&sql, ", ?");
    out_str(&sql, ")");

    sqlite3_stmt *insert;
    if (sqlite3_prepare_v2(db, out_contents(&sql).data, -1, &insert, NULL) != SQLITE_OK)
        abort();
    for (int at = 1; slice_field(&line, '|', &cell); at++)
        bind_cell(insert, at, cell);
    sqlite3_step(insert);
    sqlite3_finalize(insert);
}

static void write_index(struct arena *arena, const char *path, struct slice input)
{
    sqlite3 *db;
    sqlite3_open(path, &db);
    sqlite3_exec(db, "PRAGMA synchronous = OFF; BEGIN", NULL, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        sqlite3_exec(db,
                     arena_printf(arena, "CREATE TABLE %s (%s)", tables[i].name, tables[i].columns),
                     NULL, NULL, NULL);
    for (struct slice line; slice_field(&input, '\n', &line);)
        add_row(arena, db, line);
    sqlite3_exec(db, "COMMIT", NULL, NULL, NULL);
    sqlite3_close(db);
}

static void ask(struct request *req, const char *export_path)
{
    struct error err;
    struct days days = { 0 };
    struct catalog_job job;
    const struct catalog_query query = catalog_query_for("41");
    catalog_users(req, &(struct names){ 0 }, &err);
    catalog_find_job(req, &query, &job, &err);
    if (catalog_days(req, NULL, &days, &err) == 0 && days.count > 0)
        catalog_export(req, day_window(days.items[0]), export_path, &err);
}

static void try_site(struct arena *arena, const char *dir)
{
    const struct config_origin origin = {
        arena_printf(arena, "%s/site.conf", dir),
        slice_of("{\"timezone\": \"UTC\", \"darshan_index_files\": \"index\"}"), "/"
    };
    struct error err;
    CLEANUP(config_free) struct config *config = config_load(&origin, &err);
    CLEANUP(cache_close)
    struct cache *cache = cache_open(arena_printf(arena, "%s/cache", dir), GIB, &err);
    if (!config || !cache)
        abort();
    AUTO_ARENA struct arena request_arena = { 0 };
    ask(request_new(&request_arena, config, cache), arena_printf(arena, "%s/export", dir));
}

static int remove_entry(const char *path, UNUSED const struct stat *st, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = { 0 };
    char dir[] = "/tmp/tokiofs-fuzz.XXXXXX";
    if (!mkdtemp(dir))
        abort();
    write_index(&arena, arena_printf(&arena, "%s/index", dir),
                (struct slice){ (const char *)data, size });
    try_site(&arena, dir);
    nftw(dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return 0;
}
