#include "iceberg/write/picks.h"

#include "base/bits.h"
#include "base/run_arena.h"

static size_t row_count(const vb_pick *pick)
{
    return (size_t)pick->file->data->record_count;
}

vb_pick vb_pick_all(const vb_planned_file *file)
{
    return (vb_pick){file, {.count = file->data->record_count}};
}

/* Intersects with `other`, or if `inverted` with its complement. */
static vb_status intersect(vb_pick *pick, vb_arena *arena, vb_selection other, bool inverted,
                           vb_error *error)
{
    if (pick->rows.count == 0)
        return VB_OK;
    if (!other.bits) {
        if ((other.count > 0) == inverted)
            pick->rows = (vb_selection){0};
        return VB_OK;
    }
    const size_t size = vb_bits_size(row_count(pick));
    uint8_t *bits = vb_arena_alloc(arena, size, 1);
    VB_TRY_ALLOC(bits, error);
    const uint8_t *own = pick->rows.bits;
    const uint8_t flip = inverted ? UINT8_MAX : 0;
    for (size_t i = 0; i < size; i++)
        bits[i] = (own ? own[i] : UINT8_MAX) & (other.bits[i] ^ flip);
    const size_t count = vb_bits_count(bits, 0, row_count(pick));
    pick->rows = (vb_selection){count > 0 && count < row_count(pick) ? bits : NULL, (int64_t)count};
    return VB_OK;
}

vb_status vb_pick_keep(vb_pick *pick, vb_arena *arena, vb_selection other, vb_error *error)
{
    return intersect(pick, arena, other, false, error);
}

vb_status vb_pick_drop(vb_pick *pick, vb_arena *arena, vb_selection other, vb_error *error)
{
    return intersect(pick, arena, other, true, error);
}

vb_status vb_pick_move(vb_pick *pick, vb_arena *arena, vb_error *error)
{
    if (!pick->rows.bits)
        return VB_OK;
    pick->rows.bits = vb_arena_copy(arena, pick->rows.bits, vb_bits_size(row_count(pick)));
    VB_TRY_ALLOC(pick->rows.bits, error);
    return VB_OK;
}

static bool same_file(const vb_planned_file *a, const vb_planned_file *b)
{
    return a->snapshot_id == b->snapshot_id && a->data->size == b->data->size &&
           a->data->record_count == b->data->record_count &&
           strcmp(a->data->path, b->data->path) == 0;
}

bool vb_pick_equal(const vb_pick *a, const vb_pick *b)
{
    if (!same_file(a->file, b->file) || a->rows.count != b->rows.count)
        return false;
    if (!a->rows.bits || !b->rows.bits)
        return true;
    /* The bits past the last row may hold anything. */
    const size_t whole = row_count(a) / 8;
    for (size_t row = whole * 8; row < row_count(a); row++) {
        if (vb_bit_get(a->rows.bits, row) != vb_bit_get(b->rows.bits, row))
            return false;
    }
    return memcmp(a->rows.bits, b->rows.bits, whole) == 0;
}

vb_status vb_picks_add(vb_picks *picks, vb_arena *arena, vb_pick pick, vb_error *error)
{
    VB_TRY_ALLOC(pick.rows.count == 0 || VB_PUSH(arena, picks, pick), error);
    return VB_OK;
}

int64_t vb_picks_rows(const vb_picks *picks)
{
    int64_t rows = 0;
    for (size_t i = 0; i < picks->count; i++)
        rows += picks->items[i].rows.count;
    return rows;
}

static void remove_empty(vb_picks *picks)
{
    size_t kept = 0;
    for (size_t i = 0; i < picks->count; i++) {
        if (picks->items[i].rows.count)
            picks->items[kept++] = picks->items[i];
    }
    picks->count = kept;
}

vb_status vb_picks_subtract(vb_picks *picks, vb_arena *arena, const vb_picks *part, vb_error *error)
{
    for (size_t i = 0, next = 0; i < picks->count && next < part->count; i++) {
        if (picks->items[i].file == part->items[next].file)
            VB_TRY(vb_pick_drop(&picks->items[i], arena, part->items[next++].rows, error));
    }
    remove_empty(picks);
    return VB_OK;
}

typedef struct narrowing {
    const vb_plan *plan;
    const vb_expr *filter;
    bool inverted;
    vb_pick *picks;
} narrowing;

static vb_status narrow_pick(void *context, size_t task, size_t worker, vb_arena *arena,
                             vb_error *error)
{
    (void)worker;
    const narrowing *job = context;
    vb_pick *pick = &job->picks[task];
    vb_arena scratch = {0};
    vb_selection matching;
    vb_status status =
        vb_select_rows(&matching, &scratch, job->plan, pick->file, job->filter, error);
    if (status == VB_OK)
        status = intersect(pick, arena, matching, job->inverted, error);
    vb_arena_release(&scratch);
    return status;
}

static vb_status narrow_picks(vb_picks *picks, vb_arena *arena, narrowing job, const vb_run *run,
                              vb_error *error)
{
    if (picks->count == 0)
        return VB_OK;
    job.picks = picks->items;
    const vb_status status =
        vb_run_tasks_into(arena, run, "matching rows", picks->count, narrow_pick, &job, error);
    remove_empty(picks);
    return status;
}

vb_status vb_picks_keep_matching(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                 const vb_expr *filter, const vb_run *run, vb_error *error)
{
    return narrow_picks(picks, arena, (narrowing){plan, filter, .inverted = false}, run, error);
}

vb_status vb_picks_drop_matching(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                 const vb_expr *filter, const vb_run *run, vb_error *error)
{
    return narrow_picks(picks, arena, (narrowing){plan, filter, .inverted = true}, run, error);
}

vb_status vb_picks_add_candidates(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                  const vb_expr *filter, vb_error *error)
{
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_planned_file *file = &plan->files[i];
        if (vb_judge_file(file->data, file->spec, filter) != VB_MATCHES_NONE)
            VB_TRY(vb_picks_add(picks, arena, vb_pick_all(file), error));
    }
    return VB_OK;
}

vb_status vb_picks_add_written(vb_picks *picks, vb_arena *arena, const vb_metadata *metadata,
                               const vb_data_files *files, vb_error *error)
{
    vb_planned_file *planned = VB_NEW_ARRAY(arena, vb_planned_file, files->count);
    VB_TRY_ALLOC(planned, error);
    for (size_t i = 0; i < files->count; i++) {
        planned[i] = (vb_planned_file){.data = &files->items[i],
                                       .spec = metadata->spec,
                                       .snapshot_id = VB_NO_SNAPSHOT,
                                       .sequence_number = VB_ABSENT,
                                       .file_sequence_number = VB_ABSENT};
        VB_TRY(vb_picks_add(picks, arena, vb_pick_all(&planned[i]), error));
    }
    return VB_OK;
}

const vb_planned_file *vb_plan_find_same(const vb_plan *plan, const vb_planned_file *file)
{
    const vb_planned_file *found = vb_plan_find(plan, file->data->path);
    return found && same_file(found, file) ? found : NULL;
}

bool vb_has_deletes(const vb_planned_file *file, const vb_delete_file *wanted, size_t hint)
{
    for (size_t i = 0; i < file->delete_count; i++) {
        const vb_delete_file *other = file->deletes[(hint + i) % file->delete_count];
        if (other->sequence_number == wanted->sequence_number &&
            other->data->content_offset == wanted->data->content_offset &&
            strcmp(other->data->path, wanted->data->path) == 0)
            return true;
    }
    return false;
}

bool vb_same_deletes(const vb_planned_file *a, const vb_planned_file *b)
{
    bool same = a->delete_count == b->delete_count;
    for (size_t i = 0; same && i < a->delete_count; i++)
        same = vb_has_deletes(b, a->deletes[i], i);
    return same;
}
