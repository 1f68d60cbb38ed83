/* files.h: helpers that create, copy, remove and sync whole files and folders. */
#pragma once

#include "common/error.h"

#include <sys/types.h>

/* Makes the folders that lead to `path`. */
int make_folders_for(const char *path, mode_t mode, struct error *err);

/* Appends the first `size` bytes of `from` to `to`. -1 with errno, as for read_all_at(). */
int copy_bytes(int from, int to, int64_t size);

/* Neither follows a symlink. remove_tree() ignores failures, and sync_tree() waits for the disk. */
void remove_tree(const char *path);
int sync_tree(const char *path, struct error *err);
