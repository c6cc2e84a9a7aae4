#include "ann/support.h"

enum {
    DIMENSION = 24,
};

static void assert_same_bytes(vb_bytes a, vb_bytes b)
{
    assert_true(vb_bytes_equal(a, b));
}

static void threads_and_spilling_change_no_byte(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_COSINE, DIMENSION, 20000, 1);
    vb_run one = {.threads = 1};
    vb_run cramped = {.threads = 3, .memory_limit = 1 << 19};
    assert_same_bytes(train_bytes(set, &one), train_bytes(set, &cramped));
    const vb_ann_model *model = train(set);
    stored *spill = new_stored();
    vb_ann_builder *builders[] = {new_builder(model, spill, &one),
                                  new_builder(model, spill, &cramped)};
    add_rows(builders[0], set, 1);
    stored *roomy = finish(builders[0], model);
    assert_int_equal(spill->bytes->size, 0);
    add_rows(builders[1], set, 1);
    assert_true(spill->bytes->size > roomy->bytes->size / 2);
    assert_same_bytes(vb_buffer_view(finish(builders[1], model)->bytes),
                      vb_buffer_view(roomy->bytes));
}

static vb_ann_result search(const vb_ann_segment *segment, const float *vector, size_t k)
{
    vb_ann_result result;
    vb_ann_query query = {&(vb_ann_part){.segment = segment}, 1, k, 0.95, false};
    ASSERT_OK(ANN->search(&result, ANN->new_scratch(&test_arena), &query, vector, &test_error));
    return result;
}

static bool proposes(vb_ann_result result, size_t ordinal)
{
    for (size_t at = 0; at < result.count; at++)
        if (result.candidates[at].ordinal == ordinal)
            return true;
    return false;
}

static void gaps_between_ordinals_take_no_records(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 4000, 1);
    const vb_ann_model *model = train(set);
    vb_ann_builder *builder = new_builder(model, NULL, NULL);
    add_rows(builder, set, 1000000);
    ASSERT_FAILS(ANN->add(builder, encoded(builder, slice(set, 0, 1)), &(uint32_t){5}, &test_error),
                 VB_INVALID_INPUT, "must ascend");
    stored *file = finish(builder, model);
    assert_int_equal(file->info.ordinal_end, 3999000001);
    assert_true(file->info.size < build(model, set)->info.size + 8 * set.count);
    for (size_t row = 0; row < set.count; row += 93)
        assert_true(proposes(search(file->segment, row_of(set, row), 3), row * 1000000));
    assert_int_equal(search(file->segment, set.values, 5000).count, 4000);
}

static void merging_renumbers_rows_and_drops_the_rest(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 6000, 1);
    const vb_ann_model *model = train(set);
    uint8_t *keep = vb_bits_new(&test_arena, 2000, true);
    vb_bits_fill(keep, 1000, 500, false);
    vb_ann_range first[] = {{3000, 1000, 0}, {0, 2500, 3000}};
    vb_ann_range second[] = {{0, 2000, 1000}};
    vb_ann_merge_input inputs[] = {
        {build(model, slice(set, 0, 4000))->segment, first, 2, NULL},
        {build(model, slice(set, 4000, 2000))->segment, second, 1, keep}};
    vb_ann_builder *builder = new_builder(model, NULL, NULL);
    ASSERT_OK(ANN->merge(builder, inputs, 2, &test_error));
    stored *merged = finish(builder, model);
    assert_int_equal(merged->info.rows, 5000);
    assert_int_equal(merged->info.ordinal_end, 5500);
    ASSERT_OK(ANN->verify(merged->segment, false, NULL, &test_error));
    for (size_t row = 0; row < set.count; row += 37) {
        bool dropped = (row >= 2500 && row < 3000) || (row >= 5000 && row < 5500);
        size_t ordinal = row < 3000 ? row + 3000 : row - 3000;
        assert_int_equal(proposes(search(merged->segment, row_of(set, row), 3), ordinal), !dropped);
    }
}

static void a_segment_may_be_empty(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 100, 1);
    stored *file = build(train(set), slice(set, 0, 0));
    ASSERT_OK(ANN->verify(file->segment, true, NULL, &test_error));
    assert_int_equal(search(file->segment, set.values, 3).count, 0);
}

static void units_are_kept_while_the_budget_lasts(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 4000, 1);
    const vb_ann_model *model = train(set);
    stored *file = build(model, set);
    static const int64_t budgets[] = {0, 20000, 1 << 20};
    for (size_t at = 0; at < VB_COUNT(budgets); at++) {
        _Atomic int64_t budget = budgets[at];
        vb_arena arena = {0};
        ASSERT_OK(ANN->open_segment(&file->segment, &arena, model, source_of(file, &budget),
                                    &test_error));
        ASSERT_OK(ANN->verify(file->segment, true, NULL, &test_error));
        file->reads = 0;
        vectors queries = clustered(set.metric, DIMENSION, 100, 2);
        ASSERT_AT_LEAST(measure_one(file, set, queries, 10, 0.95).recall, 0.95);
        assert_int_equal(file->reads == 0, budgets[at] > (int64_t)file->info.size);
        assert_true(budget >= 0);
        vb_arena_release(&arena);
        assert_int_equal(budget, budgets[at]);
    }
}

static size_t waves;
static size_t reads_in_waves;

static vb_status read_wave(const vb_ann_read *reads, size_t count, vb_error *error)
{
    waves++;
    reads_in_waves += count;
    for (const vb_ann_read *read = reads; read < reads + count; read++)
        VB_TRY(read_stored(read->context, read->out, read->offset, read->size, error));
    return VB_OK;
}

static void slow_sources_are_read_in_one_wave(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 6000, 1);
    const vb_ann_model *model = train(slice(set, 0, 5000));
    for (size_t at = 5500 * DIMENSION; at < set.count * DIMENSION; at++)
        set.values[at] += 1;
    stored *files[] = {build(model, slice(set, 0, 5000)), build(model, slice(set, 5000, 500)),
                       build(model, slice(set, 5500, 500))};
    static _Atomic int64_t no_budget;
    vb_ann_part parts[3] = {0};
    for (size_t at = 0; at < 3; at++) {
        vb_ann_source source = source_of(files[at], &no_budget);
        source.read_many = read_wave;
        ASSERT_OK(ANN->open_segment(&parts[at].segment, &test_arena, model, source, &test_error));
        files[at]->reads = 0;
        ASSERT_OK(ANN->verify(parts[at].segment, false, NULL, &test_error));
        assert_int_equal(files[at]->reads, 1);
        files[at]->reads = 0;
    }
    vectors queries = clustered(set.metric, DIMENSION, 100, 2);
    waves = reads_in_waves = 0;
    measure(&(vb_ann_query){parts, 3, 10, 0.95, true}, set, NULL, slice(queries, 0, 1));
    assert_int_equal(waves, 1);
    vb_ann_query query = {parts, 2, 10, 0.95, true};
    ASSERT_AT_LEAST(measure(&query, slice(set, 0, 5500), NULL, queries).recall, 0.95);
    assert_int_equal(waves, 1 + 1 + 50);
    assert_int_equal(files[0]->reads + files[1]->reads + files[2]->reads, reads_in_waves);
}

static vb_status open_and_verify(const vb_ann_model *model, stored *file)
{
    vb_arena arena = {0};
    const vb_ann_segment *segment;
    vb_status status =
        ANN->open_segment(&segment, &arena, model, source_of(file, NULL), &test_error);
    if (status == VB_OK)
        status = ANN->verify(segment, true, NULL, &test_error);
    vb_arena_release(&arena);
    return status;
}

static void every_flipped_or_missing_byte_is_noticed(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, 5, 400, 1);
    const vb_ann_model *model = train(set);
    vb_ann_builder *builder = new_builder(model, NULL, NULL);
    add_rows(builder, slice(set, 0, 300), 2);
    stored *file = finish(builder, model);
    for (size_t at = 0; at < file->bytes->size; at++) {
        file->bytes->data[at] ^= (uint8_t)(1 << at % 8);
        assert_int_equal(open_and_verify(model, file), VB_CORRUPT);
        file->bytes->data[at] ^= (uint8_t)(1 << at % 8);
    }
    assert_int_equal(open_and_verify(model, file), VB_OK);
    assert_int_equal(open_and_verify(train(slice(set, 0, 399)), file), VB_CORRUPT);
    while (file->bytes->size--)
        assert_int_equal(open_and_verify(model, file), VB_CORRUPT);
    file->bytes->size = 0;

    vb_bytes bytes = train_bytes(set, NULL);
    uint8_t *copy = vb_arena_copy(&test_arena, bytes.data, bytes.size);
    for (size_t at = 0; at < bytes.size; at++) {
        copy[at] ^= 4;
        ASSERT_FAILS(
            ANN->open_model(&model, &test_arena, vb_bytes_of(copy, bytes.size), &test_error),
            VB_CORRUPT, "index model");
        copy[at] ^= 4;
        ASSERT_FAILS(ANN->open_model(&model, &test_arena, vb_bytes_of(copy, at), &test_error),
                     VB_CORRUPT, "index model");
    }
}

static void a_search_names_the_damaged_part(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, 4000, 1);
    const vb_ann_model *model = train(set);
    stored *damaged = build(model, slice(set, 2000, 2000));
    damaged->bytes->data[20] ^= 1;
    vb_ann_part parts[] = {{.segment = build(model, slice(set, 0, 2000))->segment},
                           {.segment = damaged->segment}};
    vb_ann_query query = {parts, 2, 10, 0.95, false};
    vb_ann_result result;
    ASSERT_FAILS(
        ANN->search(&result, ANN->new_scratch(&test_arena), &query, row_of(set, 2000), &test_error),
        VB_CORRUPT, "damaged record");
    assert_int_equal(result.failed_part, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_and_spilling_change_no_byte),
        TEST(gaps_between_ordinals_take_no_records),
        TEST(merging_renumbers_rows_and_drops_the_rest),
        TEST(a_segment_may_be_empty),
        TEST(units_are_kept_while_the_budget_lasts),
        TEST(slow_sources_are_read_in_one_wave),
        TEST(every_flipped_or_missing_byte_is_noticed),
        TEST(a_search_names_the_damaged_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
