/* trim.h: keeps the cache within its bounds. Whoever has a removed file open keeps its bytes. */
#pragma once

#include "cache/cache.h"

/* Counts an entry that was just stored, and trims if the entries may now pass the cache's limit. */
void cache_count_entry(const struct cache *cache, int64_t bytes);

/* Removes the least recently used entries until the rest fit well within `limit_bytes`. */
void cache_trim(const struct cache *cache, int64_t limit_bytes);

/* Removes what killed processes left half-written in `folder`: our own files whose names are
 * `prefix`, the id of a process that has ended, and a dot. */
void cache_remove_drafts(const char *folder, const char *prefix);

/* Removes the indexes that are out of use, and then the least recently used until the rest fit in
 * `limit_bytes`. Returns whether that took one which had been used in the last hour. */
bool cache_trim_indexes(const struct cache *cache, int64_t limit_bytes);

/* The disk that the indexes take. */
int64_t cache_index_bytes(const struct cache *cache);
