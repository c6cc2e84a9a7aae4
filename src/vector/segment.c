#include "vector/segment.h"

#include "io/local.h"

static vb_status open_model(vb_model *model, vb_arena *scratch, const vb_index_store *store,
                            const vb_model_entry *entry, const vb_vector_definition *definition,
                            vb_error *error)
{
    model->name = vb_arena_strdup(&model->shared.arena, entry->blob.file);
    VB_TRY_ALLOC(model->name, error);
    model->algorithm = vb_ann_find(entry->type);
    if (!model->algorithm || entry->version > model->algorithm->model_version)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: version %d of \"%s\" needs a later Vecberg",
                       model->name, entry->version, entry->type);
    vb_bytes bytes;
    VB_TRY(vb_blob_load(&bytes, scratch, store, &entry->blob, error));
    VB_TRY_AT(model->algorithm->open_model(&model->ann, &model->shared.arena, bytes, error), error,
              "%s", model->name);
    vb_ann_model_info info = model->algorithm->model_info(model->ann);
    if (info.metric != definition->metric || info.dimension != definition->dimension)
        return VB_FAIL(error, VB_CORRUPT, "%s: the model is for another metric or dimension",
                       model->name);
    return VB_OK;
}

vb_status vb_model_open(const vb_model **out, const vb_index_store *store,
                        const vb_model_entry *entry, const vb_vector_definition *definition,
                        vb_error *error)
{
    vb_model *model = VB_NEW_SHARED(vb_model);
    VB_TRY_ALLOC(model, error);
    vb_arena scratch = {0};
    vb_status status = open_model(model, &scratch, store, entry, definition, error);
    vb_arena_release(&scratch);
    *out = vb_shared_if_ok(model, status);
    return status;
}

static vb_status open_segment(vb_segment *segment, const vb_index_store *store,
                              const vb_segment_entry *entry, int32_t field_id, vb_error *error)
{
    vb_arena *arena = &segment->shared.arena;
    segment->name = vb_arena_strdup(arena, vb_segment_name(entry));
    VB_TRY_ALLOC(segment->name, error);
    VB_TRY(vb_index_store_copy(&segment->store, arena, store, error));
    for (size_t i = 0; i < entry->shards.count; i++) {
        vb_blob_ref shard = entry->shards.items[i];
        shard.file = vb_arena_strdup(arena, shard.file);
        VB_TRY_ALLOC(shard.file && VB_PUSH(arena, &segment->shards, shard), error);
    }
    vb_bytes bytes;
    VB_TRY(vb_blob_load(&bytes, arena, store, &entry->file_list, error));
    VB_TRY_AT(
        vb_file_list_decode(&segment->files, arena, bytes, store->table_uuid, field_id, error),
        error, "%s", segment->name);
    const vb_file_list *files = &segment->files;
    segment->first_ordinals = VB_NEW_ARRAY(arena, uint32_t, files->count + 1);
    VB_TRY_ALLOC(segment->first_ordinals, error);
    for (size_t i = 0; i < files->count; i++)
        segment->first_ordinals[i] = files->items[i].first_ordinal;
    segment->first_ordinals[files->count] = vb_file_list_rows(files);
    return VB_OK;
}

vb_status vb_segment_open(vb_segment **out, const vb_index_store *store,
                          const vb_segment_entry *entry, int32_t field_id, vb_error *error)
{
    vb_segment *segment = VB_NEW_SHARED(vb_segment);
    VB_TRY_ALLOC(segment, error);
    vb_status status = open_segment(segment, store, entry, field_id, error);
    *out = vb_shared_if_ok(segment, status);
    return status;
}

static vb_status read_shards(void *context, void *out, uint64_t offset, size_t size,
                             vb_error *error)
{
    const vb_segment *segment = context;
    uint8_t *next = out;
    for (size_t i = 0; size && i < segment->shards.count; i++) {
        const vb_blob_ref *shard = &segment->shards.items[i];
        if (offset >= shard->length) {
            offset -= shard->length;
            continue;
        }
        size_t part = VB_MIN(size, shard->length - offset);
        VB_TRY(vb_blob_read(next, &segment->store, shard, offset, part, error));
        next += part;
        size -= part;
        offset = 0;
    }
    return VB_OK;
}

typedef struct shard_wave {
    vb_arena arena;
    VB_LIST(vb_read) reads;
    const vb_blob_ref *shard; /* of the last read */
} shard_wave;

static void close_file(void *file)
{
    vb_file_close(file);
}

static vb_status add_to_wave(shard_wave *wave, const vb_index_store *store,
                             const vb_blob_ref *shard, vb_read read, vb_error *error)
{
    if (shard == wave->shard) {
        read.file = wave->reads.items[wave->reads.count - 1].file;
    } else {
        const char *path = vb_index_store_path(&wave->arena, store, shard->file);
        VB_TRY_ALLOC(path, error);
        VB_TRY(vb_io_open_sized(&read.file, store->io, path, shard->file_size, error));
        VB_TRY_ALLOC(vb_arena_defer(&wave->arena, close_file, read.file), error);
    }
    wave->shard = shard;
    VB_TRY_ALLOC(VB_PUSH(&wave->arena, &wave->reads, read), error);
    return VB_OK;
}

static vb_status split_by_shards(shard_wave *wave, vb_ann_read read, vb_error *error)
{
    const vb_segment *segment = read.context;
    for (size_t i = 0; read.size && i < segment->shards.count; i++) {
        const vb_blob_ref *shard = &segment->shards.items[i];
        uint64_t skipped = VB_MIN(read.offset, shard->length);
        vb_read part = {NULL, shard->offset + skipped, VB_MIN(read.size, shard->length - skipped),
                        read.out};
        if (part.size)
            VB_TRY(add_to_wave(wave, &segment->store, shard, part, error));
        read = (vb_ann_read){read.context, (uint8_t *)read.out + part.size, read.offset - skipped,
                             read.size - part.size};
    }
    return VB_OK;
}

/* If this fails, the index reads each range alone, which also tries the replica. */
static vb_status read_wave(const vb_ann_read *reads, size_t count, vb_error *error)
{
    shard_wave wave = {0};
    vb_status status = VB_OK;
    for (size_t i = 0; status == VB_OK && i < count; i++)
        status = split_by_shards(&wave, reads[i], error);
    if (status == VB_OK)
        status = vb_file_read_many(wave.reads.items, wave.reads.count, error);
    vb_arena_release(&wave.arena);
    return status;
}

static void release_budget(void *budget)
{
    vb_cache_budget_release(budget);
}

vb_status vb_segment_open_codes(vb_segment *segment, const vb_model *model, vb_cache_budget *budget,
                                vb_error *error)
{
    vb_arena *arena = &segment->shared.arena;
    VB_TRY_ALLOC(vb_shared_give(arena, vb_shared_retain(model)), error);
    VB_TRY_ALLOC(!budget || vb_arena_defer(arena, release_budget, vb_cache_budget_retain(budget)),
                 error);
    vb_ann_source source = {.read = read_shards,
                            .context = segment,
                            .budget = budget ? &budget->left : &segment->no_budget,
                            .read_many = vb_local_path(segment->store.folder) ? NULL : read_wave};
    for (size_t i = 0; i < segment->shards.count; i++)
        source.size += segment->shards.items[i].length;
    const vb_ann_segment *ann;
    VB_TRY_AT(model->algorithm->open_segment(&ann, arena, model->ann, source, error), error, "%s",
              segment->name);
    if (model->algorithm->segment_info(ann).ordinal_end > vb_file_list_rows(&segment->files))
        return VB_FAIL(error, VB_CORRUPT, "%s: it has codes for rows that its files lack",
                       segment->name);
    segment->model = model;
    segment->ann = ann;
    return VB_OK;
}

vb_status vb_segment_verify(const vb_segment *segment, const vb_run *run, vb_error *error)
{
    VB_TRY_AT(segment->model->algorithm->verify(segment->ann, false, run, error), error, "%s",
              segment->name);
    return VB_OK;
}
