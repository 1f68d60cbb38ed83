/* grid.h: windows fitted to multiples of a step since the epoch. */
#pragma once

#include "common/calendar.h"

static inline int64_t grid_floor(int64_t at_s, int64_t step_s)
{
    return at_s - (at_s % step_s + step_s) % step_s;
}

static inline int64_t grid_ceiling(int64_t at_s, int64_t step_s)
{
    return grid_floor(at_s + step_s - 1, step_s);
}

/* The time that is covered by the rows whose labels lie in `window`. */
static inline struct window grid_rows(struct window window, int64_t step_s)
{
    return (struct window){ grid_ceiling(window.start_s, step_s),
                            grid_ceiling(window.end_s, step_s) };
}

/* The fewest whole steps that contain `window`. */
static inline struct window grid_around(struct window window, int64_t step_s)
{
    return (struct window){ grid_floor(window.start_s, step_s),
                            grid_ceiling(window.end_s, step_s) };
}
