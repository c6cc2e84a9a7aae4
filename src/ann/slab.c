#include "ann/slab.h"

#include <pthread.h>
#include <stdlib.h>

#include "ann/kernels/kernels.h"

enum {
    SMALLEST_BLOCK = 64 << 10,
};

struct vb_slab {
    pthread_mutex_t lock;
    _Atomic int64_t *budget;
    uint64_t expected;
    uint64_t kept;
    vb_arena blocks;
    uint8_t *next;
    size_t left;
};

static void release(void *resource)
{
    vb_slab *slab = resource;
    if (slab->budget)
        atomic_fetch_add(slab->budget, (int64_t)slab->kept);
    vb_arena_release(&slab->blocks);
    pthread_mutex_destroy(&slab->lock);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the budget is written later
vb_slab *vb_slab_new(vb_arena *arena, _Atomic int64_t *budget, uint64_t size)
{
    vb_slab *slab = VB_NEW(arena, vb_slab);
    if (!slab)
        return NULL;
    *slab = (vb_slab){.lock = PTHREAD_MUTEX_INITIALIZER, .budget = budget, .expected = size};
    return vb_arena_defer(arena, release, slab) ? slab : NULL;
}

bool vb_slab_has_room(const vb_slab *slab, size_t size)
{
    return !slab->budget || atomic_load(slab->budget) >= (int64_t)size;
}

static uint8_t *take(vb_slab *slab, size_t size)
{
    if (size + VB_PADDING > slab->left) {
        bool large =
            slab->kept >= VB_HUGE_PAGE / 2 && slab->expected >= slab->kept + VB_HUGE_PAGE / 2;
        size_t usual = large ? VB_HUGE_PAGE : (size_t)VB_MIN(slab->expected, SMALLEST_BLOCK);
        size_t block_size = VB_MAX(usual, size + VB_PADDING);
        uint8_t *block = vb_huge_alloc(&slab->blocks, 1, block_size);
        if (!block)
            return NULL;
        slab->next = block;
        slab->left = block_size;
    }
    slab->next += size;
    slab->left -= size;
    slab->kept += size;
    if (slab->budget)
        atomic_fetch_sub(slab->budget, (int64_t)size);
    return slab->next - size;
}

const uint8_t *vb_slab_keep(vb_slab *slab, vb_slot *slot, vb_bytes unit)
{
    size_t size = vb_round_up(unit.size, VB_CACHE_LINE);
    if (!vb_slab_has_room(slab, size))
        return unit.data;
    pthread_mutex_lock(&slab->lock);
    const uint8_t *kept = vb_slot_get(slot);
    uint8_t *copy = kept ? NULL : take(slab, size);
    if (copy) {
        kept = memcpy(copy, unit.data, unit.size);
        atomic_store_explicit(slot, kept, memory_order_release);
    }
    pthread_mutex_unlock(&slab->lock);
    return kept ? kept : unit.data;
}

void *vb_slab_take(vb_slab *slab, size_t size)
{
    pthread_mutex_lock(&slab->lock);
    size = vb_round_up(size, VB_CACHE_LINE);
    void *memory = vb_slab_has_room(slab, size) ? take(slab, size) : NULL;
    pthread_mutex_unlock(&slab->lock);
    return memory;
}
