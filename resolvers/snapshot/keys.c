/* A snapshot's config. Each of the site's keys is carried over or not by its `snapshot_rule`. */
#include "resolvers/snapshot/parts.h"

#include <limits.h>

#define LINE_WIDTH 100

static void add_keys(struct arena *arena, const struct setting *table, const void *block,
                     struct config_keys *keys)
{
    for (; table && table->key; table++)
        *vec_push(arena, keys) = (struct config_key){ table, (const char *)block + table->offset };
}

struct config_keys config_keys(struct arena *arena, const struct config *config)
{
    struct config_keys keys = { 0 };
    add_keys(arena, config_settings, config, &keys);
    for (size_t i = 0; sources[i]; i++)
        add_keys(arena, sources[i]->settings, config_of(config, sources[i]), &keys);
    return keys;
}

static bool is_comment(const struct value *value)
{
    return value->kind == VALUE_NULL || (value->key && value->key[0] == '_');
}

static bool has_item(const struct value *list, const char *text)
{
    vec_each(const struct value, item, &list->members)
        if (!item->key && item->text && strcmp(item->text, text) == 0)
            return true;
    return false;
}

/* The site's comments may say anything, so they stay behind. */
static void carry(struct snapshot *snapshot, const struct value *from, enum snapshot_rule rule,
                  struct value *to)
{
    if (from->kind == VALUE_SCALAR)
        to->text = rule == SNAPSHOT_CARRY_PROVIDERS ? provider_saved_name(from->text) : from->text;
    vec_each(const struct value, member, &from->members) {
        if (member->kind == VALUE_NULL || (is_comment(member) && rule != SNAPSHOT_CARRY_MAP) ||
            (rule == SNAPSHOT_CARRY_PROVIDERS && member->text &&
             has_item(to, provider_saved_name(member->text))))
            continue;
        carry(snapshot, member, rule, snapshot_member(snapshot, to, member->key, member->kind));
    }
}

/* TZ=:/usr/share/zoneinfo/posix/Europe/Oslo */
static const char *machine_zone(struct arena *arena)
{
    char link[PATH_MAX] = "UTC";
    struct slice zone = slice_of(getenv("TZ"));
    if (!zone.data && access("/etc/localtime", F_OK) == 0)
        zone = slice_of("/etc/localtime");
    slice_eat(&zone, ":");
    if (zone.size == 0 || (zone.data[0] == '/' && realpath(zone.data, link)))
        zone = slice_of(link);
    slice_cut_last(zone, "zoneinfo/", NULL, &zone);
    slice_eat(&zone, "posix/");
    return slice_dup(arena, zone);
}

static int set_zone(struct snapshot *snapshot, struct error *err)
{
    const char *zone = snapshot->req->config->timezone;
    if (!zone)
        zone = machine_zone(snapshot->req->arena);
    if (*zone == '/' || zone_check(zone, err) < 0)
        return fail(err, EINVAL,
                    "the machine's time zone, %s, has no IANA name; set timezone in the config",
                    zone);
    snapshot_set(snapshot, &snapshot->config, "timezone", zone);
    return 0;
}

int snapshot_begin(struct snapshot *snapshot, struct error *err)
{
    const struct config *config = snapshot->req->config;
    struct value *root = &snapshot->config;
    *root = (struct value){ VALUE_OBJECT };
    snapshot_set(snapshot, root, "snapshot_format", snapshot_text(snapshot, "%d", SNAPSHOT_FORMAT));
    if (set_zone(snapshot, err) < 0)
        return -1;
    if (config->nersc_host)
        snapshot_set(snapshot, root, "nersc_host", config->nersc_host);

    const struct config_keys keys = config_keys(snapshot->req->arena, config);
    vec_each(const struct config_key, key, &keys) {
        const struct value *value = snapshot_site_value(snapshot, key->row->key);
        const enum snapshot_rule rule = key->row->snapshot_rule;
        if (value && (rule == SNAPSHOT_CARRY || rule == SNAPSHOT_CARRY_MAP ||
                      rule == SNAPSHOT_CARRY_PROVIDERS))
            carry(snapshot, value, rule,
                  snapshot_member(snapshot, root, key->row->key, value->kind));
    }
    return 0;
}

/* Printing. */

static bool is_plain_integer(const char *text)
{
    uint64_t number;
    return *text > '0' && strlen(text) < 10 && slice_to_u64(slice_of(text), &number);
}

static void print_value(struct out *out, const struct value *value, int indent)
{
    if (value->key) {
        value_print_text(out, value->key);
        out_str(out, ": ");
    }
    if (value->kind == VALUE_SCALAR) {
        (is_plain_integer(value->text) ? out_str : value_print_text)(out, value->text);
        return;
    }
    const char *brackets = value->kind == VALUE_LIST ? "[]" : "{}";
    const bool has_lines = value->members.count > 1;
    out_char(out, brackets[0]);
    vec_each(const struct value, member, &value->members) {
        if (has_lines)
            out_printf(out, "%s\n%*s", member == value->members.items ? "" : ",", indent + 4, "");
        print_value(out, member, has_lines ? indent + 4 : indent);
    }
    if (has_lines)
        out_printf(out, "\n%*s", indent, "");
    out_char(out, brackets[1]);
}

static void print_comment(struct out *out, const char *text)
{
    size_t column = LINE_WIDTH;
    for (struct slice rest = slice_of(text), word; (word = slice_word(&rest)).size;) {
        if (column + 1 + word.size > LINE_WIDTH) {
            out_str(out, "\n    //");
            column = strlen("    //");
        }
        out_printf(out, " %.*s", SLICE_ARG(word));
        column += 1 + word.size;
    }
}

void snapshot_print_config(const struct snapshot *snapshot, struct out *out)
{
    const struct config_keys keys = config_keys(snapshot->req->arena, snapshot->req->config);
    out_str(out, "// A snapshot, written by tokiofs " TOKIOFS_VERSION
                 "; see README.txt. Paths start at this file's folder.\n{");
    vec_each(const struct value, member, &snapshot->config.members) {
        if (member != snapshot->config.members.items)
            out_str(out, ",\n");
        vec_each(const struct config_key, key, &keys)
            if (strcmp(key->row->key, member->key) == 0)
                print_comment(out, key->row->doc);
        out_str(out, "\n    ");
        print_value(out, member, 4);
    }
    out_str(out, "\n}\n");
}
