#include "ann/ranker.h"

#include "ann/pool.h"
#include "base/huge.h"

enum {
    NEIGHBOURS = VB_CURVE_LARGEST_K,
    MOST_RANKS = 2048,
    FILTER_SIZE = 4096,
};

vb_ranker *vb_rankers_new(vb_arena *arena, const vb_ann_builder *builder, size_t count)
{
    size_t kept = (size_t)VB_MIN(builder->entries.count, MOST_RANKS);
    size_t capacity = vb_pool_capacity(kept);
    vb_ranker *rankers = vb_arena_alloc(arena, count, sizeof *rankers);
    uint8_t *pools = vb_huge_alloc(arena, count, vb_pool_size(capacity));
    if (!rankers || !pools)
        return NULL;
    for (size_t at = 0; at < count; at++) {
        rankers[at] = (vb_ranker){
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .visits = vb_arena_alloc(arena, builder->model->cells.count, sizeof(bool)),
            .pool = vb_pool_in(pools + at * vb_pool_size(capacity), capacity),
            .kept = kept,
        };
        if (!rankers[at].visits || !vb_aim_init(&rankers[at].aim, arena, builder->model))
            return NULL;
    }
    return rankers;
}

void vb_ranker_plan(vb_ranker *ranker, vb_router *router, const float *query, double hardness,
                    uint32_t depth)
{
    vb_router_start(router, &ranker->aim, query);
    while (vb_router_advance(router, hardness, depth))
        continue;
    for (size_t cell = 0; cell < ranker->aim.model->cells.count; cell++)
        ranker->visits[cell] = router->depths[cell] != VB_NOWHERE;
}

void vb_ranker_scan(vb_ranker *ranker, vb_packed_lists lists)
{
    const vb_aim *aim = &ranker->aim;
    pthread_mutex_lock(&ranker->lock);
    for (size_t cell = lists.first_cell; cell < lists.end_cell; cell++) {
        if (ranker->visits[cell]) {
            vb_list_scan scan = {
                .table = aim->table, .cell_key = aim->cell_keys[cell], .tail = aim->tail};
            vb_pool_scan(&ranker->pool, ranker->kept, &scan, lists.blocks, lists.sizes[cell],
                         lists.blocks);
        }
        lists.blocks += vb_blocks_size(aim->table->codes, lists.sizes[cell]);
    }
    pthread_mutex_unlock(&ranker->lock);
}

/* What else the pool holds, and which of the keys that tie for the last place, depends on the order
 * of the lists. */
static void keep_the_sure(vb_pool *pool, size_t kept)
{
    if (pool->count <= kept && pool->limit == INFINITY)
        return;
    size_t padded = vb_pool_pad(pool);
    pool->limit = vb_value_at_rank(pool->keys, pool->count, kept - 1);
    pool->count = 0;
    vb_kernels_in_use()->collect(pool, pool->keys, pool->ids, padded);
}

/* The least key of each neighbour, or infinity. */
static void find_keys(float *out, const vb_pool *pool, const uint32_t *neighbours)
{
    bool may_be_one[FILTER_SIZE] = {0};
    for (size_t at = 0; at < NEIGHBOURS; at++) {
        may_be_one[neighbours[at] % FILTER_SIZE] = true;
        out[at] = INFINITY;
    }
    for (size_t entry = 0; entry < pool->count; entry++) {
        uint32_t id = pool->ids[entry];
        float key = pool->keys[entry];
        if (!may_be_one[id % FILTER_SIZE])
            continue;
        for (size_t at = 0; at < NEIGHBOURS; at++)
            out[at] = ((neighbours[at] == id) & (key < out[at])) ? key : out[at];
    }
}

void vb_ranker_finish(uint32_t *out, vb_ranker *ranker, const uint32_t *neighbours, uint32_t own)
{
    vb_pool *pool = &ranker->pool;
    float keys[NEIGHBOURS];
    keep_the_sure(pool, ranker->kept);
    find_keys(keys, pool, neighbours);
    for (size_t entry = 0; entry < pool->count; entry++)
        pool->keys[entry] = pool->ids[entry] == own ? INFINITY : pool->keys[entry];
    size_t padded = vb_pool_pad(pool);
    for (size_t at = 0; at < NEIGHBOURS; at++)
        out[at] = keys[at] < INFINITY
                      ? (uint32_t)vb_kernels_in_use()->count_below(pool->keys, keys[at], padded) + 1
                      : 0;
}
