/* What an LMT database may hold. Each line of the input is a row: a digit for the table, and then
 * values between commas. The seeds are in seeds/lmt/. */
#include "connectors/lmt/lmt.h"

#include <sqlite3.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define SPACE "KBYTES_FREE, KBYTES_USED, INODES_FREE, INODES_USED"

static const struct table {
    const char *name, *columns, *values;
} tables[] = {
    { "TIMESTAMP_INFO", "TS_ID, TIMESTAMP", "?,?" },
    { "OST_INFO", "OST_ID, OST_NAME, HOSTNAME", "?,?,?" },
    { "OSS_INFO", "OSS_ID, HOSTNAME", "?,?" },
    { "MDS_INFO", "MDS_ID, MDS_NAME, HOSTNAME", "?,?,?" },
    { "OPERATION_INFO", "OPERATION_ID, OPERATION_NAME", "?,?" },
    { "OST_DATA", "OST_ID, TS_ID, READ_BYTES, WRITE_BYTES, " SPACE, "?,?,?,?,?,?,?,?" },
    { "OSS_DATA", "OSS_ID, TS_ID, PCT_CPU, PCT_MEMORY", "?,?,?,?" },
    { "MDS_DATA", "MDS_ID, TS_ID, PCT_CPU, " SPACE, "?,?,?,?,?,?,?" },
    { "MDS_OPS_DATA", "MDS_ID, TS_ID, OPERATION_ID, SAMPLES", "?,?,?,?" },
};

static void insert_row(sqlite3_stmt *insert, struct slice values)
{
    struct slice text;
    for (int position = 1; slice_field(&values, ',', &text); position++) {
        int64_t integer;
        double real;
        if (slice_to_i64(text, &integer))
            sqlite3_bind_int64(insert, position, integer);
        else if (slice_to_double(text, &real))
            sqlite3_bind_double(insert, position, real);
        else if (text.size)
            sqlite3_bind_text(insert, position, text.data, (int)text.size, SQLITE_STATIC);
    }
    sqlite3_step(insert);
    sqlite3_reset(insert);
    sqlite3_clear_bindings(insert);
}

static void write_database(struct arena *arena, const char *path, struct slice text)
{
    sqlite3 *db;
    sqlite3_open(path, &db);
    sqlite3_exec(db, "PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; BEGIN", 0, 0, 0);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const struct table *t = &tables[i];
        sqlite3_stmt *insert;
        sqlite3_exec(db, arena_printf(arena, "CREATE TABLE %s (%s)", t->name, t->columns), 0, 0, 0);
        sqlite3_prepare_v2(db,
                           arena_printf(arena, "INSERT INTO %s VALUES (%s)", t->name, t->values),
                           -1, &insert, NULL);
        for (struct slice rest = text, line; slice_field(&rest, '\n', &line);)
            if (line.size && line.data[0] == (char)('0' + i))
                insert_row(insert, slice_from(line, 2));
        sqlite3_finalize(insert);
    }
    sqlite3_exec(db, "COMMIT", 0, 0, 0);
    sqlite3_close(db);
}

static void read_first_minutes(struct arena *arena, const char *path)
{
    struct error err;
    struct lmt lmt = { sql_open_file(arena, path, 0, &err), .step_s = 5 };
    struct slice runs;
    struct window extent;
    if (!lmt.db || lmt_list_runs(lmt.db, arena, &runs, &err) < 0)
        return;
    lmt.runs = (const void *)runs.data;
    lmt.run_count = runs.size / sizeof *lmt.runs;
    if (lmt_extent(&lmt, (struct window){ 0, INT64_MAX }, &extent, &err) <= 0)
        return;
    struct series_builder builder = { arena, { extent.start_s, extent.start_s + 2 * MINUTE_S } };
    for (enum lmt_table table = 0; table < LMT_TABLES; table++)
        lmt_read(&lmt, table, &builder, arena, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char path[] = P_tmpdir "/fuzz-lmt.XXXXXX";
    AUTO_CLOSE int fd = mkstemp(path);
    if (fd < 0)
        abort();
    AUTO_ARENA struct arena arena = { 0 };
    zone_use("America/Los_Angeles");
    write_database(&arena, path, (struct slice){ (const char *)data, size });
    read_first_minutes(&arena, path);
    unlink(path);
    return 0;
}
