/* endpoint.h: what the config says of one file system's Prometheus, for the rest of this folder. */
#pragma once

#include "resolvers/servers/http.h"
#include "resolvers/sources/prometheus/presets.h"

struct exporter_list VEC_OF(const struct exporter *);

struct endpoint {
    const char *name; /* of the file system */
    struct http_server server;
    struct exporter_list exporters;
    int64_t step_ms;
    struct pairs labels;
    bool has_job_stats, has_raw_counters;
    const struct mapping *job_targets; /* of the first exporter that has them, or NULL */
    struct mappings mappings;
};
struct endpoints VEC_OF(struct endpoint);

extern const struct source prometheus_source;

setting_type setting_prometheus_endpoints; /* struct endpoints */

const struct endpoints *endpoints_of(const struct config *config);
const struct endpoint *endpoint_of(const struct config *config, const char *fs); /* or NULL */

/* Whether it has exporters, and none of them is Lustre's. */
bool endpoint_is_other_storage(const struct endpoint *endpoint);

/* Opens a client for a question about the time up to `end_s`. INT64_MAX means the present. */
struct http *endpoint_open(struct request *req, const struct endpoint *endpoint, int64_t end_s,
                           struct error *err);

/* Selects the series of `metric` that have the mapping's labels. `index` is a pattern for the
 * number of a Lustre target, or NULL for any. Other storage's mappings need selection_narrow()
 * first. */
const char *endpoint_selector(const struct config *config, const struct endpoint *endpoint,
                              const struct mapping *mapping, const char *metric, const char *index,
                              struct arena *arena);
