#include <unistd.h>

#include "api/large_support.h"

enum {
    FILE_COUNT = 70, /* more than one round holds */
};

static vb_table *table_of_many_files(void)
{
    vb_buffer *rows = vb_buffer_new(&test_arena);
    for (int id = 0; id < 3 * FILE_COUNT; id++)
        vb_buffer_format(rows, "%s[%d]", id ? ", " : "", id);
    vb_table *table = NULL;
    ASSERT_OK(
        try_create(&table, (vb_create_options){.rows = arrow_rows("id: long", vb_buffer_text(rows)),
                                               .partition_by = NAMES("truncate(3, id)")}));
    return table;
}

static void threads_change_neither_the_rows_nor_their_order(void **state)
{
    (void)state;
    vb_table *table = table_of_many_files();
    vb_commit_result result;
    ASSERT_OK(
        vb_table_delete(&result, table, &(vb_filter){.text = "id % 3 = 0"}, NULL, &test_error));
    vb_scan_options options = {.row_filter = {.text = "id % 50 < 2"}, .run = {.threads = 4}};
    const char *expected = "[1], [50], [100], [101], [151], [200]";
    ASSERT_STREAM(scan(table, &options), expected);
    options.run.threads = 1;
    ASSERT_STREAM(scan(table, &options), expected);
}

static void a_stream_can_be_closed_with_rows_read_ahead(void **state)
{
    (void)state;
    vb_scan_options options = {.has_limit = true, .limit = 4, .run = {.threads = 4}};
    ASSERT_STREAM(scan(table_of_many_files(), &options), "[0], [1], [2], [3]");
}

static void planning_after_a_commit_reads_only_the_new_manifest(void **state)
{
    (void)state;
    vb_table *table = create_items("[1, null]");
    ASSERT_STREAM(scan(table, NULL), "[1, null]");
    const json_t *earlier = files_in("lake");
    append_items(table, "[2, null]");
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const char *path = json_string_value(json_array_get(earlier, i));
        if (strstr(path, ".avro"))
            assert_int_equal(unlink(path), 0);
    }
    ASSERT_STREAM(scan(table, NULL), "[1, null], [2, null]");
}

static void columns_come_in_the_order_named(void **state)
{
    (void)state;
    vb_table *table = NULL;
    const char *schema = "id: long, at: struct<zip: int, town: string, floor: int>";
    ASSERT_OK(
        try_create(&table, (vb_create_options){.rows = arrow_rows(schema, "[7, [1, 'a', 2]]")}));
    vb_scan_options options = {.selected_fields = NAMES("at.floor", "_pos", "ID", "at.zip")};
    ASSERT_STREAM(scan(table, &options), "[[1, 2], 0, 7]");
    options.selected_fields = NAMES("_row_id", "*");
    ASSERT_STREAM(scan(table, &options), "[null, 7, [1, 'a', 2]]");
}

/* Batches are released while later ones are read, so their memory goes from thread to thread. */
static void threads_share_the_memory_of_large_results(void **state)
{
    (void)state;
    enum {
        FILES = 4
    };
    vb_table *table = create_large(FILES);
    for (uint64_t limit = 1 << 20; limit <= UINT64_C(1) << 32; limit <<= 4) {
        vb_stream *rows = scan(table, &(vb_scan_options){.run = {3, limit}});
        int64_t seen = 0;
        for (vb_batch *batch; rows->next(&batch, rows, &test_error) == VB_OK && batch;) {
            const float *values = batch->rows.children[2].children->values;
            for (size_t row = 0; row < batch->rows.length; row++, seen++)
                assert_true(values[row * LARGE_DIMENSION] == (float)seen);
            vb_batch_release(batch);
        }
        vb_stream_close(rows);
        assert_int_equal(seen, FILES * LARGE_FILE_ROWS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(threads_change_neither_the_rows_nor_their_order),
        TEST(a_stream_can_be_closed_with_rows_read_ahead),
        TEST(planning_after_a_commit_reads_only_the_new_manifest),
        TEST(columns_come_in_the_order_named),
        TEST(threads_share_the_memory_of_large_results),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
