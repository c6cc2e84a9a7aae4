/* A hash map from bytes to a pointer or a number, living in an arena. Entries are never removed,
 * and stay in the order in which they were added. */
#ifndef VB_BASE_MAP_H
#define VB_BASE_MAP_H

#include "base/arena.h"

typedef struct vb_map_entry {
    vb_bytes key; /* a terminated copy */
    uint64_t hash;
    union {
        void *pointer;
        int64_t number;
    };
} vb_map_entry;

/* All zero is an empty map. */
typedef struct vb_map {
    VB_LIST(vb_map_entry) entries;
    uint32_t *slots;
    size_t slot_count;
} vb_map;

/* The entry for `key`, or NULL. An entry's address holds until the next is added. */
vb_map_entry *vb_map_find(const vb_map *map, vb_bytes key);

/* The entry for `key`, added with a zero value if it is new. NULL if memory has run out. */
vb_map_entry *vb_map_entry_for(vb_map *map, vb_arena *arena, vb_bytes key);

#endif
