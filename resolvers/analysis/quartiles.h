/* quartiles.h: where one run's figure stands among those of other runs, as UMAMI colours it. */
#pragma once

#include "common/base.h"

#define QUARTILES_MIN_HISTORY 3

enum grade {
    GRADE_NONE, /* no figure, too short a history, or a figure that never varies */
    GRADE_WORST,
    GRADE_POOR,
    GRADE_GOOD,
    GRADE_BEST,
};

struct grade_info {
    const char *key;    /* "worst"; NULL for GRADE_NONE */
    const char *colour; /* "#DA0017"; grey for GRADE_NONE */
};

extern const struct grade_info grades[GRADE_BEST + 1];

struct quartiles {
    size_t count;                               /* of the history's figures that are known */
    double min, p5, p25, median, p75, p95, max; /* of those; NAN if there are none */
    int band; /* 1 up to p25, 2 up to the median, 3 up to p75, else 4; 0 with GRADE_NONE */
    enum grade grade;
};

/* `history` does not include `value`, may hold NANs, and is overwritten. */
struct quartiles quartiles_place(double value, double *history, size_t count, bool big_is_good);
