/* What a row of a mount table says of a file system. */
#include "resolvers/config/survey.h"

#include "common/target.h"

#define MAX_SIGHTINGS 2000

static const struct pair storage_types[] = {
    { "lustre", "lustre" },
    { "gpfs", "gpfs" },
    { "nfs", "nfs" },
    { "nfs4", "nfs" },
    { "ceph", "ceph" },
    { "fuse.ceph", "ceph" },
    { "fuse.ceph-fuse", "ceph" },
    { "beegfs", "beegfs" },
    { "fuse.daos", "daos" },
    { "fuse.dfuse", "daos" },
    { "wekafs", "weka" },
    { "panfs", "panfs" },
    { "dvs", "dvs" },
    { "dwfs", "datawarp" },
    { "fuse.glusterfs", "gluster" },
};

/* The devices that `df` shows for what lives in memory. */
static const char pseudo_devices[] =
    " tmpfs devtmpfs udev none overlay shm efivarfs rootfs cgroup ramfs squashfuse portal - ";

/* Diskless nodes mount their software here from NFS or through DVS. */
static const char system_folders[] =
    " bin boot cvmfs cvmfs_nfs dev dsl etc lib lib64 opt proc run sbin snap sys usr var .shared ";

static const char home_folders[] = " home homes users u ";

static bool is_listed(const char *list, struct slice word)
{
    struct slice rest = slice_of(list);
    for (struct slice item; (item = slice_word(&rest)).size;)
        if (slice_equal(item, word))
            return true;
    return false;
}

const char *survey_storage(const char *type)
{
    for (size_t i = 0; i < COUNT_OF(storage_types); i++)
        if (strcmp(type, storage_types[i].key) == 0)
            return storage_types[i].text;
    return NULL;
}

void survey_saw(struct survey *survey, struct sighting sighting)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char **texts[] = { &sighting.storage, &sighting.mount, &sighting.backend,
                             &sighting.device };
    const char *key = sighting.is_here ? "here" : sighting.may_be_folder ? "folder" : "";
    if (sighting.backend && !is_fs_name(slice_of(sighting.backend)))
        sighting.backend = NULL;
    if (sighting.mount && (sighting.mount[0] != '/' || !sighting.mount[1]))
        sighting.mount = NULL;
    if ((!sighting.mount && !sighting.backend) || survey->sightings.count == MAX_SIGHTINGS)
        return;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = arena_printf(&scratch, "%s\n%s", key, *texts[i] ? *texts[i] : "");

    const size_t at =
        map_intern(survey->arena, &survey->seen, slice_of(key), survey->sightings.count);
    if (at == survey->sightings.count) {
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            *texts[i] = arena_strdup(survey->arena, *texts[i]);
        *vec_push(survey->arena, &survey->sightings) = sighting;
    }
    struct sighting *kept = &survey->sightings.items[at];
    kept->targets = MAX(kept->targets, sighting.targets);
}

/* For `df` without -T. A bare word may be a GPFS device, or many other things. */
static bool guess_storage(struct slice device, const char **storage)
{
    struct slice server;
    if (slice_cut(device, ":/", &server, NULL))
        *storage = slice_cut(server, "@", NULL, NULL)       ? "lustre"
                   : slice_cut(server, ":6789", NULL, NULL) ? "ceph"
                                                            : "nfs";
    else if (slice_cut(device, "=/", NULL, NULL) || slice_is(device, "ceph-fuse"))
        *storage = "ceph";
    else if (slice_is(device, "beegfs_nodev"))
        *storage = "beegfs";
    else if (slice_is(device, "dfuse"))
        *storage = "daos";
    return *storage ||
           (device.size && !slice_starts(device, "/") && !is_listed(pseudo_devices, device));
}

/* lustre   10.0.0.1@o2ib:10.0.0.2@o2ib:/lfs01/sub
 * gpfs     gpfs01, /dev/gpfs01 or cluster.example.org:gpfs01
 * ceph     admin@FSID.cephfs=/sub, or monitors that name no file system
 * weka     backend1/default
 * False for a Lustre server's own disk. */
static bool read_device(struct arena *arena, struct slice device, struct sighting *sighting)
{
    const struct slice storage = slice_of(sighting->storage);
    struct slice name = { 0 }, folder = { 0 };
    if (slice_is(storage, "lustre")) {
        if (!slice_cut(device, ":/", NULL, &name))
            return false;
        slice_cut(name, "/", &name, &folder);
    } else if (slice_is(storage, "gpfs") || slice_is(storage, "weka")) {
        name = device;
        slice_cut_last(name, ":", NULL, &name);
        slice_cut_last(name, "/", NULL, &name);
    } else if (slice_is(storage, "ceph") && slice_cut(device, "=/", &name, &folder)) {
        slice_cut(name, "@", NULL, &name);
        slice_cut(name, ".", NULL, &name);
    } else if (!storage.size || slice_cut(device, ":/", NULL, NULL)) {
        sighting->device = slice_dup(arena, device);
    }
    sighting->backend = name.size ? slice_dup(arena, name) : NULL;
    sighting->is_part = folder.size > 0;
    return true;
}

/* Many a Lustre is called just "lustre", and nothing but its servers tells it from another. */
static void note_namesakes(struct survey *survey, const struct sighting *sighting,
                           struct slice device)
{
    struct slice servers;
    slice_cut(device, ":/", &servers, NULL);
    struct pair *first = survey_memory(
        survey, arena_printf(survey->arena, "Lustre %s", sighting->backend), sizeof *first);
    if (!first->key)
        *first = (struct pair){ arena_strdup(survey->arena, sighting->mount),
                                slice_dup(survey->arena, servers) };
    else if (!slice_is(servers, first->text))
        survey_note(survey,
                    "%s and %s got one name, as Lustre calls both %s, but their servers differ. If "
                    "they are two file systems, name them apart in mount_to_fsname",
                    first->key, sighting->mount, sighting->backend);
}

/* The /home of /home/ada or /home/a/ada; or else nothing. */
static struct slice folder_of_homes(const char *mount)
{
    struct slice rest = slice_of(mount), part;
    while (slice_field(&rest, '/', &part))
        if (is_listed(home_folders, part))
            return (struct slice){ mount, (size_t)(part.data + part.size - mount) };
    return (struct slice){ 0 };
}

bool survey_saw_mount(struct survey *survey, const char *type, const char *device,
                      const char *mount, bool is_here)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const struct slice homes = folder_of_homes(mount);
    const bool is_automounter = type && strcmp(type, "autofs") == 0;
    struct sighting sighting = { type ? survey_storage(type) : NULL, mount, .is_here = is_here };
    if (is_automounter && slice_is(homes, mount))
        survey_saw(survey, (struct sighting){ .mount = mount });
    if (type ? !sighting.storage : !guess_storage(slice_of(device), &sighting.storage))
        return false;
    if (device && !read_device(&scratch, slice_of(device), &sighting))
        return false;
    if (is_here && sighting.backend && slice_is(slice_of(sighting.storage), "lustre"))
        note_namesakes(survey, &sighting, slice_of(device));

    struct slice top = slice_from(slice_of(mount), 1);
    slice_cut(top, "/", &top, NULL);
    if (is_listed(system_folders, top) && !sighting.backend &&
        !slice_is(slice_of(sighting.storage), "lustre"))
        return false;

    /* An automounter mounts each home by itself, so only some are mounted now. */
    if (homes.size && !slice_is(homes, mount) && slice_is(slice_of(sighting.storage), "nfs"))
        sighting = (struct sighting){ "nfs", slice_dup(&scratch, homes) };
    survey_saw(survey, sighting);
    return true;
}
