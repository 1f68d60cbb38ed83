/* Names in the config or on the servers that do not join. mount_names.c has those of mounts. */
#include "resolvers/check/naming.h"
#include "resolvers/series/series.h"

#include <ctype.h>

#define MAX_FINDINGS 32
#define LEAST_SLIP_LENGTH 4

static bool is_mount_map(const struct value *key)
{
    return slice_is_nocase(slice_of(key->key), "mount_to_fsname");
}

/* Also replaces the name, unless `to` is NULL. */
static bool has_name(struct value *value, bool in_texts, const char *name, const char *to)
{
    bool has = false;
    vec_each(struct value, member, &value->members) {
        const char **word = in_texts ? &member->text : &member->key;
        const bool is_name = slice_is(slice_of(*word), name);
        *word = is_name && to ? to : *word;
        has |= is_name || has_name(member, in_texts, name, to);
    }
    return has;
}

size_t naming_keys_with(const struct naming *naming, const char *name, const char *other)
{
    size_t count = 0;
    vec_each(struct value, key, &naming->audit->config.members)
        count += key->key[0] != '_' && has_name(key, is_mount_map(key), name, NULL) &&
                 has_name(key, is_mount_map(key), other, NULL);
    return count;
}

size_t naming_uses(const struct naming *naming, const char *name)
{
    return naming_keys_with(naming, name, name);
}

void naming_rename(struct naming *naming, const char *from, const char *to, const char *why)
{
    vec_each(struct backend, backend, &naming->audit->backends)
        backend->is_renamed |= !backend->is_lustre && strcmp(backend->name, from) == 0;
    vec_each(struct value, key, &naming->audit->config.members)
        if (key->key[0] != '_' && has_name(key, is_mount_map(key), from, to))
            audit_advise(naming->audit, (struct advice){ .key = key->key },
                         "%s. In %s, %s should be %s. Until then, fs/%s and fs/%s each have a part "
                         "of its files, and jobs lack the servers' figures",
                         why, key->key, from, to, from, to);
}

bool naming_is_slip(const char *a, const char *b)
{
    size_t size_a = strlen(a), size_b = strlen(b);
    if (strcasecmp(a, b) == 0 || MIN(size_a, size_b) < LEAST_SLIP_LENGTH)
        return strcasecmp(a, b) == 0;
    while (*a && tolower((unsigned char)*a) == tolower((unsigned char)*b))
        a++, b++, size_a--, size_b--;
    const bool is_at_end = size_a == 1 && size_b == 1;
    while (size_a && size_b && a[size_a - 1] == b[size_b - 1])
        size_a--, size_b--;
    if ((size_a && isdigit((unsigned char)*a)) || (size_b && isdigit((unsigned char)*b)))
        return false;
    return (size_a <= 1 && size_b <= 1 && !is_at_end) ||
           (size_a == 2 && size_b == 2 && a[0] == b[1] && a[1] == b[0]);
}

static bool has_pattern(const struct config *config, const char *name, bool spells_it)
{
    vec_each(const struct pattern, pattern, &config->mount_to_fsname)
        if (spells_it ? slice_ends(slice_of(pattern->expression), name)
                      : strcmp(pattern->text, name) == 0)
            return true;
    return false;
}

bool naming_is_mapped(const struct config *config, const char *name)
{
    return has_pattern(config, name, false) || pairs_find(&config->fsname_to_backend_name, name);
}

static struct names configured_names(const struct naming *naming)
{
    struct audit *audit = naming->audit;
    struct names names = { 0 };
    vec_each(const struct pair, pair, &naming->config->fsname_to_backend_name)
        names_add(audit->arena, &names, pair->key);
    vec_each(const struct pattern, pattern, &naming->config->mount_to_fsname)
        names_add(audit->arena, &names, pattern->text);
    series_filesystems(naming->config, audit->arena, &names);
    vec_each(const struct data_age, age, &audit->checkup->ages)
        if (age->source->logs && age->instance && naming_uses(naming, age->instance))
            names_add(audit->arena, &names, config_logical_name(naming->config, age->instance));
    vec_each(const char *, name, &names) /* they must outlast this config */
        *name = arena_strdup(audit->arena, *name);
    names_sort_unique(&names);
    return names;
}

static const struct backend *backend_of(const struct naming *naming, const char *name)
{
    return audit_backend(naming->audit, config_backend_name(naming->config, name));
}

static bool is_on_lustre(const struct naming *naming, const char *name)
{
    const struct backend *backend = backend_of(naming, name);
    return backend && backend->is_lustre;
}

/* The name that more keys have is right, or else the one that a mount point spells. */
static size_t weight_of(const struct naming *naming, const char *name)
{
    return 4 * naming_uses(naming, name) + (has_pattern(naming->config, name, true) ? 2 : 0) +
           is_on_lustre(naming, name);
}

/* Only its second name is in other keys. */
static bool seems_reversed(const struct naming *naming, const struct value *pair)
{
    const struct backend *second = pair->text ? audit_backend(naming->audit, pair->text) : NULL;
    return pair->text && !(second && second->is_lustre) && strcmp(pair->key, pair->text) != 0 &&
           naming_uses(naming, pair->key) == 1 && naming_uses(naming, pair->text) > 0;
}

static bool find_reversed_pairs(struct naming *naming)
{
    struct audit *audit = naming->audit;
    if (naming->config->fsname_to_backend_name.count == 0)
        return false;
    const struct value *map = audit_key(audit, "fsname_to_backend_name");
    bool is_sure = false;
    vec_each(const struct value, pair, &map->members)
        is_sure |= audit_backend(audit, pair->key) && seems_reversed(naming, pair);
    if (!is_sure)
        return false;
    struct names keys = { 0 };
    vec_each(struct value, pair, &map->members)
        if (seems_reversed(naming, pair)) {
            names_add(audit->arena, &keys, pair->key);
            *pair = (struct value){ VALUE_SCALAR, pair->text, pair->key };
        }
    audit_advise(audit, (struct advice){ .key = map->key },
                 "fsname_to_backend_name is the wrong way round for %s. The site's name comes "
                 "first and the servers' second, or else jobs lack the servers' figures",
                 audit_list(audit, &keys));
    return true;
}

/* A key that has both names shows that they are meant to differ. */
static bool find_slip(struct naming *naming)
{
    struct arena *arena = naming->audit->arena;
    const struct names names = configured_names(naming);
    vec_each(const char *const, a, &names)
        for (const char *const *b = names.items; b < a; b++) {
            if (!naming_is_slip(*a, *b) || !naming_uses(naming, *a) || !naming_uses(naming, *b) ||
                naming_keys_with(naming, *a, *b) ||
                (is_on_lustre(naming, *a) && is_on_lustre(naming, *b)))
                continue;
            const bool keeps_a = weight_of(naming, *a) >= weight_of(naming, *b);
            const char *wrong = keeps_a ? *b : *a, *right = keeps_a ? *a : *b;
            if (audit_ignores(naming->audit, arena_printf(arena, "name %s", wrong)))
                continue;
            naming_rename(
                naming, wrong, right,
                arena_printf(arena, "%s and %s seem to be one file system", wrong, right));
            return true;
        }
    return false;
}

/* How likely it is that a configured name stands for a backend that has none; 0 if it cannot. */
static int likeness(const struct naming *naming, const char *name, const struct backend *orphan)
{
    const char *own = pairs_find(&naming->config->fsname_to_backend_name, name);
    const struct backend *taken = backend_of(naming, name);
    if (!naming_is_mapped(naming->config, name) ||
        (taken && (taken->is_lustre || orphan->is_lustre || taken->source == orphan->source)))
        return 0;
    bool has_type = false;
    vec_each(const struct mount, mount, &naming->audit->mounts) {
        if (!slice_is(slice_of(config_fsname_of_mount(naming->config, mount->path)), name))
            continue;
        if (mount->backend || mount->is_in_df ||
            (mount->type && strcmp(mount->type, orphan->is_lustre ? "lustre" : "gpfs") != 0))
            return 0;
        has_type |= mount->type != NULL;
    }
    const bool is_like = naming_is_slip(name, orphan->name) || strstr(orphan->name, name) ||
                         (own && naming_is_slip(own, orphan->name));
    const bool has_gpfs_logs = taken && !orphan->is_lustre;
    return (is_like ? 8 : 0) + (has_gpfs_logs ? 4 : 0) + (has_type ? 2 : 0) + (own ? 0 : 1);
}

/* `*count` takes the number of names that are as likely. Having no backend is too little to choose
 * among several. */
static const char *likeliest_name(const struct naming *naming, const struct backend *orphan,
                                  size_t *count)
{
    const struct names names = configured_names(naming);
    const char *best = NULL;
    int most = 0;
    vec_each(const char *const, name, &names) {
        const int own = likeness(naming, *name, orphan);
        *count = own > most ? 1 : *count + (own == most);
        best = own > most ? *name : best;
        most = MAX(most, own);
    }
    return most > 1 || *count == 1 ? best : NULL;
}

/* A site that maps no names at all goes by the servers' own. The names in the logs of GPFS
 * and of quotas may have come from the first config, and not from a server. */
static bool find_unnamed_backend(struct naming *naming)
{
    struct audit *audit = naming->audit;
    const struct config *config = naming->config, *first = audit->req->config;
    if (config->mount_to_fsname.count + config->fsname_to_backend_name.count == 0)
        return false;
    vec_each(const struct backend, backend, &audit->backends) {
        size_t count = 0;
        if (backend->is_renamed ||
            naming_is_mapped(config, config_logical_name(config, backend->name)) ||
            (!backend->is_lustre &&
             naming_is_mapped(first, config_logical_name(first, backend->name))) ||
            audit_ignores(audit, arena_printf(audit->arena, "name %s", backend->name)))
            continue;
        const char *name = likeliest_name(naming, backend, &count);
        const bool is_only_in_config =
            !backend->is_lustre && strcmp(backend->source->name, "quota") != 0;
        if (!name && (naming_uses(naming, backend->name) || is_only_in_config))
            continue;
        const char *why =
            arena_printf(audit->arena, "%s has %s, which maps to no file system of the config",
                         backend->source->name, backend->name);
        if (name && is_only_in_config && naming_uses(naming, backend->name) &&
            pairs_find(&config->fsname_to_backend_name, name)) {
            naming_rename(naming, backend->name, name, why);
            return true;
        }
        audit_set(audit, "fsname_to_backend_name", name ? name : backend->name, backend->name);
        audit_advise(
            audit,
            (struct advice){ .key = "fsname_to_backend_name",
                             name ? arena_printf(audit->arena, "If it is %s%s", name,
                                                 count > 1 ? ", which is only a guess" : "")
                                  : "To keep that name, or with another as its key" },
            "%s. Its figures are only under fs/%s, and are joined to no mount point or series", why,
            backend->name);
        return true;
    }
    return false;
}

/* The type of mount that a series must be of, going by its source; or NULL for any. */
static const char *type_of_series(const struct audit *audit, const char *name)
{
    static const struct pair types[] = {
        { "hdf5", "lustre" }, { "lmt", "lustre" }, { "mmperfmon", "gpfs" }, { "collectd", "dwfs" }
    };
    vec_each(const struct data_age, age, &audit->checkup->ages)
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if (slice_is(slice_of(age->instance), name) && strcmp(age->name, types[i].key) == 0)
                return types[i].text;
    return NULL;
}

/* One series has no mount point, and one parallel file system that jobs use has no series. At least
 * one of the two names must be known to no server. */
static bool find_unnamed_series(struct naming *naming)
{
    struct audit *audit = naming->audit;
    struct names series = { 0 }, orphans = { 0 }, bare = { 0 };
    bool is_lustre = false;
    series_filesystems(naming->config, audit->arena, &series);
    vec_each(const char *const, name, &series)
        if (!has_pattern(naming->config, *name, false))
            names_add(audit->arena, &orphans, arena_strdup(audit->arena, *name));
    if (orphans.count != 1)
        return false;
    const char *type = type_of_series(audit, *orphans.items);
    vec_each(const struct mount, mount, &audit->mounts) {
        const char *name = config_fsname_of_mount(naming->config, mount->path);
        if (!name || names_contain(&series, name) ||
            !(type ? slice_is(slice_of(mount->type), type) : naming_is_parallel(mount)))
            continue;
        names_add(audit->arena, &bare, arena_strdup(audit->arena, name));
        is_lustre = strcmp(mount->type, "lustre") == 0;
    }
    names_sort_unique(&bare);
    if (bare.count != 1)
        return false;

    const char *orphan = *orphans.items, *used = *bare.items;
    const struct backend *backend = backend_of(naming, orphan);
    if ((backend && (backend->is_lustre != is_lustre || backend_of(naming, used))) ||
        !naming_uses(naming, orphan) || naming_keys_with(naming, orphan, used) ||
        audit_ignores(audit, arena_printf(audit->arena, "name %s", orphan)))
        return false;
    const bool keeps_used = weight_of(naming, used) >= weight_of(naming, orphan);
    naming_rename(naming, keeps_used ? orphan : used, keeps_used ? used : orphan,
                  arena_printf(audit->arena,
                               "%s has series but no mount point, and jobs use %s, which has no "
                               "series, so they may be one file system",
                               orphan, used));
    return true;
}

/* Where just one of a server's names is not yet some file system's, its finding gets the line. */
static bool find_only_backend(struct naming *naming)
{
    struct audit *audit = naming->audit;
    struct checkup *checkup = audit->checkup;
    const struct names taken = configured_names(naming);
    vec_each(struct source_finding, finding, &checkup->findings) {
        struct names unused = { 0 };
        vec_each(const char *const, name, &finding->backends)
            if (!names_contain(&taken, config_logical_name(naming->config, *name)))
                names_add(audit->arena, &unused, *name);
        if (unused.count != 1 || is_on_lustre(naming, finding->instance))
            continue;
        const struct source_finding old = *finding;
        const size_t left = --checkup->findings.count - (size_t)(finding - checkup->findings.items);
        memmove(finding, finding + 1, left * sizeof old);
        audit_set(audit, "fsname_to_backend_name", old.instance, *unused.items);
        audit_advise(audit,
                     (struct advice){ old.source, old.instance, "fsname_to_backend_name",
                                      arena_printf(audit->arena, "If it is %s", *unused.items) },
                     "%s", old.detail);
        return true;
    }
    return false;
}

/* A rule whose edit has changed nothing finds the same again. Says whether the last one did. */
static bool drop_repeated(struct checkup *checkup)
{
    const struct source_finding *last = &checkup->findings.items[checkup->findings.count - 1];
    for (const struct source_finding *earlier = checkup->findings.items; earlier < last; earlier++)
        if (strcmp(earlier->detail, last->detail) == 0) {
            checkup->findings.count--;
            return true;
        }
    return false;
}

void check_names(struct audit *audit)
{
    static naming_rule *const rules[] = {
        find_reversed_pairs,        find_slip,
        naming_find_mismatch,       naming_find_wide_pattern,
        naming_find_unnamed_mounts, find_unnamed_backend,
        find_only_backend,          naming_find_misnamed_archives,
        find_unnamed_series,
    };
    naming_link_by_jobs(audit);
    CLEANUP(config_free) struct config *edited = NULL;
    struct naming naming = { audit, audit->req->config };
    naming_read_archives(&naming);
    for (size_t i = 0, found = 0; i < COUNT_OF(rules) && found < MAX_FINDINGS && naming.config;) {
        if (!rules[i++](&naming))
            continue;
        if (drop_repeated(audit->checkup))
            continue;
        config_free(&edited);
        naming.config = edited = audit_load_edited(audit);
        found++;
        i = 0;
    }
}
