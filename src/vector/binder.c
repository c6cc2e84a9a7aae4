#include "vector/binder.h"

#include <inttypes.h>

#include "base/map.h"
#include "vector/survey.h"

/* One attempt's work. */
typedef struct rebase {
    const vb_index_binder *binder;
    vb_attempt *attempt;
    vb_arena *arena;
    const vb_index_store *store;
    vb_binding inherited;
    vb_root parent_root;
    VB_LIST(vb_file_identity) live_files; /* of the new snapshot; listed only if needed */
    bool has_live_files;
} rebase;

static size_t count_data_files(const vb_data_files *files)
{
    size_t count = 0;
    for (size_t i = 0; i < files->count; i++)
        count += files->items[i].content == VB_CONTENT_DATA;
    return count;
}

static const vb_index_edit *edit_of(const vb_index_binder *binder,
                                    const vb_vector_definition *definition)
{
    for (size_t i = 0; i < binder->edit_count; i++) {
        const vb_vector_definition *edited = &binder->edits[i].definition;
        if (edited->field->id == definition->field->id &&
            strcmp(edited->generation, definition->generation) == 0)
            return &binder->edits[i];
    }
    return NULL;
}

static vb_status create_definition(vb_vector_definitions *definitions, vb_attempt *attempt,
                                   const vb_vector_definition *created, vb_error *error)
{
    const vb_vector_definition *present = vb_vector_definition_of(definitions, created->field->id);
    if (!vb_field_by_id(&attempt->metadata->schema->root, created->field->id) ||
        (present && present->dimension != created->dimension))
        return VB_FAIL(error, VB_CONFLICT, "\"%s\" was dropped or changed while it was indexed",
                       created->field->name);
    if (present)
        definitions->items[present - definitions->items] = *created;
    else
        VB_TRY_ALLOC(VB_PUSH(attempt->arena, definitions, *created), error);
    return vb_vector_definition_write(&attempt->properties, attempt->arena, created, error);
}

/* The indexes that the table has once this commit has landed. */
static vb_status list_indexes(vb_vector_definitions *out, const vb_index_binder *binder,
                              vb_attempt *attempt, vb_error *error)
{
    const vb_metadata *metadata = attempt->metadata;
    VB_TRY(vb_vector_definitions_read(out, attempt->arena, &metadata->properties, metadata->schema,
                                      error));
    for (size_t i = 0; i < binder->edit_count; i++) {
        if (binder->edits[i].creates)
            VB_TRY(create_definition(out, attempt, &binder->edits[i].definition, error));
    }
    vb_vector_definitions_keep_indexed(out);
    return VB_OK;
}

static vb_status list_live_files(rebase *self, vb_error *error)
{
    if (self->has_live_files)
        return VB_OK;
    self->has_live_files = true;
    const vb_change *change = self->attempt->change;
    const vb_plan_request request = {.io = self->attempt->io,
                                     .metadata = self->attempt->metadata,
                                     .snapshot = self->attempt->parent,
                                     .run = change->run};
    const vb_plan *plan;
    VB_TRY(vb_plan_new_in(&plan, self->arena, &request, error));

    vb_map removed = {0};
    for (size_t i = 0; i < change->removed.count; i++)
        VB_TRY_ALLOC(vb_map_entry_for(&removed, self->arena,
                                      vb_bytes_of_text(change->removed.items[i].path)),
                     error);
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_planned_file *file = &plan->files[i];
        if (!vb_map_find(&removed, vb_bytes_of_text(file->data->path)))
            VB_TRY_ALLOC(VB_PUSH(self->arena, &self->live_files,
                                 vb_file_identity_of(file->data, file->snapshot_id)),
                         error);
    }
    for (size_t i = 0; i < change->added.count; i++) {
        const vb_data_file *file = &change->added.items[i];
        if (file->content == VB_CONTENT_DATA)
            VB_TRY_ALLOC(VB_PUSH(self->arena, &self->live_files,
                                 vb_file_identity_of(file, change->snapshot_id)),
                         error);
    }
    return VB_OK;
}

/* Drops the segments that serve no live file, or are lost, and counts what the others serve. */
static vb_status recount(vb_index_entry *index, rebase *self,
                         const vb_vector_definition *definition, vb_error *error)
{
    VB_TRY(list_live_files(self, error));
    const vb_survey_options options = {.store = self->store, .definition = definition};
    vb_survey survey;
    VB_TRY(vb_survey_index(&survey, self->arena, index, self->live_files.items,
                           self->live_files.count, &options, error));
    index->segments = (vb_segment_entries){0};
    for (size_t i = 0; i < survey.segment_count; i++) {
        const vb_surveyed_segment *surveyed = &survey.segments[i];
        if (surveyed->entry.served_files && !vb_blob_is_lost(surveyed->problem.status))
            VB_TRY_ALLOC(VB_PUSH(self->arena, &index->segments, surveyed->entry), error);
    }
    return VB_OK;
}

/* Whether the parent's counts still hold, and the outputs cover just what the commit adds. That is
 * so for the usual append, which then need not read the table's manifests. */
static bool only_adds(const rebase *self, const vb_index_edit *edit)
{
    const vb_change *change = self->attempt->change;
    int64_t encoded_files = 0;
    for (size_t i = 0; edit && i < edit->outputs.count; i++)
        encoded_files += edit->outputs.items[i].served_files;
    return !self->binder->is_job && self->inherited.declared_by == self->attempt->parent &&
           count_data_files(&change->removed) == 0 &&
           (encoded_files == 0 || (size_t)encoded_files == count_data_files(&change->added));
}

/* Clean-up may have deleted a model that the parent's root no longer names. */
static bool is_model_safe(const vb_model_entry *model, const vb_index_entry *parent,
                          const vb_index_edit *edit)
{
    bool is_safe = vb_model_is(model, &edit->new_model) || vb_model_is(model, &parent->model);
    for (size_t i = 0; !is_safe && i < parent->segments.count; i++)
        is_safe = vb_model_is(model, &parent->segments.items[i].model);
    return is_safe;
}

static bool survives(vb_segment_entry *segment, const vb_index_edit *edit)
{
    for (size_t i = 0; i < edit->inputs.count; i++) {
        if (strcmp(edit->inputs.items[i], vb_segment_name(segment)) == 0)
            return false;
    }
    for (size_t i = 0; i < edit->stale_marks.count; i++) {
        if (strcmp(edit->stale_marks.items[i].key, vb_segment_name(segment)) == 0)
            segment->stale = edit->stale_marks.items[i].value;
    }
    return true;
}

static vb_status replay(vb_index_entry *out, rebase *self, const vb_vector_definition *definition,
                        vb_error *error)
{
    static const vb_index_entry no_index;
    const vb_index_edit *edit = edit_of(self->binder, definition);
    const vb_index_entry *parent =
        vb_root_find(&self->parent_root, definition->field->id, definition->generation);
    parent = parent ? parent : &no_index;
    *out =
        (vb_index_entry){definition->field->id, definition->generation,
                         .model = edit && edit->replaces_model ? edit->new_model : parent->model};
    for (size_t i = 0; i < parent->segments.count; i++) {
        vb_segment_entry segment = parent->segments.items[i];
        if (!edit || survives(&segment, edit))
            VB_TRY_ALLOC(VB_PUSH(self->arena, &out->segments, segment), error);
    }
    for (size_t i = 0; edit && i < edit->outputs.count; i++) {
        if (is_model_safe(&edit->outputs.items[i].model, parent, edit))
            VB_TRY_ALLOC(VB_PUSH(self->arena, &out->segments, edit->outputs.items[i]), error);
    }
    return only_adds(self, edit) ? VB_OK : recount(out, self, definition, error);
}

/* For people: what the searchable segments of the least covered index serve. */
static vb_status write_covers(vb_attempt *attempt, const vb_root *root, vb_error *error)
{
    int64_t least_files = 0;
    int64_t least_rows = 0;
    for (size_t i = 0; i < root->count; i++) {
        int64_t files = 0;
        int64_t rows = 0;
        for (size_t j = 0; j < root->items[i].segments.count; j++) {
            const vb_segment_entry *segment = &root->items[i].segments.items[j];
            files += segment->stale ? 0 : segment->served_files;
            rows += segment->stale ? 0 : segment->served_rows;
        }
        least_files = i ? VB_MIN(least_files, files) : files;
        least_rows = i ? VB_MIN(least_rows, rows) : rows;
    }
    const char *covers =
        vb_arena_format(attempt->arena, "files=%" PRId64 ",rows=%" PRId64, least_files, least_rows);
    VB_TRY_ALLOC(covers, error);
    return vb_properties_set(&attempt->summary, attempt->arena, VB_INDEX_COVERS_KEY, covers, error);
}

static vb_status bind(vb_attempt *attempt, vb_binding binding, vb_error *error)
{
    const char *branch = attempt->change->branch;
    VB_TRY(vb_binding_write(&attempt->summary, attempt->arena, binding, error));
    return branch && strcmp(branch, VB_MAIN_BRANCH) != 0
               ? VB_OK
               : vb_binding_write(&attempt->properties, attempt->arena, binding, error);
}

static vb_status publish(rebase *self, const vb_root *root, bool parent_is_lost, vb_error *error)
{
    vb_attempt *attempt = self->attempt;
    const vb_change *change = attempt->change;
    bool has_changed = parent_is_lost;
    if (!has_changed)
        VB_TRY(vb_roots_differ(&has_changed, &self->parent_root, root, error));
    if (!has_changed && !self->inherited.root)
        return VB_OK;

    if (self->binder->is_job && (has_changed || self->inherited.declared_by != attempt->parent))
        attempt->needs_snapshot = true;
    if (!attempt->needs_snapshot && !change->added.count && !change->removed.count)
        return VB_OK;

    vb_binding binding = self->inherited;
    if (has_changed) {
        binding.version = VB_MAX(binding.version, vb_binding_latest(attempt->metadata).version) + 1;
        VB_TRY(vb_root_store(&binding.root, self->binder->root_files, root, change->snapshot_id,
                             attempt->sequence_number, error));
    }
    VB_TRY(write_covers(attempt, root, error));
    return bind(attempt, binding, error);
}

static vb_status load_parent_root(rebase *self, vb_error *error)
{
    const vb_index_binder *binder = self->binder;
    const char *name = self->inherited.root;
    if (!name)
        return VB_OK;
    if (!binder->known_name || strcmp(name, binder->known_name) != 0)
        return vb_root_load(&self->parent_root, self->arena, self->store, name, error);
    self->parent_root = binder->known_root;
    return VB_OK;
}

vb_status vb_index_binder_prepare(void *binder, vb_attempt *attempt, vb_error *error)
{
    rebase self = {.binder = binder, .attempt = attempt, .arena = attempt->arena};
    vb_vector_definitions indexes;
    VB_TRY(list_indexes(&indexes, binder, attempt, error));
    if (indexes.count == 0)
        return VB_OK;
    self.store = self.binder->root_files->store;
    self.inherited = vb_binding_to_carry(attempt->metadata, attempt->parent);

    vb_status loaded = load_parent_root(&self, error);
    if (loaded != VB_OK && !vb_blob_is_lost(loaded)) {
        if (vb_failure_is_fatal(loaded) || (self.binder->is_job && loaded != VB_UNSUPPORTED))
            return loaded;
        /* Others may be able to read that root, so a write passes it on, and forgoes its delta. */
        if (!self.binder->is_job)
            return bind(attempt, self.inherited, error);
    }

    vb_root root = {0};
    for (size_t i = 0; i < indexes.count; i++) {
        vb_index_entry index;
        VB_TRY(replay(&index, &self, &indexes.items[i], error));
        if (index.model.type || index.segments.count)
            VB_TRY_ALLOC(VB_PUSH(self.arena, &root, index), error);
    }
    return publish(&self, &root, loaded != VB_OK, error);
}

void vb_index_binder_abort(void *binder)
{
    vb_new_files_remove(((vb_index_binder *)binder)->root_files);
}
