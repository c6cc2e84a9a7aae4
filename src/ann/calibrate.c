#include "ann/calibrate.h"

#define SCANNED_SHARE 0.96 /* of all neighbours, in the cells that are scanned to rank them */

enum {
    FEWEST_ROWS = 128,
    FEWEST_TYPICAL_ROWS = 2048, /* as a larger segment's curve will mostly serve them */
    ROWS_PER_QUERY = 96,
    FEWEST_QUERIES = 64,
    FEWEST_TYPICAL_QUERIES = 256, /* as they also choose the rule of hardness */
    MOST_QUERIES = 640,
    MOST_RANKED_QUERIES = 320,
    NEIGHBOURS = VB_CURVE_LARGEST_K,
};

struct vb_calibration {
    const vb_ann_builder *builder;
    vb_run run;
    float entries;
    bool is_typical;
    vb_neighbour_search search; /* its count is 0 if nothing is measured */
    uint32_t *neighbours;       /* for each query, as ordinals */
    uint32_t *depths;           /* for each query, the entries to scan for each neighbour */
    float *gaps;
    vb_hardness_rule hardness; /* by which the depths are divided, once it is known */
    vb_router *routers;
    uint32_t scanned; /* by each ranker */
    size_t ranker_count;
    vb_ranker *rankers;
    uint32_t *ranks;
};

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
    uint64_t fewest = made->is_typical ? FEWEST_TYPICAL_QUERIES : FEWEST_QUERIES;
    size_t queries = (size_t)VB_CLAMP(rows / ROWS_PER_QUERY, fewest, MOST_QUERIES);
    made->run = vb_ann_builder_quiet_run(builder);
    made->ranker_count = VB_MIN(queries, MOST_RANKED_QUERIES);
    made->neighbours = vb_arena_alloc(arena, queries * NEIGHBOURS, sizeof(uint32_t));
    made->depths = vb_arena_alloc(arena, queries * NEIGHBOURS, sizeof(uint32_t));
    made->ranks = vb_arena_alloc(arena, made->ranker_count * NEIGHBOURS, sizeof(uint32_t));
    made->gaps = vb_arena_alloc(arena, queries, sizeof(float));
    made->rankers = vb_rankers_new(arena, builder, made->ranker_count);
    made->routers = vb_routers_new(arena, builder);
    VB_TRY_ALLOC(made->neighbours && made->depths && made->gaps && made->ranks && made->rankers &&
                     made->routers,
                 error);
    return vb_neighbours_start(&made->search, arena, builder->model, &builder->records, queries,
                               workers, error);
}

void vb_calibration_see_records(vb_calibration *calibration, size_t worker, vb_bytes records,
                                uint64_t first_row)
{
    if (calibration->search.count)
        vb_neighbours_compare(&calibration->search, worker, records, first_row);
}

static uint32_t ordinal_of(const vb_ann_builder *builder, uint32_t row)
{
    const vb_ordinal_run *run = builder->runs.items;
    for (size_t count = builder->runs.count; count > 1; count -= count / 2)
        run += run[count / 2].row <= row ? count / 2 : 0;
    return run->ordinal + (row - run->row);
}

static uint32_t depth_to_rank(const vb_calibration *calibration)
{
    size_t count = calibration->search.count * NEIGHBOURS;
    for (uint64_t depth = 1; depth < VB_NOWHERE; depth += depth / 4 + 64) {
        size_t found = 0;
        for (size_t at = 0; at < count; at++)
            found += calibration->depths[at] <= depth;
        if ((double)found >= SCANNED_SHARE * (double)count)
            return (uint32_t)depth;
    }
    return VB_NOWHERE - 1;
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
    size_t query = query_of(calibration, task);
    vb_ranker_plan(&calibration->rankers[task], &calibration->routers[worker],
                   vb_neighbours_query(&calibration->search, query),
                   vb_hardness(calibration->hardness, calibration->gaps[query]),
                   calibration->scanned);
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
    for (size_t at = 0; at < queries * NEIGHBOURS; at++)
        calibration->neighbours[at] = ordinal_of(calibration->builder, calibration->neighbours[at]);
    VB_TRY(vb_measure_depths(calibration->depths, calibration->gaps, calibration->routers,
                             &calibration->search, calibration->neighbours, error));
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

void vb_calibration_see_lists(vb_calibration *calibration, size_t worker, vb_packed_lists lists)
{
    size_t count = calibration->ranker_count;
    for (size_t at = 0; at < count; at++) {
        /* Threads start far apart, so that they seldom want the same ranker. */
        size_t first = worker * count / (size_t)calibration->run.threads;
        vb_ranker_scan(&calibration->rankers[(first + at) % count], lists);
    }
}

static vb_status rank_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const vb_calibration *calibration = context;
    size_t query = query_of(calibration, task);
    const uint32_t *depths = calibration->depths + query * NEIGHBOURS;
    uint32_t *ranks = calibration->ranks + task * NEIGHBOURS;
    vb_ranker_finish(ranks, &calibration->rankers[task],
                     calibration->neighbours + query * NEIGHBOURS,
                     ordinal_of(calibration->builder, calibration->search.rows[query]));
    float factor = vb_refining_factor(vb_hardness(calibration->hardness, calibration->gaps[query]));
    for (size_t at = 0; at < NEIGHBOURS; at++) {
        if (ranks[at])
            ranks[at] = (uint32_t)ceilf((float)ranks[at] / factor);
        else if (depths[at] <= calibration->scanned)
            ranks[at] = calibration->scanned;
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
