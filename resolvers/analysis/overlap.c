#include "resolvers/analysis/overlap.h"

#include "common/vec.h"

#include <math.h>

static int by_end(const void *a, const void *b)
{
    return COMPARE(((const struct run_interval *)a)->end_s,
                   ((const struct run_interval *)b)->end_s);
}

static size_t count_ended_by(const struct run_interval *intervals, size_t count, double at_s)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (intervals[middle].end_s <= at_s)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

double overlap_combine(struct run_interval *intervals, size_t count)
{
    for (size_t i = 0; i < count; i++)
        intervals[i].end_s = fmax(intervals[i].end_s, nextafter(intervals[i].start_s, HUGE_VAL));
    sort_items(intervals, count, sizeof *intervals, by_end);

    /* Each `spent_s` becomes that of the best chain among the intervals up to it. */
    for (size_t i = 1; i < count; i++) {
        const size_t before = count_ended_by(intervals, i, intervals[i].start_s);
        const double with_this =
            intervals[i].spent_s + (before ? intervals[before - 1].spent_s : 0);
        const double without = intervals[i - 1].spent_s;
        intervals[i].spent_s = without > with_this || isnan(without) ? without : with_this;
    }
    return count ? intervals[count - 1].spent_s : 0;
}
