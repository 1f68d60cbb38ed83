#include "resolvers/series/row_grid.h"

struct row_grid row_grid_for_step(int64_t step_s, int64_t start_s)
{
    if (step_s % DAY_S == 0)
        return (struct row_grid){ ROW_GRID_DAYS, start_s, step_s };
    return (struct row_grid){ DAY_S % step_s == 0 ? ROW_GRID_WITHIN_DAY : ROW_GRID_EVEN,
                              day_start_s(day_of(start_s)), step_s };
}

static struct window row_of_days(const struct row_grid *grid, int64_t at_s)
{
    const int32_t days = (int32_t)(grid->step_s / DAY_S);
    const int32_t first = (int32_t)series_round_down(day_of(at_s), day_of(grid->origin_s), days);
    return (struct window){ day_start_s(first), day_start_s(first + days) };
}

struct window row_grid_row(const struct row_grid *grid, int64_t at_s)
{
    if (grid->kind == ROW_GRID_DAYS)
        return row_of_days(grid, at_s);

    const struct window run = grid->kind == ROW_GRID_EVEN
                                  ? (struct window){ grid->origin_s, INT64_MAX }
                                  : day_window(day_of(at_s));
    const int64_t start_s = series_round_down(at_s, run.start_s, grid->step_s);
    return (struct window){ start_s, MIN(start_s + grid->step_s, run.end_s) };
}

size_t row_grid_run(const struct row_grid *grid, struct window row)
{
    if (grid->kind == ROW_GRID_EVEN)
        return SIZE_MAX;
    if (grid->kind == ROW_GRID_DAYS)
        return 1;
    return (size_t)MAX((day_window(day_of(row.start_s)).end_s - row.start_s) / grid->step_s, 1);
}

int64_t row_grid_round_step(int64_t least_s, int64_t stored_s)
{
    static const int64_t round_steps_s[] = {
        1,   2,   5,    10,   15,   20,   30,    60,    120,   300,
        600, 900, 1200, 1800, 3600, 7200, 10800, 21600, 43200,
    };
    if (least_s <= stored_s)
        return stored_s;
    for (size_t i = 0; i < COUNT_OF(round_steps_s); i++)
        if (round_steps_s[i] >= least_s && round_steps_s[i] % stored_s == 0)
            return round_steps_s[i];
    return series_round_up(least_s, 0, DAY_S % stored_s == 0 ? DAY_S : stored_s);
}

int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
