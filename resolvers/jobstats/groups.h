/* groups.h: a file system's load by user, by account and by program. A long window is taken a day
 * at a time, and each whole day's groups are kept in the cache. */
#pragma once

#include "resolvers/jobstats/jobstats.h"

enum load_grouping {
    LOAD_BY_USER,
    LOAD_BY_ACCOUNT,
    LOAD_BY_PROGRAM,
    LOAD_GROUPINGS,
};

struct load_group {
    const char *name; /* NULL for the one group with the load whose owner is unknown */
    struct job_load load;
    struct load_shares shares;
};
struct load_groups VEC_OF(struct load_group);

/* The order, the MISSING figures and the notes are as in a ranking. */
struct grouped_load {
    struct load_groups by[LOAD_GROUPINGS];
    struct job_load total;
    const char *notes;
};

/* 1, or 0 if there are no samples. */
int jobstats_group(struct request *req, const char *fs, struct window window,
                   struct grouped_load *grouped, struct error *err);
