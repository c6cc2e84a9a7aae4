#include "iceberg/write/difference.h"

#include <stdlib.h>

#include "base/checksum.h"
#include "column/row_key.h"

vb_status vb_side_copy(vb_side *out, vb_arena *arena, const vb_side *side, vb_error *error)
{
    *out = (vb_side){.plan = side->plan};
    for (size_t i = 0; i < side->picks.count; i++)
        VB_TRY(vb_picks_add(&out->picks, arena, side->picks.items[i], error));
    return VB_OK;
}

vb_status vb_side_matching(vb_side *out, vb_arena *arena, const vb_plan *plan,
                           const vb_expr *filter, const vb_run *run, vb_error *error)
{
    *out = (vb_side){.plan = plan};
    VB_TRY(vb_picks_add_candidates(&out->picks, arena, plan, filter, error));
    return vb_picks_keep_matching(&out->picks, arena, plan, filter, run, error);
}

vb_status vb_side_of(vb_side *out, vb_arena *arena, const vb_plan *plan, const vb_plan *other,
                     const vb_expr *filter, const vb_run *run, vb_error *error)
{
    *out = (vb_side){.plan = plan};
    vb_picks changed = {0};
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_planned_file *file = &plan->files[i];
        if (vb_judge_file(file->data, file->spec, filter) == VB_MATCHES_NONE)
            continue;
        const vb_planned_file *twin = vb_plan_find_same(other, file);
        if (!twin || !vb_same_deletes(file, twin))
            VB_TRY(vb_picks_add(&changed, arena, vb_pick_all(file), error));
    }
    VB_TRY(vb_picks_keep_matching(&changed, arena, plan, filter, run, error));

    for (size_t i = 0; i < changed.count; i++) {
        vb_pick pick = changed.items[i];
        const vb_planned_file *twin = vb_plan_find_same(other, pick.file);
        vb_selection still_live = {0};
        if (twin)
            VB_TRY(vb_select_rows(&still_live, arena, other, twin, NULL, error));
        VB_TRY(vb_pick_drop(&pick, arena, still_live, error));
        VB_TRY(vb_picks_add(&out->picks, arena, pick, error));
    }
    return VB_OK;
}

static int compare_hashes(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

typedef struct row_hashes {
    uint64_t *items;
    size_t count;
    uint64_t sum;
} row_hashes;

static vb_status hash_rows(row_hashes *out, vb_arena *arena, const vb_side *side, const vb_run *run,
                           vb_error *error)
{
    const int64_t total = vb_picks_rows(&side->picks);
    *out = (row_hashes){vb_arena_alloc(arena, (size_t)total, sizeof *out->items), 0, 0};
    vb_buffer *bytes = vb_buffer_new(arena);
    VB_TRY_ALLOC(out->items && bytes, error);
    vb_stream *rows;
    VB_TRY(vb_picks_open(&rows, side->plan, &side->picks, &side->plan->schema->root, error));
    VB_TRY_ALLOC(vb_stream_give(arena, rows), error);

    for (;;) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            break;
        for (size_t row = 0; row < batch->rows.length && out->count < (size_t)total; row++) {
            bytes->size = 0;
            vb_column_write_key(bytes, &batch->rows, row);
            out->items[out->count] = vb_hash(vb_buffer_view(bytes));
            out->sum += out->items[out->count++];
        }
        vb_batch_release(batch);
        VB_TRY(vb_run_report(run, "checking for conflicts", (int64_t)out->count, total, error));
    }
    return vb_buffer_check(bytes, error);
}

static int64_t count_shared(row_hashes a, row_hashes b)
{
    if (a.count == b.count && a.sum == b.sum)
        return (int64_t)a.count;
    qsort(a.items, a.count, sizeof *a.items, compare_hashes);
    qsort(b.items, b.count, sizeof *b.items, compare_hashes);
    int64_t shared = 0;
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        const int order = compare_hashes(&a.items[i], &b.items[j]);
        shared += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return shared;
}

vb_status vb_sides_compare(vb_difference *out, const vb_side *before, const vb_side *after,
                           const vb_run *run, vb_error *error)
{
    *out = (vb_difference){vb_picks_rows(&before->picks), vb_picks_rows(&after->picks)};
    if (out->gone == 0 || out->fresh == 0)
        return VB_OK;
    vb_arena arena = {0};
    row_hashes old_rows;
    row_hashes new_rows;
    vb_status status = hash_rows(&old_rows, &arena, before, run, error);
    if (status == VB_OK)
        status = hash_rows(&new_rows, &arena, after, run, error);
    if (status == VB_OK) {
        const int64_t shared = count_shared(old_rows, new_rows);
        out->gone -= shared;
        out->fresh -= shared;
    }
    vb_arena_release(&arena);
    return status;
}
