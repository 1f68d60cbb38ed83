/* spill.h: any number of rows, sorted in bounded memory. They go into a private SQLite database,
 * and what does not fit in memory goes to a nameless temporary file in $TMPDIR or /var/tmp. */
#pragma once

#include "cache/statement.h"

struct spill_table {
    const char *what; /* as in "cannot sort WHAT" */
    const char *create, *insert, *select;
};

/* Set `table`, and leave the rest zero. */
struct spill {
    const struct spill_table *table;
    sqlite3 *db;
    sqlite3_stmt *insert;
    sqlite3_stmt *row; /* after spill_next() */
};

int spill_open(struct spill *spill, struct error *err);
void spill_close(struct spill *spill); /* accepts one that did not open */
#define AUTO_SPILL CLEANUP(spill_close)

int spill_insert(struct spill *spill, const struct param *params, struct error *err);

/* After the last insertion: 1 with the next row of the table's `select`, or 0 at the end. */
int spill_next(struct spill *spill, struct error *err);
