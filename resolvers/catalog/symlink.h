/* symlink.h: follows a symlink in a log folder, without lending our rights to whoever made it.
 *
 * Links of root and of the user who runs tokiofs may lead anywhere. If any link on the way is
 * another user's, the way must end at a regular file of that same user. Safe in threads. */
#pragma once

#include "resolvers/catalog/open.h"

/* Opens the regular file that the link `name` in `folder_fd` leads to, and gives its status. `path`
 * is the link's, marked. A failure leaves `*st` alone, and its message says nothing of the target
 * if a user's link is on the way. The code is EISDIR if trusted links lead to a folder. */
int symlink_open(int folder_fd, const char *name, const char *path, struct stat *st,
                 struct error *err);
