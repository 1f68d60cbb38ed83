/* feeds.h: shows a health watch the samples of each feed, for its window or for the present.
 *
 * One that finds nothing says in the feed's coverage whether there should have been something. */
#pragma once

#include "resolvers/analysis/health/tracker.h"
#include "resolvers/request/request.h"

struct health_query {
    struct request *req;
    const char *fs;
    struct health_watch *watch;
    struct window window; /* as it was asked for; the watch's stops at the present */
    enum health_feed feed;
};

typedef int health_feed_fn(const struct health_query *query, struct error *err);

health_feed_fn health_read_fullness, health_read_map, health_read_series;

/* The site's limits, with those of `fs` laid over them. */
const struct health_limits *health_limits_of(const struct config *config, const char *fs);
