/* entry.h: one cached file. Entries appear by rename, so no process ever sees half of one.
 *
 * On disk: the content, from offset 0 so that it can be served unchanged; then the key, the
 * caller's label, and a footer with the sizes and checksums of all three. */
#pragma once

#include "cache/cache.h"
#include "common/slice.h"

struct entry {
    int fd; /* -1 if there is none */
    int64_t size;
    uint32_t crc;
    struct slice label;
};

#define NO_ENTRY ((struct entry){ .fd = -1 })

void entry_close(struct entry *entry);
#define AUTO_ENTRY CLEANUP(entry_close)

/* Opens the entry and reads its label into `arena`. False if it is absent or its label damaged. */
bool entry_find(const struct cache *cache, struct arena *arena, const char *key,
                struct entry *entry);

/* Whether the content is as it was written. entry_load() also gives it, NUL-terminated. */
bool entry_verify(const struct entry *entry);
bool entry_load(const struct entry *entry, struct arena *arena, struct slice *content);

/* Puts the entry last in line for eviction. */
void entry_touch(const struct entry *entry);

void entry_remove(const struct cache *cache, const char *key);

/* An entry being written: fill the file through `fd` or `path`. */
struct draft {
    int fd;
    const char *path; /* NULL once it has been renamed or dropped */
    bool is_in_cache;
};

#define NO_DRAFT ((struct draft){ .fd = -1 })

/* In the cache or, if that cannot be written or `avoid_cache` is set, in a temporary folder. */
int draft_begin(const struct cache *cache, struct arena *arena, bool avoid_cache,
                struct draft *draft, struct error *err);

/* For a draft that is filled through `fd`. Outside the cache it loses its name at once, so that a
 * process which is killed leaves nothing there. */
void draft_drop_path(struct draft *draft);

/* Sets `entry->size` and `entry->crc` for a draft that someone else wrote through its path. */
int draft_measure(struct draft *draft, struct entry *entry, struct error *err);

/* Stores the draft under `key`, with the size, CRC and label in `entry`. False if the cache could
 * not be written, which is no error: the content stays readable through `draft->fd` either way. */
bool draft_keep(const struct cache *cache, struct draft *draft, const char *key,
                const struct entry *entry);

void draft_close(struct draft *draft);
#define AUTO_DRAFT CLEANUP(draft_close)

/* Whether the disk or quota that holds the draft has run out. The draft is spoilt by asking. */
bool draft_is_out_of_space(const struct draft *draft);

/* Removes the drafts that killed processes left in the cache. */
void drafts_remove_abandoned(const struct cache *cache);
