/* The `health` object of the config. */
#include "resolvers/health/inputs.h"

#include <math.h>

#define OVERRIDES_KEY "filesystems"

struct override {
    const char *fs;
    struct health_limits limits;
};

struct health_settings {
    struct health_limits site;
    VEC(struct override) overrides;
};

/* Unlike setting_object(), leaves alone what `value` does not mention. */
static int overlay(struct setting_reader *reader, const struct value *value,
                   const struct setting *table, void *to)
{
    struct names known = { 0 };
    for (const struct setting *row = table; row->key; row++)
        names_add(reader->arena, &known, row->key);
    vec_each(const struct value, member, &value->members) {
        const struct setting *row = setting_find(table, member->key);
        if (!row)
            setting_warn_unknown(reader, member, &known);
        else if (row->type &&
                 setting_member(reader, member, row->type, (char *)to + row->offset) < 0)
            return -1;
    }
    return 0;
}

static int read_level(struct setting_reader *reader, const struct value *value, void *to)
{
    double *level = to;
    if (value->kind == VALUE_SCALAR && slice_is_nocase(slice_of(value->text), "off")) {
        *level = NAN;
        return 0;
    }
    if (setting_real(reader, value, level) < 0 || *level <= 0)
        return setting_fail(reader, value, "expected a number above 0, or \"off\"");
    return 0;
}

static int read_threshold(struct setting_reader *reader, const struct value *value, void *to)
{
    static const struct setting levels[] = {
        { "warn", read_level, offsetof(struct health_threshold, warn) },
        { "crit", read_level, offsetof(struct health_threshold, crit) },
        { 0 },
    };
    if (value->kind == VALUE_SCALAR && slice_is_nocase(slice_of(value->text), "off")) {
        *(struct health_threshold *)to = (struct health_threshold){ NAN, NAN };
        return 0;
    }
    if (setting_expect(reader, value, VALUE_OBJECT, "{\"warn\": 90, \"crit\": 95} or \"off\"") < 0)
        return -1;
    return overlay(reader, value, levels, to);
}

static int read_span(struct setting_reader *reader, const struct value *value, void *to)
{
    if (setting_duration(reader, value, to) < 0)
        return -1;
    const int64_t span_s = *(const int64_t *)to / 1000;
    if (span_s < 1 || span_s > INT64_C(36500) * DAY_S)
        return setting_fail(reader, value, "expected between a second and a hundred years");
    return 0;
}

/* One duration for every input, or an object with one for each. */
static int read_max_ages(struct setting_reader *reader, const struct value *value, void *to)
{
    int64_t *ages_ms = to;
    struct setting by_input[HEALTH_INPUTS + 1] = { 0 };
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++) {
        by_input[input] =
            (struct setting){ health_input_name(input), read_span, input * sizeof *ages_ms };
        if (value->kind != VALUE_OBJECT && read_span(reader, value, &ages_ms[input]) < 0)
            return -1;
    }
    return overlay(reader, value, by_input, to);
}

static int read_input_names(struct setting_reader *reader, const struct value *value, void *to)
{
    const char *choices[HEALTH_INPUTS + 1] = { NULL };
    for (enum health_input input = 0; input < HEALTH_INPUTS; input++)
        choices[input] = health_input_name(input);
    *(struct names *)to = (struct names){ 0 };
    return setting_choices(reader, value, choices, to);
}

static int read_targets(struct setting_reader *reader, const struct value *value, void *to)
{
    *(struct names *)to = (struct names){ 0 };
    return setting_names(reader, value, to);
}

static const struct setting general_keys[] = {
    { "max_age", read_max_ages, offsetof(struct health_limits, max_age_ms), "90m" },
    { "load_span", read_span, offsetof(struct health_limits, load_span_ms), "10m" },
    { "trend_span", read_span, offsetof(struct health_limits, trend_span_ms), "7d" },
    { "slow_latency", setting_duration, offsetof(struct health_limits, slow_latency_ms), "50ms" },
    { "slow_requests", setting_count, offsetof(struct health_limits, slow_requests), "30" },
    { "ignore_targets", read_targets, offsetof(struct health_limits, ignored_targets) },
    { "ignore_data", read_input_names, offsetof(struct health_limits, ignored_inputs) },
    { 0 },
};

/* A check's key is its code and its unit: ost_full_pct. */
static struct setting key_of_check(struct arena *arena, size_t id, const char *code)
{
    return (struct setting){
        arena_printf(arena, "%s_%s", code, health_unit_name(health_checks[id].unit)),
        read_threshold,
        offsetof(struct health_limits, thresholds) + (id * sizeof(struct health_threshold)),
    };
}

static int read_keys(struct setting_reader *reader, const struct value *value, bool is_site,
                     struct health_limits *limits)
{
    struct setting keys[(2 * (size_t)HEALTH_CHECKS) + COUNT_OF(general_keys) + 1] = { 0 };
    struct setting *key = keys;
    for (size_t id = 0; id < HEALTH_CHECKS; id++) {
        *key++ = key_of_check(reader->arena, id, health_checks[id].code);
        if (health_checks[id].general_code)
            *key++ = key_of_check(reader->arena, id, health_checks[id].general_code);
    }
    if (is_site)
        *key++ = (struct setting){ OVERRIDES_KEY };
    memcpy(key, general_keys, sizeof general_keys);

    if (setting_expect(reader, value, VALUE_OBJECT, "an object such as {\"max_age\": \"1h\"}") < 0)
        return -1;
    return overlay(reader, value, keys, limits);
}

static int read_override(struct setting_reader *reader, const struct value *value, void *to)
{
    return read_keys(reader, value, false, to);
}

static int read_overrides(struct setting_reader *reader, const struct value *value, void *to)
{
    struct health_settings *settings = to;
    if (setting_expect(reader, value, VALUE_OBJECT, "an object of limits by file system") < 0)
        return -1;
    vec_each(const struct value, member, &value->members) {
        if (member->key[0] == '_')
            continue;
        struct override *override = vec_push(reader->arena, &settings->overrides);
        *override =
            (struct override){ config_logical_name(reader->config, member->key), settings->site };
        if (setting_member(reader, member, read_override, &override->limits) < 0)
            return -1;
    }
    return 0;
}

/* The overrides are read last, since each starts from the site's limits. */
static int read_health(struct setting_reader *reader, const struct value *value, void *to)
{
    struct health_settings *settings = to;
    *settings = (struct health_settings){ 0 };
    for (size_t id = 0; id < HEALTH_CHECKS; id++)
        settings->site.thresholds[id] = health_checks[id].defaults;
    if (setting_defaults(reader, general_keys, &settings->site) < 0 ||
        read_keys(reader, value, true, &settings->site) < 0)
        return -1;
    vec_each(const struct value, member, &value->members)
        if (slice_is_nocase(slice_of(member->key), OVERRIDES_KEY) &&
            setting_member(reader, member, read_overrides, settings) < 0)
            return -1;
    return 0;
}

static const struct setting health_settings[] = {
    { "health", read_health, 0, "{}",
      "thresholds, for the site and by file system; [health.md](health.md) lists them",
      SNAPSHOT_CARRY },
    { 0 },
};

const struct source health_source = {
    .name = "health",
    .doc = "when the health files say WARN, CRIT or UNKNOWN",
    .settings = health_settings,
    .settings_size = sizeof(struct health_settings),
};

const struct health_limits *health_limits_of(const struct config *config, const char *fs)
{
    const struct health_settings *settings = config_of(config, &health_source);
    vec_each(const struct override, override, &settings->overrides)
        if (strcmp(override->fs, fs) == 0)
            return &override->limits;
    return &settings->site;
}
