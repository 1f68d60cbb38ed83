/* The server answers a wrong measurement, field or tag with an empty result. So where a selection
 * has no points, this finds the name that is wrong and lists those that exist. */
#include "resolvers/sources/influxdb/check.h"

#include "resolvers/analysis/scrapes.h"
#include "resolvers/sources/influxdb/query.h"

#include <inttypes.h>

#define MAX_LISTED 12
#define RECENT_S (15 * MINUTE_S)

struct probe {
    struct request *req;
    struct influxdb_query query;
    enum source_state state;
    const char *detail; /* NULL while nothing is amiss */
    bool is_old;
};

static const char *listed(struct arena *arena, struct names names)
{
    names_sort_unique(&names);
    const size_t count = names.count;
    names.count = MIN(count, MAX_LISTED);
    const struct marked marked = error_private(names_join(arena, &names, ", "));
    const char *text = marked.text;
    return count == 0           ? "none"
           : count > MAX_LISTED ? arena_printf(arena, "%s and %zu more", text, count - MAX_LISTED)
                                : arena_strdup(arena, text);
}

/* Sets the probe's finding to `what`, followed by the names that do exist. */
static int lacks(struct probe *probe, const char *what, const struct names *existing)
{
    struct arena *arena = probe->req->arena;
    probe->state = SOURCE_FAILED;
    probe->detail = arena_printf(arena, "%s; there are: %s", what, listed(arena, *existing));
    return 0;
}

static int show(const struct probe *probe, const char *statement, size_t column,
                struct names *names, struct error *err)
{
    return influxdb_show(&probe->query.db, statement, column, probe->req->arena, names, err);
}

static int explain_measurement(struct probe *probe, struct error *err)
{
    struct arena *arena = probe->req->arena;
    const char *name = probe->query.selection->measurement->name;
    struct names measurements = { 0 }, policies = { 0 };
    if (show(probe, "SHOW MEASUREMENTS", 0, &measurements, err) < 0)
        return -1;
    if (!names_contain(&measurements, name))
        return lacks(probe,
                     arena_printf(arena, "the database %s has no measurement %s",
                                  probe->query.db.database, name),
                     &measurements);
    if (show(probe, "SHOW RETENTION POLICIES", 0, &policies, err) < 0)
        return -1;
    return lacks(probe, arena_printf(arena, "%s is under another \"retention_policy\"", name),
                 &policies);
}

/* Finds nothing amiss if the tag has the value `wanted`, or any value if that is NULL. */
static int explain_tag(struct probe *probe, const char *tag, const char *wanted,
                       struct names *values, struct error *err)
{
    struct arena *arena = probe->req->arena;
    const char *name = probe->query.selection->measurement->name;
    const char *statement = arena_printf(arena, "SHOW TAG VALUES FROM %s WITH KEY = %s",
                                         influxdb_name(arena, name), influxdb_name(arena, tag));
    *values = (struct names){ 0 };
    if (probe->detail || (wanted && !*wanted))
        return 0;
    if (show(probe, statement, 1, values, err) < 0)
        return -1;
    if (values->count && wanted && !names_contain(values, wanted))
        return lacks(probe, arena_printf(arena, "%s has no %s '%s'", name, tag, wanted), values);
    if (values->count)
        return 0;
    if (influxdb_query_keys(&probe->query, "TAG KEYS", arena, values, err) < 0)
        return -1;
    return lacks(probe, arena_printf(arena, "%s has no tag %s", name, tag), values);
}

/* lfs01-OST000e is listed as lfs01-OST. */
static int explain_targets(struct probe *probe, const struct mapping *mapping, struct error *err)
{
    struct arena *arena = probe->req->arena;
    const char *start = arena_printf(
        arena, "%s-%s", config_backend_name(probe->req->config, probe->query.server->fs),
        mapping->target_kind);
    struct names targets;
    if (explain_tag(probe, mapping->fs_label, NULL, &targets, err) < 0)
        return -1;
    vec_each(const char *, target, &targets) {
        const size_t size = strlen(*target);
        if (strchr(*target, '-') && size > 4)
            *target = arena_copy(arena, *target, size - 4);
    }
    if (probe->detail || names_contain(&targets, start))
        return 0;
    return lacks(
        probe, arena_printf(arena, "no target starts with %s (see fsname_to_backend_name)", start),
        &targets);
}

static int explain_tags(struct probe *probe, struct error *err)
{
    struct arena *arena = probe->req->arena;
    const struct mapping *mapping = probe->query.selection->mappings.items;
    const struct pairs *const exact[] = { &probe->query.server->tags, &mapping->labels };
    struct names values = { 0 };
    if (mapping->fs_label && explain_targets(probe, mapping, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(exact); i++)
        vec_each(const struct pair, tag, exact[i])
            if (explain_tag(probe, tag->key, tag->text, &values, err) < 0)
                return -1;
    vec_each(const char *const, tag, &mapping->columns)
        if (explain_tag(probe, *tag, NULL, &values, err) < 0)
            return -1;

    const char *detail = arena_printf(arena, "no point of %s has the field and all the tags",
                                      mapping->measurement->name);
    vec_each(const struct pair, tag, &mapping->patterns) {
        if (explain_tag(probe, tag->key, NULL, &values, err) < 0)
            return -1;
        detail = arena_printf(arena, "%s; %s has the values %s", detail, tag->key,
                              listed(arena, values));
    }
    probe->state = SOURCE_FAILED;
    probe->detail = probe->detail ? probe->detail : detail;
    return 0;
}

/* A preset needs only some of its fields, since a counter that was always zero is never written. */
static int check_fields(struct probe *probe, struct error *err)
{
    struct arena *arena = probe->req->arena;
    const struct selection *selection = probe->query.selection;
    struct names fields = { 0 }, absent = { 0 };
    if (influxdb_query_keys(&probe->query, "FIELD KEYS", arena, &fields, err) < 0)
        return -1;
    if (fields.count == 0)
        return explain_measurement(probe, err);
    vec_each(const char *const, field, &selection->fields)
        if (!names_contain(&fields, *field))
            names_add(arena, &absent, *field);
    if (absent.count < (selection->mappings.items->is_preset ? selection->fields.count : 1))
        return 0;
    return lacks(probe,
                 arena_printf(arena, "%s has no field %s", selection->measurement->name,
                              names_join(arena, &absent, " or ")),
                 &fields);
}

static int note_spacing(void *context, const struct influxdb_series *series,
                        UNUSED struct error *err)
{
    int64_t *spacing_ms = context;
    *spacing_ms =
        MIN(*spacing_ms, scrapes_spacing_ms(&(struct scrapes){ series->count, series->at_ms }));
    return 0;
}

static int check_selection(struct probe *probe, struct error *err)
{
    struct request *req = probe->req;
    const struct influxdb_query *query = &probe->query;
    const char *name = query->selection->measurement->name;
    const int64_t recent_s = MAX(RECENT_S, 3 * query->server->step_ms / 1000);
    int64_t last_s, spacing_ms = INT64_MAX;
    if (check_fields(probe, err) < 0 || probe->detail)
        return probe->detail ? 0 : -1;

    struct window window = { req->now_s - recent_s, req->now_s + 1 };
    int found = influxdb_query_last(query, window, &last_s, err);
    if (found == 0)
        found = influxdb_query_last(query, (struct window){ 0, window.start_s }, &last_s, err);
    if (found <= 0)
        return found < 0 ? -1 : explain_tags(probe, err);

    window = (struct window){ last_s - recent_s, last_s + 1 };
    if (query->selection->mappings.items->is_counter &&
        influxdb_query_select(query, NULL, window, "GROUP BY * LIMIT 10", note_spacing, &spacing_ms,
                              err) < 0)
        return -1;
    if (spacing_ms != INT64_MAX && spacing_ms > scrapes_max_spacing_ms(query->server->step_ms)) {
        probe->state = SOURCE_FAILED;
        probe->detail = arena_printf(
            req->arena,
            "%s is written every %" PRId64
            " s; set \"step\" to that in this server's entry: \"step\": \"%" PRId64 "s\"",
            name, (spacing_ms + 500) / 1000, (spacing_ms + 500) / 1000);
    } else if (last_s < req->now_s - recent_s) {
        probe->state = SOURCE_WARNING;
        probe->is_old = true;
        probe->detail = arena_printf(req->arena, "the newest point of %s is from %s", name,
                                     time_text(last_s, TIME_ISO).text);
    }
    return 0;
}

static void report_failure(struct checkup *checkup, struct probe *probe, const struct error *cause)
{
    const char *statement = strstr(cause->text, "database not found") ? "SHOW DATABASES"
                            : strstr(cause->text, "retention policy not found")
                                ? "SHOW RETENTION POLICIES"
                                : NULL;
    struct names names = { 0 };
    struct error ignored;
    probe->detail = cause->text;
    if (statement && show(probe, statement, 0, &names, &ignored) == 0)
        lacks(probe, cause->text, &names);
    checkup_report(checkup, probe->query.server->fs, SOURCE_FAILED, "%s", probe->detail);
}

/* How long the server keeps points, if it says so and that is not for ever. The statement's columns
 * are name, duration, shardGroupDuration, replicaN and default. */
static const char *retention(const struct probe *probe)
{
    const char *statement = "SHOW RETENTION POLICIES", *policy = probe->query.db.policy;
    struct names keys = { 0 }, durations = { 0 };
    struct error ignored;
    if (show(probe, statement, policy ? 0 : 4, &keys, &ignored) < 0 ||
        show(probe, statement, 1, &durations, &ignored) < 0)
        return "";
    for (size_t i = 0; i < MIN(keys.count, durations.count); i++) {
        struct slice duration = slice_of(durations.items[i]);
        slice_eat_end(&duration, "0m0s");
        if (strcmp(keys.items[i], policy ? policy : "true") == 0 && !slice_is(duration, "0s"))
            return arena_printf(probe->req->arena, "; the server keeps only the last %.*s",
                                SLICE_ARG(duration));
    }
    return "";
}

static void check_server(struct checkup *checkup, const struct influxdb_server *server)
{
    struct request *req = checkup->req;
    struct probe blank = { req, { req->config, server }, SOURCE_OK };
    VEC(struct probe) probes = { 0 };
    struct names sound = { 0 }, said = { 0 };
    bool has_points = false;
    struct error err;
    int status = influxdb_server_open(req, server, INT64_MAX, &blank.query.db, &err);
    for (size_t i = 0; i < server->selections.count && status == 0; i++) {
        struct probe *probe = vec_push(req->arena, &probes);
        *probe = blank;
        probe->query.selection = &server->selections.items[i];
        status = check_selection(probe, &err);
        has_points |= probe->state != SOURCE_FAILED;
        if (probe->state == SOURCE_OK)
            names_add(req->arena, &sound, probe->query.selection->measurement->name);
    }
    if (status < 0) {
        report_failure(checkup, &blank, &err);
        return;
    }
    if (sound.count)
        checkup_report(checkup, server->fs, SOURCE_OK, "recent points in %s%s",
                       listed(req->arena, sound), retention(&blank));

    /* A site may well collect only some of a preset's measurements. */
    vec_each(const struct probe, probe, &probes) {
        const bool is_preset = probe->query.selection->mappings.items->is_preset;
        if (!probe->detail || names_contain(&said, probe->detail))
            continue;
        names_add(req->arena, &said, probe->detail);
        checkup_report(checkup, server->fs, is_preset && has_points ? SOURCE_WARNING : probe->state,
                       "%s", probe->detail);
        if (probe->is_old)
            checkup_is_about_age(checkup, MISSING);
    }
    if (sound.count)
        checkup_age(checkup, server->fs, req->now_s, HOUR_S);
}

void influxdb_check(struct checkup *checkup)
{
    vec_each(const struct influxdb_server, server, influxdb_servers_of(checkup->req->config))
        check_server(checkup, server);
}
