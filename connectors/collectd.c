#include "connectors/collectd.h"

#include <math.h>
#include <stdio.h>

#define MAX_NAME 255

/* {"plugin": "cpu", "type_instance": "idle", "plugin_instance": "10", "value": 99.5, ...}
 * {"plugin": "memory", "type_instance": "used", "value": 2539409408, ...}
 * {"plugin": "disk", "collectd_type": "disk_ops", "plugin_instance": "sdb", "read": 1.5, ...} */
static const struct measure {
    enum collectd_part part;
    const char *kind; /* what the part's `kind_field` holds */
    const char *field;
    enum series_id id;
} measures[] = {
    { COLLECTD_DISK_BYTES, "disk_octets", "read", SERIES_READ_RATES },
    { COLLECTD_DISK_BYTES, "disk_octets", "write", SERIES_WRITE_RATES },
    { COLLECTD_DISK_OPS, "disk_ops", "read", SERIES_READ_OP_RATES },
    { COLLECTD_DISK_OPS, "disk_ops", "write", SERIES_WRITE_OP_RATES },
    { COLLECTD_CPU, "idle", "value", SERIES_CPU_LOAD },
    { COLLECTD_CPU, "user", "value", SERIES_CPU_USER },
    { COLLECTD_CPU, "system", "value", SERIES_CPU_SYS },
    { COLLECTD_MEMORY, "used", "value", SERIES_MEM_USED },
    { COLLECTD_MEMORY, "free", "value", SERIES_MEM_FREE },
    { COLLECTD_MEMORY, "cached", "value", SERIES_MEM_CACHED },
    { COLLECTD_MEMORY, "buffered", "value", SERIES_MEM_BUFFERED },
    { COLLECTD_MEMORY, "slab_recl", "value", SERIES_MEM_SLAB },
    { COLLECTD_MEMORY, "slab_unrecl", "value", SERIES_MEM_SLAB_UNRECL },
};

static const struct part {
    const char *plugin;
    const char *kind_field;
    bool is_per_disk;
} parts[COLLECTD_PARTS] = {
    [COLLECTD_DISK_BYTES] = { "disk", "collectd_type", true },
    [COLLECTD_DISK_OPS] = { "disk", "collectd_type", true },
    [COLLECTD_CPU] = { "cpu", "type_instance" },
    [COLLECTD_MEMORY] = { "memory", "type_instance" },
};

enum collectd_part collectd_part_of(enum series_id id)
{
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (measures[i].id == id)
            return measures[i].part;
    return COLLECTD_PARTS;
}

struct es_query collectd_query(struct arena *arena, const struct collectd_scope *scope,
                               enum collectd_part part, const struct window *window)
{
    static const char *const fields[] = {
        COLLECTD_TIME_FIELD, "hostname", "plugin", "plugin_instance", "collectd_type",
        "type_instance",     "value",    "read",   "write",           NULL,
    };
    struct es_query query = { out_to_memory(arena), fields };
    if (window) {
        es_where_from(&query, COLLECTD_TIME_FIELD, window->start_s);
        es_where_before(&query, COLLECTD_TIME_FIELD, window->end_s);
    }
    es_where_starts(&query, "hostname", scope->hostname_prefix);
    if (part == COLLECTD_PARTS) {
        es_where_among(&query, "plugin", "disk|cpu|memory");
        return query;
    }

    struct names kinds = { 0 };
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (measures[i].part == part && !names_contain(&kinds, measures[i].kind))
            names_add(arena, &kinds, measures[i].kind);
    es_where_is(&query, "plugin", parts[part].plugin);
    es_where_among(&query, parts[part].kind_field, names_join(arena, &kinds, "|"));
    if (parts[part].is_per_disk)
        es_where_starts(&query, "plugin_instance", scope->disk_prefix);
    return query;
}

static int reject(struct error *why, const char *field, const char *expected)
{
    error_set(why, EIO, "expected %s in %s", expected, field);
    return 0;
}

static bool is_name(const char *text)
{
    return text && *text && strlen(text) <= MAX_NAME;
}

static bool describes(const struct measure *measure, const char *plugin,
                      const struct json_value *document)
{
    const struct part *part = &parts[measure->part];
    return strcmp(plugin, part->plugin) == 0 &&
           slice_is(slice_of(json_get_text(document, part->kind_field)), measure->kind);
}

/* With ValuesPercentage, collectd sends shares of memory under the names that bytes have. */
static bool is_memory_share(const char *plugin, const struct json_value *document)
{
    return strcmp(plugin, "memory") == 0 &&
           slice_is(slice_of(json_get_text(document, "collectd_type")), "percent");
}

static int decode_values(const struct json_value *document, const char *plugin,
                         struct collectd_sample *sample, struct error *why)
{
    for (const struct measure *m = measures; m != measures + COUNT_OF(measures); m++) {
        if (!describes(m, plugin, document))
            continue;
        const struct json_value *field = json_get(document, m->field);
        const double value = json_as_real(field);
        if (!field) { /* collectd has no rate for the first reading of a counter */
            sample->count = 0;
            return 1;
        }
        if (isnan(value) || value < 0)
            return reject(why, m->field, "a number that is not negative");
        if (parts[m->part].is_per_disk) {
            sample->disk = json_get_text(document, "plugin_instance");
            if (!is_name(sample->disk))
                return reject(why, "plugin_instance", "a disk's name");
        }
        sample->values[sample->count].id = m->id;
        sample->values[sample->count++].value = m->id == SERIES_CPU_LOAD ? 100 - value : value;
    }
    return 1;
}

int collectd_decode(const struct json_value *document, struct collectd_sample *sample,
                    struct error *why)
{
    const int64_t at_us = es_time_us(json_get(document, COLLECTD_TIME_FIELD));
    const char *plugin = json_get_text(document, "plugin");
    const char *host = json_get_text(document, "hostname");
    if (at_us == MISSING)
        return reject(why, COLLECTD_TIME_FIELD, "a time");
    if (!plugin)
        return reject(why, "plugin", "a name");
    if (!is_name(host))
        return reject(why, "hostname", "a name");
    *sample = (struct collectd_sample){ .at_s = at_us / MICROS_PER_S, .host = host };
    return is_memory_share(plugin, document) ? 1 : decode_values(document, plugin, sample, why);
}

int collectd_take(void *context, const struct json_value *document, struct error *err)
{
    const struct collectd_sink *sink = context;
    struct collectd_sample sample;
    if (!collectd_decode(document, &sample, err))
        return 0;
    if (!sample.count || collectd_part_of(sample.values[0].id) != sink->part ||
        !window_holds(sink->builder->window, sample.at_s - sample.at_s % sink->step_s))
        return 1;

    char name[2 * MAX_NAME + 2];
    snprintf(name, sizeof name, "%s%s%s", sample.host, sample.disk ? ":" : "",
             sample.disk ? sample.disk : "");
    for (size_t i = 0; i < sample.count; i++) {
        struct series_column *column = series_builder_column(sink->builder, sample.values[i].id,
                                                             sink->step_s, slice_of(name), err);
        if (!column)
            return -1;
        if (sink->part == COLLECTD_CPU)
            series_put_mean(column, sample.at_s, sample.values[i].value);
        else
            series_put(column, sample.at_s, sample.values[i].value);
    }
    return 1;
}
