/* endpoint.h: what the config says of one file system's Prometheus, for the rest of this folder. */
#pragma once

#include "resolvers/servers/http.h"
#include "resolvers/sources/prometheus/presets.h"

struct endpoint {
    const char *name; /* of the file system */
    struct http_server server;
    const struct exporter *exporter; /* NULL for none */
    int64_t step_ms;
    struct pairs labels;
    bool has_job_stats;
    struct mappings mappings;
};
struct endpoints VEC_OF(struct endpoint);

extern const struct source prometheus_source;

setting_type setting_prometheus_endpoints; /* struct endpoints */

/* Each returns NULL if there is none. */
const struct endpoint *endpoint_of(const struct config *config, const char *fs);
const struct mapping *endpoint_mapping(const struct endpoint *endpoint, enum series_id id);

/* Opens a client for a question about the time up to `end_s`. INT64_MAX means the present. */
struct http *endpoint_open(struct request *req, const struct endpoint *endpoint, int64_t end_s,
                           struct error *err);

/* Selects the series of `metric`, which is the mapping's own or its `minus`. `index` is a pattern
 * for the number of a preset's target, or NULL for any. */
const char *endpoint_selector(const struct config *config, const struct endpoint *endpoint,
                              const struct mapping *mapping, const char *metric, const char *index,
                              struct arena *arena);
