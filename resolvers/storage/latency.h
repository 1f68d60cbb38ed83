/* latency.h: the time that each target of a file system took over its requests, interval by
 * interval. It comes from logs of job_stats, or else from the `latency` datasets of a series. */
#pragma once

#include "resolvers/analysis/latency.h"
#include "resolvers/request/request.h"

/* `reading` lasts until this returns. Readings come in order of time. */
typedef void latency_fn(void *context, const struct target_latency *reading);

struct latency_query {
    struct request *req;
    const char *fs;
    struct window window;
    int64_t lookahead_s; /* the interval that holds the window's end counts, if it ends this soon */
    latency_fn *visit;
    void *context;
};

/* Each returns 1 if any reading had times, and otherwise 0. Lustre before 2.14 gives readings
 * without them. */
int latency_from_logs(const struct latency_query *query, struct error *err);
int latency_from_series(const struct latency_query *query, struct error *err);

/* From the logs and, if those have no times, from the series. */
int latency_each(const struct latency_query *query, struct error *err);
