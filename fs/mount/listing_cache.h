/* listing_cache.h: the last few listings. `ls -l` and `find` look up each name that they have just
 * listed, and the listing can answer those lookups without a worker. */
#pragma once

#include "fs/mount/node.h"

#define MAX_CACHED_LISTINGS 16

struct cached_listing {
    char *path; /* of the folder; NULL for an unused entry */
    uid_t owner;
    int64_t fresh_until_ms;
    uint64_t used; /* the value of `uses` when it was last used */
    char *listing;
    const char **names; /* within `listing`, sorted */
    size_t count;
};

/* A zeroed one is empty. */
struct listing_cache {
    struct cached_listing all[MAX_CACHED_LISTINGS];
    uint64_t uses;
};

/* Copies the listing, in place of the least recently used. Without memory it keeps nothing. */
void listing_cache_add(struct listing_cache *cache, const struct node *folder, struct slice listing,
                       int64_t fresh_until_ms);

/* If a listing of its folder has `node`, returns when that listing expires. Otherwise returns 0. */
int64_t listing_cache_find(struct listing_cache *cache, const struct node *node);

void listing_cache_clear(struct listing_cache *cache);
