/* timeline.h: a stretch of time cut into equal bins, for plots. The values of a timeline are an
 * array of `count` doubles, NAN where nothing is known. */
#pragma once

#include "common/calendar.h"

struct timeline {
    double start_s; /* in epoch seconds */
    double step_s;
    size_t count;
};

/* At most `max_count` bins from the start of `window` that cover it. Their length is a multiple of
 * `unit_s`, and a round one if it can be. */
struct timeline timeline_over(struct window window, int64_t unit_s, size_t max_count);

static inline double timeline_at(const struct timeline *timeline, size_t bin)
{
    return timeline->start_s + (double)bin * timeline->step_s;
}

/* The bin that holds `at_s`, or the nearest. */
size_t timeline_bin(const struct timeline *timeline, int64_t at_s);

/* `rows` such arrays, one after the other and all NAN. */
double *timeline_values(struct arena *arena, const struct timeline *timeline, size_t rows);

/* The largest finite value, or NAN. */
double largest_of(const double *values, size_t count);
