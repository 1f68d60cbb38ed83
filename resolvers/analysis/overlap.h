/* overlap.h: how long several programs took together, given how long each spent on something. */
#pragma once

#include "common/base.h"

struct run_interval {
    double start_s, end_s; /* when the program ran; the end may be INFINITY */
    double spent_s;
    size_t owner; /* the caller's */
};

/* Programs that overlap count as the slowest of them, and those that follow each other add. So the
 * answer is the most that any chain of programs, each ended before the next began, spent in all.
 * Two that start at the same instant overlap. Reorders `stints` and overwrites them. */
double overlap_combine(struct run_interval *stints, size_t count);
