#include "resolvers/analysis/overlap.h"

#include "common/vec.h"

#include <math.h>

static int by_end(const void *a, const void *b)
{
    return COMPARE(((const struct run_interval *)a)->end_s,
                   ((const struct run_interval *)b)->end_s);
}

static size_t count_ended_by(const struct run_interval *stints, size_t count, double at_s)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (stints[middle].end_s <= at_s)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

double overlap_combine(struct run_interval *stints, size_t count)
{
    for (size_t i = 0; i < count; i++)
        stints[i].end_s = fmax(stints[i].end_s, nextafter(stints[i].start_s, HUGE_VAL));
    sort_items(stints, count, sizeof *stints, by_end);

    /* Each `spent_s` becomes that of the best chain among the stints up to it. */
    for (size_t i = 1; i < count; i++) {
        const size_t before = count_ended_by(stints, i, stints[i].start_s);
        const double with_this = stints[i].spent_s + (before ? stints[before - 1].spent_s : 0);
        const double without = stints[i - 1].spent_s;
        stints[i].spent_s = without > with_this || isnan(without) ? without : with_this;
    }
    return count ? stints[count - 1].spent_s : 0;
}
