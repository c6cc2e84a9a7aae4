#include "iceberg/commit/edit.h"

#include "iceberg/commit/backoff.h"

vb_status vb_edit_preview(const vb_metadata **out, json_t **updates, vb_arena *arena,
                          const vb_metadata *base, vb_edit_fn edit, void *context, vb_error *error)
{
    *out = base;
    *updates = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(*updates && vb_metadata_hold(arena, base), error);
    if (edit)
        VB_TRY(edit(context, *updates, arena, base, error));
    if (json_array_size(*updates) == 0)
        return VB_OK;
    VB_TRY(vb_metadata_apply(out, base, *updates, error));
    VB_TRY_ALLOC(vb_metadata_give(arena, *out), error);
    return VB_OK;
}

static vb_status edit_until_settled(vb_iceberg_table *table, vb_arena *arena, vb_edit_fn edit,
                                    void *context, const vb_run *run, vb_error *error)
{
    for (vb_backoff backoff = vb_backoff_start();; vb_arena_reset(arena)) {
        VB_TRY(vb_iceberg_table_refresh(table, error));
        json_t *updates = vb_json_own(arena, json_array());
        VB_TRY_ALLOC(updates, error);
        VB_TRY(edit(context, updates, arena, table->metadata, error));
        vb_status status =
            json_array_size(updates) ? vb_iceberg_table_swap(table, updates, error) : VB_OK;
        if (status == VB_COMMIT_UNKNOWN)
            return VB_FAIL_AT(error, "the change to %s may or may not have landed",
                              table->name.full);
        if (status != VB_COMMIT_FAILED)
            return status;
        VB_TRY(vb_backoff_wait(&backoff, table, run, error));
    }
}

vb_status vb_commit_edit(vb_iceberg_table *table, vb_edit_fn edit, void *context, const vb_run *run,
                         vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = edit_until_settled(table, &arena, edit, context, run, error);
    vb_arena_release(&arena);
    return status;
}
