#include "column/depot.h"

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
    vb_depot depot = {0};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(moved_batches_outlive_their_depot_and_their_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
