#include "api/write_support.h"
#include "support/faulty_io.h"

static vb_status pass_through(struct ArrowArrayStream *out, void *calls,
                              struct ArrowArrayStream *rows, vb_error *error)
{
    (void)error;
    ++*(int *)calls;
    *out = *rows;
    rows->release = NULL;
    return VB_OK;
}

static vb_status run_steps(vb_transaction *transaction)
{
    static int calls;
    vb_error *error = &test_error;
    const vb_update renumber = {*WHERE("id = 2"), .set = "id = id + 20"};
    const vb_update copy = {*WHERE("id = 3"), .function = pass_through, .context = &calls};
    VB_TRY(vb_transaction_delete(transaction, WHERE("id = 1"), error));
    VB_TRY(vb_transaction_update(transaction, &renumber, error));
    VB_TRY(vb_transaction_update(transaction, &copy, error));
    VB_TRY(vb_transaction_upsert(transaction, arrow_rows(ITEMS, "[4, [0, 0]], [9, null]"),
                                 (vb_names){0}, error));
    VB_TRY(vb_transaction_overwrite(transaction, arrow_rows(ITEMS, "[15, [0, 0]]"), WHERE("id = 5"),
                                    error));
    return vb_transaction_commit(NULL, transaction, error);
}

static vb_status write_everything(vb_table *table)
{
    vb_transaction *transaction;
    VB_TRY(vb_transaction_begin(&transaction, table, NULL, &test_error));
    const vb_status status = run_steps(transaction);
    vb_transaction_close(transaction);
    return status;
}

static vb_status purge(vb_table *table)
{
    json_t *report;
    VB_TRY(vb_compact(&report, table, &(vb_compact_request){.purge_deletes = true}, &test_error));
    json_decref(report);
    return VB_OK;
}

/* Fails each I/O call of `write` in turn, each time through a new handle. */
static void fail_each_call(vb_status (*write)(vb_table *), vb_table *reader)
{
    static faulty_io faulty;
    faulty_io_init(&faulty);
    vb_catalog *catalog = open_catalog();
    catalog->iceberg->io = &faulty.io;
    const char *before = ids_of(reader);
    const size_t files = json_array_size(files_in("lake"));
    for (size_t call = 1;; call++) {
        faulty.fail_at = 0;
        vb_table *table = load_named(catalog, "a.b");
        faulty.fail_at = faulty.calls + call;
        const vb_status status = write(table);
        ASSERT_OK(vb_table_refresh(reader, &test_error));
        if (status == VB_OK) {
            assert_true(call > 10);
            return;
        }
        assert_int_equal(status, VB_IO);
        assert_string_equal(ids_of(reader), before);
        assert_int_equal(json_array_size(files_in("lake")), files);
    }
}

static void survives_each_failure(const char *version)
{
    vb_table *table;
    const char *rows =
        "[1, null], [2, null], [3, null], [4, null], [5, null], [6, null], [7, null]";
    ASSERT_OK(
        try_create(&table, (vb_create_options){.rows = arrow_rows(ITEMS, rows),
                                               .key = NAMES("id"),
                                               .properties = PAIR("format-version", version)}));
    delete_where(table, "id = 7");
    fail_each_call(write_everything, table);
    assert_string_equal(ids_of(table), "3 4 6 9 15 22");
    delete_where(table, "id = 9");
    fail_each_call(purge, table);
    assert_string_equal(ids_of(table), "3 4 6 15 22");
}

static void a_failed_call_leaves_the_old_state_and_no_file_when_rewriting(void **state)
{
    (void)state;
    survives_each_failure("1");
}

static void a_failed_call_leaves_the_old_state_and_no_file_with_position_deletes(void **state)
{
    (void)state;
    survives_each_failure("2");
}

static void a_failed_call_leaves_the_old_state_and_no_file_with_deletion_vectors(void **state)
{
    (void)state;
    survives_each_failure("3");
}

static void a_transaction_outlives_its_table_and_takes_rows_that_it_refuses(void **state)
{
    (void)state;
    vb_table *items = create_items("[1, null]");
    vb_table *table;
    vb_transaction *transaction;
    ASSERT_OK(vb_catalog_load_table(&table, open_catalog(), "a.b", &test_error));
    ASSERT_OK(vb_transaction_begin(&transaction, table, NULL, &test_error));
    vb_table_close(table);
    ASSERT_OK(vb_transaction_append(transaction, arrow_rows(ITEMS, "[2, null]"), &test_error));
    ASSERT_OK(vb_transaction_commit(NULL, transaction, &test_error));

    struct ArrowArrayStream *late = arrow_rows(ITEMS, "[3, null]");
    ASSERT_FAILS(vb_transaction_append(transaction, late, &test_error), VB_INVALID_INPUT, "ended");
    assert_null(late->release);
    vb_transaction_close(transaction);
    ASSERT_OK(vb_table_refresh(items, &test_error));
    assert_string_equal(ids_of(items), "1 2");
}

static void no_filter_never_means_all_rows(void **state)
{
    (void)state;
    vb_table *items = create_items("[1, null]");
    ASSERT_FAILS(vb_table_delete(NULL, items, NULL, NULL, &test_error), VB_INVALID_INPUT, "TRUE");
    ASSERT_FAILS(vb_table_overwrite(NULL, items, arrow_rows(ITEMS, "[2, null]"), WHERE(NULL), NULL,
                                    &test_error),
                 VB_INVALID_INPUT, "TRUE");
    ASSERT_FAILS(vb_table_update(NULL, items, &(vb_update){.set = "id = 2"}, NULL, &test_error),
                 VB_INVALID_INPUT, "TRUE");
    assert_string_equal(ids_of(items), "1");
}

static void a_conflict_is_found_through_rewritten_files_and_limited_scans(void **state)
{
    (void)state;
    vb_table *mine = create_items("[1, [1, 1]], [2, [2, 2]], [3, [3, 3]]");
    vb_table *other = load_named(open_catalog(), "a.b");
    ASSERT_OK(test_drain(scan(mine, &(vb_scan_options){.has_limit = true, .limit = 2})));
    ASSERT_OK(vb_table_upsert(NULL, other, arrow_rows(ITEMS, "[2, [2, 0]], [3, [3, 0]]"),
                              (vb_names){0}, NULL, &test_error));
    compact(other, (vb_compact_request){0});

    ASSERT_OK(vb_table_upsert(NULL, mine, arrow_rows(ITEMS, "[1, null], [3, null]"), (vb_names){0},
                              NULL, &test_error));
    ASSERT_FAILS(vb_table_upsert(NULL, mine, arrow_rows(ITEMS, "[2, null]"), (vb_names){0}, NULL,
                                 &test_error),
                 VB_CONFLICT, "changed 1 of its rows");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_failed_call_leaves_the_old_state_and_no_file_when_rewriting),
        TEST(a_failed_call_leaves_the_old_state_and_no_file_with_position_deletes),
        TEST(a_failed_call_leaves_the_old_state_and_no_file_with_deletion_vectors),
        TEST(a_transaction_outlives_its_table_and_takes_rows_that_it_refuses),
        TEST(no_filter_never_means_all_rows),
        TEST(a_conflict_is_found_through_rewritten_files_and_limited_scans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
