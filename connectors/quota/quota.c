#include "connectors/quota/quota.h"

#include "common/slice.h"

const char *const quota_kind_names[] = { "user", "group", "project", "fileset" };
const char *const quota_state_names[] = { "ok", "unknown", "over_soft_limit", "grace_expired",
                                          "at_hard_limit" };

struct quota quota_blank(void)
{
    const struct quota_use unknown = { MISSING, MISSING, MISSING, MISSING, MISSING };
    return (struct quota){ .id = MISSING, .of = { unknown, unknown }, .at_s = MISSING };
}

struct quota quota_copy(struct arena *arena, const struct quota *quota)
{
    struct quota copy = *quota;
    copy.fs = arena_strdup(arena, quota->fs);
    copy.name = arena_strdup(arena, quota->name);
    copy.fileset = arena_strdup(arena, quota->fileset);
    return copy;
}

bool quota_is_same(const struct quota *a, const struct quota *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0 && strcmp(a->fs, b->fs) == 0 &&
           slice_equal(slice_of(a->fileset), slice_of(b->fileset));
}

bool quota_name_is_number(const char *name)
{
    uint64_t number;
    return slice_to_u64(slice_of(name), &number);
}

int64_t quota_use_charged(const struct quota_use *use)
{
    if (use->used == MISSING || use->in_doubt <= 0)
        return use->used;
    return use->used + MIN(use->in_doubt, INT64_MAX - use->used);
}

enum quota_state quota_use_state(const struct quota_use *use)
{
    if (use->soft == 0 && use->hard == 0)
        return QUOTA_OK;
    if (use->used == MISSING)
        return use->grace_s == 0 ? QUOTA_GRACE_EXPIRED : QUOTA_UNKNOWN;
    const int64_t charged = quota_use_charged(use);
    if (use->hard > 0 && charged >= use->hard)
        return QUOTA_AT_HARD;

    /* What is in doubt, or was rounded away, may be what started the grace. */
    if (use->soft > 0 &&
        (use->used > use->soft || (use->grace_s != MISSING && charged >= use->soft)))
        return use->grace_s == 0 ? QUOTA_GRACE_EXPIRED : QUOTA_OVER_SOFT;
    return use->soft == MISSING || use->hard == MISSING ? QUOTA_UNKNOWN : QUOTA_OK;
}

enum quota_state quota_state(const struct quota *quota)
{
    const enum quota_state bytes = quota_use_state(&quota->of[QUOTA_BYTES]);
    const enum quota_state files = quota_use_state(&quota->of[QUOTA_FILES]);
    return MAX(bytes, files);
}
