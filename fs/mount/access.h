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

/* By name or number; NO_GROUP if `name` is NULL. `key` is there to be named in the error. */
int access_find_group(const char *key, const char *name, gid_t *gid, struct error *err);

/* Looks up the config's groups. */
int access_init(struct access *access, const struct config *config, bool is_shared,
                struct error *err);

/* Sets uid and gid, and adds the permission bits to the file type that `st` has already. */
void access_describe(const struct access *access, enum audience audience, uid_t owner,
                     struct stat *st);
