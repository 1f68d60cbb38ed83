/* padded.h: sacct's output without -P or -p. For this folder only.
 *
 *   JobID           JobName      State        NodeList
 *   ------------ ---------- ---------- ---------------
 *   41000123.ba+      batch CANCELLED+ nid[00001-0000+
 *
 * The dashes give each column's width in bytes. Text that is too long is cut to end in a plus. Such
 * a cell is restored if there is only one way to do so, and is otherwise taken for empty. */
#pragma once

#include "connectors/slurm/table.h"

bool sacct_is_padded_header(struct slice line);

/* False, with `table` untouched, unless `dashes` is the line that comes under a header. */
bool sacct_padded_parse(struct slice header, struct slice dashes, struct sacct_table *table);

/* As sacct_table_cut(), for a table that is padded. */
enum sacct_shape sacct_padded_cut(struct arena *arena, const struct sacct_table *table,
                                  struct slice text, struct sacct_row *row, struct error *why);
