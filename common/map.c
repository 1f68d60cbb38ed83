#include "common/map.h"

struct map_slot {
    struct slice key; /* no data: the slot is free */
    uint64_t hash;
    size_t position;
};

static uint64_t mix(uint64_t x)
{
    x = (x ^ (x >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    x = (x ^ (x >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return x ^ (x >> 32);
}

uint64_t hash_bytes(struct slice bytes, uint64_t seed)
{
    uint64_t hash = mix(seed + UINT64_C(0x9e3779b97f4a7c15) * (bytes.size + 1));
    uint64_t word;
    for (; bytes.size >= sizeof word; bytes = slice_from(bytes, sizeof word)) {
        memcpy(&word, bytes.data, sizeof word);
        hash = mix(hash ^ word);
    }
    word = 0;
    for (size_t i = 0; i < bytes.size; i++)
        word = word << 8 | (unsigned char)bytes.data[i];
    return bytes.size ? mix(hash ^ word) : hash;
}

/* The slot that holds `key`, or the free one where it belongs. */
static struct map_slot *probe(const struct map *map, struct slice key, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && slice_equal(slot->key, key)))
            return slot;
    }
}

static void enlarge(struct arena *arena, struct map *map)
{
    const struct map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->slots = arena_array(arena, struct map_slot, map->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key.data)
            *probe(map, old.slots[i].key, old.slots[i].hash) = old.slots[i];
}

size_t map_find(const struct map *map, struct slice key)
{
    if (map->count == 0)
        return MAP_ABSENT;
    const struct map_slot *slot = probe(map, key, hash_bytes(key, 0));
    return slot->key.data ? slot->position : MAP_ABSENT;
}

size_t map_intern(struct arena *arena, struct map *map, struct slice key, size_t position)
{
    if (map->count * 4 >= map->capacity * 3)
        enlarge(arena, map);
    const uint64_t hash = hash_bytes(key, 0);
    struct map_slot *slot = probe(map, key, hash);
    if (!slot->key.data) {
        *slot = (struct map_slot){ { slice_dup(arena, key), key.size }, hash, position };
        map->count++;
    }
    return slot->position;
}

bool map_add(struct arena *arena, struct map *map, struct slice key)
{
    const size_t count = map->count;
    map_intern(arena, map, key, count);
    return map->count > count;
}
