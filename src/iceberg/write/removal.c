#include "iceberg/write/removal.h"

#include "iceberg/write/delete_writer.h"

static size_t count_of(const vb_removals *removals)
{
    return removals->by_path.entries.count;
}

static vb_removal *removal_at(const vb_removals *removals, size_t index)
{
    return removals->by_path.entries.items[index].pointer;
}

const vb_removal *vb_removals_find(const vb_removals *removals, const vb_data_file *file)
{
    const vb_map_entry *entry = vb_map_find(&removals->by_path, vb_bytes_of_text(file->path));
    return entry ? entry->pointer : NULL;
}

static vb_status start_removal(vb_removal *out, vb_arena *arena, const vb_plan *plan,
                               const vb_planned_file *file, vb_error *error)
{
    vb_arena scratch = {0};
    out->remaining.file = file;
    vb_status status = vb_select_rows(&out->remaining.rows, &scratch, plan, file, NULL, error);
    if (status == VB_OK)
        status = vb_pick_move(&out->remaining, arena, error);
    vb_arena_release(&scratch);
    return status;
}

vb_status vb_removals_add(vb_removals *removals, vb_arena *arena, const vb_plan *plan,
                          const vb_pick *rows, bool rewrites, vb_error *error)
{
    vb_map_entry *entry =
        vb_map_entry_for(&removals->by_path, arena, vb_bytes_of_text(rows->file->data->path));
    VB_TRY_ALLOC(entry, error);
    if (!entry->pointer) {
        entry->pointer = VB_NEW(arena, vb_removal);
        VB_TRY_ALLOC(entry->pointer, error);
        VB_TRY(start_removal(entry->pointer, arena, plan, rows->file, error));
    }
    vb_removal *removal = entry->pointer;
    *removal = (vb_removal){removal->remaining, .rewrites = removal->rewrites || rewrites};
    return vb_pick_drop(&removal->remaining, arena, rows->rows, error);
}

void vb_removals_reuse(vb_removals *removals, const vb_removals *earlier)
{
    for (size_t i = 0; i < count_of(removals); i++) {
        vb_removal *removal = removal_at(removals, i);
        const vb_removal *done = vb_removals_find(earlier, removal->remaining.file->data);
        if (done && done->rewrites == removal->rewrites &&
            vb_pick_equal(&done->remaining, &removal->remaining)) {
            removal->is_written = done->is_written;
            removal->written = done->written;
        }
    }
}

bool vb_removal_drops_file(const vb_removal *removal)
{
    return removal->rewrites || removal->remaining.rows.count == 0;
}

static vb_status rewrite(vb_removal *removal, vb_data_files *written, vb_arena *arena,
                         const vb_plan *plan, const vb_data_writer_options *options,
                         vb_error *error)
{
    const vb_field *columns;
    vb_stream *rows;
    VB_TRY(vb_carried_columns(&columns, arena, options->metadata, error));
    VB_TRY(vb_picks_open(&rows, plan, &(vb_picks){&removal->remaining, 1, 1}, columns, error));
    const size_t first = written->count;
    VB_TRY(vb_data_files_write(written, arena, options, rows, error));
    removal->written = vb_data_files_from(written, first);
    removal->is_written = true;
    return VB_OK;
}

static bool needs_delete_file(const vb_removal *removal)
{
    return !removal->is_written && !vb_removal_drops_file(removal);
}

vb_status vb_removals_write(vb_removals *removals, vb_data_files *written, vb_arena *arena,
                            const vb_plan *plan, const vb_data_writer_options *options,
                            vb_error *error)
{
    vb_picks remaining = {0};
    for (size_t i = 0; i < count_of(removals); i++) {
        vb_removal *removal = removal_at(removals, i);
        if (needs_delete_file(removal))
            VB_TRY(vb_picks_add(&remaining, arena, removal->remaining, error));
        else if (!removal->is_written && removal->remaining.rows.count)
            VB_TRY(rewrite(removal, written, arena, plan, options, error));
    }

    size_t next = written->count;
    VB_TRY(vb_delete_files_write(written, arena, options, &remaining, error));
    for (size_t i = 0; i < count_of(removals); i++) {
        vb_removal *removal = removal_at(removals, i);
        if (needs_delete_file(removal)) {
            removal->written = (vb_data_files){&written->items[next++], 1, 1};
            removal->is_written = true;
        }
    }
    return VB_OK;
}

vb_status vb_removals_list(vb_data_files *added, vb_data_files *removed, vb_arena *arena,
                           const vb_removals *removals, vb_error *error)
{
    for (size_t i = 0; i < count_of(removals); i++) {
        const vb_removal *removal = removal_at(removals, i);
        const vb_planned_file *file = removal->remaining.file;
        for (size_t j = 0; j < removal->written.count; j++)
            VB_TRY_ALLOC(VB_PUSH(arena, added, removal->written.items[j]), error);
        if (vb_removal_drops_file(removal) && file->snapshot_id != VB_NO_SNAPSHOT)
            VB_TRY_ALLOC(VB_PUSH(arena, removed, *file->data), error);
        /* The file's own deletes go with it, or are repeated by its new delete file. */
        for (size_t j = 0; j < file->delete_count; j++) {
            const vb_data_file *deletes = file->deletes[j]->data;
            if (vb_deletes_only_from(deletes, file->data))
                VB_TRY_ALLOC(VB_PUSH(arena, removed, *deletes), error);
        }
    }
    return VB_OK;
}
