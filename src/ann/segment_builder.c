#include "ann/segment_builder.h"

#include <math.h>

#include "ann/encode.h"

enum {
    LARGEST_CHUNK = 4 << 20,
    TASKS_PER_WORKER = 8, /* in one round of threads, at most */
};

typedef struct encoder {
    vb_projector projector;
    vb_assigner assigner;
    vb_matrix projected;
    float tails[VB_ASSIGN_ROWS];
} encoder;

/* What one task made, until it is shelved in order. */
typedef struct harvest {
    uint8_t *records;
    uint8_t *entries;
    size_t entry_count;
    double distances;
} harvest;

typedef struct vb_encoding {

    vb_atlas atlas;
    encoder **encoders;
    harvest *harvests;
    size_t most_tasks;
    const float *vectors; /* of this round */
    const uint32_t *ordinals;
    size_t count;
    size_t task_rows;
} vb_encoding;

static void release(void *resource)
{
    vb_ann_builder *builder = resource;
    vb_shelf_release(&builder->records);
    vb_shelf_release(&builder->entries);
    vb_arena_release(&builder->arena);
}

vb_status vb_ann_builder_new(vb_ann_builder **out, vb_arena *arena, const vb_ann_model *model,
                             vb_ann_spill spill, const vb_run *run, vb_error *error)
{
    vb_ann_builder *builder = VB_NEW(arena, vb_ann_builder);
    VB_TRY_ALLOC(builder && vb_arena_defer(arena, release, builder), error);
    builder->model = model;
    builder->run = run;
    builder->memory = vb_run_memory_limit(run) / 2;
    builder->storeroom = (vb_storeroom){.spill = spill, .room = builder->memory / 2};
    size_t chunk = (size_t)VB_MIN(builder->memory / 32, LARGEST_CHUNK);
    builder->records = vb_shelf_from(&builder->storeroom, vb_record_size(model), chunk);
    builder->entries =
        vb_shelf_from(&builder->storeroom, vb_entry_size(model->codebook.codes), chunk);
    builder->list_sizes = VB_NEW_ARRAY(&builder->arena, uint32_t, model->cells.count);
    builder->reaches = VB_NEW_ARRAY(&builder->arena, float, model->cells.count);
    VB_TRY_ALLOC(builder->list_sizes && builder->reaches, error);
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

static bool start_encoding(vb_ann_builder *builder)
{
    vb_arena *arena = &builder->arena;
    size_t workers = vb_run_threads(builder->run);
    size_t task_size =
        VB_ASSIGN_ROWS * (builder->records.item_size + 2 * builder->entries.item_size);
    vb_encoding *encoding = VB_NEW(arena, vb_encoding);
    if (!encoding)
        return false;
    encoding->most_tasks =
        (size_t)VB_CLAMP(builder->memory / 16 / task_size, 1, TASKS_PER_WORKER * workers);
    encoding->encoders = VB_NEW_ARRAY(arena, encoder *, workers);
    encoding->harvests = VB_NEW_ARRAY(arena, harvest, encoding->most_tasks);
    if (!encoding->encoders || !encoding->harvests ||

        !vb_atlas_init(&encoding->atlas, arena, builder->model))
        return false;
    builder->encoding = encoding;
    return true;
}

static encoder *new_encoder(vb_arena *arena, const vb_ann_model *model)
{
    encoder *made = VB_NEW(arena, encoder);
    bool ready = made && vb_projector_init(&made->projector, arena, model) &&
                 vb_assigner_init(&made->assigner, arena, &model->cells) &&
                 vb_matrix_init(&made->projected, arena, VB_ASSIGN_ROWS, model->width);
    return ready ? made : NULL;
}

static bool equip(vb_ann_builder *builder, size_t tasks)
{
    vb_encoding *encoding = builder->encoding;
    vb_arena *arena = &builder->arena;
    for (size_t worker = 0; worker < VB_MIN(tasks, vb_run_threads(builder->run)); worker++) {
        if (!encoding->encoders[worker])
            encoding->encoders[worker] = new_encoder(arena, builder->model);
        if (!encoding->encoders[worker])
            return false;
    }
    for (harvest *crop = encoding->harvests; crop < encoding->harvests + tasks; crop++) {
        if (!crop->entries) {
            crop->records = vb_arena_alloc(arena, VB_ASSIGN_ROWS, builder->records.item_size);
            crop->entries = vb_arena_alloc(arena, 2 * VB_ASSIGN_ROWS, builder->entries.item_size);
        }
        if (!crop->records || !crop->entries)
            return false;
    }
    return true;
}

static void add_entry(harvest *crop, const vb_atlas *atlas, const vb_residual *residual, float tail,
                      uint32_t ordinal)
{
    size_t size = vb_entry_size(atlas->model->codebook.codes);
    vb_entry *entry = (vb_entry *)(crop->entries + crop->entry_count++ * size);
    vb_entry_from(entry, atlas, residual, tail);
    entry->ordinal = ordinal;
}

static vb_status encode_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    const vb_encoding *encoding = context;
    const vb_atlas *atlas = &encoding->atlas;
    encoder *own = encoding->encoders[worker];
    harvest crop = {encoding->harvests[task].records, encoding->harvests[task].entries, 0, 0};
    size_t first = task * encoding->task_rows;
    size_t count = VB_MIN(encoding->count - first, encoding->task_rows);
    const float *vectors[VB_ASSIGN_ROWS] = {0};
    for (size_t row = 0; row < count; row++)
        vectors[row] = encoding->vectors + (first + row) * atlas->model->dimension;
    vb_project(&own->projector, &own->projected, 0, own->tails, crop.records, vectors, count);
    const vb_least *least = vb_assign(&own->assigner, own->projected.rows, count);

    float most = atlas->model->second_loss;
    for (size_t row = 0; row < count; row++) {
        uint32_t cell = least[row].columns[vb_least_place(&least[row])];
        vb_residual residual;
        vb_residual_from(&residual, atlas, own->projected.rows[row], cell);
        add_entry(&crop, atlas, &residual, own->tails[row], encoding->ordinals[first + row]);
        crop.distances +=
            sqrtf(residual.length * residual.length + own->tails[row] * own->tails[row]);
        if (vb_second_cell(&cell, atlas, &least[row], &residual, most) < most) {
            vb_residual_from(&residual, atlas, own->projected.rows[row], cell);
            add_entry(&crop, atlas, &residual, own->tails[row], encoding->ordinals[first + row]);
        }
    }
    encoding->harvests[task] = crop;
    return VB_OK;
}

static vb_status encode_round(vb_ann_builder *builder, vb_error *error)
{
    vb_encoding *encoding = builder->encoding;
    vb_run run = vb_ann_builder_quiet_run(builder);
    size_t tasks = vb_divide_up(encoding->count, VB_ASSIGN_ROWS);
    if (tasks > 1) /* so that threads finish together */
        tasks = VB_MIN(vb_round_up(tasks, (size_t)run.threads), encoding->most_tasks);
    encoding->task_rows = VB_MAX(vb_divide_up(encoding->count, VB_MAX(tasks, 1)), 1);
    tasks = vb_divide_up(encoding->count, encoding->task_rows);
    VB_TRY_ALLOC(equip(builder, tasks), error);
    VB_TRY(vb_run_tasks(&run, "", tasks, encode_task, encoding, error));
    for (size_t task = 0; task < tasks; task++) {
        const harvest *crop = &encoding->harvests[task];
        size_t rows = VB_MIN(encoding->count - task * encoding->task_rows, encoding->task_rows);
        VB_TRY(vb_shelf_append(&builder->records, crop->records, rows, error));
        VB_TRY(vb_ann_builder_add_entries(builder, crop->entries, crop->entry_count, error));
        builder->drift_sum += crop->distances / builder->model->typical_distance;
    }
    return VB_OK;
}

vb_status vb_ann_builder_add(vb_ann_builder *builder, const float *vectors,
                             const uint32_t *ordinals, size_t count, vb_error *error)
{
    for (size_t row = 0; row < count; row++)
        VB_TRY(vb_ann_builder_note_ordinal(builder, ordinals[row], error));
    VB_TRY_ALLOC(builder->encoding || count == 0 || start_encoding(builder), error);
    vb_encoding *encoding = builder->encoding;
    for (size_t done = 0; done < count; done += encoding->count) {
        encoding->vectors = vectors + done * builder->model->dimension;
        encoding->ordinals = ordinals + done;
        encoding->count = VB_MIN(count - done, encoding->most_tasks * VB_ASSIGN_ROWS);
        VB_TRY(encode_round(builder, error));
    }
    return VB_OK;
}
