#include "resolvers/sources/globus/sorter.h"

#include <sqlite3.h>

/* The columns are those of `struct transfer`, in order. Logs come nearly sorted, so that most
 * insertions are at the end of the tree. */
static const char schema[] =
    "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
    "CREATE TABLE transfers (start_us, end_us, nbytes, code, streams, stripes, buffer, block,"
    "    type, user, host, dest, taskid, prog, event, volume, file,"
    "    PRIMARY KEY (end_us, start_us, host, user, type, dest, file, nbytes)) WITHOUT ROWID;"
    "BEGIN";
static const char insert[] =
    "INSERT OR IGNORE INTO transfers VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)";
static const char select_all[] =
    "SELECT * FROM transfers ORDER BY end_us, start_us, host, user, type, dest, file, nbytes";
_Static_assert(2 + TRANSFER_NUMBERS + TRANSFER_TEXTS == 17, "a column for each field");

struct transfer_sorter {
    sqlite3 *db;
    sqlite3_stmt *insert, *select;
};

static int fail_sorting(const struct transfer_sorter *sorter, struct error *err)
{
    return fail(err, sqlite3_errcode(sorter->db) == SQLITE_NOMEM ? EFBIG : EIO,
                "cannot sort the transfers in $TMPDIR or /var/tmp: %s", sqlite3_errmsg(sorter->db));
}

struct transfer_sorter *transfer_sorter_open(struct arena *arena, struct error *err)
{
    struct transfer_sorter *sorter = arena_new(arena, struct transfer_sorter);
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &sorter->db, flags, NULL) != SQLITE_OK ||
        sqlite3_exec(sorter->db, schema, NULL, NULL, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(sorter->db, insert, -1, &sorter->insert, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(sorter->db, select_all, -1, &sorter->select, NULL) != SQLITE_OK) {
        fail_sorting(sorter, err);
        transfer_sorter_close(&sorter);
    }
    return sorter;
}

void transfer_sorter_close(struct transfer_sorter **sorter)
{
    if (!*sorter)
        return;
    sqlite3_finalize((*sorter)->insert);
    sqlite3_finalize((*sorter)->select);
    sqlite3_close((*sorter)->db);
    *sorter = NULL;
}

int transfer_sorter_add(struct transfer_sorter *sorter, const struct transfer *transfer,
                        struct error *err)
{
    sqlite3_stmt *row = sorter->insert;
    int column = 1;
    sqlite3_reset(row);
    sqlite3_bind_int64(row, column++, transfer->start_us);
    sqlite3_bind_int64(row, column++, transfer->end_us);
    for (size_t i = 0; i < TRANSFER_NUMBERS; i++)
        sqlite3_bind_int64(row, column++, transfer->numbers[i]);
    for (size_t i = 0; i < TRANSFER_TEXTS; i++) {
        const struct slice text = transfer->texts[i]; /* a null pointer would bind NULL */
        sqlite3_bind_blob64(row, column++, text.size ? text.data : "", text.size, SQLITE_STATIC);
    }
    return sqlite3_step(row) == SQLITE_DONE ? 0 : fail_sorting(sorter, err);
}

static struct transfer transfer_of(sqlite3_stmt *row)
{
    struct transfer transfer = { sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1) };
    int column = 2;
    for (size_t i = 0; i < TRANSFER_NUMBERS; i++)
        transfer.numbers[i] = sqlite3_column_int64(row, column++);
    for (size_t i = 0; i < TRANSFER_TEXTS; i++) {
        transfer.texts[i].data = sqlite3_column_blob(row, column);
        transfer.texts[i].size = (size_t)sqlite3_column_bytes(row, column++);
    }
    return transfer;
}

int transfer_sorter_drain(struct transfer_sorter *sorter, const struct transfer_sink *sink,
                          struct error *err)
{
    int status;
    while ((status = sqlite3_step(sorter->select)) == SQLITE_ROW) {
        const struct transfer transfer = transfer_of(sorter->select);
        if (sink->take(sink->context, &transfer, err) < 0)
            return -1;
    }
    return status == SQLITE_DONE ? 0 : fail_sorting(sorter, err);
}
