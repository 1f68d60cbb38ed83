/* id_map.h: common/map.h for keys that are 64-bit numbers, in a third of the memory. A log can have
 * millions of ids. A zeroed map is empty, and positions are below 2^32 - 1. */
#pragma once

#include "common/map.h"

struct id_map {
    struct id_slot *slots;
    size_t count;
    size_t capacity;
};

size_t id_map_find(const struct id_map *map, uint64_t id);
size_t id_map_intern(struct arena *arena, struct id_map *map, uint64_t id, size_t position);
