/* load_starts.h: when each job's load began.
 *
 * A job's load is the unbroken run of heavy intervals around its heaviest one in a window. An
 * interval is heavy if the job's rate in it is at least a quarter of its mean rate in the window,
 * by the measure of which it has the largest share. So a job that has trickled for hours and now
 * floods the servers has a load that began with the flood. */
#pragma once

#include "resolvers/jobstats/jobstats.h"

#define LOAD_STARTS_LOOK_BACK_S (3 * HOUR_S) /* before the window */

struct load_start {
    int64_t at_s;        /* the start of the first heavy interval, or MISSING */
    bool may_be_earlier; /* the search, or the samples, go back no further */
};

/* Fills `starts`, which has a place for each entry of the ranking of `fs` in `window`. */
int load_starts_find(struct request *req, const char *fs, struct window window,
                     const struct jobstats_ranking *ranking, struct load_start *starts,
                     struct error *err);
