/* A snapshot's config. Nothing of the site's is carried over unless it is known to be harmless. */
#include "resolvers/files/file_set.h"
#include "resolvers/snapshot/parts.h"

#include <ctype.h>
#include <limits.h>

#define LINE_WIDTH 100

enum fate {
    FATE_UNKNOWN,
    FATE_CARRIED,
    FATE_MAP,       /* carried, and a member that starts with _ is no comment */
    FATE_PROVIDERS, /* carried, with each server replaced by its saved form */
    FATE_LEFT,      /* it concerns the machine or a server, or is written afresh */
};

/* Keys of templates are written afresh, and those that hold only numbers are carried. */
static const struct {
    const char *keys;
    enum fate fate;
} fates[] = {
    { "mount_to_fsname fsname_to_backend_name mmperfmon_lun_map mmperfmon_server_map", FATE_MAP },
    { "lfsstatus_fullness_providers health", FATE_CARRIED },
    { "jobinfo_jobid_providers jobinfo_jobnodes_providers series_providers", FATE_PROVIDERS },
    { "cache_dir cache_size live_ttl settle_time source_timeout render_timeout workers "
      "worker_memory max_file_size listers support_group admin_group publish_everything",
      FATE_LEFT },
    { "sacct_command slurm_conf slurm_recent jobsdb lmt_databases prometheus_servers "
      "collectd_elasticsearch globus_elasticsearch esnet_snmp_url esnet_snmp_interfaces "
      "esnet_snmp_listed_days lfs_df_command lctl_dl_command xtdb2proc_command xtdb2proc_file",
      FATE_LEFT },
    { "timezone nersc_host snapshot_format user_names", FATE_LEFT },
};

static const struct pair saved_forms[] = {
    { "slurm", "sacct_files" },
    { "prometheus", "hdf5" },
    { "collectd", "collectd_files" },
};

/* The site's. */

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

bool config_key_names_files(const struct config_key *key)
{
    return key->row->type == setting_templates || key->row->type == setting_named_templates;
}

const struct value *value_member(const struct value *object, const char *key)
{
    const struct value *last = NULL;
    for (size_t i = 0; object && i < object->members.count; i++)
        if (slice_is_nocase(slice_of(object->members.items[i].key), key))
            last = &object->members.items[i];
    return last && last->kind != VALUE_NULL ? last : NULL;
}

const struct value *snapshot_site_value(const struct snapshot *snapshot, const char *key)
{
    struct request *req = snapshot->req;
    const struct config_origin *origin = &req->config->origin;
    void **root = request_local(req, "config file");
    struct error ignored; /* it has been parsed before */
    if (!*root && origin->path)
        value_parse(req->arena, origin->text, origin->path,
                    *root = arena_new(req->arena, struct value), &ignored);
    return value_member(*root, key);
}

/* The new one. */

struct value *snapshot_member(struct snapshot *snapshot, struct value *parent, const char *key,
                              enum value_kind kind)
{
    vec_each(struct value, member, &parent->members)
        if (key && strcmp(member->key, key) == 0)
            return member;
    struct value *member = vec_push(snapshot->req->arena, &parent->members);
    *member = (struct value){ kind, key };
    return member;
}

void snapshot_set(struct snapshot *snapshot, struct value *parent, const char *key,
                  const char *text)
{
    snapshot_member(snapshot, parent, key, VALUE_SCALAR)->text = text;
}

void snapshot_add_template(struct snapshot *snapshot, const char *key, const char *name,
                           const char *pattern)
{
    struct value *list = snapshot_member(snapshot, &snapshot->config, key, VALUE_LIST);
    vec_each(const struct value, item, &list->members) {
        const struct value *leaf = item->members.count ? item->members.items : item;
        if (slice_equal(slice_of(leaf->key), slice_of(name)) && strcmp(leaf->text, pattern) == 0)
            return;
    }
    if (name)
        list = snapshot_member(snapshot, list, NULL, VALUE_OBJECT);
    snapshot_set(snapshot, list, name, pattern);
}

static bool is_comment(const struct value *value)
{
    return value->kind == VALUE_NULL || (value->key && value->key[0] == '_');
}

/* 90, -0.5, 15m, 10GiB, true */
static bool holds_only_numbers(const struct value *value)
{
    vec_each(const struct value, member, &value->members)
        if (!is_comment(member) && !holds_only_numbers(member))
            return false;
    struct slice text = slice_of(value->text);
    if (value->kind != VALUE_SCALAR || slice_is(text, "true") || slice_is(text, "false"))
        return true;
    for (size_t n = 0; n < 3 && text.size && isalpha((unsigned char)text.data[text.size - 1]); n++)
        text.size--;
    double number;
    return slice_to_double(slice_trim(text), &number);
}

static enum fate fate_of(const struct config_key *key, const struct value *value)
{
    for (size_t i = 0; i < COUNT_OF(fates); i++)
        for (struct slice rest = slice_of(fates[i].keys), word; (word = slice_word(&rest)).size;)
            if (slice_is(word, key->row->key))
                return fates[i].fate;
    if (config_key_names_files(key))
        return FATE_LEFT;
    return key->row->type == setting_bool || holds_only_numbers(value) ? FATE_CARRIED
                                                                       : FATE_UNKNOWN;
}

static const char *saved_form_of(const char *provider)
{
    for (size_t i = 0; i < COUNT_OF(saved_forms); i++)
        if (slice_is(slice_of(provider), saved_forms[i].key))
            return saved_forms[i].text;
    return provider;
}

static bool has_item(const struct value *list, const char *text)
{
    vec_each(const struct value, item, &list->members)
        if (!item->key && item->text && strcmp(item->text, text) == 0)
            return true;
    return false;
}

/* The site's comments may say anything, so they stay behind. */
static void carry(struct snapshot *snapshot, const struct value *from, enum fate fate,
                  struct value *to)
{
    if (from->kind == VALUE_SCALAR)
        to->text = fate == FATE_PROVIDERS ? saved_form_of(from->text) : from->text;
    vec_each(const struct value, member, &from->members) {
        if (member->kind == VALUE_NULL || (is_comment(member) && fate != FATE_MAP) ||
            (fate == FATE_PROVIDERS && member->text && has_item(to, saved_form_of(member->text))))
            continue;
        carry(snapshot, member, fate, snapshot_member(snapshot, to, member->key, member->kind));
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
        const enum fate fate = value ? fate_of(key, value) : FATE_LEFT;
        if (fate == FATE_UNKNOWN)
            return fail_at(err, EINVAL, value->file, value->line,
                           "%s: a snapshot cannot carry this key; use a config without it",
                           key->row->key);
        if (fate != FATE_LEFT)
            carry(snapshot, value, fate,
                  snapshot_member(snapshot, root, key->row->key, value->kind));
    }
    return 0;
}

/* Printing. */

/* Bytes that are not UTF-8 go through as they are, since a path may have them. */
static void print_string(struct out *out, const char *text)
{
    out_char(out, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ')
            out_printf(out, "\\u%04x", (unsigned)*text);
        else
            out_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    }
    out_char(out, '"');
}

static bool is_plain_integer(const char *text)
{
    uint64_t number;
    return *text > '0' && strlen(text) < 10 && slice_to_u64(slice_of(text), &number);
}

static void print_value(struct out *out, const struct value *value, int indent)
{
    if (value->key) {
        print_string(out, value->key);
        out_str(out, ": ");
    }
    if (value->kind == VALUE_SCALAR) {
        (is_plain_integer(value->text) ? out_str : print_string)(out, value->text);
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
