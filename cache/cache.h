/* cache.h: the folder that holds rendered files and SQLite indexes. It is always safe to delete,
 * and any number of processes may share it. One that cannot be written only makes things slower. */
#pragma once

#include "common/error.h"

struct cache {
    char *dir;
    int64_t limit_bytes;
    struct index *indexes;
    bool index_was_damaged; /* one was discarded, so the current request should be retried */
};

/* Makes the folder if need be. Fails if it belongs to someone else or others may enter it. */
struct cache *cache_open(const char *dir, int64_t limit_bytes, struct error *err);
void cache_close(struct cache **cache); /* accepts NULL */

/* Makes the folder and its parts again, should they have been deleted. */
int cache_prepare(const struct cache *cache, struct error *err);
