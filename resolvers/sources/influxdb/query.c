#include "resolvers/sources/influxdb/query.h"

#include "connectors/prometheus.h"

#include <inttypes.h>

static void add_condition(struct out *out, const char *tag, const char *sign, const char *token)
{
    out_printf(out, " AND %s::tag %s %s", influxdb_name(out->arena, tag), sign, token);
}

static void add_conditions(struct out *out, const struct influxdb_query *query)
{
    struct arena *arena = out->arena;
    const struct mapping *mapping = query->selection->mappings.items;
    if (mapping->measurement->condition)
        out_printf(out, " AND %s", mapping->measurement->condition);
    if (mapping->fs_label) {
        /* Both servers have Go's regular expressions. */
        const char *fs =
            prometheus_literal(arena, config_backend_name(query->config, query->server->fs));
        const char *target = arena_printf(arena, "%s-%s%s", fs, mapping->target_kind,
                                          query->index ? query->index : "[0-9a-f]+");
        add_condition(out, mapping->fs_label, "=~", influxdb_pattern(arena, target));
    }
    vec_each(const struct pair, tag, &query->server->tags)
        add_condition(out, tag->key, "=", influxdb_string(arena, tag->text));
    vec_each(const struct pair, tag, &mapping->labels)
        add_condition(out, tag->key, "=", influxdb_string(arena, tag->text));
    vec_each(const struct pair, tag, &mapping->patterns)
        add_condition(out, tag->key, "=~", influxdb_pattern(arena, tag->text));
    vec_each(const char *const, tag, &mapping->columns)
        add_condition(out, *tag, "!=", "''");
}

/* A time without its `s` would be taken for nanoseconds. */
int influxdb_query_select(const struct influxdb_query *query, const char *function,
                          struct window window, const char *clauses, influxdb_fn *use,
                          void *context, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct names *fields = &query->selection->fields;
    struct out out = out_to_memory(&arena);
    for (size_t i = 0; i < fields->count; i++) {
        const char *field = influxdb_name(&arena, fields->items[i]);
        out_str(&out, i ? "," : "SELECT ");
        if (function)
            out_printf(&out, "%s(%s::field)", function, field);
        else
            out_printf(&out, "%s::field", field);
    }
    out_printf(&out, " FROM %s WHERE time >= %" PRId64 "s AND time < %" PRId64 "s",
               influxdb_name(&arena, query->selection->measurement->name), MAX(window.start_s, 0),
               MAX(window.end_s, 0));
    add_conditions(&out, query);
    out_printf(&out, " %s", clauses);
    return influxdb_select(&query->db, out_contents(&out).data, fields->count, use, context, err);
}

static int take_time(void *at_s, const struct influxdb_series *series, UNUSED struct error *err)
{
    *(int64_t *)at_s = series->at_ms[0] / 1000;
    return 0;
}

static int find_point(const struct influxdb_query *query, struct window window, const char *clauses,
                      int64_t *at_s, struct error *err)
{
    *at_s = MISSING;
    if (influxdb_query_select(query, NULL, window, clauses, take_time, at_s, err) < 0)
        return -1;
    if (*at_s != MISSING && !window_holds(window, *at_s))
        return http_fail(query->db.http, err, EIO, "gave a point of another time than was asked");
    return *at_s != MISSING;
}

int influxdb_query_first(const struct influxdb_query *query, struct window window, int64_t *at_s,
                         struct error *err)
{
    return find_point(query, window, "LIMIT 1", at_s, err);
}

int influxdb_query_last(const struct influxdb_query *query, struct window window, int64_t *at_s,
                        struct error *err)
{
    return find_point(query, window, "ORDER BY time DESC LIMIT 1", at_s, err);
}

int influxdb_query_keys(const struct influxdb_query *query, const char *what, struct arena *arena,
                        struct names *keys, struct error *err)
{
    const char *measurement = influxdb_name(arena, query->selection->measurement->name);
    return influxdb_show(&query->db, arena_printf(arena, "SHOW %s FROM %s", what, measurement), 0,
                         arena, keys, err);
}
