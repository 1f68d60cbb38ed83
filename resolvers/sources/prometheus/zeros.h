/* zeros.h: the samples that an exporter lacks because Lustre leaves a counter out of `stats` while
 * it is zero, as it is after a restart or a failover.
 *
 * A scrape that has a target's free inodes but not its counter may have seen a zero. It may also
 * have lost the counter, and a false zero would make the counter's whole value count as traffic. So
 * a run of such scrapes is taken for zeros in only two cases:
 *
 *   - The counter appears after it, with less than its last value before it, if it had one, and
 *     with no more than it can have grown since the run's last scrape.
 *   - The target has no such counter at all, although the exporter gives others of its kind. */
#pragma once

#include "connectors/prometheus.h"
#include "resolvers/sources/prometheus/endpoint.h"

/* Series of one counter. A zeroed one is empty. */
struct scraped_counters {
    struct map targets;
    struct map positions;                  /* in `series`, by target and scraper */
    VEC(struct prometheus_samples) series; /* without their labels */
};

void zeros_keep(struct arena *arena, struct scraped_counters *counters,
                const struct prometheus_samples *samples);

struct zeros_query {
    const struct config *config;
    const struct endpoint *endpoint;
    struct http *http;
    const struct mapping *mapping;
    struct window window;
    const struct scraped_counters *counters; /* all that the server has in the window */
    prometheus_fn *use;
    void *context;
};

/* Gives `use` each series that lacks zeros, with those put in. Fails as prometheus_read() does. */
int zeros_restore(const struct zeros_query *query, struct error *err);
