#include "resolvers/sources/prometheus/endpoint.h"

#include "connectors/prometheus.h"

static int setting_exporters(struct setting_reader *reader, const struct value *value, void *to)
{
    struct names choices = { 0 }, chosen = { 0 };
    names_add(reader->arena, &choices, "none");
    for (size_t i = 0; exporters[i]; i++)
        names_add(reader->arena, &choices, exporters[i]->name);
    names_add(reader->arena, &choices, NULL);
    if (setting_names(reader, value, &chosen) < 0)
        return -1;

    struct exporter_list *list = to;
    *list = (struct exporter_list){ 0 };
    struct value word = *value;
    word.kind = VALUE_SCALAR;
    vec_each(const char *const, name, &chosen) {
        word.text = *name;
        const int choice = setting_choice(reader, &word, choices.items);
        if (choice < 0)
            return -1;
        if (choice > 0)
            *vec_push(reader->arena, list) = exporters[choice - 1];
    }
    return 0;
}

static int setting_labels(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_pairs(reader, value, to) < 0)
        return -1;
    vec_each(const struct pair, pair, (const struct pairs *)to)
        if (!prometheus_is_label(pair->key))
            return setting_fail(reader, value, "'%s' is not the name of a label", pair->key);
    return 0;
}

static int setting_metric(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *name = NULL;
    if (setting_text(reader, value, &name) < 0)
        return -1;
    if (!*name || strpbrk(name, "{}()[] "))
        return setting_fail(reader, value,
                            "expected the bare name of a metric; conditions go in \"labels\"");
    *(const char **)to = prometheus_literal(reader->arena, name);
    return 0;
}

#define AT(member) offsetof(struct mapping, member)

static const struct setting mapping_settings[] = {
    { "metric", setting_metric, AT(metric), NULL, "the name of the metric" },
    { "minus", setting_metric, AT(second), NULL, "a metric with the same labels, to subtract" },
    { "labels", setting_labels, AT(labels), NULL, "labels that must have these values" },
    { "patterns", setting_labels, AT(patterns), NULL, "labels that must match these expressions" },
    { "column", setting_names, AT(columns), "instance",
      "the label that names a column, or several to be joined by colons" },
    MAPPING_SETTINGS,
    { 0 },
};

static int setting_mapping(struct setting_reader *reader, const struct value *value, void *to)
{
    struct mapping *mapping = to;
    if (setting_expect(reader, value, VALUE_OBJECT, "{\"metric\": NAME, ...}") < 0 ||
        setting_object(reader, value, mapping_settings, mapping) < 0)
        return -1;
    if (!mapping->metric || !mapping->columns.count)
        return setting_fail(reader, value, "needs a \"metric\" and a \"column\"");
    return 0;
}

static int setting_mappings(struct setting_reader *reader, const struct value *value, void *to)
{
    return mappings_read(reader, value, setting_mapping, to);
}

#undef AT
#define AT(member) offsetof(struct endpoint, member)

static const struct setting endpoint_settings[] = {
    SERVER_SETTINGS(AT(server)),
    { "exporter", setting_exporters, AT(exporters), "any",
      "whose metrics to read, or a list: any, hpe, gsi, whamcloud or telegraf for Lustre; "
      "gpfs_exporter, gpfs_bridge, ceph, daos, beegfs_mon_prom, beegfs_exporter, weka, vast, "
      "node_exporter; or none" },
    { "step", setting_hour_step, AT(step_ms), "1m", "the time between rows: the scrape interval" },
    { "labels", setting_labels, AT(labels), NULL, "labels that every series must have" },
    { "job_stats", setting_bool, AT(has_job_stats), "true", "read the per-job metrics too" },
    { "raw_counters", setting_bool, AT(has_raw_counters), "true",
      "for gpfs_bridge: the value of rawCounters in the bridge's own config" },
    { "metrics", setting_mappings, AT(mappings), NULL,
      "for any dataset, the metric it comes from; null switches off the exporter's" },
    { 0 },
};

static void add_exporter(struct arena *arena, struct endpoint *endpoint,
                         const struct exporter *exporter)
{
    struct mappings *mappings = &endpoint->mappings;
    const size_t first = mappings->count;
    for (size_t i = 0; i < COUNT_OF(exporter->presets); i++)
        mappings_add_presets(arena, mappings, exporter->presets[i]);
    for (size_t i = first; i < mappings->count; i++) {
        mappings->items[i].exporter = exporter;
        mappings->items[i].cluster_label = exporter->cluster_label;
        if (exporter->may_give_differences && !endpoint->has_raw_counters)
            mappings->items[i].is_counter = false;
    }
    if (!endpoint->job_targets)
        endpoint->job_targets = exporter->job_targets;
}

static int setting_endpoint(struct setting_reader *reader, const struct value *value, void *to)
{
    struct endpoint *endpoint = to;
    if (server_read(reader, value, endpoint_settings, endpoint, &endpoint->server) < 0)
        return -1;
    vec_each(const struct exporter *const, exporter, &endpoint->exporters)
        add_exporter(reader->arena, endpoint, *exporter);
    mappings_drop_unused(&endpoint->mappings);
    if (endpoint->mappings.count == 0)
        return setting_fail(reader, value, "has neither an exporter nor metrics");
    return 0;
}

int setting_prometheus_endpoints(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "a server for each file system") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        struct endpoint *endpoint = vec_push(reader->arena, (struct endpoints *)to);
        endpoint->name = config_logical_name(reader->config, member->key);
        if (setting_member(reader, member, setting_endpoint, endpoint) < 0)
            return -1;
    }
    return 0;
}

const struct endpoints *endpoints_of(const struct config *config)
{
    return config_of(config, &prometheus_source);
}

const struct endpoint *endpoint_of(const struct config *config, const char *fs)
{
    vec_each(const struct endpoint, endpoint, endpoints_of(config))
        if (strcmp(endpoint->name, fs) == 0)
            return endpoint;
    return NULL;
}

bool endpoint_is_other_storage(const struct endpoint *endpoint)
{
    vec_each(const struct exporter *const, exporter, &endpoint->exporters)
        if ((*exporter)->naming == NAMING_TARGET)
            return false;
    return endpoint->exporters.count > 0;
}

struct http *endpoint_open(struct request *req, const struct endpoint *endpoint, int64_t end_s,
                           struct error *err)
{
    if (end_s == INT64_MAX)
        request_is_live(req);
    else
        request_asked_until(req, end_s);
    return server_open(req, &prometheus_source, endpoint->name, &endpoint->server, err);
}

const char *endpoint_selector(const struct config *config, const struct endpoint *endpoint,
                              const struct mapping *mapping, const char *metric, const char *index,
                              struct arena *arena)
{
    struct out selector = prometheus_selector(arena);
    prometheus_matches(&selector, "__name__", metric);

    if (mapping->target_kind) {
        const char *name = prometheus_literal(arena, config_backend_name(config, endpoint->name));
        prometheus_matches(&selector, mapping->fs_label,
                           arena_printf(arena, "%s-(%s)%s", name, mapping->target_kind,
                                        index ? index : "[0-9a-f]+"));
    }
    vec_each(const struct pair, label, &endpoint->labels)
        prometheus_equals(&selector, label->key, label->text);
    vec_each(const struct pair, label, &mapping->labels)
        prometheus_equals(&selector, label->key, label->text);
    vec_each(const struct pair, label, &mapping->patterns)
        prometheus_matches(&selector, label->key, label->text);
    return prometheus_selector_text(&selector);
}
