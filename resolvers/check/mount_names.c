/* Mount points that have no name, or that of another file system than is mounted there. */
#include "common/number.h"
#include "common/target.h"
#include "resolvers/check/naming.h"
#include "resolvers/jobstats/owners.h"
#include "resolvers/jobstats/stream.h"
#include "resolvers/series/series.h"

#include <ctype.h>

#define LEAST_BYTES (16 * MIB) /* that jobs must have moved on a mount, */
#define LEAST_PERCENT 5        /* unless it has this share of all */
#define LEAST_LINKING_JOBS 3

static const char *const system_folders[] = { "/tmp", "/dev", "/proc", "/sys",  "/run",  "/var",
                                              "/etc", "/usr", "/opt",  "/boot", "/local" };
static const char *const local_types[] = {
    "tmpfs", "ramfs", "rootfs", "devtmpfs", "overlay",  "ext2", "ext3",           "ext4",
    "xfs",   "btrfs", "zfs",    "f2fs",     "squashfs", "dwfs", "fuse.squashfuse"
};

static bool is_within(const char *path, const char *folder)
{
    struct slice rest = slice_of(path);
    return slice_eat(&rest, folder) && (rest.size == 0 || *rest.data == '/');
}

static bool is_local(const struct mount *mount)
{
    bool is = strcmp(mount->path, "/") == 0;
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        is |= is_within(mount->path, system_folders[i]);
    for (size_t i = 0; i < COUNT_OF(local_types); i++)
        is |= slice_is(slice_of(mount->type), local_types[i]);
    return is;
}

bool naming_is_parallel(const struct mount *mount)
{
    return slice_is(slice_of(mount->type), "lustre") || slice_is(slice_of(mount->type), "gpfs");
}

/* A local mount, such as a burst buffer, needs a name too if a series is called after it. */
static bool is_used_by_jobs(const struct audit *audit, const struct mount *mount)
{
    struct names series = { 0 };
    series_filesystems(audit->req->config, audit->arena, &series);
    double all = 0;
    vec_each(const struct mount, other, &audit->mounts)
        all += (double)other->bytes;
    return mount->jobs > 0 && (!is_local(mount) || names_contain(&series, basename(mount->path))) &&
           (mount->bytes >= LEAST_BYTES || 100 * (double)mount->bytes >= LEAST_PERCENT * all);
}

static bool is_ignored(const struct audit *audit, const struct mount *mount)
{
    return audit_ignores(audit, arena_printf(audit->arena, "mount %s", mount->path));
}

/* The name lasts longer than the config. */
static const char *name_of(const struct naming *naming, const struct mount *mount)
{
    return arena_strdup(naming->audit->arena, config_fsname_of_mount(naming->config, mount->path));
}

/* The expression that names the mount, or NULL. */
static const char *expression_of(const struct naming *naming, const struct mount *mount)
{
    struct arena *arena = naming->audit->arena;
    struct patterns copies = { 0 };
    vec_each(const struct pattern, pattern, &naming->config->mount_to_fsname)
        *vec_push(arena, &copies) =
            (struct pattern){ pattern->expression, pattern->expression, pattern->code };
    return arena_strdup(arena, patterns_longest(&copies, slice_of(mount->path)));
}

static void add_pattern(struct audit *audit, const char *path, const char *name)
{
    struct out out = out_to_memory(audit->arena);
    out_char(&out, '^');
    for (; *path; path++)
        out_printf(&out, "%s%c", strchr("\\^$.|?*+()[]{}", *path) ? "\\" : "", *path);
    out_str(&out, "(/|$)");
    audit_set(audit, "mount_to_fsname", out_contents(&out).data, name);
}

/* A pattern that was written for this mount alone is corrected, and any other is overruled. */
static void set_name(const struct naming *naming, const struct mount *mount, const char *name)
{
    const char *expression = expression_of(naming, mount);
    bool is_own = expression && strstr(expression, mount->path);
    vec_each(const struct mount, other, &naming->audit->mounts)
        is_own = is_own && (is_within(other->path, mount->path) ||
                            !slice_is(slice_of(expression_of(naming, other)), expression));
    if (is_own)
        audit_set(naming->audit, "mount_to_fsname", expression, name);
    else
        add_pattern(naming->audit, mount->path, name);
}

/* Linking by jobs. */

static const char *only_shared_mount(struct audit *audit, const struct catalog_log *log)
{
    const char *path = NULL;
    size_t count = 0;
    for (size_t i = 0; log->summary && i < log->summary->usage.count; i++)
        vec_each(const struct mount, mount, &audit->mounts)
            if (strcmp(mount->path, log->summary->usage.items[i].mount) == 0 &&
                slice_is(slice_of(mount->type), "lustre")) {
                path = mount->path;
                count++;
            }
    return count == 1 ? path : NULL;
}

static bool is_linked(const struct audit *audit, const char *backend)
{
    vec_each(const struct mount, mount, &audit->mounts)
        if (slice_is(slice_of(mount->backend), backend))
            return true;
    return false;
}

/* `backends` has the file system of each job that moved data on just one, or else NULL. */
static void link_mount(struct audit *audit, struct mount *mount, const struct map *jobs,
                       const struct names *backends)
{
    const char *backend = NULL;
    size_t count = 0;
    vec_each(const struct catalog_log, log, &audit->logs) {
        const uint32_t number = (uint32_t)log->jobid;
        const size_t at = map_find(jobs, SLICE_OF_OBJECT(number));
        if (at >= backends->count || !backends->items[at] ||
            only_shared_mount(audit, log) != mount->path)
            continue;
        if (backend && strcmp(backend, backends->items[at]) != 0)
            return;
        backend = backends->items[at];
        count++;
    }
    if (count >= LEAST_LINKING_JOBS && !is_linked(audit, backend)) {
        mount->backend = backend;
        mount->witness = "the jobs that both Darshan and job_stats saw";
    }
}

void naming_link_by_jobs(struct audit *audit)
{
    const struct config *config = audit->req->config;
    struct map jobs = { 0 };
    struct names backends = { 0 };
    vec_each(const struct lustre_id, id, &audit->ids) {
        const struct jobid_name *pattern =
            jobstats_jobid_name(config, config_logical_name(config, id->backend));
        const struct id_owner owner = owner_of_id(config, audit->arena, pattern, id->id);
        const uint32_t number = (uint32_t)owner.job.number;
        if (!owner.is_job || !id->has_moved_data)
            continue;
        const size_t at = map_intern(audit->arena, &jobs, SLICE_OF_OBJECT(number), backends.count);
        if (at >= backends.count)
            names_add(audit->arena, &backends, id->backend);
        else if (!slice_is(slice_of(backends.items[at]), id->backend))
            backends.items[at] = NULL;
    }
    vec_each(struct mount, mount, &audit->mounts)
        if (!mount->backend && slice_is(slice_of(mount->type), "lustre"))
            link_mount(audit, mount, &jobs, &backends);
}

/* A mount whose name is not that of its backend. */

/* A mount of `backend` that has `name`, or with NULL any name. */
static const struct mount *mount_of(const struct naming *naming, const char *backend,
                                    const char *name)
{
    vec_each(const struct mount, mount, &naming->audit->mounts)
        if (slice_is(slice_of(mount->backend), backend) && name_of(naming, mount) &&
            (!name || strcmp(name_of(naming, mount), name) == 0))
            return mount;
    return NULL;
}

/* The mount's name, `name`, belongs to the servers of `rival`. */
static void report_confusion(struct naming *naming, const struct mount *mount, const char *name,
                             const char *logical, const char *rival)
{
    struct audit *audit = naming->audit;
    const struct mount *twin = mount_of(naming, rival, name);
    const struct mount *swapped = mount_of(naming, rival, logical);
    const char *key = "mount_to_fsname";
    if (twin || strcmp(basename(mount->path), logical) == 0) {
        set_name(naming, mount, logical);
        if (swapped && !twin)
            set_name(naming, swapped, name);
    } else {
        key = "fsname_to_backend_name";
        audit_set(audit, key, name, mount->backend);
        if (pairs_find(&naming->config->fsname_to_backend_name, logical))
            audit_set(audit, key, logical, rival);
    }
    audit_advise(audit, (struct advice){ .key = key },
                 "%s is %s, going by %s, but the config calls it %s, which is %s%s%s. Its jobs are "
                 "counted under another file system, and get that one's figures",
                 mount->path, mount->backend, mount->witness, name, rival, twin ? " at " : "",
                 twin ? twin->path : "");
}

static void report_two_names(struct naming *naming, const struct mount *mount, const char *name,
                             const char *logical)
{
    struct audit *audit = naming->audit;
    const bool is_mapped_away = strcmp(name, logical) == 0; /* the servers' name is a key */
    if (is_mapped_away)
        logical = arena_strdup(audit->arena, config_backend_name(naming->config, name));
    const char *why =
        arena_printf(audit->arena, "%s is %s, going by %s, but has the two names %s and %s",
                     mount->path, mount->backend, mount->witness, name, logical);
    const char *key = "mount_to_fsname";
    if (is_mapped_away || !pairs_find(&naming->config->fsname_to_backend_name, logical)) {
        audit_set(audit, key = "fsname_to_backend_name", name, mount->backend);
    } else if (naming_uses(naming, name) > naming_uses(naming, logical) &&
               !mount_of(naming, mount->backend, logical) &&
               !naming_keys_with(naming, name, logical)) {
        naming_rename(naming, logical, name, why);
        return;
    } else {
        set_name(naming, mount, logical);
    }
    audit_advise(audit, (struct advice){ .key = key },
                 "%s. fs/%s and fs/%s each have a part of its files, and jobs lack the servers' "
                 "figures",
                 why, name, logical);
}

bool naming_find_mismatch(struct naming *naming)
{
    struct audit *audit = naming->audit;
    const struct mount *mount = NULL; /* the shortest has the best right to a name */
    vec_each(const struct mount, other, &audit->mounts)
        if (other->backend && name_of(naming, other) && !is_ignored(audit, other) &&
            strcmp(config_backend_name(naming->config, name_of(naming, other)), other->backend) !=
                0 &&
            (!mount || strlen(other->path) < strlen(mount->path)))
            mount = other;
    if (!mount)
        return false;
    const char *name = name_of(naming, mount);
    const char *logical =
        arena_strdup(audit->arena, config_logical_name(naming->config, mount->backend));
    const struct backend *rival = audit_backend(audit, config_backend_name(naming->config, name));
    const struct backend *own = audit_backend(audit, mount->backend);
    if (rival && (rival->is_lustre || (own && own->source == rival->source) ||
                  mount_of(naming, rival->name, NULL)))
        report_confusion(naming, mount, name, logical, rival->name);
    else
        report_two_names(naming, mount, name, logical);
    return true;
}

/* Mounts of which only Darshan tells. */

static bool is_name_in_use(const struct naming *naming, const char *name)
{
    vec_each(const struct mount, mount, &naming->audit->mounts)
        if (slice_is(slice_of(name_of(naming, mount)), name))
            return true;
    return false;
}

/* /lus/scratch gives scratch or, if that is taken, lus-scratch. */
static const char *name_from_path(const struct naming *naming, const char *path,
                                  const struct names *taken)
{
    const char *last = basename(path);
    const bool is_free = *last && !is_name_in_use(naming, last) && !names_contain(taken, last);
    char *name = arena_strdup(naming->audit->arena, is_free ? last : path + 1);
    for (char *c = name; *c; c++)
        *c = isalnum((unsigned char)*c) || *c == '_' ? *c : '-';
    return name;
}

/* /scratch and /scratch2 are as a rule two file systems, if both are parallel ones. */
static bool seem_different(const struct mount *a, const struct mount *b)
{
    if (!a->type || !b->type || (a->backend && b->backend) || is_within(b->path, a->path) ||
        strlen(b->path) < strlen(a->path))
        return false;
    if (strncmp(a->type, b->type, strlen("nfs")) != 0)
        return true;
    return !slice_starts(slice_of(a->type), "nfs") && slice_starts(slice_of(b->path), a->path);
}

/* One name cannot be both Lustre and GPFS. It stays with the mount whose servers have it, or else
 * with the one whose path spells it. */
static bool rename_other_type(struct naming *naming, const struct mount *kept,
                              const struct mount *other)
{
    if (!naming_is_parallel(kept) || !naming_is_parallel(other) ||
        strcmp(kept->type, other->type) == 0)
        return false;
    const char *name = name_of(naming, kept);
    if (strcmp(name, name_of(naming, other)) != 0 || other->backend ||
        (!kept->backend && strcmp(basename(other->path), name) == 0))
        return false;
    set_name(naming, other, name_from_path(naming, other->path, &(struct names){ 0 }));
    audit_advise(naming->audit, (struct advice){ .key = "mount_to_fsname" },
                 "mount_to_fsname calls both %s (%s) and %s (%s) %s. The jobs of both are counted "
                 "under one file system, and get its servers' figures",
                 kept->path, kept->type, other->path, other->type, name);
    return true;
}

bool naming_find_wide_pattern(struct naming *naming)
{
    struct audit *audit = naming->audit;
    VEC(const struct mount *) used = { 0 };
    vec_each(const struct mount, mount, &audit->mounts)
        if (is_used_by_jobs(audit, mount) && name_of(naming, mount) && !is_ignored(audit, mount))
            *vec_push(audit->arena, &used) = mount;
    vec_each(const struct mount *const, a, &used)
        vec_each(const struct mount *const, b, &used) {
            if (rename_other_type(naming, *a, *b))
                return true;
            const char *expression = seem_different(*a, *b) ? expression_of(naming, *a) : NULL;
            if (!expression || strcmp(expression, expression_of(naming, *b)) != 0 ||
                strstr(expression, basename((*b)->path)) || strchr(expression, '['))
                continue;
            add_pattern(audit, (*b)->path,
                        name_from_path(naming, (*b)->path, &(struct names){ 0 }));
            audit_advise(
                audit, (struct advice){ .key = "mount_to_fsname", "If they are different ones" },
                "the pattern %s calls both %s (%s) and %s (%s) %s. The jobs of both are "
                "counted under one file system, and get its servers' figures",
                expression, (*a)->path, (*a)->type, (*b)->path, (*b)->type, name_of(naming, *a));
            return true;
        }
    return false;
}

/* Mounts without a name. */

/* An automounter's /home/ada and /home/bob are all of /home. */
static const char *folder_to_name(struct audit *audit, const struct mount *mount)
{
    const size_t size = (size_t)(basename(mount->path) - mount->path);
    size_t siblings = 0;
    vec_each(const struct mount, other, &audit->mounts)
        siblings += slice_starts(slice_of(other->type), "nfs") &&
                    strncmp(other->path, mount->path, size) == 0;
    return size > 1 && siblings > 2 && slice_starts(slice_of(mount->type), "nfs")
               ? arena_copy(audit->arena, mount->path, size - 1)
               : mount->path;
}

static const char *name_for(const struct naming *naming, const struct mount *mount,
                            const char *folder, const struct names *taken)
{
    const char *own = name_from_path(naming, folder, taken);
    const char *logical =
        mount->backend ? config_logical_name(naming->config, mount->backend) : own;
    return arena_strdup(naming->audit->arena,
                        naming_uses(naming, logical) || !naming_uses(naming, own) ? logical : own);
}

static bool wants_names(const struct audit *audit, const char *source)
{
    vec_each(const struct source_finding, finding, &audit->checkup->findings)
        if (finding->lacks_mount_name && strcmp(finding->source->name, source) == 0)
            return true;
    return false;
}

static void drop_findings(struct checkup *checkup, const char *source)
{
    size_t kept = 0;
    vec_each(const struct source_finding, finding, &checkup->findings)
        if (!finding->lacks_mount_name || strcmp(finding->source->name, source) != 0)
            checkup->findings.items[kept++] = *finding;
    checkup->findings.count = kept;
}

/* With Darshan alone and no names at all, the tables show mount points, and nothing is wrong. */
static bool needs_no_names(const struct naming *naming)
{
    bool needs_none = naming->config->mount_to_fsname.count == 0;
    vec_each(const struct source_finding, finding, &naming->audit->checkup->findings) {
        const struct provider *const *provider = finding->source->providers;
        needs_none &= !finding->source->logs && !(provider && (*provider)->kind == PROVIDES_SERIES);
    }
    return needs_none;
}

bool naming_find_unnamed_mounts(struct naming *naming)
{
    struct audit *audit = naming->audit;
    const bool df_wants_names = wants_names(audit, "df");
    struct names folders = { 0 }, names = { 0 }, described = { 0 };
    bool has_jobs = false, has_quotas = false, has_df = false;
    vec_each(const struct mount, mount, &audit->mounts) {
        const bool is_used = is_used_by_jobs(audit, mount);
        const bool is_for_df = df_wants_names && mount->is_in_df && !is_local(mount);
        const char *folder = folder_to_name(audit, mount);
        if (name_of(naming, mount) || !(is_used || mount->has_quotas || is_for_df) ||
            is_ignored(audit, mount) || names_contain(&folders, folder))
            continue;
        const char *name = name_for(naming, mount, folder, &names);
        add_pattern(audit, folder, name);
        names_add(audit->arena, &folders, folder);
        names_add(audit->arena, &names, name);
        names_add(audit->arena, &described,
                  is_used && folder == mount->path
                      ? arena_printf(audit->arena, "%s (%s in the sampled logs)", folder,
                                     human_bytes((double)mount->bytes).text)
                      : folder);
        has_jobs |= is_used;
        has_quotas |= mount->has_quotas;
        has_df |= is_for_df;
    }
    if (folders.count == 0)
        return false;

    if (needs_no_names(naming)) {
        audit_advise(audit, (struct advice){ .key = "mount_to_fsname", "To name them", true },
                     "file systems go by their mount points, %s, which will do until a source of "
                     "the servers' figures is added",
                     audit_list(audit, &folders));
        return true;
    }
    if (has_quotas)
        drop_findings(audit->checkup, "quota");
    if (has_df)
        drop_findings(audit->checkup, "df");
    audit_advise(audit, (struct advice){ .key = "mount_to_fsname" },
                 "mount_to_fsname has no name for %s%s%s%s", audit_list(audit, &described),
                 has_jobs ? ". Jobs there get no servers' figures" : "",
                 has_quotas ? ". Quotas there are under no file system" : "",
                 has_df ? ". The logs of df give no space" : "");
    return true;
}
