/* inputs.h: the readers that give a health tracker each input's samples, for its window or for the
 * present.
 *
 * A reader that finds no sample notes in the input's coverage whether there should have been
 * one. */
#pragma once

#include "resolvers/analysis/health/tracker.h"
#include "resolvers/request/request.h"

struct health_query {
    struct request *req;
    const char *fs;
    struct health_tracker *tracker;
    struct window window; /* as it was asked for; the tracker's stops at the present */
    enum health_input input;
};

typedef int health_input_fn(const struct health_query *query, struct error *err);

health_input_fn health_read_fullness, health_read_map, health_read_series, health_read_job_stats;

/* The limits for `fs`: the site's, with any overrides for that file system. */
const struct health_limits *health_limits_of(const struct config *config, const char *fs);
