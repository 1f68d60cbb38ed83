/* coverage.h: the last column of a table made from many logs, which says what the whole table
 * leaves out. It is the same in every row. */
#pragma once

#include "fs/render/table.h"
#include "resolvers/site/waste.h"

/* Appends a clause for each kind of log that was left out. */
void coverage_add_gaps(struct arena *arena, struct names *clauses, struct log_gaps gaps);

/* The cell, or NULL if there are no clauses. */
const char *coverage_text(struct arena *arena, const struct names *clauses);

/* The cell for a table of findings. */
const char *coverage_of_waste(struct arena *arena, const struct waste *waste);

/* If the table has no row to carry `coverage`, writes one that has nothing else. */
void coverage_finish(struct csv *csv, const char *coverage);
