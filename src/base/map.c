#include "base/map.h"

#include <xxhash.h>

enum {
    FEWEST_SLOTS = 16,
};

/* Keys come from files and requests. The seed differs in each process, as addresses do, so that no
 * one can prepare keys that all want the same slot. */
static uint64_t hash_of(vb_bytes key)
{
    static char anchor;
    return XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)&anchor);
}

/* Open addressing, at most half full. A slot holds an entry's index plus one, or zero. */
static uint32_t *slot_for(const vb_map *map, vb_bytes key, uint64_t hash)
{
    for (size_t index = hash;; index++) {
        uint32_t *slot = &map->slots[index & (map->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const vb_map_entry *entry = &map->entries.items[*slot - 1];
        if (entry->hash == hash && vb_bytes_equal(entry->key, key))
            return slot;
    }
}

static bool grow_slots(vb_map *map, vb_arena *arena)
{
    size_t slot_count = map->slot_count ? 2 * map->slot_count : FEWEST_SLOTS;
    uint32_t *slots = slot_count <= UINT32_MAX ? VB_NEW_ARRAY(arena, uint32_t, slot_count) : NULL;
    if (!slots)
        return false;
    map->slots = slots;
    map->slot_count = slot_count;
    for (uint32_t i = 0; i < map->entries.count; i++)
        *slot_for(map, map->entries.items[i].key, map->entries.items[i].hash) = i + 1;
    return true;
}

vb_map_entry *vb_map_find(const vb_map *map, vb_bytes key)
{
    uint32_t slot = map->slot_count ? *slot_for(map, key, hash_of(key)) : 0;
    return slot ? &map->entries.items[slot - 1] : NULL;
}

vb_map_entry *vb_map_entry_for(vb_map *map, vb_arena *arena, vb_bytes key)
{
    if (2 * map->entries.count >= map->slot_count && !grow_slots(map, arena))
        return NULL;
    uint64_t hash = hash_of(key);
    uint32_t *slot = slot_for(map, key, hash);
    if (*slot == 0) {
        vb_map_entry entry = {.key = vb_bytes_of(vb_arena_text(arena, key), key.size),
                              .hash = hash};
        if (!entry.key.data || !VB_PUSH(arena, &map->entries, entry))
            return NULL;
        *slot = (uint32_t)map->entries.count;
    }
    return &map->entries.items[*slot - 1];
}
