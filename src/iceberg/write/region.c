#include "iceberg/write/region.h"

#include "expr/keys.h"
#include "iceberg/scan/scan.h"

static vb_status reads_only_keys(bool *out, vb_arena *arena, const vb_region_request *request,
                                 vb_error *error)
{
    vb_field_ids ids = {0};
    VB_TRY(vb_expr_add_field_ids(&ids, arena, request->base->filter, error));
    *out = vb_field_ids_within(&ids, request->keys.items, request->keys.count);
    return VB_OK;
}

vb_status vb_region_needs_rows(bool *out, vb_arena *arena, const vb_region_request *request,
                               vb_error *error)
{
    bool is_by_keys;
    VB_TRY(reads_only_keys(&is_by_keys, arena, request, error));
    const vb_read_extent extent = request->base->extent;
    *out = extent == VB_READ_FIRST || (extent == VB_READ_ALL && request->keys.count && !is_by_keys);
    return VB_OK;
}

static vb_status add_first_rows(vb_key_set *keys, vb_stream *rows, int64_t count, vb_error *error)
{
    while (count > 0) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            break;
        const size_t wanted = VB_MIN(batch->rows.length, (size_t)count);
        count -= (int64_t)wanted;
        vb_column first;
        vb_status status = vb_column_slice(&first, &batch->arena, &batch->rows, 0, wanted, error);
        if (status == VB_OK)
            status = vb_key_set_add(NULL, keys, &first, 0, error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
    return VB_OK;
}

/* Matches the keys of the first `count` rows of `side`. NULL if it has none. */
static vb_status keys_of(const vb_expr **out, vb_arena *arena, const vb_side *side,
                         vb_field_ids ids, int64_t count, vb_error *error)
{
    *out = NULL;
    if (side->picks.count == 0)
        return VB_OK;
    const vb_field *schema = &side->plan->schema->root;
    vb_field projection;
    vb_key_set *keys;
    vb_stream *rows;
    VB_TRY(vb_projection_of_ids(&projection, arena, schema, ids.items, ids.count, error));
    VB_TRY(vb_key_set_new(&keys, arena, schema, ids.items, ids.count, error));
    VB_TRY(vb_picks_open(&rows, side->plan, &side->picks, &projection, error));
    const vb_status status = add_first_rows(keys, rows, count, error);
    vb_stream_close(rows);
    VB_TRY(status);
    return vb_expr_of_keys(out, arena, keys, error);
}

/* Repeats a scan that stopped early, to learn which rows it gave. Without keys, they are known by
 * all their primitive columns. */
static vb_status find_first_rows(vb_region *out, vb_arena *arena, const vb_region_request *request,
                                 vb_error *error)
{
    vb_side matching;
    VB_TRY(vb_side_matching(&matching, arena, request->scanned, out->filter, request->run, error));
    if (vb_picks_rows(&matching.picks) <= request->base->row_count) {
        out->is_exact = true;
        return VB_OK;
    }
    const vb_field *schema = &request->scanned->schema->root;
    vb_field_ids ids = request->keys;
    for (size_t i = 0; request->keys.count == 0 && i < schema->child_count; i++) {
        const vb_field *column = &schema->children[i];
        if (column->kind != VB_KIND_UNKNOWN && column->kind < VB_KIND_STRUCT)
            VB_TRY_ALLOC(VB_PUSH(arena, &ids, column->id), error);
    }
    if (ids.count == 0)
        return VB_OK;
    *out = (vb_region){.is_cut = true, .is_exact = true, .is_by_keys = request->keys.count > 0};
    return keys_of(&out->returned, arena, &matching, ids, request->base->row_count, error);
}

static vb_status follow_keys(vb_region *region, vb_arena *arena, const vb_region_request *request,
                             vb_error *error)
{
    const vb_plan *plan = request->scanned;
    vb_side passed_over;
    vb_side returned;
    VB_TRY(vb_side_matching(&passed_over, arena, plan, request->within, request->run, error));
    VB_TRY(vb_side_copy(&returned, arena, &passed_over, error));
    VB_TRY(
        vb_picks_keep_matching(&returned.picks, arena, plan, region->filter, request->run, error));
    VB_TRY(vb_picks_subtract(&passed_over.picks, arena, &returned.picks, error));
    VB_TRY(keys_of(&region->returned, arena, &returned, request->keys, INT64_MAX, error));
    return keys_of(&region->passed_over, arena, &passed_over, request->keys, INT64_MAX, error);
}

vb_status vb_region_find(vb_region *out, vb_arena *arena, const vb_region_request *request,
                         vb_error *error)
{
    const vb_base *base = request->base;
    *out = (vb_region){.is_exact = base->extent == VB_READ_ALL};
    if (base->extent == VB_READ_UNKNOWN)
        return VB_OK;
    out->filter = base->filter;
    VB_TRY(reads_only_keys(&out->is_by_keys, arena, request, error));
    if (!request->scanned)
        return VB_OK;
    if (base->extent == VB_READ_FIRST)
        VB_TRY(find_first_rows(out, arena, request, error));
    if (out->is_cut || out->is_by_keys || request->keys.count == 0)
        return VB_OK;
    return follow_keys(out, arena, request, error);
}

vb_status vb_region_drop(vb_side *side, vb_arena *arena, const vb_region *region, const vb_run *run,
                         vb_error *error)
{
    const vb_plan *plan = side->plan;
    if (region->returned)
        VB_TRY(vb_picks_drop_matching(&side->picks, arena, plan, region->returned, run, error));
    if (region->is_cut)
        return VB_OK;
    vb_side inside;
    VB_TRY(vb_side_copy(&inside, arena, side, error));
    VB_TRY(vb_picks_keep_matching(&inside.picks, arena, plan, region->filter, run, error));
    if (region->passed_over)
        VB_TRY(vb_picks_drop_matching(&inside.picks, arena, plan, region->passed_over, run, error));
    return vb_picks_subtract(&side->picks, arena, &inside.picks, error);
}

vb_status vb_region_keep(vb_side *side, vb_arena *arena, const vb_region *region, const vb_run *run,
                         vb_error *error)
{
    vb_side outside;
    VB_TRY(vb_side_copy(&outside, arena, side, error));
    VB_TRY(vb_region_drop(&outside, arena, region, run, error));
    return vb_picks_subtract(&side->picks, arena, &outside.picks, error);
}
