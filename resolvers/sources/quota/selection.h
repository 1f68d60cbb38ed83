/* selection.h: the samples of quotas that one question needs, and their rows.
 *
 * Samples are chosen from the logs' indexes alone, which list the quotas in each. A sample is
 * parsed once and kept in the cache, where the questions about all users share it. */
#pragma once

#include "resolvers/files/sample_reader.h"
#include "resolvers/sources/quota/source.h"

struct quota_file {
    struct dated_file dated;
    const struct log_file *log;
    enum index_depth depth;
    uint64_t series; /* the same for the files that one log is rotated through */
};

/* One file system's rows in one sample. */
struct quota_part {
    struct log_block block; /* its `rank` is the position of its file */
    const char *fs;
    unsigned kinds; /* a bit for each that is wanted */
};
struct quota_parts VEC_OF(struct quota_part);

struct quota_selection {
    struct request *req;
    const char *fs;                    /* or NULL for all */
    const struct quota_owners *owners; /* or NULL for everyone */
    bool wants_only_blocked;

    VEC(struct quota_file) files;
    struct quota_answer answer; /* with what was lost so far */
};

/* Adds the files that may have samples in `window`. */
void quota_selection_add_window(struct quota_selection *selection, struct window window);

/* Adds each template's files of its last eight days. Of those before the last two days of
 * all, only the first sample is indexed. */
void quota_selection_add_latest(struct quota_selection *selection);

/* Every part in `window`, oldest first. */
struct quota_parts quota_selection_parts(const struct quota_selection *selection,
                                         struct window window);

/* The parts that make up the last sample of each log and kind of quota. An earlier sample is among
 * them only if it has quotas that the later ones lack, and those do not replace it. They replace it
 * if they are whole, are in the same log, and have at least half of its quotas. So a quota that was
 * removed is gone, but none is lost with a sample that was cut short, or is about others. */
struct quota_parts quota_selection_last(struct quota_selection *selection, struct window window);

/* The keys of a part's quotas. */
static inline size_t quota_part_size(const struct quota_part *part)
{
    return part->block.range->target_count / 2;
}

static inline uint64_t quota_part_key(const struct quota_part *part, size_t i)
{
    const uint32_t *pair =
        part->block.file->index.targets + part->block.range->first_target + 2 * i;
    return (uint64_t)pair[0] << 32 | pair[1];
}

/* Notes the damaged files that may have had samples in `window`, unless `parts` has a later sample
 * of the same log. */
void quota_selection_check(struct quota_selection *selection, struct window window,
                           const struct quota_parts *parts);

void quota_selection_fail(struct quota_selection *selection, const char *fs,
                          const struct error *cause);

/* The hashes of the names and ids of the wanted owners. */
struct owner_hashes VEC_OF(uint32_t);
struct owner_hashes quota_selection_owners(const struct quota_selection *selection);

static inline bool owner_hashes_have(const struct owner_hashes *hashes, uint64_t key)
{
    vec_each(const uint32_t, hash, hashes)
        if (*hash == quota_key_owner(key))
            return true;
    return false;
}

/* The wanted rows of `parts`, in the order of a quota_answer. With `keeps_only_last`, each quota
 * has just its newest. */
struct quotas quota_selection_rows(struct quota_selection *selection, struct quota_parts parts,
                                   bool keeps_only_last);

int quota_parts_by_time(const void *left, const void *right);
