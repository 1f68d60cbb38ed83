/* listing_cache.h: the last few listings. `ls -l` and `find` look up each name that they have just
 * been told, and the listing answers that as well as a worker would. */
#pragma once

#include "fs/mount/node.h"

#define MAX_CACHED_LISTINGS 16

struct cached_listing {
    char *path; /* of the folder; NULL for a free place */
    uid_t owner;
    int64_t fresh_until_ms;
    uint64_t used;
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

/* Until when a listing of its folder vouches that `node` is there; 0 if none does. */
int64_t listing_cache_find(struct listing_cache *cache, const struct node *node);

void listing_cache_clear(struct listing_cache *cache);
