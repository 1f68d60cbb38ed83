#include "resolvers/sources/influxdb/server.h"

static int setting_exporter(struct setting_reader *reader, const struct value *value, void *to)
{
    struct names choices = { 0 };
    for (const struct influxdb_exporter *exporter = influxdb_exporters; exporter->name; exporter++)
        names_add(reader->arena, &choices, exporter->name);
    names_add(reader->arena, &choices, NULL);
    const int choice = setting_choice(reader, value, choices.items);
    *(const struct influxdb_exporter **)to = &influxdb_exporters[MAX(choice, 0)];
    return MIN(choice, 0);
}

struct site_mapping {
    struct mapping mapping; /* first, for MAPPING_SETTINGS */
    struct measurement measurement;
};

#define AT(member) offsetof(struct site_mapping, member)

static const struct setting mapping_settings[] = {
    { "measurement", setting_text, AT(measurement.name), NULL, "the name of the measurement" },
    { "field", setting_text, AT(mapping.metric), NULL, "the field to read" },
    { "minus", setting_text, AT(mapping.second), NULL, "another field, to subtract" },
    { "tags", setting_pairs, AT(mapping.labels), NULL, "tags that must have these values" },
    { "patterns", setting_pairs, AT(mapping.patterns), NULL,
      "tags that must match these expressions" },
    { "column", setting_names, AT(mapping.columns), "host",
      "the tag that names a column, or several to be joined by colons" },
    { "interval", setting_duration, AT(measurement.interval_ms), NULL,
      "for amounts and not counters, the time that each point stands for" },
    MAPPING_SETTINGS,
    { 0 },
};

static int setting_mapping(struct setting_reader *reader, const struct value *value, void *to)
{
    struct site_mapping *site = arena_new(reader->arena, struct site_mapping);
    struct mapping *mapping = to;
    site->mapping = *mapping;
    if (setting_expect(reader, value, VALUE_OBJECT, "{\"measurement\": M, \"field\": F}") < 0 ||
        setting_object(reader, value, mapping_settings, site) < 0)
        return -1;
    if (!site->measurement.name || !site->mapping.metric)
        return setting_fail(reader, value, "needs a \"measurement\" and a \"field\"");
    if (site->measurement.interval_ms && series_datasets[mapping->id].kind != SERIES_COUNT)
        return setting_fail(reader, value, "\"interval\" is only for a dataset of counts");
    *mapping = site->mapping;
    mapping->measurement = &site->measurement;
    mapping->is_counter &= !site->measurement.interval_ms;
    return 0;
}

static int setting_mappings(struct setting_reader *reader, const struct value *value, void *to)
{
    return mappings_read(reader, value, setting_mapping, to);
}

#undef AT
#define AT(member) offsetof(struct influxdb_server, member)

static const struct setting server_settings[] = {
    SERVER_SETTINGS(AT(http)),
    { "exporter", setting_exporter, AT(exporter), NULL,
      "what writes the data: telegraf, beegfs_mon or none" },
    { "database", setting_text, AT(database), NULL, "by default, the exporter's usual one" },
    { "retention_policy", setting_text, AT(policy), NULL, "by default, the database's own" },
    { "step", setting_hour_step, AT(step_ms), "1m", "the time between rows" },
    { "tags", setting_pairs, AT(tags), NULL, "tags that every series must have" },
    { "metrics", setting_mappings, AT(mappings), NULL,
      "for any dataset, the field it comes from; null switches off the exporter's" },
    { 0 },
};

/* The one that usually writes to `database`, or else the first. */
static const struct influxdb_exporter *usual_exporter(const char *database)
{
    for (const struct influxdb_exporter *exporter = influxdb_exporters; exporter->name; exporter++)
        if (slice_is(slice_of(database), exporter->database))
            return exporter;
    return influxdb_exporters;
}

static void add_field(struct arena *arena, struct selection *selection, const char *field)
{
    if (field && !names_contain(&selection->fields, field))
        names_add(arena, &selection->fields, field);
}

static void add_to_selection(struct arena *arena, struct influxdb_server *server,
                             const struct mapping *mapping)
{
    struct selection *selection = NULL;
    vec_each(struct selection, earlier, &server->selections)
        if (earlier->measurement == mapping->measurement)
            selection = earlier;
    if (!selection)
        selection = vec_push(arena, &server->selections);
    selection->measurement = mapping->measurement;
    *vec_push(arena, &selection->mappings) = *mapping;
    add_field(arena, selection, mapping->metric);
    add_field(arena, selection, mapping->second);
    add_field(arena, selection, mapping->measurement->total_field);
}

static int setting_one_server(struct setting_reader *reader, const struct value *value, void *to)
{
    struct influxdb_server *server = to;
    if (server_read(reader, value, server_settings, server, &server->http) < 0)
        return -1;
    server->http.token_scheme = "Token";
    if (!server->exporter)
        server->exporter = usual_exporter(server->database);
    if (!server->database)
        server->database = server->exporter->database;

    mappings_add_presets(reader->arena, &server->mappings, server->exporter->presets);
    mappings_drop_unused(&server->mappings);
    vec_each(const struct mapping, mapping, &server->mappings)
        add_to_selection(reader->arena, server, mapping);
    return server->mappings.count
               ? 0
               : setting_fail(reader, value, "has neither an exporter nor metrics");
}

int setting_influxdb_servers(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_expect(reader, value, VALUE_OBJECT, "a server for each file system") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        if (member->kind == VALUE_NULL || member->key[0] == '_')
            continue;
        struct influxdb_server *server = vec_push(reader->arena, (struct influxdb_servers *)to);
        server->fs = config_logical_name(reader->config, member->key);
        if (setting_member(reader, member, setting_one_server, server) < 0)
            return -1;
    }
    return 0;
}

const struct influxdb_servers *influxdb_servers_of(const struct config *config)
{
    return config_of(config, &influxdb_source);
}

const struct influxdb_server *influxdb_server_of(const struct config *config, const char *fs)
{
    vec_each(const struct influxdb_server, server, influxdb_servers_of(config))
        if (strcmp(server->fs, fs) == 0)
            return server;
    return NULL;
}

int influxdb_server_open(struct request *req, const struct influxdb_server *server, int64_t end_s,
                         struct influxdb *db, struct error *err)
{
    if (end_s == INT64_MAX)
        request_is_live(req);
    else
        request_asked_until(req, end_s);
    *db = (struct influxdb){ server_open(req, &influxdb_source, server->fs, &server->http, err),
                             server->database, server->policy };
    return db->http ? 0 : -1;
}
