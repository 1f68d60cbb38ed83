#include "common/timeline.h"

#include "common/grid.h"
#include "common/series.h"

#include <math.h>

static int64_t round_step(int64_t least_s, int64_t unit_s)
{
    static const int32_t round_s[] = { 1,    2,    5,     10,    15,    20,    30,   60,
                                       120,  180,  240,   300,   600,   900,   1200, 1800,
                                       3600, 7200, 10800, 14400, 21600, 28800, 43200 };
    for (size_t i = 0; i < COUNT_OF(round_s) && least_s > unit_s; i++)
        if (round_s[i] >= least_s && round_s[i] % unit_s == 0)
            return round_s[i];
    return grid_ceiling(least_s, least_s > unit_s && DAY_S % unit_s == 0 ? DAY_S : unit_s);
}

struct timeline timeline_over(struct window window, int64_t unit_s, size_t max_count)
{
    const int64_t length_s = MAX(window.end_s - window.start_s, 1);
    const int64_t step_s = round_step((length_s - 1) / (int64_t)max_count + 1, unit_s);
    return (struct timeline){ (double)window.start_s, (double)step_s,
                              (size_t)((length_s - 1) / step_s + 1) };
}

size_t timeline_bin(const struct timeline *timeline, int64_t at_s)
{
    const double bin = ((double)at_s - timeline->start_s) / timeline->step_s;
    return (size_t)fmin(fmax(bin, 0), (double)(timeline->count - 1));
}

double *timeline_values(struct arena *arena, const struct timeline *timeline, size_t rows)
{
    double *values = arena_alloc_raw(arena, rows * timeline->count, sizeof *values);
    series_fill(values, rows * timeline->count, NAN);
    return values;
}

double largest_of(const double *values, size_t count)
{
    double largest = NAN;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]) && !(values[i] <= largest))
            largest = values[i];
    return largest;
}
