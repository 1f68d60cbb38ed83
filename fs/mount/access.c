#include "fs/mount/access.h"

#include "resolvers/request/accounts.h"

#include <grp.h>

int access_find_group(const char *key, const char *name, gid_t *gid, struct error *err)
{
    *gid = NO_GROUP;
    if (!name)
        return 0;
    uint64_t number;
    if (slice_to_u64(slice_of(name), &number) && number < NO_GROUP) {
        *gid = (gid_t)number;
        return 0;
    }
    errno = 0;
    const struct group *group = getgrnam(name);
    if (!group && !account_is_absent(errno))
        return fail_errno(err, "%s: cannot look up the group '%s'", key, name);
    if (!group)
        return fail(err, EINVAL, "%s: there is no group '%s' on this machine", key, name);
    *gid = group->gr_gid;
    return 0;
}

int access_init(struct access *access, const struct config *config, bool is_shared,
                struct error *err)
{
    *access = (struct access){ is_shared && !config->publish_everything, geteuid(), getegid() };
    if (!access->is_restricted)
        return 0;
    if (access_find_group("admin_group", config->admin_group, &access->admin_gid, err) < 0)
        return -1;
    return access_find_group("support_group", config->support_group, &access->support_gid, err);
}

void access_describe(const struct access *access, enum audience audience, uid_t owner,
                     struct stat *st)
{
    const mode_t all = S_ISLNK(st->st_mode) ? 0777 : S_ISDIR(st->st_mode) ? 0555 : 0444;
    st->st_uid = access->own_uid;
    st->st_gid = access->own_gid;
    if (!access->is_restricted || audience == AUDIENCE_SAME || S_ISLNK(st->st_mode)) {
        st->st_mode |= all;
        return;
    }
    if (audience == AUDIENCE_OWNER && owner != NO_OWNER)
        st->st_uid = owner;
    const gid_t group = audience == AUDIENCE_ADMIN ? access->admin_gid : access->support_gid;
    if (group != NO_GROUP)
        st->st_gid = group;
    st->st_mode |= all & (group == NO_GROUP ? S_IRWXU : S_IRWXU | S_IRWXG);
}
