/* site.h: what the config says of one file system's Prometheus, for the rest of this folder. */
#pragma once

#include "resolvers/servers/http.h"
#include "resolvers/sources/prometheus/presets.h"

struct site {
    const char *name; /* of the file system */
    struct http_server server;
    const struct exporter *exporter; /* NULL for none */
    int64_t step_ms;
    struct pairs labels;
    bool has_job_stats;
    VEC(struct mapping) mappings;
};
struct sites VEC_OF(struct site);

extern const struct source prometheus_source;

setting_type setting_prometheus_sites; /* struct sites */

const struct site *site_of(const struct config *config, const char *fs);        /* or NULL */
const struct mapping *site_mapping(const struct site *site, enum series_id id); /* or NULL */

/* A client, for a question about the time up to `end_s`, or with INT64_MAX about the present. */
struct http *site_open(struct request *req, const struct site *site, int64_t end_s,
                       struct error *err);

/* Selects the series of `metric`, which is the mapping's own or its `minus`. `index` is a pattern
 * for the number of a preset's target, or NULL for any. */
const char *site_selector(const struct config *config, const struct site *site,
                          const struct mapping *mapping, const char *metric, const char *index,
                          struct arena *arena);
