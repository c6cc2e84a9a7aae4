#include "ann/segment_builder.h"

enum {
    LARGEST_CHUNK = 4 << 20,
};

struct vb_ann_batch {
    size_t rows;
    size_t entries;
    double distances;
    uint8_t bytes[]; /* a record for each row, then their entries, whose ordinals are rows */
};

static void release(void *resource)
{
    vb_ann_builder *builder = resource;
    vb_shelf_release(&builder->records);
    vb_shelf_release(&builder->entries);
    vb_arena_release(&builder->encoding_arena);
    vb_arena_release(&builder->arena);
    pthread_mutex_destroy(&builder->lock);
}

vb_status vb_ann_builder_new(vb_ann_builder **out, vb_arena *arena, const vb_ann_model *model,
                             vb_ann_spill spill, const vb_run *run, vb_error *error)
{
    vb_ann_builder *builder = VB_NEW(arena, vb_ann_builder);
    VB_TRY_ALLOC(builder, error);
    *builder = (vb_ann_builder){.model = model, .run = run, .lock = PTHREAD_MUTEX_INITIALIZER};
    VB_TRY_ALLOC(vb_arena_defer(arena, release, builder), error);
    builder->memory = vb_run_memory_limit(run) / 2;
    builder->storeroom = (vb_storeroom){.spill = spill, .room = builder->memory / 2};
    size_t chunk = (size_t)VB_MIN(builder->memory / 32, LARGEST_CHUNK);
    builder->records = vb_shelf_from(&builder->storeroom, vb_record_size(model), chunk);
    builder->entries =
        vb_shelf_from(&builder->storeroom, vb_entry_size(model->codebook.codes), chunk);
    builder->list_sizes = VB_NEW_ARRAY(&builder->arena, uint32_t, model->cells.count);
    builder->reaches = VB_NEW_ARRAY(&builder->arena, float, model->cells.count);
    builder->encoders = VB_NEW_ARRAY(&builder->arena, vb_encoder *, vb_run_threads(run));
    VB_TRY_ALLOC(builder->list_sizes && builder->reaches && builder->encoders, error);
    *out = builder;
    return VB_OK;
}

vb_status vb_ann_builder_note_ordinal(vb_ann_builder *builder, uint32_t ordinal, vb_error *error)
{
    if (ordinal < builder->ordinal_end || ordinal == UINT32_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the ordinals of an index segment must ascend, below %u", UINT32_MAX);
    if (ordinal > builder->ordinal_end || builder->runs.count == 0) {
        vb_ordinal_run run = {ordinal, 0};
        if (builder->runs.count) {
            vb_ordinal_run last = builder->runs.items[builder->runs.count - 1];
            run.row = last.row + (builder->ordinal_end - last.ordinal);
        }
        VB_TRY_ALLOC(VB_PUSH(&builder->arena, &builder->runs, run), error);
    }
    builder->ordinal_end = ordinal + 1;
    return VB_OK;
}

vb_status vb_ann_builder_add_entries(vb_ann_builder *builder, const void *entries, size_t count,
                                     vb_error *error)
{
    for (size_t at = 0; at < count; at++) {
        const vb_entry *entry =
            (const vb_entry *)((const uint8_t *)entries + at * builder->entries.item_size);
        float *reach = &builder->reaches[entry->cell];
        builder->list_sizes[entry->cell]++;
        *reach = VB_MAX(*reach, vb_lengthen(entry->factors >> 16));
    }
    return vb_shelf_append(&builder->entries, entries, count, error);
}

/* NULL if memory has run out. */
static vb_encoder *encoder_for(vb_ann_builder *builder, size_t worker)
{
    if (!builder->encoders[worker]) {
        pthread_mutex_lock(&builder->lock);
        builder->encoders[worker] = vb_encoder_new(&builder->encoding_arena, builder->model);
        pthread_mutex_unlock(&builder->lock);
    }
    return builder->encoders[worker];
}

vb_status vb_ann_builder_encode(vb_ann_batch **out, vb_arena *arena, vb_ann_builder *builder,
                                size_t worker, const float *vectors, size_t count, vb_error *error)
{
    size_t record_size = vb_record_size(builder->model);
    size_t entry_size = vb_entry_size(builder->model->codebook.codes);
    vb_encoder *encoder = encoder_for(builder, worker);
    vb_ann_batch *batch = *out =
        vb_arena_alloc(arena, 1, sizeof *batch + count * (record_size + 2 * entry_size));
    VB_TRY_ALLOC(encoder && batch, error);
    *batch = (vb_ann_batch){.rows = count};
    uint8_t *records = batch->bytes;
    uint8_t *entries = records + count * record_size;
    size_t rounds = vb_divide_up(count, VB_ASSIGN_ROWS);
    for (size_t round = 0; round < rounds; round++) {
        size_t first = count * round / rounds;
        encoder->projector.count = 0;
        for (size_t row = first; row < count * (round + 1) / rounds; row++)
            vb_projector_add(&encoder->projector, vectors + row * builder->model->dimension,
                             (vb_record *)(records + row * record_size));
        batch->entries += vb_encoder_write_entries(entries + batch->entries * entry_size,
                                                   &batch->distances, encoder, (uint32_t)first);
    }
    return VB_OK;
}

vb_status vb_ann_builder_add(vb_ann_builder *builder, vb_ann_batch *batch, const uint32_t *ordinals,
                             vb_error *error)
{
    uint8_t *records = batch->bytes;
    uint8_t *entries = records + batch->rows * builder->records.item_size;
    for (size_t row = 0; row < batch->rows; row++)
        VB_TRY(vb_ann_builder_note_ordinal(builder, ordinals[row], error));
    for (size_t at = 0; at < batch->entries; at++) {
        vb_entry *entry = (vb_entry *)(entries + at * builder->entries.item_size);
        entry->ordinal = ordinals[entry->ordinal];
    }
    builder->drift_sum += batch->distances / builder->model->typical_distance;
    VB_TRY(vb_shelf_append(&builder->records, records, batch->rows, error));
    return vb_ann_builder_add_entries(builder, entries, batch->entries, error);
}
