#include "ann/calibrate.h"

#include <math.h>

#include "ann/neighbours.h"
#include "ann/pool.h"
#include "ann/slab.h"
#include "ann/tour.h"

#define SCANNED_SHARE 0.96 /* of all neighbours, in the cells that are scanned to rank them */
#define NOWHERE UINT32_MAX

enum {
    FEWEST_ROWS = 128,
    FEWEST_TYPICAL_ROWS = 2048, /* as a larger segment's curve will mostly serve them */
    ROWS_PER_QUERY = 96,
    FEWEST_QUERIES = 64,
    MOST_QUERIES = 640,
    MOST_RANKED_QUERIES = 320,
    MOST_RANKS = 2048,
    NEIGHBOURS = VB_CURVE_LARGEST_K,
};

/* A row that is some query's neighbour. */
typedef struct sought {
    uint32_t ordinal; /* NOWHERE in a free slot */
    uint32_t cells[2];

} sought;

/* A query whose nearest lists are scanned. */
typedef struct ranker {
    vb_aim aim;
    vb_pool pool;
    bool *visits; /* for each cell */
} ranker;

typedef struct router {
    vb_aim aim;
    void *aim_memory;
    void *tour_memory;
    uint32_t *depths;
    float *keys; /* for each slot, its best estimate for the query at hand */
} router;

struct vb_calibration {
    const vb_ann_builder *builder;
    vb_run run;
    float entries;
    bool is_typical;
    vb_neighbour_search search; /* its count is 0 if nothing is measured */
    uint32_t *neighbours;       /* for each query, as slots */
    sought *slots;
    size_t slot_count; /* a power of two */
    uint32_t *depths;  /* for each query, the entries to scan for each neighbour */
    float *gaps;
    vb_hardness_rule hardness; /* by which the depths are divided, once it is known */
    uint32_t *ranks;
    uint32_t scanned;
    size_t kept; /* in each pool */
    size_t ranker_count;
    ranker *rankers;
    router *routers;
    uint8_t *const *lists; /* being scanned */
    size_t first_cell;
    size_t end_cell;
};

static bool equip(vb_calibration *calibration, vb_arena *arena)
{
    const vb_ann_model *model = calibration->builder->model;
    size_t cells = model->cells.count;
    size_t capacity = vb_pool_capacity(calibration->kept);
    size_t share = vb_aim_size(model) + vb_pool_size(capacity) + cells * sizeof(float) +
                   vb_round_up(cells, VB_CACHE_LINE);
    size_t count = calibration->ranker_count + (size_t)calibration->run.threads;
    uint8_t *memory = vb_huge_alloc(arena, count, share);
    for (size_t at = 0; memory && at < count; at++, memory += share) {
        uint8_t *pool = memory + vb_aim_size(model);
        float *cell_keys = (float *)(pool + vb_pool_size(capacity));
        vb_aim aim = vb_aim_in(memory, model, cell_keys);
        if (at < calibration->ranker_count) {
            calibration->rankers[at] =
                (ranker){aim, vb_pool_in(pool, capacity), (bool *)(cell_keys + cells)};
            continue;
        }
        router *own = &calibration->routers[at - calibration->ranker_count];
        *own = (router){aim, vb_arena_alloc(arena, 1, vb_aiming_size(model, 1)),
                        vb_arena_alloc(arena, 1, vb_tour_size(model)),
                        vb_arena_alloc(arena, cells, sizeof(uint32_t)),
                        VB_NEW_ARRAY(arena, float, calibration->slot_count)};
        if (!own->aim_memory || !own->tour_memory || !own->depths || !own->keys)
            return false;
    }
    return memory != NULL;
}

vb_status vb_calibration_new(vb_calibration **out, vb_arena *arena, const vb_ann_builder *builder,
                             size_t workers, vb_error *error)
{
    vb_calibration *made = *out = VB_NEW(arena, vb_calibration);
    VB_TRY_ALLOC(made, error);
    made->builder = builder;
    made->entries = (float)VB_MAX(builder->entries.count, 1);
    uint64_t rows = builder->records.count;
    made->is_typical = builder->drift_sum < VB_TYPICAL_DRIFT * (double)rows;
    if (rows < (made->is_typical ? FEWEST_TYPICAL_ROWS : FEWEST_ROWS))
        return VB_OK;
    size_t queries = (size_t)VB_CLAMP(rows / ROWS_PER_QUERY, FEWEST_QUERIES, MOST_QUERIES);
    made->run = vb_ann_builder_quiet_run(builder);
    made->ranker_count = VB_MIN(queries, MOST_RANKED_QUERIES);
    made->kept = (size_t)VB_MIN(builder->entries.count, MOST_RANKS);
    made->slot_count = 1;
    while (made->slot_count < 2 * VB_MIN(queries * NEIGHBOURS, rows))
        made->slot_count *= 2;
    made->slots = vb_arena_alloc(arena, made->slot_count, sizeof(sought));
    made->neighbours = vb_arena_alloc(arena, queries * NEIGHBOURS, sizeof(uint32_t));
    made->depths = vb_arena_alloc(arena, queries * NEIGHBOURS, sizeof(uint32_t));
    made->ranks = vb_arena_alloc(arena, made->ranker_count * NEIGHBOURS, sizeof(uint32_t));
    made->gaps = vb_arena_alloc(arena, queries, sizeof(float));
    made->rankers = VB_NEW_ARRAY(arena, ranker, made->ranker_count);
    made->routers = VB_NEW_ARRAY(arena, router, (size_t)made->run.threads);
    VB_TRY_ALLOC(made->slots && made->neighbours && made->depths && made->gaps && made->ranks &&
                     made->rankers && made->routers && equip(made, arena),
                 error);
    memset(made->slots, 0xff, made->slot_count * sizeof(sought));
    return vb_neighbours_start(&made->search, arena, builder->model, &builder->records, queries,
                               workers, error);
}

void vb_calibration_see_records(vb_calibration *calibration, size_t worker, vb_bytes records,
                                uint64_t first_row)
{
    if (calibration->search.count)
        vb_neighbours_compare(&calibration->search, worker, records, first_row);
}

/* The ordinal's slot, or the free one where it would go. */
static sought *slot_for(const vb_calibration *calibration, uint32_t ordinal)
{
    for (uint64_t at = ordinal * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        sought *slot = &calibration->slots[at & (calibration->slot_count - 1)];
        if (slot->ordinal == ordinal || slot->ordinal == NOWHERE)
            return slot;
    }
}

static uint32_t ordinal_of(const vb_ann_builder *builder, uint32_t row)
{
    const vb_ordinal_run *run = builder->runs.items;
    for (size_t count = builder->runs.count; count > 1; count -= count / 2)
        run += run[count / 2].row <= row ? count / 2 : 0;
    return run->ordinal + (row - run->row);
}

static void list_neighbours(vb_calibration *calibration)
{
    for (size_t query = 0; query < calibration->search.count; query++) {
        uint32_t *neighbours = calibration->neighbours + query * NEIGHBOURS;
        for (size_t at = 0; at < NEIGHBOURS; at++) {
            uint32_t ordinal = ordinal_of(calibration->builder, neighbours[at]);
            sought *slot = slot_for(calibration, ordinal);
            slot->ordinal = ordinal;
            neighbours[at] = (uint32_t)(slot - calibration->slots);
        }
    }
}

static vb_status find_cells(vb_calibration *calibration, vb_arena *arena, vb_error *error)
{
    const vb_shelf *shelf = &calibration->builder->entries;
    for (size_t chunk = 0; chunk < shelf->chunks.count; chunk++, vb_arena_reset(arena)) {
        vb_bytes entries;
        VB_TRY(vb_shelf_read(&entries, arena, shelf, chunk, error));
        for (size_t at = 0; at < entries.size; at += shelf->item_size) {
            const vb_entry *entry = (const vb_entry *)(entries.data + at);
            sought *slot = slot_for(calibration, entry->ordinal);
            if (slot->ordinal != NOWHERE)
                slot->cells[slot->cells[0] != NOWHERE] = entry->cell;
        }
    }
    return VB_OK;
}

/* For each cell, the least budget of entries that reaches it; NOWHERE beyond `most`. */
static const uint32_t *measure_depths(const vb_calibration *calibration, const router *own,
                                      vb_aim *aim, size_t query, uint32_t most)
{
    const vb_ann_builder *builder = calibration->builder;
    size_t cells = builder->model->cells.count;
    uint32_t *depths = own->depths;
    vb_take_aim(aim, 1, own->aim_memory,
                calibration->search.queries + query * calibration->search.width, true);
    vb_tour tour;
    vb_tour_start(&tour, own->tour_memory, aim);
    if (builder->model->metric == VB_METRIC_DOT)
        vb_tour_allow_for(&tour, aim, builder->reaches);
    memset(depths, 0xff, cells * sizeof *depths);
    double hardness = vb_hardness(calibration->hardness, aim->gap);
    double passed = 0;
    do {
        vb_tour_advance(&tour, VB_TOUR_BATCH);
        for (size_t at = 0; at < tour.count && passed < most; at++) {
            depths[tour.batch[at]] = (uint32_t)passed + 1;
            passed += builder->list_sizes[tour.batch[at]] / hardness;
        }
    } while (tour.count && passed < most);
    return depths;
}

static vb_status route_task(void *context, size_t query, size_t worker, vb_error *error)
{
    (void)error;
    vb_calibration *calibration = context;
    router *own = &calibration->routers[worker];
    const uint32_t *depths = measure_depths(calibration, own, &own->aim, query, NOWHERE);
    calibration->gaps[query] = own->aim.gap;
    for (size_t at = query * NEIGHBOURS; at < (query + 1) * NEIGHBOURS; at++) {
        const uint32_t *cells = calibration->slots[calibration->neighbours[at]].cells;
        uint32_t first = cells[0] == NOWHERE ? NOWHERE : depths[cells[0]];
        calibration->depths[at] = cells[1] == NOWHERE ? first : VB_MIN(first, depths[cells[1]]);
    }
    return VB_OK;
}

static uint32_t depth_to_rank(const vb_calibration *calibration)
{
    size_t count = calibration->search.count * NEIGHBOURS;
    for (uint64_t depth = 1; depth < NOWHERE; depth += depth / 4 + 64) {
        size_t found = 0;
        for (size_t at = 0; at < count; at++)
            found += calibration->depths[at] <= depth;
        if ((double)found >= SCANNED_SHARE * (double)count)
            return (uint32_t)depth;
    }
    return NOWHERE - 1;
}

/* The rankers are spread over the queries, which follow the order of the rows. */
static size_t query_of(const vb_calibration *calibration, size_t ranker_number)
{
    return ranker_number * calibration->search.count / calibration->ranker_count;
}

static vb_status plan_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    vb_calibration *calibration = context;
    const vb_ann_model *model = calibration->builder->model;
    ranker *own = &calibration->rankers[task];
    const uint32_t *depths = measure_depths(calibration, &calibration->routers[worker], &own->aim,
                                            query_of(calibration, task), calibration->scanned);
    for (size_t cell = 0; cell < model->cells.count; cell++)
        own->visits[cell] = depths[cell] != NOWHERE;
    return VB_OK;
}

vb_status vb_calibration_route(vb_hardness_rule *out, vb_calibration *calibration, vb_error *error)
{
    size_t queries = calibration->search.count;
    *out = (vb_hardness_rule){0};
    if (queries == 0)
        return VB_OK;
    VB_TRY(vb_neighbours_finish(calibration->neighbours, &calibration->search, &calibration->run,
                                error));
    list_neighbours(calibration);
    vb_arena arena = {0};
    vb_status status = find_cells(calibration, &arena, error);
    vb_arena_release(&arena);
    VB_TRY(status);
    VB_TRY(vb_run_tasks(&calibration->run, "", queries, route_task, calibration, error));
    /* A segment that has drifted is searched beside others, whose rule sets the size of the pool.
     */
    if (calibration->is_typical)
        VB_TRY_ALLOC(vb_hardness_fit(out, calibration->depths, calibration->gaps, queries,
                                     calibration->entries),
                     error);
    calibration->hardness = *out;
    calibration->scanned = depth_to_rank(calibration);
    return vb_run_tasks(&calibration->run, "", calibration->ranker_count, plan_task, calibration,
                        error);
}

static vb_status scan_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const vb_calibration *calibration = context;
    ranker *own = &calibration->rankers[task];
    for (size_t cell = calibration->first_cell; cell < calibration->end_cell; cell++) {
        if (!own->visits[cell])
            continue;
        vb_list_scan scan = {
            .table = own->aim.table, .cell_key = own->aim.cell_keys[cell], .tail = own->aim.tail};
        const uint8_t *blocks = calibration->lists[cell - calibration->first_cell];
        vb_pool_scan(&own->pool, calibration->kept, &scan, blocks,
                     calibration->builder->list_sizes[cell], blocks);
    }
    return VB_OK;
}

vb_status vb_calibration_see_lists(vb_calibration *calibration, uint8_t *const *lists, size_t first,
                                   size_t count, vb_error *error)
{
    calibration->lists = lists;
    calibration->first_cell = first;
    calibration->end_cell = first + count;
    return vb_run_tasks(&calibration->run, "", calibration->ranker_count, scan_task, calibration,
                        error);
}

static vb_status rank_task(void *context, size_t ranker_number, size_t worker, vb_error *error)
{
    (void)error;
    const vb_calibration *calibration = context;
    float *keys = calibration->routers[worker].keys;
    size_t query = query_of(calibration, ranker_number);
    const uint32_t *neighbours = calibration->neighbours + query * NEIGHBOURS;
    const uint32_t *depths = calibration->depths + query * NEIGHBOURS;
    uint32_t *ranks = calibration->ranks + ranker_number * NEIGHBOURS;
    uint32_t own = ordinal_of(calibration->builder, calibration->search.rows[query]);
    vb_pool *pool = &calibration->rankers[ranker_number].pool;
    for (size_t at = 0; at < NEIGHBOURS; at++)
        keys[neighbours[at]] = INFINITY;
    for (size_t at = 0; at < pool->count; at++) {
        float *key = &keys[slot_for(calibration, pool->ids[at]) - calibration->slots];
        *key = VB_MIN(*key, pool->keys[at]);
        pool->keys[at] = pool->ids[at] == own ? INFINITY : pool->keys[at];
    }
    size_t padded = vb_pool_pad(pool);
    float factor = vb_refining_factor(vb_hardness(calibration->hardness, calibration->gaps[query]));
    for (size_t at = 0; at < NEIGHBOURS; at++) {
        float key = keys[neighbours[at]];
        size_t rank =
            key < INFINITY ? vb_kernels_in_use()->count_below(pool->keys, key, padded) + 1 : 0;
        if (rank)
            ranks[at] = (uint32_t)ceilf((float)rank / factor);
        else
            ranks[at] = depths[at] <= calibration->scanned ? calibration->scanned : 0;
    }
    return VB_OK;
}

vb_status vb_calibration_finish(vb_curve *out, vb_calibration *calibration, vb_error *error)
{

    if (calibration->search.count == 0) {
        vb_curve_exhaustive(out, calibration->entries);
        return VB_OK;
    }
    VB_TRY(vb_run_tasks(&calibration->run, "", calibration->ranker_count, rank_task, calibration,
                        error));
    vb_curve_fit(out, calibration->builder->model,
                 (vb_needs){calibration->depths, calibration->search.count},
                 (vb_needs){calibration->ranks, calibration->ranker_count}, calibration->entries);
    return VB_OK;
}
