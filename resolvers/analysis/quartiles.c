#include "resolvers/analysis/quartiles.h"

#include "resolvers/analysis/statistics.h"

#include <math.h>

const struct grade_info grades[GRADE_BEST + 1] = {
    [GRADE_NONE] = { NULL, "#808080" },   [GRADE_WORST] = { "worst", "#DA0017" },
    [GRADE_POOR] = { "poor", "#FD6A07" }, [GRADE_GOOD] = { "good", "#40A43A" },
    [GRADE_BEST] = { "best", "#2C69A9" },
};

struct quartiles quartiles_place(double value, double *history, size_t count, bool big_is_good)
{
    count = statistics_sort(history, count);
    struct quartiles q = {
        .count = count,
        .min = statistics_percentile(history, count, 0),
        .p5 = statistics_percentile(history, count, 0.05),
        .p25 = statistics_percentile(history, count, 0.25),
        .median = statistics_percentile(history, count, 0.5),
        .p75 = statistics_percentile(history, count, 0.75),
        .p95 = statistics_percentile(history, count, 0.95),
        .max = statistics_percentile(history, count, 1),
    };
    const bool never_varies = q.min == value && q.max == value;
    if (!isfinite(value) || count < QUARTILES_MIN_HISTORY || never_varies)
        return q;
    q.band = 1 + (value > q.p25) + (value > q.median) + (value > q.p75);
    q.grade = (enum grade)(big_is_good ? q.band : GRADE_BEST + 1 - q.band);
    return q;
}
