/* session.h: mounts and unmounts the file system. */
#pragma once

#include "fs/mount/daemon.h"

struct mount_entry {
    struct slice type, options;
};

/* The topmost mount on `dir`. Both members are empty if there is none. */
struct mount_entry session_find_mount(struct arena *arena, const char *dir);

/* Unmounts a dead tokiofs mount, if that is what `dir` is, and gives the folder's real path. */
const char *session_prepare(struct arena *arena, const char *dir, struct error *err);

/* Mounts, with the options that the file semantics need added to the user's. */
int session_start(struct daemon *daemon, const char *dir, const struct names *options,
                  struct error *err);
void session_end(struct daemon *daemon);
