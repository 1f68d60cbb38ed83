/* overlap.h: how long several programs took together, given how long each spent on something. */
#pragma once

#include "common/base.h"

struct run_interval {
    double start_s, end_s; /* when the program ran; the end may be INFINITY */
    double spent_s;
    size_t owner; /* for the caller's use */
};

/* Programs that overlap count as the slowest of them, and those that follow each other add up. So
 * the answer is the largest total of any chain of programs in which each ended before the next
 * began. Two that start at the same instant overlap. Reorders and overwrites `intervals`. */
double overlap_combine(struct run_interval *intervals, size_t count);
