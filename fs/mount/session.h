/* session.h: putting the file system on a folder, and taking it off. */
#pragma once

#include "fs/mount/daemon.h"

/* Takes off a dead tokiofs mount, if that is what `dir` is, and gives the folder's real path. */
const char *session_prepare(struct arena *arena, const char *dir, struct error *err);

/* Mounts, with the options that the file semantics need added to the user's. */
int session_start(struct daemon *daemon, const char *dir, const struct names *options,
                  struct error *err);
void session_end(struct daemon *daemon);
