#include "iceberg/maintain/garbage.h"

#include <stdlib.h>

#include "iceberg/maintain/reach.h"
#include "io/path.h"

enum {
    DELETED_AT_ONCE = 1000,
};

static vb_bytes name_of(const char *path)
{
    return vb_bytes_of_text(vb_path_name(path));
}

static vb_status add_new(vb_garbage *garbage, const vb_file_info *file, const char *normalized,
                         vb_error *error)
{
    vb_arena *arena = garbage->arena;
    vb_map_entry *known = vb_map_entry_for(&garbage->paths, arena, vb_bytes_of_text(normalized));
    VB_TRY_ALLOC(known, error);
    if (known->number++)
        return VB_OK;
    vb_file_info copy = *file;
    copy.path = vb_arena_strdup(arena, file->path);
    VB_TRY_ALLOC(copy.path && VB_PUSH(arena, &garbage->files, copy) &&
                     vb_map_entry_for(&garbage->names, arena, name_of(file->path)),
                 error);
    return VB_OK;
}

vb_status vb_garbage_add(void *garbage, const vb_file_info *file, vb_error *error)
{
    vb_buffer text = {0};
    const char *normalized = vb_path_normalize(&text, file->path);
    vb_status status =
        normalized ? add_new(garbage, file, normalized, error) : (vb_status)VB_FAIL_MEMORY(error);
    vb_buffer_release(&text);
    return status;
}

static vb_status spare_path(void *context, const char *path, vb_error *error)
{
    (void)error;
    vb_map_entry *name = vb_map_find(&((vb_garbage *)context)->names, name_of(path));
    if (name)
        name->number = 1;
    return VB_OK;
}

vb_status vb_garbage_spare(void *garbage, const vb_file_info *file, vb_error *error)
{
    return spare_path(garbage, file->path, error);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const vb_file_info *)a)->path, ((const vb_file_info *)b)->path);
}

void vb_garbage_settle(vb_garbage *garbage)
{
    vb_file_info *files = garbage->files.items;
    size_t kept = 0;
    for (size_t i = 0; i < garbage->files.count; i++)
        if (!vb_map_find(&garbage->names, name_of(files[i].path))->number)
            files[kept++] = files[i];
    garbage->files.count = kept;
    if (kept)
        qsort(files, kept, sizeof *files, compare_paths);
}

/* ---- A table's folders ---- */

enum {
    LOCATION,
    DATA_FOLDER,
    METADATA_FOLDER,
    FOLDER_COUNT,
};

typedef struct territory {
    vb_garbage *garbage;
    const char *spelled[FOLDER_COUNT];
    const char *normalized[FOLDER_COUNT];
    vb_buffer *scratch;
    const char *listed; /* the folder that is being listed */
} territory;

static vb_status find_territory(territory *out, vb_garbage *garbage, const vb_metadata *metadata,
                                vb_error *error)
{
    vb_arena *arena = garbage->arena;
    *out = (territory){
        .garbage = garbage,
        .spelled = {metadata->location, vb_metadata_data_folder(arena, metadata),
                    vb_metadata_folder(arena, metadata)},
        .scratch = vb_buffer_new(arena),
    };
    for (size_t i = 0; i < FOLDER_COUNT; i++) {
        out->normalized[i] = vb_path_normalized(arena, out->spelled[i]);
        VB_TRY_ALLOC(out->scratch && out->normalized[i], error);
        if (!*out->normalized[i])
            return VB_FAIL(error, VB_INVALID_INPUT, "the table has no folder of its own");
    }
    return VB_OK;
}

/* Files that were imported from elsewhere belong to whoever put them there. */
static vb_status add_if_own(void *context, const char *path, vb_error *error)
{
    territory *own = context;
    const char *normalized = vb_path_normalize(own->scratch, path);
    VB_TRY_ALLOC(normalized, error);
    for (size_t i = 0; i < FOLDER_COUNT; i++)
        if (vb_path_within(normalized, own->normalized[i]))
            return add_new(own->garbage, &(vb_file_info){.path = path}, normalized, error);
    return VB_OK;
}

static vb_status add_if_visible(void *context, const vb_file_info *file, vb_error *error)
{
    const territory *own = context;
    if (vb_path_is_hidden(file->path + strlen(own->listed)))
        return VB_OK;
    VB_TRY(vb_run_report(own->garbage->run, "listing files", (int64_t)own->garbage->files.count, 0,
                         error));
    return vb_garbage_add(own->garbage, file, error);
}

vb_status vb_garbage_add_listed(vb_garbage *garbage, const vb_metadata *metadata, vb_error *error)
{
    territory own;
    VB_TRY(find_territory(&own, garbage, metadata, error));
    /* A folder outside the location may be shared with other tables. */
    for (size_t i = DATA_FOLDER; i < FOLDER_COUNT; i++) {
        own.listed = own.spelled[i];
        if (vb_path_within(own.normalized[i], own.normalized[LOCATION]))
            VB_TRY(vb_io_list(garbage->io, own.listed, add_if_visible, &own, error));
    }
    return VB_OK;
}

/* ---- What metadata reaches ---- */

static vb_reach reach_for(const vb_garbage *garbage, vb_reach_fn visit, void *context)
{
    return (vb_reach){.arena = garbage->arena,
                      .io = garbage->io,
                      .run = garbage->run,
                      .visit = visit,
                      .context = context};
}

vb_status vb_garbage_add_reached(vb_garbage *garbage, const vb_metadata *metadata, vb_error *error)
{
    territory own;
    VB_TRY(find_territory(&own, garbage, metadata, error));
    vb_reach reach = reach_for(garbage, add_if_own, &own);
    reach.skips_missing = true;
    return vb_reach_all(&reach, metadata, error);
}

vb_status vb_garbage_spare_reached(vb_garbage *garbage, const vb_metadata *metadata,
                                   vb_error *error)
{
    vb_reach reach = reach_for(garbage, spare_path, garbage);
    VB_TRY(spare_path(garbage, VB_VERSION_HINT, error));
    return vb_reach_all(&reach, metadata, error);
}

static vb_status ignore_path(void *context, const char *path, vb_error *error)
{
    (void)context, (void)path, (void)error;
    return VB_OK;
}

/* Whether each expired snapshot has a child that only added files. All their data and delete files
 * then live on in a retained one, and no manifest need be read. */
static vb_status all_live_on(bool *out, vb_arena *arena, const vb_metadata *before,
                             const vb_metadata *after, size_t expired_count, vb_error *error)
{
    vb_map heirs = {0};
    for (size_t i = 0; i < before->snapshot_count; i++) {
        const vb_snapshot *child = before->snapshots[i];
        const vb_snapshot *parent = vb_metadata_parent(before, child);
        if (parent && !vb_metadata_snapshot(after, parent->id) &&
            strcmp(child->operation, "append") == 0)
            VB_TRY_ALLOC(
                vb_map_entry_for(&heirs, arena, vb_bytes_of(&parent->id, sizeof parent->id)),
                error);
    }
    *out = heirs.entries.count == expired_count;
    return VB_OK;
}

static vb_status spare_retained(vb_garbage *garbage, vb_reach *reach, size_t manifest_count,
                                const vb_metadata *after, vb_error *error)
{
    reach->visit = spare_path;
    reach->context = garbage;
    reach->skips_missing = false;
    for (size_t i = 0; i < after->snapshot_count; i++)
        if (after->snapshots[i]->manifest_list)
            VB_TRY(spare_path(garbage, after->snapshots[i]->manifest_list, error));
    for (size_t i = 0; i < manifest_count; i++)
        VB_TRY(spare_path(garbage, reach->manifests.items[i].path, error));
    return vb_reach_statistics(reach, after, error);
}

vb_status vb_garbage_add_expired(vb_garbage *garbage, const vb_metadata *before,
                                 const vb_metadata *after, vb_error *error)
{
    VB_LIST(const vb_snapshot *) expired = {0};
    for (size_t i = 0; i < before->snapshot_count; i++)
        if (!vb_metadata_snapshot(after, before->snapshots[i]->id))
            VB_TRY_ALLOC(VB_PUSH(garbage->arena, &expired, before->snapshots[i]), error);
    if (expired.count == 0)
        return VB_OK;
    territory own;
    VB_TRY(find_territory(&own, garbage, after, error));

    /* The retained manifests come first, so that all that are found later are dead. */
    vb_reach reach = reach_for(garbage, ignore_path, &own);
    VB_TRY(vb_reach_snapshots(&reach, after->snapshots, after->snapshot_count, error));
    size_t retained = reach.manifests.count;
    reach.visit = add_if_own;
    reach.skips_missing = true;
    VB_TRY(vb_reach_snapshots(&reach, expired.items, expired.count, error));
    bool files_live_on;
    VB_TRY(all_live_on(&files_live_on, garbage->arena, before, after, expired.count, error));
    size_t to_read = files_live_on ? 0 : reach.manifests.count - retained;
    VB_TRY(vb_reach_files(&reach, retained, to_read, error));
    VB_TRY(vb_reach_statistics(&reach, before, error));
    VB_TRY(spare_retained(garbage, &reach, retained, after, error));
    return vb_reach_files(&reach, 0, to_read ? retained : 0, error);
}

/* ---- Deleting ---- */

vb_status vb_garbage_delete(const vb_garbage *garbage, int64_t cutoff_ms, vb_error *error)
{
    const char *paths[DELETED_AT_ONCE];
    size_t total = garbage->files.count;
    for (size_t next = 0; next < total;) {
        VB_TRY(vb_run_report(garbage->run, "deleting files", (int64_t)next, (int64_t)total, error));
        size_t count = 0;
        for (; next < total && count < DELETED_AT_ONCE; next++)
            if (garbage->files.items[next].modified_ms < cutoff_ms)
                paths[count++] = garbage->files.items[next].path;
        VB_TRY(vb_io_remove_many(garbage->io, paths, count, error));
    }
    return VB_OK;
}
