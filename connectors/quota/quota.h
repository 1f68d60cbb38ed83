/* quota.h: one user's, group's, project's or fileset's use of a file system, and its limits. */
#pragma once

#include "common/vec.h"

enum quota_kind {
    QUOTA_USER,
    QUOTA_GROUP,
    QUOTA_PROJECT,
    QUOTA_FILESET,
    QUOTA_KIND_COUNT,
};

enum quota_measure {
    QUOTA_BYTES,
    QUOTA_FILES,
    QUOTA_MEASURE_COUNT,
};

/* From best to worst. */
enum quota_state {
    QUOTA_OK,
    QUOTA_UNKNOWN,
    QUOTA_OVER_SOFT, /* within its grace, so nothing is refused yet */
    QUOTA_GRACE_EXPIRED,
    QUOTA_AT_HARD,
};

/* Bytes or files. Whatever is unknown is MISSING, and a limit of 0 is no limit. */
struct quota_use {
    int64_t used, soft, hard;
    int64_t in_doubt; /* what GPFS has handed to nodes and not yet counted; it may be negative */
    int64_t grace_s;  /* what is left: 0 once it has run out, and MISSING if none is running */
};

struct quota {
    const char *fs;      /* Lustre's path or GPFS's device, until a resolver names it */
    const char *name;    /* the id, if it has no name */
    const char *fileset; /* within which a user's or group's quota holds, or NULL */
    enum quota_kind kind;
    int64_t id; /* or MISSING */
    struct quota_use of[QUOTA_MEASURE_COUNT];
    bool is_rounded; /* by `lfs quota -h` */

    /* Of its sample. */
    bool is_beside_loss; /* some other record could not be read */
    int64_t at_s;
};
struct quotas VEC_OF(struct quota);

extern const char *const quota_kind_names[];  /* "user" */
extern const char *const quota_state_names[]; /* "at_hard_limit" */

/* A record in which nothing is known. */
struct quota quota_blank(void);

/* A copy whose strings are in `arena`. */
struct quota quota_copy(struct arena *arena, const struct quota *quota);

/* Whether the two are samples of one quota. */
bool quota_is_same(const struct quota *a, const struct quota *b);

bool quota_name_is_number(const char *name);

/* What counts towards the hard limit, or MISSING. */
int64_t quota_use_charged(const struct quota_use *use);

enum quota_state quota_use_state(const struct quota_use *use);
enum quota_state quota_state(const struct quota *quota); /* the worse of its two */

static inline bool quota_state_blocks(enum quota_state state)
{
    return state >= QUOTA_GRACE_EXPIRED;
}
