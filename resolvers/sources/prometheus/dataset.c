#include "resolvers/sources/prometheus/dataset.h"

#include "common/grid.h"
#include "connectors/prometheus.h"
#include "resolvers/series/mapped_table.h"
#include "resolvers/sources/prometheus/clash.h"
#include "resolvers/sources/prometheus/zeros.h"

#include <inttypes.h>

#define MAX_BATCH 256 /* values of a mapping's `batch_label` in one query */

struct reading {
    struct selection selection;
    struct mapping mapping; /* narrowed */
    struct pairs column_names;
    struct series_builder *builder;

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
    if (reading->mapping.max_per_s > 0)
        zeros_keep(reading->selection.arena, &reading->counters, samples);
    return take_series(reading, samples, err);
}

static void print_last(struct out *query, const struct selection *selection,
                       const struct mapping *mapping)
{
    out_printf(query, "last_over_time(%s[%" PRId64 "s])", selection_selector(selection, mapping),
               selection->endpoint->step_ms / 1000);
}

static void print_exclusion(struct out *query, const struct selection *selection,
                            const struct mapping *gauge, const struct exclusion *exclusion)
{
    struct pair label = exclusion->label;
    if (exclusion->ends_with_name) {
        const char *name = config_backend_name(selection->req->config, selection->endpoint->name);
        label.text = arena_printf(selection->arena, "%s%s", label.text,
                                  prometheus_literal(selection->arena, name));
    }
    struct mapping sign = label.key ? (struct mapping){ .patterns = { &label, 1 } } : *gauge;
    sign.metric = exclusion->metric;
    out_str(query, label.key ? " unless on (instance) (" : " unless (");
    print_last(query, selection, &sign);
    out_printf(query, " %s)", exclusion->test);
}

/* A gauge's last sound sample within each row. Where every client repeats the gauge, the reply has
 * it just once. */
static const char *gauge_query(const struct selection *selection, const struct mapping *gauge)
{
    struct arena *arena = selection->arena;
    struct names labels = { 0 };
    vec_each(const char *const, label, &gauge->columns)
        names_add(arena, &labels, *label);
    vec_each(const char *const, label, &gauge->parts)
        names_add(arena, &labels, *label);
    if (gauge->cluster_label)
        names_add(arena, &labels, gauge->cluster_label);

    struct out query = out_to_memory(arena);
    out_printf(&query, "max by (%s) (", names_join(arena, &labels, ", "));
    print_last(&query, selection, gauge);
    for (const struct exclusion *exclusion = gauge->exclusions; exclusion->metric; exclusion++)
        print_exclusion(&query, selection, gauge, exclusion);
    out_char(&query, ')');
    return out_contents(&query).data;
}

static int read_series(struct reading *reading, const struct mapping *mapping, struct error *err)
{
    const struct selection *selection = &reading->selection;
    const int64_t step_s = selection->endpoint->step_ms / 1000;
    if (mapping->exclusions)
        return prometheus_evaluate(selection->http, gauge_query(selection, mapping),
                                   grid_around(selection->window, step_s), step_s, take_series,
                                   reading, err);
    return prometheus_read(selection->http, selection_selector(selection, mapping),
                           selection->window, take_and_keep, reading, err);
}

/* Neither a reply nor the table then grows with the number of clients. */
static int read_batches(struct reading *reading, const struct mapping *mapping, struct error *err)
{
    const struct selection *selection = &reading->selection;
    struct names values = { 0 };
    if (selection_values(selection, mapping, mapping->batch_label, &values, err) < 0)
        return -1;
    if (values.count == 0)
        return read_series(reading, mapping, err);

    names_add(selection->arena, &values, ""); /* for the series that lack the label */
    for (size_t done = 0, at_once = MAX_BATCH; done < values.count;) {
        const struct names batch = { values.items + done, MIN(at_once, values.count - done) };
        struct mapping some = *mapping;
        selection_keep(selection, &some, mapping->batch_label, &batch);
        if (read_series(reading, &some, err) == 0) {
            mapped_table_end_batch(reading->table);
            done += batch.count;
        } else if (err->code == EFBIG && batch.count > 1) {
            at_once = (batch.count + 1) / 2;
        } else {
            return -1;
        }
    }
    return 0;
}

static int read_operand(struct reading *reading, enum operand operand, struct error *err)
{
    struct mapping mapping = reading->mapping;
    if (operand == OPERAND_SECOND) {
        mapping.metric = mapping.second;
        mapping.labels = mapping.second_labels.count ? mapping.second_labels : mapping.labels;
    }
    reading->operand = operand;
    if (!mapping.metric)
        return 0;
    return mapping.batch_label ? read_batches(reading, &mapping, err)
                               : read_series(reading, &mapping, err);
}

static int fill_rows(void *context, struct window rows, struct arena *arena, struct error *err)
{
    struct reading reading = *(const struct reading *)context;
    struct selection *selection = &reading.selection;
    const struct endpoint *endpoint = selection->endpoint;
    reading.table = mapped_table_new(arena, &reading.mapping, rows, endpoint->step_ms);
    vec_each(const struct pair, name, &reading.column_names)
        mapped_table_rename(reading.table, *name);
    selection->arena = arena;
    selection->window = mapped_table_window(reading.table);
    selection->http = endpoint_open(selection->req, endpoint, selection->window.end_s, err);
    if (!selection->http || read_operand(&reading, OPERAND_SECOND, err) < 0 ||
        read_operand(&reading, OPERAND_FIRST, err) < 0 ||
        mapped_table_check_step(reading.table, "prometheus_servers", endpoint->name, err) < 0)
        return -1;

    /* A cell takes the first figure that it is given, so these only fill what is still missing. */
    const struct zeros_query zeros = {
        selection->req->config, endpoint,          selection->http, &reading.mapping,
        selection->window,      &reading.counters, take_series,     &reading,
    };
    if (reading.mapping.max_per_s > 0 && zeros_restore(&zeros, err) < 0)
        return -1;
    return mapped_table_put(reading.table, reading.builder, err);
}

/* Returns 1 if the mapping gave rows. */
static int fill_mapping(struct request *req, const struct endpoint *endpoint,
                        const struct mapping *mapping, struct series_builder *builder,
                        struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct http *http = endpoint_open(req, endpoint, builder->window.end_s, err);
    struct reading reading = { { req, endpoint, http, builder->window, &arena },
                               *mapping,
                               .builder = builder };
    const int found =
        http ? selection_narrow(&reading.selection, false, &reading.mapping, err) : -1;
    if (found <= 0)
        return found;
    if (clash_check(&reading.selection, mapping->exporter, err) < 0)
        return -1;
    if (mapping->column_info && selection_read_info(&reading.selection, mapping->column_info, ".+",
                                                    &reading.column_names, err) < 0)
        return -1;
    return mapped_rows_each(builder->window, endpoint->step_ms, fill_rows, &reading, err);
}

int prometheus_fill(struct request *req, const struct endpoint *endpoint, enum series_id id,
                    struct series_builder *builder, struct error *err)
{
    const struct mapping *used = NULL;
    vec_each(const struct mapping, mapping, &endpoint->mappings) {
        const bool is_wanted =
            !used || (mapping->column_suffix && mapping->exporter == used->exporter);
        const int status =
            mapping->id == id && is_wanted ? fill_mapping(req, endpoint, mapping, builder, err) : 0;
        if (status < 0)
            return -1;
        if (status > 0)
            used = mapping;
    }
    return 0;
}

int prometheus_find_datasets(const struct selection *selection, struct series_set *found,
                             struct error *err)
{
    struct names selectors = { 0 };
    VEC(const struct mapping *) selected = { 0 };
    vec_each(const struct mapping, mapping, &selection->endpoint->mappings) {
        struct mapping narrowed = *mapping;
        const int status = selection_narrow(selection, true, &narrowed, err);
        if (status < 0)
            return -1;
        if (status > 0) {
            names_add(selection->arena, &selectors, selection_selector(selection, &narrowed));
            *vec_push(selection->arena, &selected) = mapping;
        }
    }

    /* Much of a long range is usually beyond the server's retention, and one question shows it. */
    struct http *http = selection->http;
    int status =
        selected.count ? prometheus_has_series(http, &selectors, selection->window, err) : 0;
    if (status <= 0)
        return status;
    for (size_t i = 0; i < selected.count; i++) {
        status = prometheus_has_series(http, &(struct names){ &selectors.items[i], 1 },
                                       selection->window, err);
        if (status < 0)
            return -1;
        if (status)
            series_set_add(found, selected.items[i]->id);
        if (status && mapping_clients(selected.items[i]) != SERIES_NONE)
            series_set_add(found, mapping_clients(selected.items[i]));
    }
    return 0;
}

/* Lustre has no counter for what has not happened yet, but always has its inodes. */
static bool is_probe(const struct mapping *preset)
{
    const enum series_id id = preset->id;
    if (preset->target_kind)
        return id == SERIES_READ_BYTES || id == SERIES_WRITE_BYTES || id == SERIES_INODES_TOTAL ||
               id == SERIES_OPENS;
    return id == SERIES_READ_BYTES || id == SERIES_READ_RATES || id == SERIES_BYTES_TOTAL;
}

int prometheus_probes(const struct selection *selection, bool takes_custom, struct mappings *probes,
                      struct error *err)
{
    vec_each(const struct mapping, mapping, &selection->endpoint->mappings) {
        struct mapping probe = *mapping;
        const bool is_wanted = probe.is_preset ? is_probe(&probe) : takes_custom;
        const int status = is_wanted ? selection_narrow(selection, true, &probe, err) : 0;
        const bool may_be_many = probe.is_preset && !probe.target_kind;
        if (status < 0 || (status > 0 && may_be_many && selection_thin(selection, &probe, err) < 0))
            return -1;
        if (status > 0)
            *vec_push(selection->arena, probes) = probe;
    }
    return 0;
}
