#include "vector/segment_writer.h"

#include "base/pipeline.h"
#include "vector/index_blob.h"
#include "vector/spill.h"
#include "vector/survey.h"

enum {
    BLOB_ALIGNMENT = 64,
    MEMORY_FOR_A_BATCH = 64, /* times its vectors' size */
};

bool vb_segment_maps_column(const vb_schema *schema, const vb_vector_definition *definition,
                            const vb_field *column)
{
    bool is_mapped = column->id == definition->field->id;
    for (size_t i = 0; i < schema->identifier_count; i++)
        is_mapped |= column->id == schema->identifier_ids[i];
    return is_mapped;
}

vb_status vb_segment_partition(const char **out, vb_arena *arena,
                               const vb_vector_definition *definition,
                               const vb_partition_spec *spec, const vb_data_file *file,
                               vb_error *error)
{
    *out = NULL;
    if (!definition->by_partition)
        return VB_OK;
    vb_buffer path = {0};
    vb_partition_write_path(&path, spec, file->partition);
    *out = vb_buffer_finish(&path, arena);
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

struct vb_segment_writer {
    vb_arena *arena;
    vb_segment_writer_options options;
    const vb_ann_algorithm *algorithm;
    vb_ann_builder *builder;
    vb_file_list files;
    vb_listed_file file; /* that is being added */
    vb_segment_entry entry;
    vb_puffin_writer *puffin;
    vb_blob_ref shard; /* that is being written */
};

vb_status vb_segment_writer_new(vb_segment_writer **out, vb_arena *arena,
                                const vb_segment_writer_options *options, vb_error *error)
{
    vb_segment_writer *writer = VB_NEW(arena, vb_segment_writer);
    VB_TRY_ALLOC(writer, error);
    *writer = (vb_segment_writer){
        .arena = arena, .options = *options, .algorithm = options->model->algorithm};
    vb_ann_spill spill;
    VB_TRY(vb_spill_new(&spill, arena, error));
    *out = writer;
    return writer->algorithm->new_builder(&writer->builder, arena, options->model->ann, spill,
                                          options->run, error);
}

int64_t vb_segment_writer_rows(const vb_segment_writer *writer)
{
    return vb_file_list_rows(&writer->files);
}

static vb_status check_room(const vb_segment_writer *writer, int64_t rows, vb_error *error)
{
    if (rows > VB_MAX_SEGMENT_ROWS - vb_segment_writer_rows(writer))
        return VB_FAIL(error, VB_UNSUPPORTED, "a data file has too many rows to be indexed");
    return VB_OK;
}

struct vb_encoded_rows {
    vb_ann_batch *batch;
    uint32_t *rows; /* which become ordinals */
    size_t count;
    size_t skipped;
};

static vb_status encode_part(vb_encoded_rows **out, vb_arena *arena,
                             const vb_segment_writer *writer, size_t worker,
                             const vb_vectors *vectors, size_t first, size_t count, vb_error *error)
{
    vb_encoded_rows *encoded = *out = VB_NEW(arena, vb_encoded_rows);
    uint32_t *rows = vb_arena_alloc(arena, count, sizeof *rows);
    VB_TRY_ALLOC(encoded && rows, error);
    *encoded = (vb_encoded_rows){.rows = rows, .count = count};
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)vb_vectors_row(vectors, first + i);
    return count == 0 ? VB_OK
                      : writer->algorithm->encode(&encoded->batch, arena, writer->builder, worker,
                                                  vectors->values + first * vectors->dimension,
                                                  count, error);
}

vb_status vb_segment_writer_encode(vb_encoded_rows **out, vb_arena *arena,
                                   const vb_segment_writer *writer, size_t worker,
                                   const vb_vectors *vectors, vb_error *error)
{
    VB_TRY(encode_part(out, arena, writer, worker, vectors, 0, vectors->count, error));
    (*out)->skipped = vectors->skipped;
    return VB_OK;
}

vb_status vb_segment_writer_add_encoded(vb_segment_writer *writer, vb_encoded_rows *encoded,
                                        int64_t first_row, vb_error *error)
{
    writer->file.skipped += (int64_t)encoded->skipped;
    if (encoded->count == 0)
        return VB_OK;
    VB_TRY(check_room(writer, first_row + encoded->rows[encoded->count - 1] + 1, error));
    for (size_t i = 0; i < encoded->count; i++)
        encoded->rows[i] += (uint32_t)(vb_segment_writer_rows(writer) + first_row);
    return writer->algorithm->add(writer->builder, encoded->batch, encoded->rows, error);
}

typedef struct batch_slot {
    vb_arena arena;
    vb_encoded_rows *encoded;
} batch_slot;

typedef struct adding {
    vb_pipeline pipeline;
    vb_segment_writer *writer;
    const vb_vectors *vectors;
    int64_t first_row;
    batch_slot *slots;
} adding;

static vb_status encode_batch(void *context, size_t task, size_t worker, vb_error *error)
{
    const adding *self = context;
    batch_slot *slot = &self->slots[task % self->pipeline.slots];
    size_t first = self->vectors->count * task / self->pipeline.count;
    size_t end = self->vectors->count * (task + 1) / self->pipeline.count;
    vb_arena_reset(&slot->arena);
    return encode_part(&slot->encoded, &slot->arena, self->writer, worker, self->vectors, first,
                       end - first, error);
}

static vb_status add_batch(void *context, size_t task, vb_error *error)
{
    const adding *self = context;
    return vb_segment_writer_add_encoded(
        self->writer, self->slots[task % self->pipeline.slots].encoded, self->first_row, error);
}

vb_status vb_segment_writer_add(vb_segment_writer *writer, const vb_vectors *vectors,
                                int64_t first_row, vb_error *error)
{
    const vb_run *run = writer->options.run;
    size_t batch_size = VB_ANN_BATCH_ROWS * vectors->dimension * sizeof(float);
    size_t slots =
        vb_pipeline_slots(run, vb_run_memory_limit(run) / MEMORY_FOR_A_BATCH / batch_size);
    vb_arena arena = {0};
    adding self = {
        {vb_divide_up(vectors->count, VB_ANN_BATCH_ROWS), slots, encode_batch, add_batch, &self},
        writer,
        vectors,
        first_row,
        VB_NEW_ARRAY(&arena, batch_slot, slots)};
    VB_TRY_ALLOC(self.slots, error);
    writer->file.skipped += (int64_t)vectors->skipped;
    vb_status status = vb_pipeline_run(&self.pipeline, run, error);
    for (size_t i = 0; i < slots; i++)
        vb_arena_release(&self.slots[i].arena);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_segment_writer_add_map(vb_segment_writer *writer, int32_t field_id,
                                    const vb_page_map *map, vb_error *error)
{
    vb_buffer encoded = {0};
    vb_page_map_encode(&encoded, map);
    vb_stored_page_map stored = {field_id, {.size = encoded.size}};
    stored.bytes.data = vb_buffer_finish(&encoded, writer->arena);
    VB_TRY_ALLOC(stored.bytes.data && VB_PUSH(writer->arena, &writer->file.page_maps, stored),
                 error);
    return VB_OK;
}

static vb_status list_file(vb_segment_writer *writer, vb_listed_file file, vb_error *error)
{
    VB_TRY(check_room(writer, file.identity.rows, error));
    file.first_ordinal = vb_file_list_rows(&writer->files);
    VB_TRY_ALLOC(file.identity.path && VB_PUSH(writer->arena, &writer->files, file), error);
    return VB_OK;
}

vb_status vb_segment_writer_end_file(vb_segment_writer *writer, vb_file_identity identity,
                                     vb_error *error)
{
    vb_listed_file file = writer->file;
    writer->file = (vb_listed_file){0};
    file.identity = identity;
    file.identity.path = vb_arena_strdup(writer->arena, identity.path);
    return list_file(writer, file, error);
}

static vb_status list_served_files(vb_ann_merge_input *out, vb_segment_writer *writer,
                                   const vb_merged_segment *input, vb_error *error)
{
    const vb_file_list *files = &input->segment->files;
    vb_ann_range *ranges = VB_NEW_ARRAY(writer->arena, vb_ann_range, files->count);
    VB_TRY_ALLOC(ranges, error);
    *out = (vb_ann_merge_input){.segment = input->segment->ann, .ranges = ranges};
    for (size_t i = 0; i < files->count; i++) {
        const vb_listed_file *file = &files->items[i];
        if (input->live_files[i] == VB_NOT_SERVED)
            continue;
        ranges[out->range_count++] = (vb_ann_range){
            file->first_ordinal, (uint32_t)file->identity.rows, vb_file_list_rows(&writer->files)};
        VB_TRY(list_file(writer, *file, error));
    }
    return VB_OK;
}

vb_status vb_segment_writer_merge(vb_segment_writer *writer, const vb_merged_segment *inputs,
                                  size_t count, vb_error *error)
{
    vb_ann_merge_input *ranges = VB_NEW_ARRAY(writer->arena, vb_ann_merge_input, count);
    VB_TRY_ALLOC(ranges, error);
    for (size_t i = 0; i < count; i++)
        VB_TRY(list_served_files(&ranges[i], writer, &inputs[i], error));
    return writer->algorithm->merge(writer->builder, ranges, count, error);
}

static vb_status begin_shard(vb_segment_writer *writer, vb_error *error)
{
    VB_TRY(vb_new_files_create(&writer->puffin, &writer->shard.file, writer->arena,
                               writer->options.files, error));
    writer->shard.offset = vb_puffin_begin_blob(writer->puffin, BLOB_ALIGNMENT);
    return VB_OK;
}

static vb_status end_shard(vb_segment_writer *writer, vb_error *error)
{
    return vb_index_blob_end(&writer->shard, writer->puffin, writer->algorithm->segment_blob_type,
                             writer->algorithm->segment_version, writer->options.definition, error);
}

static vb_status list_shard(vb_segment_writer *writer, vb_error *error)
{
    VB_TRY_ALLOC(VB_PUSH(writer->options.files->arena, &writer->entry.shards, writer->shard),
                 error);
    return VB_OK;
}

static vb_status write_codes(void *context, vb_bytes bytes, vb_error *error)
{
    vb_segment_writer *writer = context;
    uint64_t written = vb_puffin_position(writer->puffin) - writer->shard.offset;
    if (written >= writer->options.files->store->shard_size) {
        VB_TRY(end_shard(writer, error));
        VB_TRY(vb_puffin_finish(&writer->shard.file_size, writer->puffin, (vb_pairs){0}, error));
        VB_TRY(list_shard(writer, error));
        VB_TRY(begin_shard(writer, error));
    }
    return vb_puffin_append(writer->puffin, bytes, error);
}

static vb_status write_file_list(vb_segment_writer *writer, vb_error *error)
{
    const vb_segment_writer_options *options = &writer->options;
    vb_buffer *bytes = vb_buffer_new(writer->arena);
    VB_TRY_ALLOC(bytes, error);
    vb_file_list_encode(bytes, &writer->files, options->files->store->table_uuid,
                        options->definition->field->id);
    writer->entry.file_list.file = writer->shard.file;
    return vb_index_blob_finish_file(&writer->entry.file_list, writer->puffin,
                                     VB_FILE_LIST_BLOB_TYPE, VB_FILE_LIST_VERSION,
                                     options->definition, bytes, error);
}

static vb_status read_back(vb_segment_writer *writer, vb_error *error)
{
    const vb_segment_writer_options *options = &writer->options;
    vb_segment *segment;
    VB_TRY(vb_segment_open(&segment, options->files->store, &writer->entry,
                           options->definition->field->id, error));
    VB_TRY_ALLOC(vb_shared_give(writer->arena, segment), error);
    VB_TRY(vb_segment_open_codes(segment, options->model, NULL, error));
    return vb_segment_verify(segment, options->run, error);
}

vb_status vb_segment_writer_finish(vb_segment_entry *out, vb_segment_writer *writer,
                                   vb_error *error)
{
    vb_ann_segment_info info;
    VB_TRY(begin_shard(writer, error));
    VB_TRY(writer->algorithm->finish(&info, writer->builder, (vb_ann_sink){write_codes, writer},
                                     error));
    VB_TRY(end_shard(writer, error));
    VB_TRY(write_file_list(writer, error));
    writer->shard.file_size = writer->entry.file_list.file_size;
    VB_TRY(list_shard(writer, error));

    vb_segment_entry *entry = &writer->entry;
    entry->model = *writer->options.model_entry;
    entry->rows = entry->served_rows = vb_segment_writer_rows(writer);
    entry->served_files = (int64_t)writer->files.count;
    entry->vectors = (int64_t)info.rows;
    /* Rows cannot have drifted from a model that was trained on them. */
    entry->drift = writer->options.model_is_new || !(info.drift > 0) ? 1 : VB_MIN(info.drift, 1e6);
    if (info.outgrown && !writer->options.model_is_new)
        entry->stale = "its rows lie far from those that it was trained on";
    VB_TRY(read_back(writer, error));
    *out = *entry;
    return VB_OK;
}
