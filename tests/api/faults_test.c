/* An append to an indexed table, with each of its I/O calls failed in turn. */
#include "api/handle.h"
#include "api/support.h"
#include "support/faulty_io.h"

static vb_table *load_from(vb_catalog *catalog)
{
    vb_table *table = NULL;
    ASSERT_OK(vb_catalog_load_table(&table, catalog, "a.b", &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, table));
    return table;
}

/* How many rows the table has, all of which its index must serve. */
static size_t indexed_rows(vb_table *table)
{
    const vb_search_options options = {.queries = (const float[]){0, 0},
                                       .query_count = 1,
                                       .dimension = 2,
                                       .k = 1000,
                                       .refuse_scan = true};
    vb_hits *hits = NULL;
    ASSERT_OK(vb_table_refresh(table, &test_error));
    ASSERT_OK(vb_table_search(&hits, table, &options, &test_error));
    size_t count = vb_hits_describe(hits)->row_count;
    vb_hits_release(hits);
    return count;
}

static void fail_each_call(bool keep_failing)
{
    static faulty_io faulty;
    vb_table *reader = create_items("[1, [1, 0]], [2, [0, 1]], [3, [1, 1]]");
    ASSERT_OK(vb_table_create_index(NULL, reader, NULL, &test_error));
    vb_catalog *catalog = open_catalog();
    catalog->iceberg->io = &faulty.io;
    size_t rows = 3;
    size_t call = 0;
    do {
        faulty_io_init(&faulty);
        vb_table *writer = load_from(catalog);
        size_t files = json_array_size(files_in("lake"));
        faulty.calls = 0;
        faulty.fail_at = ++call;
        faulty.keep_failing = keep_failing;
        vb_status status =
            vb_table_append(NULL, writer, arrow_rows(ITEMS, "[4, [2, 2]]"), NULL, &test_error);
        if (status == VB_OK) {
            rows++; /* a fault in the index alone does not fail the write, so build it again */
            ASSERT_OK(vb_table_refresh(reader, &test_error));
            ASSERT_OK(vb_table_create_index(NULL, reader, NULL, &test_error));
        } else {
            assert_int_equal(status, VB_IO);
            assert_true(keep_failing || json_array_size(files_in("lake")) == files);
        }
        assert_int_equal(indexed_rows(reader), rows);
    } while (faulty.calls >= call);
    assert_true(call > 15 && rows > 3);
}

static void one_failed_call_leaves_the_old_state_and_no_file_or_the_new_state(void **state)
{
    (void)state;
    fail_each_call(false);
}

static void a_disk_that_has_gone_leaves_the_old_state_or_the_new(void **state)
{
    (void)state;
    fail_each_call(true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_failed_call_leaves_the_old_state_and_no_file_or_the_new_state),
        TEST(a_disk_that_has_gone_leaves_the_old_state_or_the_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
