/* space.h: what a command that describes one file system says of its space. */
#pragma once

#include "common/vec.h"

#define SPACE_MAX_PARTS 65536 /* pools or disks in one sample */

/* In bytes or inodes. `total` is MISSING if the output does not have them. */
struct space_figures {
    int64_t total, used, avail;
};
#define NO_SPACE_FIGURES ((struct space_figures){ MISSING, MISSING, MISSING })

struct space_part {
    const char *name;
    struct space_figures bytes;
    const char *pool;       /* of a disk */
    bool has_only_metadata; /* likewise */
};
struct space_parts VEC_OF(struct space_part);

struct space_report {
    struct space_figures bytes, inodes;
    struct space_parts pools, disks; /* in the order printed */
    bool is_cut;                     /* the log ends before the output does */
};
