/* access.h: owner, group and mode, on which alone the kernel decides who reads what. */
#pragma once

#include "fs/route.h"

#define NO_GROUP ((gid_t)-1)

struct access {
    bool is_restricted; /* others can enter the mount, and not everything is published */
    uid_t own_uid;
    gid_t own_gid;
    gid_t support_gid, admin_gid;
};

/* Looks up the config's groups, by name or number. */
int access_init(struct access *access, const struct config *config, bool is_shared,
                struct error *err);

/* Sets uid and gid, and adds the permission bits to the file type that `st` has already. */
void access_describe(const struct access *access, enum audience audience, uid_t owner,
                     struct stat *st);
