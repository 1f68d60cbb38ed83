/* day_parts.h: a result for a long window that is put together from one for each day. Whole days
 * are kept in the cache, and one day's work is in memory at a time. */
#pragma once

#include "resolvers/request/request.h"

struct fs_window {
    const char *fs;
    struct window window;
};

struct day_parts {
    const char *name; /* of the memos */
    memo_fn *make;    /* its context is a struct fs_window */

    /* Is given the parts in order of time. `bytes` last only for the call. */
    void (*take)(void *context, struct window window, struct slice bytes);
};

/* A window that is no longer than a day is one part, even if it crosses midnight. */
int day_parts_each(struct request *req, const struct day_parts *parts, struct fs_window whole,
                   void *context, struct error *err);
