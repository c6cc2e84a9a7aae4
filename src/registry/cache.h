/* The schemas that messages name, within a bound on their number and their memory. Any thread may
 * use it. */
#ifndef VB_REGISTRY_CACHE_H
#define VB_REGISTRY_CACHE_H

#include "avro/frame.h"
#include "registry/outcome.h"

enum {
    VB_SCHEMA_CACHE_SLOTS = 4096,
    VB_SCHEMA_CACHE_BYTES = 64 << 20,
};

typedef struct vb_cached {
    vb_frame key;       /* none in an empty slot */
    vb_outcome outcome; /* never a miss */
    vb_avsc *schema;    /* of a hit */
    int64_t checked_ns; /* when the registry last said so */
} vb_cached;

/* All zero is empty. */
typedef struct vb_schema_cache {
    vb_cached slots[VB_SCHEMA_CACHE_SLOTS];
    size_t bytes;
    size_t hand; /* the next slot to give way */
} vb_schema_cache;

/* Finds `entry` by its key, and gives the caller a reference to any schema. */
bool vb_schema_cache_get(vb_cached *entry, vb_schema_cache *cache);

/* Adds or replaces it; or with a miss, forgets it. */
void vb_schema_cache_put(vb_schema_cache *cache, const vb_cached *entry);

void vb_schema_cache_release(vb_schema_cache *cache);

#endif
