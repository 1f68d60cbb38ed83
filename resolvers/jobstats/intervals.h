/* intervals.h: a file system's whole load from each round of samples to the next. */
#pragma once

#include "resolvers/jobstats/jobstats.h"

struct load_interval {
    int64_t start_s; /* MISSING for the first sample there is, whose load has no known time */
    int64_t end_s;
    struct job_load load; /* nothing in it is MISSING; see the counts below */
    int64_t osts, mdts;   /* how many were read in this round */

    /* Each target's growth over its own time since its last reading, summed, so that one which is
     * back from a gap makes no spike. NAN if no OST, or no MDT, had such a time. */
    double bytes_per_s, metadata_ops_per_s;
};
struct load_intervals VEC_OF(struct load_interval);

/* Appends those that end after the window's start and not after its end, oldest first. Returns 1,
 * or 0 if there are none. Whole days are kept in the cache, so weeks of history are cheap. */
int jobstats_intervals(struct request *req, const char *fs, struct window window,
                       struct load_intervals *intervals, struct error *err);
