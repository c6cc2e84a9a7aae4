#include "ann/search.h"

#include "ann/pool.h"

static void release(void *resource)
{
    vb_ann_scratch *scratch = resource;
    vb_buffer *buffers[] = {&scratch->probe,     &scratch->route,      &scratch->pool,
                            &scratch->first_ids, &scratch->unit,       &scratch->runs,
                            &scratch->seen,      &scratch->refinement, &scratch->candidates};
    for (size_t at = 0; at < VB_COUNT(buffers); at++)
        vb_buffer_release(buffers[at]);
}

vb_ann_scratch *vb_ann_scratch_new(vb_arena *arena)
{
    vb_ann_scratch *scratch = VB_NEW(arena, vb_ann_scratch);
    return scratch && vb_arena_defer(arena, release, scratch) ? scratch : NULL;
}

static vb_status number_rows(vb_ann_search *search, vb_error *error)
{
    const vb_ann_query *query = search->query;
    search->first_ids =
        vb_room(&search->scratch->first_ids, query->part_count + 1, sizeof(uint32_t));
    VB_TRY_ALLOC(search->first_ids, error);
    search->first_ids[0] = 0;
    for (size_t part = 0; part < query->part_count; part++)
        if (!VB_CHECKED_ADD(&search->first_ids[part + 1], search->first_ids[part],
                            query->parts[part].segment->footer.ordinal_end))
            return vb_blame(search, part,
                            VB_FAIL(error, VB_UNSUPPORTED,
                                    "the segments of one index model hold more than %u rows",
                                    UINT32_MAX));
    return VB_OK;
}

/* A row may have two entries in the pool. */
static size_t first_pool_size(const vb_ann_query *query, const vb_search_plan *plan)
{
    double size = VB_MAX(plan->effort.refined, 2 * (double)query->k);
    return (size_t)VB_CLAMP(size, 1, VB_MAX(plan->entries, 1));
}

/* If the records could not tell most of the pool apart, the 4-bit codes did not either, and rows
 * that they turned away may be as near. The search is then made again with a larger pool. */
static vb_status find_candidates(vb_ann_search *search, vb_error *error)
{
    const vb_ann_query *query = search->query;
    vb_search_plan plan = vb_search_plan_for(query);
    for (search->wanted = first_pool_size(query, &plan);; search->wanted *= 8) {
        vb_effort effort = {plan.effort.scanned, (float)search->wanted};
        bool completed = false;
        if (vb_effort_cost(search->probe.model, effort) < plan.sweep_cost)
            VB_TRY(vb_scan_lists(&completed, search, &plan, error));
        if (!completed) {
            VB_TRY(vb_sweep(search, error));
            return vb_refine(search, error);
        }
        bool full = search->pool.count >= search->wanted;
        VB_TRY_ALLOC(vb_drop_repeats(search), error);
        if (query->skip_refinement)
            return VB_OK;
        size_t refined = search->pool.count;
        VB_TRY(vb_refine(search, error));
        if (!full || search->pool.count <= query->k ||
            2 * search->pool.count <= refined + query->k + 2)
            return VB_OK;
    }
}

vb_status vb_ann_search_run(vb_ann_result *out, vb_ann_scratch *scratch, const vb_ann_query *query,
                            const float *vector, vb_error *error)
{
    *out = (vb_ann_result){0};
    if (query->part_count == 0 || query->k == 0)
        return VB_OK;
    vb_ann_search search = {.query = query, .scratch = scratch, .result = out};
    VB_TRY(number_rows(&search, error));
    VB_TRY_ALLOC(
        vb_probe_init(&search.probe, &scratch->probe, query->parts->segment->model, vector), error);
    VB_TRY(find_candidates(&search, error));
    vb_ann_candidate *candidates =
        vb_room(&scratch->candidates, search.pool.count, sizeof *candidates);
    VB_TRY_ALLOC(candidates, error);
    for (size_t at = 0; at < search.pool.count; at++)
        candidates[at] = vb_candidate_of(&search, search.pool.ids[at]);
    out->candidates = candidates;
    out->count = search.pool.count;
    return VB_OK;
}

double vb_ann_search_cost(const vb_ann_query *query)
{
    if (query->part_count == 0)
        return 0;
    const vb_ann_model *model = query->parts->segment->model;
    vb_search_plan plan = vb_search_plan_for(query);
    /* The model is mostly in the cache, where a byte takes half as long. */
    double routing = (double)(model->width * (model->dimension + model->cells.count)) / 2;
    double bytes = routing + VB_MIN(vb_effort_cost(model, plan.effort), plan.sweep_cost);
    double verified =
        query->skip_refinement ? (double)first_pool_size(query, &plan) : (double)query->k;
    return bytes / (double)(model->dimension * sizeof(float) + VB_CACHE_LINE) + verified;
}
