/* csv_run.h: neighbouring cells that many rows have in common, quoted once and then copied. */
#pragma once

#include "fs/render/csv.h"

struct csv_run {
    struct out text;
    struct csv csv;
};

/* Empties a run, which may be all zeroes, and gives the table to write its cells to. The run must
 * then stay where it is, and with this arena. */
static inline struct csv *csv_run_start(struct csv_run *run, struct arena *arena)
{
    if (!run->csv.out)
        run->text = out_to_memory(arena);
    run->text.next = run->text.buffer;
    run->csv = (struct csv){ &run->text };
    return &run->csv;
}

static inline struct slice csv_run_text(const struct csv_run *run)
{
    return (struct slice){ run->text.buffer, (size_t)(run->text.next - run->text.buffer) };
}

/* Adds the run's cells, of which there must be some, to the current row. */
static inline void csv_run_put(struct csv *csv, const struct csv_run *run)
{
    const struct slice text = csv_run_text(run);
    char *to = out_reserve(csv->out, text.size + 1);
    *to = ',';
    out_commit(csv->out, mempcpy(to + (csv->cells > 0), text.data, text.size));
    csv->cells += run->csv.cells;
}
