/* inputs.h: the readers that give a health tracker each input's samples, for its window or for the
 * present.
 *
 * A reader that finds no sample notes in the input's coverage whether there should have been
 * one. */
#pragma once

#include "resolvers/analysis/health/tracker.h"
#include "resolvers/request/request.h"

struct stamps VEC_OF(int64_t);

struct health_query {
    struct request *req;
    const char *fs;
    struct health_tracker *tracker;
    struct window window; /* as it was asked for; the tracker's stops at the present */
    enum health_input input;
    struct stamps *inodes_seen; /* the samples whose inodes were read with their bytes */
};

typedef int health_input_fn(const struct health_query *query, struct error *err);

health_input_fn health_read_fullness, health_read_map, health_read_series, health_read_job_stats;

/* These follow the reader of the same input. The series are consulted only for what the logs did
 * not show. */
health_input_fn health_read_pools, health_read_latency, health_read_mdt_series;

/* The last sample of bytes at or before `at_s`, if there is one. It is read only for comparison, so
 * a damaged log of last week raises no alarm. */
struct fullness_sample;
bool health_earlier_space(struct request *req, const char *fs, int64_t at_s,
                          struct fullness_sample *sample);

/* The limits for `fs`: the site's, with any overrides for that file system. */
const struct health_limits *health_limits_of(const struct config *config, const char *fs);
