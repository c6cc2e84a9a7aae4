#include "iceberg/maintain/reach.h"

#include <pthread.h>

typedef struct walk {
    vb_reach *reach;
    pthread_mutex_t lock; /* over `reach` and its visitor */
    const vb_snapshot *const *snapshots;
    const vb_manifest *manifests;
} walk;

static vb_status visit_statistics(vb_reach *reach, const json_t *files, vb_error *error)
{
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = NULL;
        VB_TRY(vb_json_unpack(json_array_get(files, i), error, "{ss}", "statistics-path", &path));
        VB_TRY(reach->visit(reach->context, path, error));
    }
    return VB_OK;
}

static vb_status visit_versions(vb_reach *reach, const vb_metadata *metadata, vb_error *error)
{
    VB_TRY(reach->visit(reach->context, metadata->file, error));
    for (size_t i = 0; i < metadata->metadata_log.count; i++)
        VB_TRY(reach->visit(reach->context, metadata->metadata_log.items[i].file, error));
    return VB_OK;
}

vb_status vb_reach_statistics(vb_reach *reach, const vb_metadata *metadata, vb_error *error)
{
    VB_TRY(visit_statistics(reach, vb_metadata_member(metadata, "statistics"), error));
    return visit_statistics(reach, vb_metadata_member(metadata, "partition-statistics"), error);
}

static vb_status forgive_missing(const vb_reach *reach, vb_status status)
{
    return status == VB_NOT_FOUND && reach->skips_missing ? VB_OK : status;
}

static vb_status note_manifests(vb_reach *reach, const vb_snapshot *snapshot,
                                const vb_manifests *manifests, vb_error *error)
{
    if (snapshot->manifest_list)
        VB_TRY(reach->visit(reach->context, snapshot->manifest_list, error));
    for (size_t i = 0; i < manifests->count; i++) {
        vb_manifest manifest = manifests->items[i];
        if (manifest.key_metadata.data)
            return VB_FAIL(error, VB_UNSUPPORTED, "%s: encryption is not supported", manifest.path);
        vb_map_entry *known =
            vb_map_entry_for(&reach->known, reach->arena, vb_bytes_of_text(manifest.path));
        VB_TRY_ALLOC(known, error);
        if (known->number++)
            continue;
        manifest.path = (const char *)known->key.data;
        manifest.partitions = NULL;
        manifest.partition_count = 0;
        VB_TRY_ALLOC(VB_PUSH(reach->arena, &reach->manifests, manifest), error);
        VB_TRY(reach->visit(reach->context, manifest.path, error));
    }
    return VB_OK;
}

static vb_status read_list(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    walk *self = context;
    const vb_snapshot *snapshot = self->snapshots[task];
    vb_arena arena = {0};
    vb_manifests manifests = {0};
    vb_status status = forgive_missing(
        self->reach, vb_snapshot_manifests(&manifests, &arena, self->reach->io, snapshot, error));
    if (status == VB_OK) {
        pthread_mutex_lock(&self->lock);
        status = note_manifests(self->reach, snapshot, &manifests, error);
        pthread_mutex_unlock(&self->lock);
    }
    vb_arena_release(&arena);
    return status;
}

vb_status vb_reach_snapshots(vb_reach *reach, const vb_snapshot *const *snapshots, size_t count,
                             vb_error *error)
{
    walk self = {.reach = reach, .lock = PTHREAD_MUTEX_INITIALIZER, .snapshots = snapshots};
    return vb_run_tasks(reach->run, "reading manifest lists", count, read_list, &self, error);
}

static vb_status visit_entry(void *context, const vb_manifest_entry *entry, vb_error *error)
{
    walk *self = context;
    pthread_mutex_lock(&self->lock);
    vb_status status = self->reach->visit(self->reach->context, entry->file.path, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static vb_status read_manifest(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    walk *self = context;
    const vb_manifest_read_options paths_only = {.live_only = true, .select_metrics = true};
    return forgive_missing(self->reach, vb_manifest_visit(self->reach->io, &self->manifests[task],
                                                          &paths_only, visit_entry, self, error));
}

vb_status vb_reach_files(vb_reach *reach, size_t first, size_t count, vb_error *error)
{
    if (count == 0)
        return VB_OK;
    walk self = {.reach = reach,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .manifests = reach->manifests.items + first};
    return vb_run_tasks(reach->run, "reading manifests", count, read_manifest, &self, error);
}

vb_status vb_reach_all(vb_reach *reach, const vb_metadata *metadata, vb_error *error)
{
    VB_TRY(visit_versions(reach, metadata, error));
    VB_TRY(vb_reach_statistics(reach, metadata, error));
    VB_TRY(vb_reach_snapshots(reach, metadata->snapshots, metadata->snapshot_count, error));
    return vb_reach_files(reach, 0, reach->manifests.count, error);
}
