/* Memory in huge pages. One takes a single fault where small pages take 512, and a single entry in
 * the processor's cache of addresses. */
#ifndef VB_BASE_HUGE_H
#define VB_BASE_HUGE_H

#include "base/arena.h"

enum {
    VB_HUGE_PAGE = 2 << 20,
};

/* As vb_arena_alloc, in huge pages if it fills one. */
void *vb_huge_alloc(vb_arena *arena, size_t count, size_t item_size);

#endif
