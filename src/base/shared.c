#include "base/shared.h"

#include <stdlib.h>

void *vb_shared_new(size_t size)
{
    vb_shared *shared = calloc(1, size);
    if (shared)
        atomic_init(&shared->references, 1);
    return shared;
}

void *vb_shared_retain(const void *object)
{
    vb_shared *shared = (vb_shared *)object;
    atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
    return shared;
}

static void release(void *object)
{
    vb_shared *shared = object;
    if (!shared || atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) != 1)
        return;
    vb_arena_release(&shared->arena);
    free(shared);
}

void vb_shared_release(const void *object)
{
    release((void *)object);
}

bool vb_shared_give(vb_arena *arena, const void *object)
{
    return object && vb_arena_defer(arena, release, (void *)object);
}

void *vb_shared_if_ok(void *object, vb_status status)
{
    if (status == VB_OK)
        return object;
    release(object);
    return NULL;
}
