/* answer.h: looks up, lists or renders a path. This reads sources, so it runs in workers. */
#pragma once

#include "fs/router.h"

enum question_kind {
    ASK_LOOKUP, /* whether the path exists, and who owns it; never renders */
    ASK_LIST,
    ASK_RENDER,
};

/* Identifies one render of a file. */
struct file_version {
    int64_t size;
    int64_t mtime_s;
    uint32_t crc;
    bool is_known;
};

static inline bool file_version_has_same_bytes(struct file_version a, struct file_version b)
{
    return a.is_known && b.is_known && a.size == b.size && a.crc == b.crc;
}

/* This holds no pointer, so it can be sent between processes as it is. */
struct answer_status {
    struct error err; /* the code is 0 on success */
    enum path_kind kind;
    uid_t owner;
    int64_t valid_ms;            /* for how long the answer may be reused; at most `live_ttl` */
    struct file_version version; /* of a render, or of a lookup whose `held` is still current */
    bool was_rendered;
    bool was_in_cache;
};

struct answer {
    struct answer_status status;
    const char *target; /* of a link */
    struct names notes;

    /* The caller's to close, or -1. A render's content starts at offset 0. A listing is a sequence
     * of entries, each an `enum path_kind` as a byte, a name and a NUL. */
    int fd;
};

/* What stays the same from one question to the next. */
struct answer_context {
    const struct config *config;
    struct cache *cache;
    const struct shared_state *shared;
    request_enter_hook *on_enter;
    void *enter_context;
    struct recorder *recorder;
};

/* Assumes that the path's folders exist, as the kernel has looked up each in turn. `held` is the
 * version of the file that the caller already has, if any. */
struct answer answer_question(struct arena *arena, const struct answer_context *context,
                              enum question_kind kind, const char *path, struct file_version held);

/* Takes the first entry of a listing. False at its end. */
bool listing_next(struct slice *listing, enum path_kind *kind, const char **name);

/* The path of an entry. `folder` is "" for the top. */
const char *listing_path(struct arena *arena, const char *folder, const char *name);
