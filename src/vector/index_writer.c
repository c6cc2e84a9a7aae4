#include "vector/index_writer.h"

#include "iceberg/scan/file_reader.h"
#include "vector/binder.h"
#include "vector/binding.h"
#include "vector/job_json.h"
#include "vector/root_json.h"
#include "vector/segment_writer.h"

/* The encoding of a commit's rows for one index. */
typedef struct delta {
    vb_model_entry model_entry;
    const vb_model *model;     /* NULL if the index has none that can be used */
    vb_segment_writer *writer; /* NULL between segments */
    vb_arena arena;            /* of `writer` */
} delta;

struct vb_index_writer {
    vb_arena *arena;
    vb_arena scratch;
    const vb_metadata *metadata;
    const vb_change *change;
    const vb_index_store *store;
    vb_new_files *segment_files;
    vb_index_binder binder;
    delta *deltas; /* one for each edit of the binder */
    bool has_models;
};

static void release_writer(void *resource)
{
    vb_index_writer *self = resource;
    for (size_t i = 0; i < self->binder.edit_count; i++)
        vb_arena_release(&self->deltas[i].arena);
    vb_arena_release(&self->scratch);
}

vb_status vb_index_writer_new(vb_index_writer **out, vb_arena *arena, vb_io *io,
                              const vb_metadata *metadata, const vb_change *change, vb_error *error)
{
    vb_vector_definitions indexes;
    VB_TRY(vb_vector_definitions_read(&indexes, arena, &metadata->properties, metadata->schema,
                                      error));
    vb_vector_definitions_keep_indexed(&indexes);
    vb_index_writer *self = VB_NEW(arena, vb_index_writer);
    VB_TRY_ALLOC(self, error);
    *self = (vb_index_writer){
        .arena = arena,
        .metadata = metadata,
        .change = change,
        .binder = {.edits = VB_NEW_ARRAY(arena, vb_index_edit, indexes.count),
                   .edit_count = indexes.count},
        .deltas = VB_NEW_ARRAY(arena, delta, indexes.count),
    };
    VB_TRY_ALLOC(self->binder.edits, error);
    VB_TRY_ALLOC(self->deltas && vb_arena_defer(arena, release_writer, self), error);
    for (size_t i = 0; i < indexes.count; i++)
        self->binder.edits[i].definition = indexes.items[i];
    *out = self;
    VB_TRY(vb_new_files_of(&self->segment_files, arena, io, metadata, error));
    self->store = self->segment_files->store;
    return vb_new_files_of(&self->binder.root_files, arena, io, metadata, error);
}

/* An index whose model cannot be read gets no delta: its files are scanned until upkeep mends it.
 */
static vb_status open_models(vb_index_writer *self, vb_error *error)
{
    if (self->has_models || self->binder.edit_count == 0)
        return VB_OK;
    self->has_models = true;
    vb_binding binding =
        vb_binding_to_carry(self->metadata, vb_metadata_head(self->metadata, self->change->branch));
    vb_root root = {0};
    vb_status loaded =
        binding.root ? vb_root_load(&root, self->arena, self->store, binding.root, error) : VB_OK;
    if (vb_failure_is_fatal(loaded))
        return loaded;
    self->binder.known_name = loaded == VB_OK ? binding.root : NULL;
    self->binder.known_root = root;
    for (size_t i = 0; i < self->binder.edit_count; i++) {
        const vb_vector_definition *definition = &self->binder.edits[i].definition;
        const vb_index_entry *index =
            vb_root_find(&root, definition->field->id, definition->generation);
        if (!index || !index->model.type)
            continue;
        const vb_model *model = NULL;
        if (vb_failure_is_fatal(
                vb_model_open(&model, self->store, &index->model, definition, error)))
            return vb_failure(error);
        VB_TRY_ALLOC(!model || vb_shared_give(self->arena, model), error);
        self->deltas[i] = (delta){.model_entry = index->model, .model = model};
    }
    return VB_OK;
}

static vb_status encode(vb_index_writer *self, size_t index, int64_t first_row,
                        const vb_column *rows, vb_error *error)
{
    delta *encoding = &self->deltas[index];
    const vb_vector_definition *definition = &self->binder.edits[index].definition;
    if (!encoding->writer) {
        const vb_segment_writer_options options = {.files = self->segment_files,
                                                   .definition = definition,
                                                   .model_entry = &encoding->model_entry,
                                                   .model = encoding->model,
                                                   .run = self->change->run};
        VB_TRY(vb_segment_writer_new(&encoding->writer, &encoding->arena, &options, error));
    }
    vb_column column;
    vb_vectors vectors;
    VB_TRY(vb_column_by_id(&column, &self->scratch, rows, definition->field->id, error));
    VB_TRY(vb_vectors_of(&vectors, &self->scratch, &column, definition->dimension, error));
    VB_TRY(vb_vectors_keep_usable(&vectors, &self->scratch, definition->metric, error));
    return vb_segment_writer_add(encoding->writer, &vectors, first_row, error);
}

static vb_status observe_rows(void *context, const char *path, int64_t first_row,
                              const vb_column *rows, vb_error *error)
{
    (void)path;
    vb_index_writer *self = context;
    VB_TRY(open_models(self, error));
    for (size_t i = 0; i < self->binder.edit_count; i++) {
        vb_arena_reset(&self->scratch);
        if (self->deltas[i].model)
            VB_TRY(encode(self, i, first_row, rows, error));
    }
    return VB_OK;
}

static vb_status finish_segment(vb_index_writer *self, size_t index, const char *partition,
                                vb_error *error)
{
    delta *encoding = &self->deltas[index];
    vb_segment_entry segment;
    VB_TRY(vb_segment_writer_finish(&segment, encoding->writer, error));
    segment.partition = partition;
    encoding->writer = NULL;
    vb_arena_release(&encoding->arena);
    VB_TRY_ALLOC(VB_PUSH(self->arena, &self->binder.edits[index].outputs, segment), error);
    return VB_OK;
}

static vb_status end_file(vb_index_writer *self, size_t index, const vb_data_file *file,
                          const vb_parquet *parquet, vb_error *error)
{
    vb_segment_writer *writer = self->deltas[index].writer;
    const vb_vector_definition *definition = &self->binder.edits[index].definition;
    const vb_schema *schema = self->metadata->schema;
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const vb_field *column = &schema->root.children[i];
        if (!vb_segment_maps_column(schema, definition, column))
            continue;
        vb_page_map *map;
        VB_TRY(vb_page_map_build(&map, &self->scratch, parquet, column, error));
        VB_TRY(vb_segment_writer_add_map(writer, column->id, map, error));
    }
    VB_TRY(vb_segment_writer_end_file(writer, vb_file_identity_of(file, self->change->snapshot_id),
                                      error));
    const char *partition;
    VB_TRY(vb_segment_partition(&partition, self->arena, definition,
                                vb_metadata_spec(self->metadata, file->spec_id), file, error));
    return partition || vb_segment_writer_rows(writer) >= VB_FULL_SEGMENT_ROWS
               ? finish_segment(self, index, partition, error)
               : VB_OK;
}

static vb_status observe_file(void *context, const vb_data_file *file, vb_error *error)
{
    vb_index_writer *self = context;
    vb_parquet *parquet = NULL;
    for (size_t i = 0; i < self->binder.edit_count; i++) {
        if (!self->deltas[i].writer)
            continue;
        if (!parquet) {
            vb_file *opened;
            VB_TRY(vb_data_file_open(&opened, &self->scratch, self->store->io, file, error));
            VB_TRY(vb_parquet_open(&parquet, &self->scratch, opened, error));
        }
        VB_TRY(end_file(self, i, file, parquet, error));
    }
    vb_arena_reset(&self->scratch);
    return VB_OK;
}

vb_write_observer vb_index_writer_observer(vb_index_writer *writer)
{
    return (vb_write_observer){observe_rows, observe_file, writer};
}

static vb_status finish_segments(vb_index_writer *self, vb_error *error)
{
    for (size_t i = 0; i < self->binder.edit_count; i++) {
        if (self->deltas[i].writer)
            VB_TRY(finish_segment(self, i, NULL, error));
    }
    return VB_OK;
}

vb_status vb_index_writer_export(json_t **out, vb_index_writer *writer, vb_error *error)
{
    VB_TRY(finish_segments(writer, error));
    json_t *all = json_array();
    for (size_t i = 0; i < writer->binder.edit_count; i++) {
        const vb_index_edit *edit = &writer->binder.edits[i];
        for (size_t j = 0; j < edit->outputs.count; j++)
            all = vb_json_push(all, json_pack("{ss so}", "generation", edit->definition.generation,
                                              "segment",
                                              vb_segment_entry_to_json(&edit->outputs.items[j])));
    }
    *out = vb_json_own(writer->arena, all);
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

vb_status vb_index_writer_import(vb_index_writer *writer, const json_t *segments, vb_error *error)
{
    for (size_t i = 0; i < json_array_size(segments); i++) {
        const char *generation;
        json_t *segment;
        VB_TRY(vb_json_unpack(json_array_get(segments, i), error, "{ss so}", "generation",
                              &generation, "segment", &segment));
        for (size_t j = 0; j < writer->binder.edit_count; j++) {
            vb_index_edit *edit = &writer->binder.edits[j];
            if (strcmp(edit->definition.generation, generation) == 0)
                VB_TRY(vb_index_edit_adopt(edit, writer->arena, segment, writer->store, error));
        }
    }
    return VB_OK;
}

static vb_status prepare(void *context, vb_attempt *attempt, vb_error *error)
{
    vb_index_writer *self = context;
    VB_TRY(finish_segments(self, error));
    return vb_index_binder_prepare(&self->binder, attempt, error);
}

static void abort_attempt(void *context)
{
    vb_index_binder_abort(&((vb_index_writer *)context)->binder);
}

vb_participant vb_index_writer_participant(vb_index_writer *writer)
{
    return (vb_participant){prepare, abort_attempt, writer};
}

void vb_index_writer_keep(vb_index_writer *writer)
{
    vb_new_files_keep(writer->segment_files);
    vb_new_files_keep(writer->binder.root_files);
}
