/* target.h: the parts of a file system that hold its data or its metadata, such as Lustre's OSTs
 * and MDTs. A file system that does not show its parts has one data target. */
#pragma once

#include "common/slice.h"

#define FS_NAME_MAX 64
#define TARGET_NAME_MAX 63

enum target_role {
    TARGET_METADATA,
    TARGET_DATA,
};

struct target {
    enum target_role role;
    uint16_t index;
    char name[TARGET_NAME_MAX + 1]; /* as its file system calls it: OST000e */
};

/* Whether a file system could be called that. Such a name is safe to use as a file name. */
bool is_fs_name(struct slice name);

/* A number that sorts metadata targets before data targets, and each by index. */
static inline uint32_t target_rank(struct target target)
{
    return (uint32_t)target.role << 16 | target.index;
}

/* A target's state is a set of these; none means that all is well. */
enum {
    TARGET_INACTIVE = 1 << 0,    /* switched off on the client, so it has no figures */
    TARGET_UNAVAILABLE = 1 << 1, /* it did not answer, so it has no figures */
    TARGET_DEGRADED = 1 << 2,    /* its RAID set is rebuilding */
    TARGET_READ_ONLY = 1 << 3,
    TARGET_NO_CREATE = 1 << 4, /* it takes no new objects */
    TARGET_NO_SPACE = 1 << 5,
    TARGET_NO_INODES = 1 << 6,
    TARGET_STOPPING = 1 << 7,
    TARGET_STARTING = 1 << 8,    /* attached, and not yet set up */
    TARGET_APPROXIMATE = 1 << 9, /* its figures were rounded by `lfs df -h`; not a fault */
    TARGET_FAULTS = TARGET_APPROXIMATE - 1,
};

/* "ok", "inactive", "degraded+read-only" and so on. By value, to be used in place. */
struct target_state_text {
    char text[128];
};

struct target_state_text target_state_text(unsigned state);
