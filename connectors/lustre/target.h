/* target.h: Lustre's targets, and the names it gives them. */
#pragma once

#include "common/slice.h"

#define LUSTRE_MAX_FSNAME 64   /* Lustre's own limit is 8 */
#define LUSTRE_MAX_ROWS 500000 /* targets in one sample, or job_stats entries on one target */

enum lustre_role {
    LUSTRE_MDT,
    LUSTRE_OST,
};

struct lustre_target {
    enum lustre_role role;
    uint16_t index;
    char name[8]; /* OST000e */
};

struct lustre_target lustre_target_of(enum lustre_role role, uint16_t index);

/* Whether Lustre could call a file system that. */
bool lustre_is_fsname(struct slice name);

/* Reads "OST000e" or "lab-a-OST000e", with or without "_UUID" after it. `fs` is left empty if the
 * text names no file system, and is otherwise safe to use as a file name. */
bool lustre_target_parse(struct slice text, struct slice *fs, struct lustre_target *target);

/* A number that sorts MDTs before OSTs, and each by index. */
static inline uint32_t lustre_target_rank(struct lustre_target target)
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
    TARGET_APPROXIMATE = 1 << 9, /* its figures were rounded by `lfs df -h`; no fault of its own */
    TARGET_FAULTS = TARGET_APPROXIMATE - 1,
};

/* "ok", "inactive", "degraded+read-only" and so on. By value, to be used in place. */
struct target_state_text {
    char text[128];
};

struct target_state_text target_state_text(unsigned state);
