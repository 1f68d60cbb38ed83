/* map.h: hash tables in an arena, from bytes to a position in some array of the caller's.
 * A zeroed map is empty. Nothing is ever removed. */
#pragma once

#include "common/slice.h"

#define MAP_ABSENT SIZE_MAX

struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* The position stored under `key`, or MAP_ABSENT. */
size_t map_find(const struct map *map, struct slice key);

/* The position stored under `key`. A new key is copied and gets `position`, so `map_intern(arena,
 * &map, key, vec.count) == vec.count` means that the key is new and its item must be pushed. */
size_t map_intern(struct arena *arena, struct map *map, struct slice key, size_t position);

/* Gives a new key the next position, `map->count`, and says whether it was new. */
bool map_add(struct arena *arena, struct map *map, struct slice key);

/* A quick, well-mixed hash that is the same in every process. It is no defence against a chosen
 * collision, so whatever is found by it is compared in full. */
uint64_t hash_bytes(struct slice bytes, uint64_t seed);
