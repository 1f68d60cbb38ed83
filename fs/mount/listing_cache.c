#include "fs/mount/listing_cache.h"

static void discard(struct cached_listing *cached)
{
    free(cached->path);
    free(cached->listing);
    free(cached->names);
    *cached = (struct cached_listing){ 0 };
}

void listing_cache_clear(struct listing_cache *cache)
{
    for (size_t i = 0; i < MAX_CACHED_LISTINGS; i++)
        discard(&cache->all[i]);
}

static struct cached_listing *listing_of(struct listing_cache *cache, const struct node *folder)
{
    for (size_t i = 0; i < MAX_CACHED_LISTINGS; i++)
        if (cache->all[i].path && strcmp(cache->all[i].path, folder->path) == 0)
            return &cache->all[i];
    return NULL;
}

static struct cached_listing *least_used(struct listing_cache *cache)
{
    struct cached_listing *least = cache->all;
    for (size_t i = 1; i < MAX_CACHED_LISTINGS; i++)
        if (cache->all[i].used < least->used)
            least = &cache->all[i];
    return least;
}

/* Gives the number of names, and puts them in `names` unless that is NULL. */
static size_t collect_names(struct slice listing, const char **names)
{
    size_t count = 0;
    enum path_kind kind;
    for (const char *name; listing_next(&listing, &kind, &name); count++)
        if (names)
            names[count] = name;
    return count;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void listing_cache_add(struct listing_cache *cache, const struct node *folder, struct slice listing,
                       int64_t fresh_until_ms)
{
    const size_t count = collect_names(listing, NULL);
    struct cached_listing fresh = {
        .path = strdup(folder->path),
        .owner = folder->owner,
        .fresh_until_ms = fresh_until_ms,
        .used = ++cache->uses,
        .listing = malloc(listing.size + 1),
        .names = calloc(count + 1, sizeof *fresh.names),
        .count = count,
    };
    if (fresh.path && fresh.listing && fresh.names) {
        memcpy(fresh.listing, listing.data, listing.size);
        collect_names((struct slice){ fresh.listing, listing.size }, fresh.names);
        sort_items(fresh.names, count, sizeof *fresh.names, compare_names);
    } else {
        discard(&fresh);
    }
    struct cached_listing *old = listing_of(cache, folder);
    struct cached_listing *place = old ? old : least_used(cache);
    discard(place);
    *place = fresh;
}

int64_t listing_cache_find(struct listing_cache *cache, const struct node *node)
{
    /* A listing gives neither a link's target nor a folder's owner. */
    struct cached_listing *cached = listing_of(cache, node->parent);
    if (!cached || cached->owner != node->owner || node->kind == PATH_LINK ||
        node->has_owner_of_its_own)
        return 0;
    cached->used = ++cache->uses;
    const bool is_listed =
        bsearch(&node->name, cached->names, cached->count, sizeof *cached->names, compare_names);
    return is_listed ? cached->fresh_until_ms : 0;
}
