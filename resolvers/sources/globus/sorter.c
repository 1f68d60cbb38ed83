#include "resolvers/sources/globus/sorter.h"

#define COLUMNS (2 + TRANSFER_NUMBERS + TRANSFER_TEXTS)

/* The columns are those of `struct transfer`, in order. Logs come nearly sorted, so that most
 * insertions are at the end of the tree. */
const struct spill_table transfer_table = {
    "the transfers",
    "CREATE TABLE transfers (start_us, end_us, nbytes, code, streams, stripes, buffer, block,"
    "    type, user, host, dest, taskid, prog, event, volume, file,"
    "    PRIMARY KEY (end_us, start_us, host, user, type, dest, file, nbytes)) WITHOUT ROWID",
    "INSERT OR IGNORE INTO transfers VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
    "SELECT * FROM transfers ORDER BY end_us, start_us, host, user, type, dest, file, nbytes",
};
_Static_assert(COLUMNS == 17, "a column for each field");

int transfer_sorter_add(struct spill *spill, const struct transfer *transfer, struct error *err)
{
    struct param params[COLUMNS + 1] = { param_bits((uint64_t)transfer->start_us),
                                         param_bits((uint64_t)transfer->end_us) };
    size_t column = 2;
    for (size_t i = 0; i < TRANSFER_NUMBERS; i++)
        params[column++] = param_bits((uint64_t)transfer->numbers[i]);
    for (size_t i = 0; i < TRANSFER_TEXTS; i++) /* a null pointer would bind NULL */
        params[column++] = param_blob(transfer->texts[i].size ? transfer->texts[i] : slice_of(""));
    return spill_insert(spill, params, err);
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

int transfer_sorter_drain(struct spill *spill, const struct transfer_sink *sink, struct error *err)
{
    int more;
    while ((more = spill_next(spill, err)) > 0) {
        const struct transfer transfer = transfer_of(spill->row);
        if (sink->take(sink->context, &transfer, err) < 0)
            return -1;
    }
    return more;
}
