#include "vector/sweep.h"

#include <fnmatch.h>

#include "base/map.h"
#include "io/path.h"
#include "vector/binding.h"
#include "vector/root.h"

typedef struct sweep {
    vb_index_files *out;
    vb_arena *arena;
    vb_index_store store;
    /* By the last part of the name, which is a UUID, so that the spelling of a path cannot matter.
     */
    vb_map reached;
} sweep;

static vb_status visit_file(void *context, const vb_file_info *file, vb_error *error)
{
    sweep *self = context;
    const char *name = vb_path_name(file->path);
    if (fnmatch("_*.puffin", name, 0) != 0 || vb_map_find(&self->reached, vb_bytes_of_text(name)))
        return VB_OK;
    vb_file_info kept = *file;
    kept.path = vb_arena_strdup(self->arena, file->path);
    VB_TRY_ALLOC(kept.path && VB_PUSH(self->arena, self->out, kept), error);
    return VB_OK;
}

static vb_status list_unreached(sweep *self, vb_error *error)
{
    const vb_index_store *store = &self->store;
    VB_TRY(vb_io_list(store->io, store->folder, visit_file, self, error));
    const char *usual = vb_index_usual_folder(self->arena, store->table_location);
    VB_TRY_ALLOC(usual, error);
    return strcmp(usual, store->folder) == 0
               ? VB_OK
               : vb_io_list(store->io, usual, visit_file, self, error);
}

vb_status vb_index_files_list(vb_index_files *out, vb_arena *arena, vb_io *io,
                              const vb_metadata *metadata, vb_error *error)
{
    sweep self = {.out = out, .arena = arena};
    VB_TRY(vb_index_store_of(&self.store, arena, io, metadata, error));
    return list_unreached(&self, error);
}

/* False if memory has run out. */
static bool reach(sweep *self, const char *file)
{
    return !file ||
           vb_map_entry_for(&self->reached, self->arena, vb_bytes_of_text(vb_path_name(file)));
}

static bool reach_index(sweep *self, const vb_index_entry *index)
{
    bool has_memory = reach(self, index->model.blob.file);
    for (size_t i = 0; i < index->segments.count; i++) {
        const vb_segment_entry *segment = &index->segments.items[i];
        has_memory &= reach(self, segment->model.blob.file) && reach(self, segment->file_list.file);
        for (size_t j = 0; j < segment->shards.count; j++)
            has_memory &= reach(self, segment->shards.items[j].file);
    }
    return has_memory;
}

static vb_status reach_root(sweep *self, vb_arena *scratch, const char *name, vb_error *error)
{
    if (!name || vb_map_find(&self->reached, vb_bytes_of_text(vb_path_name(name))))
        return VB_OK;
    VB_TRY_ALLOC(reach(self, name), error);
    vb_arena_reset(scratch);
    vb_root root;
    vb_status status = vb_root_load(&root, scratch, &self->store, name, error);
    if (status != VB_OK && !vb_blob_is_lost(status))
        return status;
    for (size_t i = 0; i < root.count; i++)
        VB_TRY_ALLOC(reach_index(self, &root.items[i]), error);
    return VB_OK;
}

vb_status vb_index_garbage(vb_index_files *out, vb_arena *arena, vb_io *io,
                           const vb_metadata *metadata, vb_error *error)
{
    sweep self = {.out = out, .arena = arena};
    VB_TRY(vb_index_store_of(&self.store, arena, io, metadata, error));
    vb_arena scratch = {0};
    vb_status status = reach_root(&self, &scratch, vb_binding_latest(metadata).root, error);
    for (size_t i = 0; status == VB_OK && i < metadata->snapshot_count; i++) {
        const char *root = vb_properties_get(&metadata->snapshots[i]->summary, VB_INDEX_PUFFIN_KEY);
        status = reach_root(&self, &scratch, root, error);
    }
    vb_arena_release(&scratch);
    VB_TRY(status);
    return list_unreached(&self, error);
}
