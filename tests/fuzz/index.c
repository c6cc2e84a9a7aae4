/* Puffin files and the binary blobs in them. Roots and lists of files are in table.c. */
#include "ann/support.h"
#include "base/pairs.h"
#include "fuzz/fuzz.h"
#include "fuzz/memory_io.h"
#include "iceberg/scan/deletion_vector.h"
#include "puffin/reader.h"
#include "puffin/writer.h"

enum {
    DELETABLE_ROWS = 70000, /* more than one container of a bitmap holds */
    DIMENSION = 4,
    ROWS = 48,
};

static void seed_puffin(void)
{
    memory_io *store = memory_io_new();
    vb_puffin_writer *writer;
    vb_puffin_blob blob = {"a-type", (const int32_t[]){1, 2}, 2,
                           .properties = VB_PAIRS({"k", "v"})};
    ASSERT_OK(vb_puffin_writer_new(&writer, &test_arena, &store->io, "seed", &test_error));
    ASSERT_OK(vb_puffin_add_blob(&blob, writer, vb_bytes_of_text("payload"), &test_error));
    ASSERT_OK(vb_puffin_finish(NULL, writer, (vb_pairs){0}, &test_error));
    fuzz_seed(*memory_io_find(store, "seed"));
}

static vb_status read_puffin(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_file *file = memory_file(arena, input);
    vb_puffin_footer footer;
    VB_TRY(vb_puffin_read_footer(&footer, arena, file, error));
    for (size_t i = 0; i < footer.blob_count; i++)
        VB_TRY(vb_puffin_read_blob(&(vb_bytes){0}, arena, file, &footer.blobs[i], error));
    return VB_OK;
}

static void seed_deletion_vectors(void)
{
    static const struct {
        size_t step, count;
    } patterns[] = {{20000, 4}, {1, DELETABLE_ROWS}, {2, 5000}};
    for (size_t i = 0; i < VB_COUNT(patterns); i++) {
        uint8_t *deleted = vb_bits_new(&test_arena, DELETABLE_ROWS, false);
        for (size_t n = 0; n < patterns[i].count; n++)
            vb_bit_set(deleted, n * patterns[i].step);
        vb_buffer *blob = vb_buffer_new(&test_arena);
        vb_deletion_vector_write(blob, deleted, DELETABLE_ROWS);
        fuzz_seed(vb_buffer_view(blob));
    }
}

static vb_status read_deletion_vector(vb_arena *arena, vb_bytes input, vb_error *error)
{
    return vb_deletion_vector_read(vb_bits_new(arena, DELETABLE_ROWS, false), DELETABLE_ROWS, input,
                                   error);
}

static vectors samples[VB_COUNT(METRICS)];
static const vb_ann_model *models[VB_COUNT(METRICS)];

static vb_status search_segment(vb_arena *arena, const vb_ann_model *model, stored *file,
                                vb_error *error)
{
    vb_ann_part part = {0};
    VB_TRY(ANN->open_segment(&part.segment, arena, model, source_of(file, NULL), error));
    const vb_ann_segment_info info = ANN->segment_info(part.segment);
    vb_ann_scratch *scratch = ANN->new_scratch(arena);
    for (int round = 0; round < 3; round++) {
        if (round == 2 && info.ordinal_end <= DELETABLE_ROWS) {
            part.allowed = vb_bits_new(arena, info.ordinal_end, true);
            part.allowed_count = 2;
        }
        const vb_ann_query query = {&part, 1, .k = 3, .recall = 0.9, .skip_refinement = round == 1};
        vb_ann_result result;
        VB_TRY(ANN->search(&result, scratch, &query, samples[0].values, error));
        for (size_t i = 0; i < result.count; i++)
            assert_true(result.candidates[i].ordinal < info.ordinal_end);
    }
    return ANN->verify(part.segment, true, NULL, error);
}

static vb_status finish_and_search(vb_arena *arena, const vb_ann_model *model,
                                   vb_ann_builder *builder, vb_error *error)
{
    stored file = {.bytes = vb_buffer_new(arena)};
    VB_TRY(ANN->finish(&file.info, builder, (vb_ann_sink){write_stored, &file}, error));
    return search_segment(arena, model, vb_arena_copy(arena, &file, sizeof file), error);
}

static void seed_models(void)
{
    for (size_t i = 0; i < VB_COUNT(METRICS); i++) {
        samples[i] = clustered(METRICS[i], DIMENSION, ROWS, 1);
        fuzz_seed(train_bytes(samples[i], NULL));
    }
}

/* A model is also used to encode the rows of later appends. */
static vb_status use_model(vb_arena *arena, vb_bytes input, vb_error *error)
{
    const vb_ann_model *model;
    VB_TRY(ANN->open_model(&model, arena, input, error));
    if (ANN->model_info(model).dimension > DIMENSION * ROWS / 4)
        return VB_OK;
    vb_ann_builder *builder;
    VB_TRY(ANN->new_builder(&builder, arena, model, (vb_ann_spill){0}, NULL, error));
    vb_ann_batch *batch;
    VB_TRY(ANN->encode(&batch, arena, builder, 0, samples[0].values, 4, error));
    VB_TRY(ANN->add(builder, batch, (const uint32_t[]){0, 1, 2, 5}, error));
    return finish_and_search(arena, model, builder, error);
}

static void seed_segments(void)
{
    for (size_t i = 0; i < VB_COUNT(METRICS); i++) {
        samples[i] = clustered(METRICS[i], DIMENSION, ROWS, 1);
        models[i] = train(samples[i]);
        vb_ann_builder *builder = new_builder(models[i], NULL, NULL);
        for (size_t row = 1; i == 1 && row < ROWS; row++) /* so that one list fills a block */
            memcpy(row_of(samples[i], row), samples[i].values, DIMENSION * sizeof(float));
        add_rows(builder, slice(samples[i], 0, i == 2 ? 4 : ROWS), i == 2 ? 3 : 1);
        fuzz_seed_choice(i, vb_buffer_view(finish(builder, models[i])->bytes));
    }
}

/* A segment is searched, and merged into another. */
static vb_status use_segment(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    const vb_ann_model *model = models[vb_cursor_u8(&cursor) % VB_COUNT(models)];
    stored *file = VB_NEW(arena, stored);
    file->bytes = vb_buffer_new(arena);
    vb_buffer_append(file->bytes, cursor.next, cursor.left);
    VB_TRY(search_segment(arena, model, file, error));

    vb_ann_merge_input merged = {.ranges = &(vb_ann_range){1, ROWS, 0}, .range_count = 1};
    vb_ann_builder *builder;
    VB_TRY(ANN->open_segment(&merged.segment, arena, model, source_of(file, NULL), error));
    VB_TRY(ANN->new_builder(&builder, arena, model, (vb_ann_spill){0}, NULL, error));
    VB_TRY(ANN->merge(builder, &merged, 1, error));
    return finish_and_search(arena, model, builder, error);
}

const fuzz_target fuzz_index_targets[] = {
    {"puffin", seed_puffin, read_puffin},
    {"deletion_vector", seed_deletion_vectors, read_deletion_vector},
    {"index_model", seed_models, use_model},
    {"index_segment", seed_segments, use_segment},
    {0},
};
