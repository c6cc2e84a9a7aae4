#include "column/depot.h"

#include <sys/mman.h>

#include "base/huge.h"
#include "column/builder.h"
#include "support/rows.h"

static vb_batch *repeated(const vb_column *rows, size_t times)
{
    vb_batch *batch = vb_batch_new();
    vb_builder *builder;
    ASSERT_OK(vb_builder_new(&builder, &batch->arena, rows->field, &test_error));
    for (size_t i = 0; i < times; i++)
        vb_builder_append_rows(builder, rows, 0, rows->length);
    ASSERT_OK(vb_builder_finish(&batch->rows, &batch->arena, builder, &test_error));
    return batch;
}

static void moved_batches_outlive_their_depot_and_their_neighbours(void **state)
{
    (void)state;
    const vb_field *schema =
        test_schema("a: boolean, b: string, c: list<long>, d: struct<x: int>, e: fixed[1000]");
    const char *text = "[true, 'ab', [1, null], [2], null], [null, '', null, null, null]";
    const vb_column *rows = &test_batch(schema, text)->rows;
    vb_depot depot = vb_depot_within(1 << 30, 1);
    vb_batch *batches[30];
    for (size_t i = 0; i < VB_COUNT(batches); i++) {
        batches[i] = repeated(rows, 500);
        ASSERT_OK(vb_depot_move(&batches[i], &depot, &test_error));
    }
    assert_non_null(depot.slab);
    vb_depot_release(&depot);
    for (size_t i = 0; i < VB_COUNT(batches); i++) {
        vb_column last;
        ASSERT_OK(vb_column_slice(&last, &test_arena, &batches[i]->rows, 998, 2, &test_error));
        ASSERT_ROWS(&last, text);
        vb_batch_release(batches[i]);
    }
}

static void fill(vb_batch **batches, size_t count, vb_depot depot)
{
    const vb_column *rows = &test_batch(test_schema("a: fixed[1000]"), "[null]")->rows;
    for (size_t i = 0; i < count; i++) {
        batches[i] = repeated(rows, 3000);
        const vb_batch *given = batches[i];
        ASSERT_OK(vb_depot_move(&batches[i], &depot, &test_error));
        assert_int_equal(batches[i] != given, depot.most_spares > 0);
    }
    vb_depot_release(&depot);
}

static void a_small_memory_limit_takes_no_huge_pages(void **state)
{
    (void)state;
    vb_batch *batch;
    vb_depot depot = vb_depot_within(256 << 20, 8);
    assert_int_equal(depot.most_spares, 0);
    fill(&batch, 1, depot);
    vb_batch_release(batch);
}

static void at_most_an_eighth_of_the_memory_limit_is_kept(void **state)
{
    (void)state;
    vb_batch *batches[12]; /* two to a slab */
    uint8_t *pages[VB_COUNT(batches)];
    fill(batches, VB_COUNT(batches), vb_depot_within(128 << 20, 1));
    for (size_t i = 0; i < VB_COUNT(batches); i++) {
        uint8_t *values = (uint8_t *)batches[i]->rows.children->values;
        pages[i] = values - (uintptr_t)values % VB_HUGE_PAGE;
        vb_batch_release(batches[i]);
    }
    size_t mapped = 0;
    for (size_t i = 0; i < VB_COUNT(batches); i += 2)
        mapped += msync(pages[i], 1, MS_ASYNC) == 0;
    assert_int_equal(mapped, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(moved_batches_outlive_their_depot_and_their_neighbours),
        TEST(a_small_memory_limit_takes_no_huge_pages),
        TEST(at_most_an_eighth_of_the_memory_limit_is_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
