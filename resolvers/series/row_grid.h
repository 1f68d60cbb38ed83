/* row_grid.h: where the rows of an answer begin and end. */
#pragma once

#include "common/series.h"

enum row_grid_kind {
    ROW_GRID_EVEN,       /* every `step_s` from the origin */
    ROW_GRID_WITHIN_DAY, /* the same from each local midnight, which cuts the last row short */
    ROW_GRID_DAYS,       /* whole calendar days, counted from the origin's */
};

struct row_grid {
    enum row_grid_kind kind;
    int64_t origin_s;
    int64_t step_s;
};

/* The grid that people expect of a step they asked for, over a window that starts at `start_s`. */
struct row_grid row_grid_for_step(int64_t step_s, int64_t start_s);

/* The row that holds `at_s`. */
struct window row_grid_row(const struct row_grid *grid, int64_t at_s);

/* How many rows from `row` on, itself included, are as long as it is. */
size_t row_grid_run(const struct row_grid *grid, struct window row);

/* The first of 1, 2, 5, 10 ... seconds, minutes and hours, or of whole days, that is at least
 * `least_s` and a multiple of `stored_s`. */
int64_t row_grid_round_step(int64_t least_s, int64_t stored_s);

int64_t common_divisor(int64_t a, int64_t b);
