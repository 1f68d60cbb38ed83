/* answer.h: the three questions that can be put to the tree, and their answers. This is the side
 * that touches sources, so it runs in workers. */
#pragma once

#include "fs/router.h"

enum question_kind {
    ASK_LOOKUP, /* is it there, and whose is it; never renders */
    ASK_LIST,
    ASK_RENDER,
};

/* What tells one render of a file from another. */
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

/* It holds no pointer, and so travels as it is. */
struct answer_status {
    struct error err; /* the code is 0 on success */
    enum path_kind kind;
    uid_t owner;
    int64_t valid_ms; /* for how long it is certain to be as true as `live_ttl` asks */
    struct file_version
        version; /* of a render; of a lookup, if the edition asked about still stands */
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

/* What answering needs, and outlasts one question. */
struct answer_context {
    const struct config *config;
    struct cache *cache;
    const struct shared_state *shared;
    request_enter_hook *on_enter;
    void *enter_context;
    struct recorder *recorder;
};

/* Takes the path's folders for granted, as the kernel has asked about each in turn. `held` is the
 * edition that the asker has, if any. */
struct answer answer_question(struct arena *arena, const struct answer_context *context,
                              enum question_kind kind, const char *path, struct file_version held);

/* Takes the first entry of a listing. False at its end. */
bool listing_next(struct slice *listing, enum path_kind *kind, const char **name);
