/* load.h: a file system's traffic and metadata operations by the minute, from its time series or,
 * where it has none, from job_stats. Each day is kept in the cache. */
#pragma once

#include "resolvers/analysis/events/surges.h"
#include "resolvers/request/request.h"

enum load_kind {
    LOAD_TRAFFIC,
    LOAD_METADATA,
    LOAD_KINDS,
};

/* The least load that can be a surge, on a file system with that many OSTs. */
double load_least_per_s(enum load_kind kind, int64_t osts);

/* The result lives in `arena`, and is all NAN if no source has the day. NULL if one failed. */
const struct day_load *load_of_day(struct request *req, struct arena *arena, const char *fs,
                                   enum load_kind kind, int32_t day, struct error *err);
