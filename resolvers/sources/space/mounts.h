/* mounts.h: which of the mounts that share a name stands for the file system. They are never added
 * up, since most are bind mounts or subfolders of one file system. */
#pragma once

#include "connectors/df.h"

struct mount_choice {
    const struct df_row *row;      /* NULL if there is none */
    const struct df_row *rival;    /* another file system that has as good a right to the name */
    const struct df_row *namesake; /* another that yields, though it is beside `row`: /home2 */
};

/* A mount yields to any whose path its own starts with: /home/ada and /home2 yield to /home. Of the
 * rest, one with figures is taken, and the largest if there are several. */
struct mount_choice mounts_choose(const struct df_rows *rows, const char *name, bool counts_inodes);
