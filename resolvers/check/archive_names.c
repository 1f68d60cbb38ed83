/* Entries of `hdf5_files` whose archives are of another file system. */
#include "connectors/lustre/target.h"
#include "resolvers/check/naming.h"
#include "resolvers/series/provider.h"
#include "resolvers/series/series.h"

/* The file system in the name of the first OST of the newest archive, or NULL. */
static const char *backend_in_columns(struct audit *audit, const struct data_age *age)
{
    static const enum series_id id = SERIES_READ_RATES;
    const struct series_query query = {
        age->instance,
        { age->newest_s - HOUR_S, age->newest_s + 1 },
        .provider = (const struct series_provider *)age->source->providers[0],
    };
    struct error ignored;
    AUTO_SERIES struct series *series = series_open(audit->req, &query, &id, 1, &ignored);
    struct slice fs;
    struct target target;
    return series && series->tracks->columns.count > 0 &&
                   lustre_target_parse(slice_of(*series->tracks->columns.items), &fs, &target) &&
                   fs.size > 0
               ? slice_dup(audit->arena, fs)
               : NULL;
}

void naming_read_archives(struct naming *naming)
{
    struct audit *audit = naming->audit;
    vec_each(const struct data_age, age, &audit->checkup->ages) {
        if (strcmp(age->name, "hdf5") != 0 || !age->instance)
            continue;
        const char *backend = backend_in_columns(audit, age);
        vec_each(struct value, entry, &audit_key(audit, "hdf5_files")->members)
            if (backend && entry->key &&
                strcmp(config_logical_name(naming->config, entry->key), age->instance) == 0)
                *vec_push(audit->arena, &naming->archives) = (struct archive){ entry, backend };
    }
}

/* The name that an archive should have in place of its own, or NULL. */
static const char *better_name(const struct naming *naming, const struct archive *archive)
{
    const struct config *config = naming->config;
    const char *name = config_logical_name(config, archive->entry->key);
    const char *right = config_logical_name(config, archive->backend);
    vec_each(const struct archive, other, &naming->archives)
        if (other != archive && strcmp(other->backend, archive->backend) == 0)
            return NULL;
    if (strcmp(name, right) == 0 || !naming_is_mapped(config, right) ||
        audit_ignores(naming->audit, arena_printf(naming->audit->arena, "name %s", name)))
        return NULL;
    return arena_strdup(naming->audit->arena, right);
}

/* An entry that keeps its name is not displaced. */
static bool is_taken(const struct naming *naming, const char *name)
{
    bool is = false;
    vec_each(const struct value, entry, &audit_key(naming->audit, "hdf5_files")->members)
        is |= strcmp(config_logical_name(naming->config, entry->key), name) == 0;
    vec_each(const struct archive, archive, &naming->archives)
        if (strcmp(config_logical_name(naming->config, archive->entry->key), name) == 0)
            return !better_name(naming, archive);
    return is;
}

bool naming_find_misnamed_archives(struct naming *naming)
{
    struct audit *audit = naming->audit;
    struct names rights = { 0 }, faults = { 0 };
    vec_each(const struct archive, archive, &naming->archives) {
        const char *right = better_name(naming, archive);
        *vec_push(audit->arena, &rights) = right && !is_taken(naming, right) ? right : NULL;
    }
    for (size_t i = 0; i < rights.count; i++) {
        const struct archive *archive = &naming->archives.items[i];
        if (!rights.items[i])
            continue;
        names_add(audit->arena, &faults,
                  arena_printf(audit->arena, "%s should be %s, as its files have the OSTs of %s",
                               archive->entry->key, rights.items[i], archive->backend));
        archive->entry->key = rights.items[i];
    }
    if (faults.count > 0)
        audit_advise(
            audit, (struct advice){ .key = "hdf5_files" },
            "in hdf5_files, %s. Until then, jobs get another file system's traffic, or none",
            names_join(audit->arena, &faults, "; "));
    return faults.count > 0;
}
