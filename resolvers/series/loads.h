/* loads.h: the servers' CPU load in each hour of a day, and in the whole of it. The figures are
 * kept in the cache, and are those that a summary of the same time has. */
#pragma once

#include "resolvers/series/summary.h"
#include "resolvers/series/traffic.h"

struct period_load {
    struct series_load load;
    double reported_s; /* the servers' mean */
};

struct day_loads {
    struct period_load hours[TRAFFIC_MAX_HOURS], whole;
};

/* For the part of `window` that is on `day`. `dataset` is SUMMED_OSS_CPU or SUMMED_MDS_CPU. Loads
 * that the day does not have are NAN, as all are after a failure. */
int series_day_loads(struct request *req, const char *fs, struct window window, int32_t day,
                     size_t dataset, struct day_loads *loads, struct error *err);
