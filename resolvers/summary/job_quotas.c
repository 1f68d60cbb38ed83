/* No source says which group, project or fileset a job's files belong to, so names tie them to it:
 * those of the folders that it wrote in, of its account, and of its owner's groups. */
#include "resolvers/summary/job_quotas.h"

#include "common/out.h"
#include "resolvers/analysis/diagnosis/quota.h"
#include "resolvers/request/subrequest.h"
#include "resolvers/sources/quota/quotas.h"

#include <inttypes.h>

#define FOLDER_LEVELS 4 /* the users name the deeper ones */
#define LONGEST_RUN_S (366 * DAY_S)

#define BY_FOLDER "The job wrote in a folder of that name."
#define BY_ACCOUNT "The job's account has that name."
#define BY_PRIMARY_GROUP "That is the primary group of the job's owner."

struct quota_loader {
    struct request *req;
    struct request *parent; /* which keeps what many jobs share */
    const struct job_writes *writes;
    bool sifts, has_failed;
    const struct account_groups *groups;
    struct quota_input input;
};

static int most_bytes_first(const void *a, const void *b)
{
    return COMPARE(((const struct fs_writes *)b)->bytes, ((const struct fs_writes *)a)->bytes);
}

void job_writes_find(struct arena *arena, const struct diagnosis_input *input,
                     struct job_writes *writes)
{
    for (size_t i = 0; input->profile && i < input->profile->filesystems.count; i++) {
        const struct fs_profile *fs = &input->profile->filesystems.items[i];
        if (!fs->filesystem || fs->write_bytes <= 0)
            continue;
        struct fs_writes found = { arena_strdup(arena, fs->filesystem), fs->write_bytes };
        for (size_t file = 0; file < fs->written.count; file++)
            names_add(arena, &found.files, arena_strdup(arena, fs->written.items[file].name));
        *vec_push(arena, &writes->filesystems) = found;
    }
    vec_each(const struct server_totals, totals, &input->server_totals)
        if (totals->write_bytes > 0)
            *vec_push(arena, &writes->filesystems) =
                (struct fs_writes){ arena_strdup(arena, totals->filesystem), totals->write_bytes };
    vec_sort(&writes->filesystems, most_bytes_first);
}

static void note_failure(struct quota_loader *loader, const char *gap)
{
    loader->input.gap = gap;
    loader->has_failed = true;
}

/* Ties. */

/* The owners whose quotas hold for the writes to one file system, and beside each the reason. */
struct ties {
    struct names folders;
    struct quota_owners owners;
    struct names reasons;
};

/* Below a folder with the user's own name, the names are theirs too. */
static void add_folders(struct arena *arena, const char *user, struct slice path,
                        struct names *folders)
{
    struct slice folder = { 0 };
    slice_eat(&path, "/");
    for (int level = 0;
         level < FOLDER_LEVELS && !slice_is(folder, user) && slice_cut(path, "/", &folder, &path);
         level++)
        names_add(arena, folders, slice_dup(arena, folder));
}

static void tie(struct arena *arena, struct ties *ties, struct quota_owner owner,
                const char *reason)
{
    *vec_push(arena, &ties->owners) = owner;
    names_add(arena, &ties->reasons, reason);
}

/* A group's folder gives new files that group, in place of the primary one. */
static void tie_groups(const struct quota_loader *loader, struct ties *ties)
{
    struct arena *arena = loader->req->arena;
    const struct job_writes *writes = loader->writes;
    const size_t others = ties->owners.count;
    vec_each(const struct account_group, group, loader->groups)
        if (strcmp(group->name, writes->user) != 0 && names_contain(&ties->folders, group->name))
            tie(arena, ties, (struct quota_owner){ QUOTA_GROUP, group->name, group->gid },
                BY_FOLDER);
    if (ties->owners.count > others)
        return;
    vec_each(const struct account_group, group, loader->groups) {
        const struct quota_owner owner = { QUOTA_GROUP, group->name, group->gid };
        if (group == loader->groups->items)
            tie(arena, ties, owner, BY_PRIMARY_GROUP);
        else if (writes->account && strcmp(group->name, writes->account) == 0)
            tie(arena, ties, owner, BY_ACCOUNT);
    }
}

static struct ties find_ties(const struct quota_loader *loader, const struct fs_writes *written)
{
    struct arena *arena = loader->req->arena;
    const char *user = loader->writes->user, *account = loader->writes->account;
    struct ties ties = { 0 };
    vec_each(const char *const, path, &written->files)
        add_folders(arena, user, slice_of(*path), &ties.folders);
    names_sort_unique(&ties.folders);

    const int64_t uid =
        loader->writes->uid != MISSING ? loader->writes->uid : request_uid(loader->req, user);
    tie(arena, &ties, (struct quota_owner){ QUOTA_USER, user, uid }, NULL);
    tie_groups(loader, &ties);
    vec_each(const char *const, folder, &ties.folders) {
        if (quota_name_is_number(*folder))
            continue;
        tie(arena, &ties, (struct quota_owner){ QUOTA_PROJECT, *folder, MISSING }, BY_FOLDER);
        tie(arena, &ties, (struct quota_owner){ QUOTA_FILESET, *folder, MISSING }, BY_FOLDER);
    }
    if (account)
        tie(arena, &ties, (struct quota_owner){ QUOTA_PROJECT, account, MISSING }, BY_ACCOUNT);
    return ties;
}

static const char *reason_for(const struct ties *ties, const struct quota *quota)
{
    for (size_t i = 0; i < ties->owners.count; i++)
        if (ties->owners.items[i].kind == quota->kind &&
            strcmp(ties->owners.items[i].name, quota->name) == 0)
            return ties->reasons.items[i];
    return NULL;
}

/* Whether the job wrote where the quota holds, or -1 if that is not known. One who has written in a
 * fileset has a row there, so their only fileset is the one. */
static int is_written_under(const struct quotas *rows, const struct quota *quota,
                            const struct names *folders)
{
    if (!quota->fileset || names_contain(folders, quota->fileset))
        return 1;
    int verdict = 1;
    vec_each(const struct quota, other, rows) {
        if (other->kind != quota->kind || !other->fileset ||
            strcmp(other->name, quota->name) != 0 || quota_is_same(other, quota))
            continue;
        if (names_contain(folders, other->fileset))
            return 0;
        verdict = -1;
    }
    return verdict;
}

/* What many jobs share. */

static void load_groups(struct quota_loader *loader)
{
    struct request *parent = loader->parent;
    const char *user = loader->writes->user;
    void **groups = request_local(parent, arena_printf(loader->req->arena, "groups of %s", user));
    if (!*groups &&
        !quotas_groups_of(parent, user, *groups = arena_new(parent->arena, struct account_groups)))
        note_failure(loader, "the user database failed, so its owner's groups are unknown");
    loader->groups = *groups;
}

static struct slice owner_key(struct arena *arena, const char *fs, enum quota_kind kind,
                              const char *name)
{
    return slice_of(arena_printf(arena, "%s\n%u\n%s\n", fs, kind, name));
}

/* The keys of the owners that were at a limit at some time of the day. */
static const struct map *blocked_on(struct quota_loader *loader, int32_t day)
{
    struct request *parent = loader->parent;
    void **keys =
        request_local(parent, arena_printf(loader->req->arena, "quotas at a limit %" PRId32, day));
    if (*keys)
        return *keys;
    *keys = arena_new(parent->arena, struct map);
    AUTO_SUBREQUEST struct subrequest sub = { .outer = parent };
    const struct quota_answer answer = quotas_blocked(subrequest_begin(&sub), day_window(day));
    loader->has_failed |= answer.failure != NULL;
    vec_each(const struct quota, row, &answer.rows)
        map_add(parent->arena, *keys, owner_key(&sub.arena, row->fs, row->kind, row->name));
    return *keys;
}

static bool was_any_blocked(struct quota_loader *loader, const char *fs,
                            const struct quota_owners *owners)
{
    struct arena *arena = loader->req->arena;
    const struct window run = loader->input.run;
    for (int32_t day = day_of(run.start_s - QUOTA_FAR_S); day <= day_of(run.end_s + QUOTA_NEAR_S);
         day++) {
        const struct map *keys = blocked_on(loader, day);
        for (size_t i = 0; keys->count && i < owners->count; i++) {
            const struct quota_owner *owner = &owners->items[i];
            const char *number = arena_printf(arena, "%" PRId64, owner->id);
            if (map_find(keys, owner_key(arena, fs, owner->kind, owner->name)) != MAP_ABSENT ||
                map_find(keys, owner_key(arena, fs, owner->kind, number)) != MAP_ABSENT)
                return true;
        }
    }
    return false;
}

/* For whole hours, so that the tasks of an array share their samples. */
static const struct quotas *load_samples(struct quota_loader *loader, const char *fs,
                                         const struct quota_owners *owners, int64_t reach_s)
{
    struct request *req = loader->req, *parent = loader->parent;
    const struct window hours = { loader->input.run.start_s / HOUR_S * HOUR_S,
                                  (loader->input.run.end_s / HOUR_S + 1) * HOUR_S };
    uint64_t hash = hash_bytes(SLICE_OF_OBJECT(hours), (uint64_t)reach_s);
    vec_each(const struct quota_owner, owner, owners)
        hash = hash_bytes(owner_key(req->arena, fs, owner->kind, owner->name),
                          hash + (uint64_t)owner->id);
    void **slot = request_local(parent, arena_printf(req->arena, "quotas around %" PRIx64, hash));
    if (!*slot) {
        const struct quota_answer answer = quotas_around(req, fs, owners, hours, reach_s);
        struct quota_answer *kept = *slot = arena_new(parent->arena, struct quota_answer);
        if (answer.failure)
            kept->failure = arena_copy(parent->arena, answer.failure, sizeof *answer.failure);
        vec_each(const struct quota, row, &answer.rows)
            *vec_push(parent->arena, &kept->rows) = quota_copy(parent->arena, row);
    }
    const struct quota_answer *answer = *slot;
    if (answer->failure)
        note_failure(loader, "a log of quotas could not be read; see errors.log");
    return &answer->rows;
}

/* One job. */

static bool has_near_sample(const struct quotas *rows, struct window run)
{
    vec_each(const struct quota, row, rows)
        if (row->at_s >= run.start_s - QUOTA_NEAR_S && row->at_s <= run.end_s + QUOTA_NEAR_S)
            return true;
    return false;
}

/* Returns whether there were any samples. */
static bool load_quotas(struct quota_loader *loader, const struct fs_writes *written)
{
    const struct ties ties = find_ties(loader, written);
    if (loader->sifts && !was_any_blocked(loader, written->fs, &ties.owners))
        return false;
    const struct quotas *rows = load_samples(loader, written->fs, &ties.owners, QUOTA_NEAR_S);
    if (!has_near_sample(rows, loader->input.run))
        rows = load_samples(loader, written->fs, &ties.owners, QUOTA_FAR_S);

    for (size_t first = 0, end = 0; first < rows->count; first = end) {
        const struct quota *quota = &rows->items[first];
        while (end < rows->count && quota_is_same(&rows->items[end], quota))
            end++;
        const int is_written = is_written_under(rows, quota, &ties.folders);
        if (is_written)
            *vec_push(loader->req->arena, &loader->input.quotas) =
                (struct met_quota){ quota, end - first, reason_for(&ties, quota), is_written < 0,
                                    written->bytes };
    }
    return rows->count > 0;
}

static void load_input(struct quota_loader *loader)
{
    struct arena *arena = loader->req->arena;
    const struct job_writes *writes = loader->writes;
    load_groups(loader);
    vec_each(const struct fs_writes, written, &writes->filesystems)
        if (!load_quotas(loader, written) && written == writes->filesystems.items &&
            !loader->input.gap)
            loader->input.gap =
                arena_printf(arena, "no quota of its owner on %s was sampled around the run",
                             plain_text(arena, written->fs));
}

static bool check(struct request *req, const struct job_writes *writes, bool sifts,
                  struct diagnosis *diagnosis)
{
    if (writes->filesystems.count == 0)
        return true;
    const struct window run = writes->run;
    struct quota_loader loader = { req, sifts ? subrequest_parent(req) : req, writes, sifts,
                                   .input = { run } };
    if (!writes->user)
        loader.input.gap = "the job's owner is unknown";
    else if (run.start_s < 0 || run.end_s < run.start_s || run.end_s - run.start_s > LONGEST_RUN_S)
        loader.input.gap = "the time of the run is unknown";
    else
        load_input(&loader);
    diagnosis_check_quotas(req->arena, &loader.input, diagnosis);
    return !loader.has_failed;
}

void diagnosis_add_quotas(struct request *req, const struct job_writes *writes,
                          struct diagnosis *diagnosis)
{
    check(req, writes, false, diagnosis);
}

bool diagnosis_sift_quotas(struct request *req, const struct job_writes *writes,
                           struct diagnosis *diagnosis)
{
    return check(req, writes, true, diagnosis);
}
