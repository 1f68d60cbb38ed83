/* health: a plugin for Nagios, Icinga and the like, by the Monitoring Plugins guidelines. It reads
 * each file system's health.json, and prints one line:
 *
 *     TOKIOFS WARNING - scratch WARN: OST0007 is 92.6% full ... | 'scratch_ost_full'=92.57%;90;95
 */
#include "connectors/json_read.h"
#include "fs/commands/client.h"
#include "fs/commands/command.h"
#include "resolvers/analysis/health/checks.h"

#include <inttypes.h>
#include <math.h>

#define DEFAULT_TIMEOUT_S "50" /* Nagios and Icinga kill a plugin after a minute */

static const int exit_statuses[HEALTH_STATUSES] = {
    [HEALTH_OK] = 0, [HEALTH_WARN] = 1, [HEALTH_CRIT] = 2, [HEALTH_UNKNOWN] = EXIT_PLUGIN_UNKNOWN
};

struct plugin {
    struct arena *arena;
    struct client client;
    const char *when;                       /* NULL for the present */
    struct names verdicts[HEALTH_STATUSES]; /* a text for each file system, under its status */
    struct names figures;
};

/* Performance data: 'label'=value[unit];[warn];[crit];[min];[max] */

static const char *label_of(struct arena *arena, const char *fs, const char *figure)
{
    char *label = plain_text(arena, arena_printf(arena, "%s_%s", fs, figure));
    for (char *c = label; (c = strpbrk(c, "'=|"));)
        *c = '_';
    return label;
}

/* The guidelines allow no exponent. */
static const char *decimal(struct arena *arena, double value)
{
    struct slice text = slice_of(arena_printf(arena, "%.2f", value));
    while (slice_eat_end(&text, "0"))
        continue;
    slice_eat_end(&text, ".");
    return slice_dup(arena, text);
}

static bool has_unit(const struct json_value *check, enum health_unit unit)
{
    return slice_is(slice_of(json_get_text(check, "unit")), health_unit_name(unit));
}

/* A plugin's threshold is the range of good values, and ours is the first bad one. */
static const char *range_of(struct arena *arena, const struct json_value *check, const char *key)
{
    const double limit = json_as_real(json_get(check, key));
    if (isnan(limit))
        return "";
    if (has_unit(check, HEALTH_DAYS))
        return arena_printf(arena, "%s:", decimal(arena, limit));
    const bool is_count = has_unit(check, HEALTH_TARGETS) || has_unit(check, HEALTH_SERVERS);
    return decimal(arena, is_count ? fmax(ceil(limit) - 1, 0) : limit);
}

static void add_checks(struct plugin *plugin, const char *fs, const struct json_value *checks)
{
    struct arena *arena = plugin->arena;
    json_each(check, checks) {
        const double value = json_as_real(json_get(check, "value"));
        if (isnan(value) || json_is_true(json_get(check, "stale")))
            continue;
        names_add(arena, &plugin->figures,
                  arena_printf(arena, "'%s'=%s%s;%s;%s",
                               label_of(arena, fs, json_get_text(check, "code")),
                               decimal(arena, value), has_unit(check, HEALTH_PCT) ? "%" : "",
                               range_of(arena, check, "warn"), range_of(arena, check, "crit")));
    }
}

static void add_figures(struct plugin *plugin, const char *fs, const struct json_value *health)
{
    struct arena *arena = plugin->arena;
    const int64_t used = json_as_int(json_get(health, "used_bytes"));
    const int64_t total = json_as_int(json_get(health, "total_bytes"));
    if (used != MISSING && total != MISSING)
        names_add(arena, &plugin->figures,
                  arena_printf(arena, "'%s'=%" PRId64 "B;;;0;%" PRId64, label_of(arena, fs, "used"),
                               used, total));
    add_checks(plugin, fs, json_get(health, "findings"));
    add_checks(plugin, fs, json_get(health, "passed"));
}

/* The text. */

/* `reason` may be NULL. */
static void add_verdict(struct plugin *plugin, const char *fs, enum health_status status,
                        const char *reason)
{
    struct arena *arena = plugin->arena;
    names_add(arena, &plugin->verdicts[status],
              arena_printf(arena, "%s %s%s%s", fs, health_status_name(status), reason ? ": " : "",
                           reason ? reason : ""));
    names_add(
        arena, &plugin->figures,
        arena_printf(arena, "'%s'=%d;;;0;3", label_of(arena, fs, "status"), exit_statuses[status]));
}

/* The worst finding's evidence, and the codes of all. */
static const char *reason_of(struct arena *arena, const struct json_value *findings)
{
    struct names codes = { 0 };
    json_each(finding, findings)
        names_add(arena, &codes, json_get_text(finding, "code"));
    if (codes.count == 0)
        return NULL;
    struct slice evidence = slice_of(json_get_text(json_first(findings), "evidence"));
    slice_eat_end(&evidence, ".");
    return arena_printf(arena, "%.*s (%s)", SLICE_ARG(evidence), names_join(arena, &codes, ", "));
}

static enum health_status status_of(const struct json_value *health)
{
    for (enum health_status status = 0; status < HEALTH_STATUSES; status++)
        if (slice_is(slice_of(json_get_text(health, "status")), health_status_name(status)))
            return status;
    return HEALTH_UNKNOWN;
}

/* Asking. */

static void check_filesystem(struct plugin *plugin, const char *fs)
{
    struct arena *arena = plugin->arena;
    const char *path = arena_printf(arena, "fs/%s/%s%shealth.json", fs,
                                    plugin->when ? plugin->when : "", plugin->when ? "/" : "");
    struct slice text;
    struct error err;
    const struct json_value *health =
        client_read(&plugin->client, arena, ASK_RENDER, path, &text, &err) < 0
            ? NULL
            : json_parse(arena, text, &err);
    add_verdict(plugin, fs, status_of(health),
                health ? reason_of(arena, json_get(health, "findings")) : err.text);
    add_figures(plugin, fs, health);
}

static int list_filesystems(struct plugin *plugin, struct names *names, struct error *err)
{
    struct slice listing;
    if (client_read(&plugin->client, plugin->arena, ASK_LIST, "fs", &listing, err) < 0)
        return -1;
    enum path_kind kind;
    for (const char *name; listing_next(&listing, &kind, &name);)
        if (kind == PATH_FOLDER)
            names_add(plugin->arena, names, name);
    if (names->count == 0)
        return fail(err, ENOENT, "no file system is known; `tokiofs check` shows why");
    return 0;
}

/* Appends the logical name of the file system that was given as `typed`. */
static int find_filesystem(struct plugin *plugin, const char *typed, struct names *names,
                           struct error *err)
{
    const char *path = listing_path(plugin->arena, "fs", typed);
    enum path_kind kind = PATH_FILE;
    if (!strchr(typed, '/') && client_resolve(&plugin->client, path, &path, &kind, err) < 0) {
        if (err->code != ENOENT)
            return -1;
        kind = PATH_FILE;
    }
    struct slice name = slice_of(path);
    if (kind != PATH_FOLDER || !slice_eat(&name, "fs/"))
        return fail(err, ENOENT, "no source knows of a file system '%s'", typed);
    names_add(plugin->arena, names, name.data);
    return 0;
}

static int check_all(struct plugin *plugin, const struct names *operands, struct error *err)
{
    struct names names = { 0 };
    if (operands->count == 0 && list_filesystems(plugin, &names, err) < 0)
        return -1;
    vec_each(const char *const, typed, operands)
        if (find_filesystem(plugin, *typed, &names, err) < 0)
            return -1;
    names_sort_unique(&names);
    vec_each(const char *const, fs, &names)
        check_filesystem(plugin, *fs);
    return 0;
}

/* The worst come first, since pagers cut the line short. */
static int finish(struct plugin *plugin)
{
    struct arena *arena = plugin->arena;
    struct names parts = { 0 };
    int exit_status = EXIT_PLUGIN_UNKNOWN;
    for (int status = HEALTH_STATUSES - 1; status >= 0; status--) {
        if (plugin->verdicts[status].count == 0)
            continue;
        if (parts.count == 0)
            exit_status = exit_statuses[status];
        names_add(arena, &parts, names_join(arena, &plugin->verdicts[status], "; "));
    }
    return plugin_finish(exit_status, names_join(arena, &parts, "; "),
                         names_join(arena, &plugin->figures, " "));
}

static int check_site(struct invocation *call, int64_t deadline_ms)
{
    struct plugin plugin = { call->arena, .when = invocation_flag(call, "when") };
    struct when when;
    struct error err;
    if (plugin.when && invocation_when(call, plugin.when, &when) != 0)
        return EXIT_PLUGIN_UNKNOWN;
    if (plugin.when)
        plugin.when = when_name(call->arena, when.window);
    if (client_open(&plugin.client, call->arena, call->config, &err) < 0)
        return plugin_unknown(err.text);
    plugin.client.is_quiet = true; /* Icinga takes standard error for a part of the line */
    plugin.client.deadline_ms = deadline_ms;
    const int result = check_all(&plugin, &call->operands, &err);
    client_close(&plugin.client);
    return result < 0 ? plugin_unknown(err.text) : finish(&plugin);
}

static int health(struct invocation *call)
{
    const char *timeout = invocation_flag(call, "timeout");
    uint64_t timeout_s;
    if (!slice_to_u64(slice_of(timeout ? timeout : DEFAULT_TIMEOUT_S), &timeout_s) ||
        timeout_s < 1 || timeout_s > DAY_S)
        return usage_error(call->command, "--timeout: expected 1 to %d seconds, got '%s'", DAY_S,
                           timeout);
    const int64_t deadline_ms = clock_steady_ms() + (int64_t)timeout_s * 1000;

    struct error err;
    if (!(call->config = invocation_load_config(call, &err)))
        return plugin_unknown(err.text);
    config_use(call->config);
    const int status = check_site(call, deadline_ms);
    config_free(&call->config);
    return status;
}

static const struct flag flags[] = {
    { "when", 0, "WHEN", "judge the worst of a window, such as last-1h, and not the present" },
    { "timeout", 't', "SECONDS",
      "give up as UNKNOWN after this long; " DEFAULT_TIMEOUT_S " by default" },
    { 0 },
};

const struct command health_command = {
    "health",
    "[FS...]",
    "check file systems for Nagios or Icinga: one line, and a status from 0 to 3",
    flags,
    .most_operands = SIZE_MAX,
    .run = health,
    .loads_own_site = true,
    .is_plugin = true,
};
