#include "iceberg/scan/plan.h"

#include <stdlib.h>

#include "base/map.h"
#include "iceberg/scan/deletes.h"
#include "iceberg/scan/manifest_files.h"
#include "iceberg/scan/prune.h"

typedef struct planned_manifest {
    const vb_manifest *listed;
    const vb_partition_spec *spec;
    vb_manifest_files *files;
} planned_manifest;

typedef struct whole_plan {
    vb_plan plan;
    VB_LIST(planned_manifest) manifests; /* those that may hold wanted files, oldest first */
    vb_map manifests_by_path;            /* to vb_manifest_files */
    vb_map files_by_path;                /* to vb_planned_file */
    vb_arena arena;
    atomic_size_t references;
} whole_plan;

/* The count of references changes in a plan that is otherwise constant. */
static whole_plan *whole_of(const vb_plan *plan)
{
    return (whole_plan *)plan;
}

/* ---- Manifests ---- */

static vb_manifest_files *share_files(const vb_plan *previous, const vb_manifest *manifest)
{
    const vb_map_entry *known = previous ? vb_map_find(&whole_of(previous)->manifests_by_path,
                                                       vb_bytes_of_text(manifest->path))
                                         : NULL;
    return known ? vb_manifest_files_share(known->pointer, manifest) : NULL;
}

static vb_status add_manifest(whole_plan *self, const vb_plan_request *request,
                              const vb_manifest *manifest, vb_error *error)
{
    if (manifest->added_files == 0 && manifest->existing_files == 0)
        return VB_OK;
    const vb_partition_spec *spec = vb_metadata_spec(request->metadata, manifest->spec_id);
    if (!spec)
        return VB_FAIL(error, VB_CORRUPT, "%s: the table has no partition spec %d", manifest->path,
                       manifest->spec_id);
    if (manifest->content == VB_MANIFEST_DATA &&
        !vb_manifest_may_match(manifest, spec, request->filter))
        return VB_OK;
    VB_TRY_ALLOC(VB_PUSH(&self->arena, &self->manifests, (planned_manifest){manifest, spec, NULL}),
                 error);
    self->manifests.items[self->manifests.count - 1].files =
        share_files(request->previous, manifest);
    return VB_OK;
}

/* Lists begin with the newest, which is all there is to go by without sequence numbers. */
static int compare_manifests(const void *left, const void *right)
{
    const vb_manifest *a = ((const planned_manifest *)left)->listed;
    const vb_manifest *b = ((const planned_manifest *)right)->listed;
    if (a->sequence_number != b->sequence_number)
        return a->sequence_number < b->sequence_number ? -1 : 1;
    int order = (a > b) - (a < b);
    return a->sequence_number > 0 ? order : -order;
}

typedef struct manifest_loads {
    vb_io *io;
    VB_LIST(planned_manifest *) pending;
} manifest_loads;

static vb_status load_manifest(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    manifest_loads *loads = context;
    planned_manifest *manifest = loads->pending.items[task];
    return vb_manifest_files_load(&manifest->files, loads->io, manifest->listed, manifest->spec,
                                  error);
}

static vb_status load_manifests(whole_plan *self, const vb_run *run, vb_error *error)
{
    planned_manifest *manifests = self->manifests.items;
    manifest_loads loads = {.io = self->plan.io};
    for (size_t i = 0; i < self->manifests.count; i++)
        if (!manifests[i].files)
            VB_TRY_ALLOC(VB_PUSH(&self->arena, &loads.pending, &manifests[i]), error);
    VB_TRY(vb_run_tasks(run, "planning", loads.pending.count, load_manifest, &loads, error));
    for (size_t i = 0; i < self->manifests.count; i++) {
        vb_map_entry *entry = vb_map_entry_for(&self->manifests_by_path, &self->arena,
                                               vb_bytes_of_text(manifests[i].listed->path));
        VB_TRY_ALLOC(entry, error);
        entry->pointer = manifests[i].files;
    }
    return VB_OK;
}

static vb_status find_manifests(whole_plan *self, const vb_plan_request *request, vb_error *error)
{
    vb_manifests listed = {0};
    VB_TRY(vb_snapshot_manifests(&listed, &self->arena, self->plan.io, self->plan.snapshot, error));
    for (size_t i = 0; i < listed.count; i++)
        VB_TRY(add_manifest(self, request, &listed.items[i], error));
    if (self->manifests.count)
        qsort(self->manifests.items, self->manifests.count, sizeof *self->manifests.items,
              compare_manifests);
    return load_manifests(self, request->run, error);
}

/* ---- Files ---- */

typedef struct found_file {
    const vb_manifest_entry *entry;
    const vb_partition_spec *spec;
    size_t ordinal;
} found_file;

typedef VB_LIST(found_file) found_files;

static int compare_files(const void *left, const void *right)
{
    const found_file *a = left;
    const found_file *b = right;
    if (a->entry->sequence_number != b->entry->sequence_number)
        return a->entry->sequence_number < b->entry->sequence_number ? -1 : 1;
    return (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

static vb_status find_files(found_files *out, vb_arena *scratch, const whole_plan *self,
                            vb_manifest_content content, const vb_expr *filter, vb_error *error)
{
    bool is_sorted = true;
    for (size_t i = 0; i < self->manifests.count; i++) {
        const planned_manifest *manifest = &self->manifests.items[i];
        size_t count = manifest->listed->content == content ? manifest->files->entries.count : 0;
        for (size_t j = 0; j < count; j++) {
            found_file file = {&manifest->files->entries.items[j], manifest->spec, out->count};
            if (vb_judge_file(&file.entry->file, file.spec, filter) == VB_MATCHES_NONE)
                continue;
            is_sorted &= !out->count || compare_files(&out->items[out->count - 1], &file) < 0;
            VB_TRY_ALLOC(VB_PUSH(scratch, out, file), error);
        }
    }
    if (!is_sorted)
        qsort(out->items, out->count, sizeof *out->items, compare_files);
    return VB_OK;
}

static vb_status plan_deletes(whole_plan *self, vb_planned_file *files, vb_arena *scratch,
                              vb_error *error)
{
    found_files found = {0};
    VB_TRY(find_files(&found, scratch, self, VB_MANIFEST_DELETES, NULL, error));
    vb_indexed_delete *indexed = VB_NEW_ARRAY(&self->arena, vb_indexed_delete, found.count);
    vb_delete_file **deletes = VB_NEW_ARRAY(&self->arena, vb_delete_file *, found.count);
    VB_TRY_ALLOC(indexed && deletes, error);
    for (size_t i = 0; i < found.count; i++) {
        const vb_manifest_entry *entry = found.items[i].entry;
        deletes[i] = &indexed[i].file;
        *deletes[i] = (vb_delete_file){&entry->file, found.items[i].spec, entry->sequence_number};
    }
    self->plan.deletes = deletes;
    self->plan.delete_count = found.count;
    return vb_deletes_assign(files, &self->arena, &self->plan, indexed, found.count, error);
}

static vb_status plan_files(whole_plan *self, vb_arena *scratch, const vb_expr *filter,
                            vb_error *error)
{
    found_files found = {0};
    VB_TRY(find_files(&found, scratch, self, VB_MANIFEST_DATA, filter, error));
    vb_planned_file *files = VB_NEW_ARRAY(&self->arena, vb_planned_file, found.count);
    VB_TRY_ALLOC(files, error);
    for (size_t i = 0; i < found.count; i++) {
        const vb_manifest_entry *entry = found.items[i].entry;
        files[i] = (vb_planned_file){.data = &entry->file,
                                     .spec = found.items[i].spec,
                                     .snapshot_id = entry->snapshot_id,
                                     .sequence_number = entry->sequence_number,
                                     .file_sequence_number = entry->file_sequence_number};
        vb_map_entry *named = vb_map_entry_for(&self->files_by_path, &self->arena,
                                               vb_bytes_of_text(entry->file.path));
        VB_TRY_ALLOC(named, error);
        named->pointer = &files[i];
        if (!VB_CHECKED_ADD(&self->plan.row_count, self->plan.row_count, entry->file.record_count))
            return VB_FAIL(error, VB_CORRUPT, "the row counts overflow at %s", entry->file.path);
    }
    self->plan.files = files;
    self->plan.file_count = found.count;
    return plan_deletes(self, files, scratch, error);
}

/* ---- Plans ---- */

static vb_status make_plan(whole_plan *self, const vb_plan_request *request, vb_error *error)
{
    if (!request->snapshot)
        return VB_OK;
    VB_TRY(find_manifests(self, request, error));
    vb_arena scratch = {0};
    vb_status status = plan_files(self, &scratch, request->filter, error);
    vb_arena_release(&scratch);
    return status;
}

static bool answers(const vb_plan *plan, const vb_plan_request *request, const vb_schema *schema)
{
    return plan && !plan->is_filtered && !request->filter && plan->io == request->io &&
           plan->metadata == request->metadata && plan->snapshot == request->snapshot &&
           plan->schema == schema;
}

vb_status vb_plan_new(const vb_plan **out, const vb_plan_request *request, vb_error *error)
{
    const vb_schema *schema = request->schema ? request->schema : request->metadata->schema;
    if (answers(request->previous, request, schema)) {
        *out = vb_plan_retain(request->previous);
        return VB_OK;
    }
    whole_plan *self = malloc(sizeof *self);
    VB_TRY_ALLOC(self, error);
    *self = (whole_plan){.plan = {.io = request->io,
                                  .metadata = vb_metadata_retain(request->metadata),
                                  .snapshot = request->snapshot,
                                  .schema = schema,
                                  .is_filtered = request->filter != NULL},
                         .references = 1};
    if (make_plan(self, request, error) != VB_OK) {
        vb_plan_release(&self->plan);
        return vb_failure(error);
    }
    *out = &self->plan;
    return VB_OK;
}

const vb_plan *vb_plan_retain(const vb_plan *plan)
{
    atomic_fetch_add(&whole_of(plan)->references, 1);
    return plan;
}

void vb_plan_release(const vb_plan *plan)
{
    whole_plan *self = whole_of(plan);
    if (!self || atomic_fetch_sub(&self->references, 1) != 1)
        return;
    for (size_t i = 0; i < self->manifests.count; i++)
        vb_shared_release(self->manifests.items[i].files);
    vb_arena_release(&self->arena);
    vb_metadata_release(plan->metadata);
    free(self);
}

static void release_held(void *plan)
{
    vb_plan_release(plan);
}

bool vb_plan_hold(vb_arena *arena, const vb_plan *plan)
{
    return vb_arena_defer(arena, release_held, whole_of(vb_plan_retain(plan)));
}

const vb_planned_file *vb_plan_find(const vb_plan *plan, const char *path)
{
    const vb_map_entry *found = vb_map_find(&whole_of(plan)->files_by_path, vb_bytes_of_text(path));
    return found ? found->pointer : NULL;
}

vb_status vb_plan_new_in(const vb_plan **out, vb_arena *arena, const vb_plan_request *request,
                         vb_error *error)
{
    VB_TRY(vb_plan_new(out, request, error));
    const bool held = vb_plan_hold(arena, *out);
    vb_plan_release(*out);
    return held ? VB_OK : VB_FAIL_MEMORY(error);
}

const vb_schema *vb_plan_schema_with(const vb_plan *plan, int32_t field_id)
{
    if (vb_field_by_id(&plan->schema->root, field_id))
        return plan->schema;
    for (size_t i = plan->metadata->schema_count; i-- > 0;)
        if (vb_field_by_id(&plan->metadata->schemas[i].root, field_id))
            return &plan->metadata->schemas[i];
    return NULL;
}
