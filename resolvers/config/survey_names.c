/* Gives each file system one name, whichever sources told of it. */
#include "resolvers/config/survey.h"

#include "common/target.h"

#include <ctype.h>

static bool is_same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

static bool are_one_filesystem(const struct sighting *a, const struct sighting *b)
{
    return is_same(a->mount, b->mount) || is_same(a->backend, b->backend) ||
           is_same(a->device, b->device) || is_same(a->device, b->backend) ||
           is_same(a->backend, b->device);
}

/* The first names the file system: a mount of all of it, with a short path. */
static int by_claim_to_name(const void *left, const void *right)
{
    const struct sighting *a = left, *b = right;
    if (!a->mount || !b->mount)
        return a->mount || b->mount ? COMPARE(!a->mount, !b->mount)
                                    : strcmp(a->backend, b->backend);
    if (a->is_part != b->is_part)
        return COMPARE(a->is_part, b->is_part);
    const int order = COMPARE(strlen(a->mount), strlen(b->mount));
    return order ? order : strcmp(a->mount, b->mount);
}

static void absorb(struct survey *survey, struct surveyed_fs *fs, const struct sighting *sighting)
{
    fs->storage = fs->storage ? fs->storage : sighting->storage;
    fs->backend = fs->backend ? fs->backend : sighting->backend;
    fs->targets = MAX(fs->targets, sighting->targets);
    if (sighting->is_here && !fs->mount_here)
        fs->mount_here = sighting->mount;
    if (sighting->mount && !names_contain(&fs->mounts, sighting->mount))
        names_add(survey->arena, &fs->mounts, sighting->mount);
}

/* Gathers all that is linked to the sighting `first`. A second backend at one mount point, such as
 * last year's /scratch, is left to be a file system of its own. */
static void gather(struct survey *survey, size_t first, size_t *owners)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct sighting *all = survey->sightings.items;
    const char *backend = all[first].backend;
    VEC(size_t) linked = { 0 };
    struct surveyed_fs *fs = vec_push(survey->arena, &survey->filesystems);
    owners[*vec_push(&scratch, &linked) = first] = survey->filesystems.count;

    for (size_t next = 0; next < linked.count; next++) {
        for (size_t i = 0; i < survey->sightings.count; i++) {
            if (owners[i] || !are_one_filesystem(&all[linked.items[next]], &all[i]))
                continue;
            if (backend && all[i].backend && !is_same(backend, all[i].backend)) {
                if (is_same(all[i].mount, all[linked.items[next]].mount)) {
                    survey_note(survey, "%s is the mount point of both %s and %s", all[i].mount,
                                backend, all[i].backend);
                    all[i].mount = NULL;
                }
                continue;
            }
            backend = backend ? backend : all[i].backend;
            owners[*vec_push(&scratch, &linked) = i] = survey->filesystems.count;
        }
    }
    for (size_t i = 0; i < survey->sightings.count; i++)
        if (owners[i] == survey->filesystems.count)
            absorb(survey, fs, &all[i]);
}

static bool lacks_backend(const struct surveyed_fs *fs, const char *storage)
{
    return is_same(fs->storage, storage) && !fs->backend;
}

static bool lacks_mount(const struct surveyed_fs *fs, const char *storage)
{
    return is_same(fs->storage, storage) && !fs->mounts.count;
}

/* The one backend without a mount that `fs` can be, or NULL. One that is called like the mount is
 * taken. Otherwise as many backends as mounts must be left, and only one have enough targets. */
static struct surveyed_fs *only_partner(struct survey *survey, const struct surveyed_fs *fs)
{
    struct surveyed_fs *partner = NULL;
    int mounts = 0, backends = 0, fitting = 0;
    vec_each(struct surveyed_fs, other, &survey->filesystems) {
        mounts += lacks_backend(other, fs->storage);
        if (!lacks_mount(other, fs->storage))
            continue;
        if (is_same(strrchr(fs->mounts.items[0], '/') + 1, other->backend))
            return other;
        backends++;
        if (!other->targets || other->targets >= fs->targets) {
            fitting++;
            partner = other;
        }
    }
    return mounts == backends && fitting == 1 ? partner : NULL;
}

static bool pair_one(struct survey *survey)
{
    vec_each(struct surveyed_fs, fs, &survey->filesystems) {
        struct surveyed_fs *partner =
            lacks_backend(fs, fs->storage) ? only_partner(survey, fs) : NULL;
        if (partner) {
            fs->backend = partner->backend;
            fs->is_guess = true;
            *partner = survey->filesystems.items[--survey->filesystems.count];
            return true;
        }
    }
    return false;
}

char *survey_fs_name(struct survey *survey, struct slice text)
{
    char *name = arena_alloc(survey->arena, FS_NAME_MAX + 1, 1), *to = name;
    for (size_t i = 0; i < text.size && to - name < FS_NAME_MAX - 8; i++) {
        const char c = text.data[i];
        if (isalnum((unsigned char)c) || (c == '_' && to != name))
            *to++ = c;
        else if (to != name && to[-1] != '-')
            *to++ = '-';
    }
    if (to != name && to[-1] == '-')
        to[-1] = '\0';
    return *name ? name : arena_strdup(survey->arena, "fs");
}

/* The last `parts` components of its mount point. */
static const char *name_from_mount(struct survey *survey, const struct surveyed_fs *fs, int parts)
{
    const struct slice mount = slice_of(fs->mounts.items[0]);
    struct slice before = mount;
    while (parts-- > 0 && slice_cut_last(before, "/", &before, NULL))
        continue;
    return survey_fs_name(survey, slice_from(mount, before.size));
}

static bool is_taken(const struct survey *survey, const struct surveyed_fs *fs, const char *name)
{
    vec_each(const struct surveyed_fs, other, &survey->filesystems)
        if (other != fs && (is_same(other->name, name) || is_same(other->backend, name)))
            return true;
    return false;
}

static void give_name(struct survey *survey, struct surveyed_fs *fs)
{
    const char *name = fs->mounts.count ? name_from_mount(survey, fs, 1) : fs->backend;
    for (int parts = 2; fs->mounts.count && parts <= 4 && is_taken(survey, fs, name); parts++)
        name = name_from_mount(survey, fs, parts);
    fs->name = name;
    for (int number = 2; is_taken(survey, fs, fs->name); number++)
        fs->name = arena_printf(survey->arena, "%s-%d", name, number);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct surveyed_fs *)a)->name, ((const struct surveyed_fs *)b)->name);
}

static bool is_folder_of_other(const struct survey *survey, const struct sighting *sighting)
{
    vec_each(const struct sighting, other, &survey->sightings) {
        struct slice rest = slice_of(sighting->mount);
        if (other->mount && is_same(other->storage, sighting->storage) &&
            slice_eat(&rest, other->mount) && slice_starts(rest, "/"))
            return sighting->may_be_folder;
    }
    return false;
}

void survey_name_filesystems(struct survey *survey)
{
    size_t *owners = arena_array(survey->arena, size_t, survey->sightings.count);
    vec_sort(&survey->sightings, by_claim_to_name);
    for (size_t i = 0; i < survey->sightings.count; i++)
        if (!owners[i] && !is_folder_of_other(survey, &survey->sightings.items[i]))
            gather(survey, i, owners);
    while (pair_one(survey))
        continue;
    vec_each(struct surveyed_fs, fs, &survey->filesystems)
        give_name(survey, fs);
    vec_sort(&survey->filesystems, by_name);
}

static void note_unpaired(struct survey *survey, const struct surveyed_fs *fs)
{
    struct names mounts = { 0 };
    vec_each(const struct surveyed_fs, other, &survey->filesystems)
        if (lacks_backend(other, fs->storage))
            names_add(survey->arena, &mounts, other->name);
    if (mounts.count)
        survey_note(survey,
                    "nothing shows where %s is mounted. If it is one of %s, say so in "
                    "\"fsname_to_backend_name\": {NAME: \"%s\"}",
                    fs->backend, names_join(survey->arena, &mounts, ", "), fs->backend);
}

void survey_suggest_filesystems(struct survey *survey)
{
    struct arena *arena = survey->arena;
    vec_each(const struct surveyed_fs, fs, &survey->filesystems) {
        vec_each(const char *const, mount, &fs->mounts) {
            const char *literal = survey_literal_expression(survey, *mount);
            survey_suggest(survey, (struct suggestion){
                                       "mount_to_fsname", arena_printf(arena, "^%s(/|$)", literal),
                                       survey_json(survey, fs->name),
                                       "From mount points to the names under fs/." });
        }
        if (!fs->mounts.count)
            note_unpaired(survey, fs);
        if (fs->backend && !is_same(fs->name, fs->backend))
            survey_suggest(
                survey,
                (struct suggestion){
                    "fsname_to_backend_name", fs->name, survey_json(survey, fs->backend),
                    "What each file system's own servers call it.",
                    fs->is_guess ? arena_printf(arena, "A guess: no other %s mount is left for %s.",
                                                fs->storage, fs->backend)
                                 : NULL });
    }
}

const struct surveyed_fs *survey_fs_of_backend(const struct survey *survey, const char *backend)
{
    vec_each(const struct surveyed_fs, fs, &survey->filesystems)
        if (is_same(fs->backend, backend))
            return fs;
    return NULL;
}

const struct surveyed_fs *survey_fs_of_mount(const struct survey *survey, const char *mount)
{
    vec_each(const struct surveyed_fs, fs, &survey->filesystems)
        if (names_contain(&fs->mounts, mount))
            return fs;
    return NULL;
}

const struct surveyed_fs *survey_only_fs(const struct survey *survey, const char *storage)
{
    const struct surveyed_fs *only = NULL;
    vec_each(const struct surveyed_fs, fs, &survey->filesystems) {
        if (only && is_same(fs->storage, storage))
            return NULL;
        only = is_same(fs->storage, storage) ? fs : only;
    }
    return only;
}
