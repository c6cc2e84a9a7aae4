#include "ann/pool.h"

#include <math.h>

#include "base/bits.h"

enum {
    SCAN_STEP = 8 * VB_BLOCK_ROWS, /* entries between looks at how full the pool is */
};

void *vb_room(vb_buffer *memory, size_t count, size_t item_size)
{
    size_t size;
    if (!VB_CHECKED_MULTIPLY(&size, count, item_size) || size > SIZE_MAX / 2)
        return NULL;
    if (!vb_buffer_reserve(memory, size + VB_CACHE_LINE))
        return NULL;
    return memory->data + (0 - (uintptr_t)memory->data) % VB_CACHE_LINE;
}

static size_t padded_capacity(size_t capacity)
{
    return vb_round_up(capacity, VB_PANEL) + VB_PANEL;
}

size_t vb_pool_size(size_t capacity)
{
    return padded_capacity(capacity) * (sizeof(float) + sizeof(uint32_t));
}

vb_pool vb_pool_in(void *memory, size_t capacity)
{
    return (vb_pool){memory, (uint32_t *)memory + padded_capacity(capacity), 0, INFINITY};
}

size_t vb_pool_capacity(size_t wanted)
{
    return 2 * wanted + SCAN_STEP;
}

size_t vb_pool_pad(vb_pool *pool)
{
    for (size_t at = 0; at < VB_PANEL; at++)
        pool->keys[pool->count + at] = INFINITY;
    return vb_round_up(pool->count, VB_PANEL);
}

/* Only keys equal to the greatest can be too many. The earliest of them stay. */
static void drop_ties(vb_pool *pool, size_t most)
{
    float greatest = -INFINITY;
    for (size_t at = 0; at < pool->count; at++)
        greatest = VB_MAX(greatest, pool->keys[at]);
    size_t ties = most - vb_kernels_in_use()->count_below(pool->keys, greatest, vb_pool_pad(pool));
    size_t kept = 0;
    for (size_t at = 0; at < pool->count; at++) {
        bool is_tie = pool->keys[at] == greatest;
        if (is_tie && ties == 0)
            continue;
        ties -= is_tie;
        pool->keys[kept] = pool->keys[at];
        pool->ids[kept++] = pool->ids[at];
    }
    pool->count = kept;
    pool->limit = greatest;
}

void vb_pool_trim(vb_pool *pool, size_t fewest, size_t most)
{
    if (pool->count <= most)
        return;
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t padded = vb_pool_pad(pool);
    pool->limit = kernels->cut(pool->keys, padded, fewest, most);
    pool->count = 0;
    kernels->collect(pool, pool->keys, pool->ids, padded);
    if (pool->count > most)
        drop_ties(pool, most);
    pool->count = VB_MIN(pool->count, most);
}

static size_t scan_then_mask(vb_pool *pool, vb_list_scan scan, const uint8_t *blocks,
                             size_t entries, const void *next)
{
    const uint8_t *allowed = scan.allowed;
    size_t kept = pool->count;
    scan.allowed = NULL;
    vb_kernels_in_use()->scan(pool, &scan, blocks, entries, next);
    for (size_t at = kept; at < pool->count; at++) {
        pool->keys[kept] = pool->keys[at];
        pool->ids[kept] = pool->ids[at];
        kept += vb_bit_get(allowed, pool->ids[at] - scan.first_id);
    }
    pool->count = kept;
    return entries;
}

size_t vb_pool_scan(vb_pool *pool, size_t wanted, const vb_list_scan *scan, const uint8_t *blocks,
                    size_t entries, const void *next)
{
    size_t step_size = SCAN_STEP / VB_BLOCK_ROWS * vb_block_size(scan->table->codes);
    size_t allowed = 0;
    for (size_t count; entries > 0; entries -= count) {
        if (pool->count > 2 * wanted)
            vb_pool_trim(pool, wanted, wanted + wanted / 4);
        count = VB_MIN(entries, SCAN_STEP);
        const void *after = count < entries ? blocks + step_size : next;
        if (scan->mask_is_dense && pool->limit < INFINITY)
            allowed += scan_then_mask(pool, *scan, blocks, count, after);
        else
            allowed += vb_kernels_in_use()->scan(pool, scan, blocks, count, after);
        blocks = after;
    }
    return allowed;
}

float vb_value_at_rank(const float *values, size_t count, size_t rank)
{
    size_t padded = vb_round_up(count, VB_PANEL);
    float limit = vb_kernels_in_use()->cut(values, padded, rank + 1, rank + 1);
    float found = -INFINITY;
    for (size_t at = 0; at < count; at++)
        found = values[at] < limit && values[at] > found ? values[at] : found;
    return found;
}
