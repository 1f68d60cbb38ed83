#include "resolvers/sources/prometheus/dataset.h"

#include "connectors/prometheus.h"
#include "resolvers/series/mapped_table.h"
#include "resolvers/sources/prometheus/zeros.h"

struct reading {
    struct request *req;
    const struct endpoint *endpoint;
    const struct mapping *mapping;
    struct series_builder *builder;

    struct arena *arena;
    struct mapped_table *table;
    enum operand operand;
    struct scraped_counters counters; /* kept only if zeros may be left out of them */
};

static int take_series(void *context, const struct prometheus_samples *samples, struct error *err)
{
    const struct reading *reading = context;
    const struct scrapes scrapes = { samples->count, samples->at_ms, samples->values };
    return mapped_table_add(reading->table, reading->operand, samples->labels, &scrapes, err);
}

static int take_and_keep(void *context, const struct prometheus_samples *samples, struct error *err)
{
    struct reading *reading = context;
    if (reading->mapping->max_per_s > 0)
        zeros_keep(reading->arena, &reading->counters, samples);
    return take_series(reading, samples, err);
}

static int fill_rows(void *context, struct window rows, struct arena *arena, struct error *err)
{
    struct reading reading = *(const struct reading *)context;
    const struct config *config = reading.req->config;
    const struct endpoint *endpoint = reading.endpoint;
    const struct mapping *mapping = reading.mapping;
    reading.arena = arena;
    reading.table = mapped_table_new(arena, mapping, rows, endpoint->step_ms);
    const struct window wide = mapped_table_window(reading.table);
    struct http *http = endpoint_open(reading.req, endpoint, wide.end_s, err);
    if (!http)
        return -1;
    for (int operand = mapping->second ? OPERAND_SECOND : OPERAND_FIRST; operand >= 0; operand--) {
        reading.operand = (enum operand)operand;
        const char *selector = endpoint_selector(
            config, endpoint, mapping, operand ? mapping->second : mapping->metric, NULL, arena);
        if (prometheus_read(http, selector, wide, take_and_keep, &reading, err) < 0)
            return -1;
    }
    if (mapped_table_check_step(reading.table, "prometheus_servers", endpoint->name, err) < 0)
        return -1;

    /* A cell takes the first figure that it is given, so these only fill what is still missing. */
    const struct zeros_query zeros = { config, endpoint,          http,        mapping,
                                       wide,   &reading.counters, take_series, &reading };
    if (mapping->max_per_s > 0 && zeros_restore(&zeros, err) < 0)
        return -1;
    return mapped_table_put(reading.table, reading.builder, err);
}

int prometheus_fill(struct request *req, const struct endpoint *endpoint,
                    const struct mapping *mapping, struct series_builder *builder,
                    struct error *err)
{
    struct reading reading = { req, endpoint, mapping, builder };
    return mapped_rows_each(builder->window, endpoint->step_ms, fill_rows, &reading, err);
}
