/* Memory for the units of one segment, which stay until it is released. Searches touch them at
 * random, so all but the first few lie in huge pages. */
#ifndef VB_ANN_SLAB_H
#define VB_ANN_SLAB_H

#include <stdatomic.h>

#include "base/huge.h"

typedef struct vb_slab vb_slab;

/* NULL until its unit is kept, and then never changed. */
typedef const uint8_t *_Atomic vb_slot;

/* `budget` is as in vb_ann_source, and units will need about `size` bytes in all. */
vb_slab *vb_slab_new(vb_arena *arena, _Atomic int64_t *budget, uint64_t size);

bool vb_slab_has_room(const vb_slab *slab, size_t size);

/* The slot's copy of `unit`, made now if need be; or `unit` itself if there is no room. At least
 * VB_PADDING bytes after a copy may be read. */
const uint8_t *vb_slab_keep(vb_slab *slab, vb_slot *slot, vb_bytes unit);

/* Memory for the caller to fill and publish, aligned to a cache line; NULL if there is no room. */
void *vb_slab_take(vb_slab *slab, size_t size);

static inline const uint8_t *vb_slot_get(vb_slot *slot)
{
    return atomic_load_explicit(slot, memory_order_acquire);
}

#endif
