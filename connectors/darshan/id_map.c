#include "connectors/darshan/id_map.h"

struct __attribute__((packed)) id_slot {
    uint64_t id;
    uint32_t position_plus_1; /* 0 in a free slot */
};

/* The slot that holds `id`, or the free one where it belongs. Users write their own logs, so the
 * hash is seeded with an address, which they cannot foresee. */
static struct id_slot *probe(const struct id_map *map, uint64_t id)
{
    for (size_t i = hash_bytes(SLICE_OF_OBJECT(id), (uintptr_t)map->slots);; i++) {
        struct id_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (slot->position_plus_1 == 0 || slot->id == id)
            return slot;
    }
}

static void enlarge(struct arena *arena, struct id_map *map)
{
    const struct id_map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->slots = arena_array(arena, struct id_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].position_plus_1)
            *probe(map, old.slots[i].id) = old.slots[i];
}

size_t id_map_find(const struct id_map *map, uint64_t id)
{
    const uint32_t position_plus_1 = map->count ? probe(map, id)->position_plus_1 : 0;
    return position_plus_1 ? position_plus_1 - 1 : MAP_ABSENT;
}

size_t id_map_intern(struct arena *arena, struct id_map *map, uint64_t id, size_t position)
{
    if (map->count * 4 >= map->capacity * 3)
        enlarge(arena, map);
    struct id_slot *slot = probe(map, id);
    if (slot->position_plus_1 == 0) {
        *slot = (struct id_slot){ id, (uint32_t)position + 1 };
        map->count++;
    }
    return slot->position_plus_1 - 1;
}
