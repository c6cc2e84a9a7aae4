/* Altering and cleaning up through the C interface, with races and failing files. */
#include "api/handle.h"
#include "api/support.h"
#include "support/faulty_io.h"

static faulty_io files;

static vb_table *load_items(void)
{
    vb_table *table = NULL;
    ASSERT_OK(vb_catalog_load_table(&table, open_catalog(), "a.b", &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, table));
    return table;
}

static vb_table *through_faulty_files(vb_table *table)
{
    faulty_io_init(&files);
    table->iceberg->io = &files.io;
    return table;
}

static size_t count_rows(vb_table *table, const char *ref)
{
    ASSERT_OK(vb_table_refresh(table, &test_error));
    vb_stream *rows = scan(table, &(vb_scan_options){.at.ref = ref});
    size_t count = 0;
    for (vb_batch *batch = NULL;; vb_batch_release(batch)) {
        ASSERT_OK(rows->next(&batch, rows, &test_error));
        if (!batch)
            break;
        count += batch->rows.length;
    }
    vb_stream_close(rows);
    return count;
}

/* Three rows in three files, of which main has the first and the last. Gives the snapshot that
 * added the second. */
static int64_t make_abandoned_snapshot(vb_table *table)
{
    ASSERT_OK(vb_table_create_ref(NULL, table, VB_TAG, "first", NULL, &test_error));
    int64_t abandoned = append_items(table, "[2, [2, 2]]");
    ASSERT_OK(
        vb_table_rollback(NULL, table, &(vb_rollback_options){.to.ref = "first"}, &test_error));
    append_items(table, "[3, [3, 3]]");
    return abandoned;
}

static vb_status expire_all(vb_table *table)
{
    char *json = NULL;
    vb_status status = vb_table_expire(
        &json, table, &(vb_expire_options){.older_than = "0s", .run.threads = 1}, &test_error);
    vb_free(json);
    return status;
}

static vb_status delete_orphans(vb_table *table)
{
    const vb_orphans_options all = {
        .older_than = "0s", .remove = true, .force = true, .run.threads = 1};
    char *json = NULL;
    vb_status status = vb_table_orphans(&json, table, &all, &test_error);
    vb_free(json);
    return status;
}

static void purge(void)
{
    char *json = NULL;
    ASSERT_OK(vb_catalog_drop_table(&json, open_catalog(), "a.b", &(vb_drop_options){.purge = true},
                                    &test_error));
    vb_free(json);
    assert_int_equal(json_array_size(files_in("lake")), 0);
}

static void a_failure_at_any_file_call_of_a_clean_up_loses_no_row(void **state)
{
    (void)state;
    for (size_t fail_at = 1, calls = SIZE_MAX; fail_at <= calls; fail_at++) {
        vb_table *table = create_items("[1, [1, 1]]");
        make_abandoned_snapshot(table);
        vb_table *cleaner = through_faulty_files(load_items());
        files.fail_at = fail_at;
        vb_status expired = expire_all(cleaner);
        vb_status deleted = delete_orphans(cleaner);
        calls = files.calls;
        assert_int_equal(expired != VB_OK || deleted != VB_OK, fail_at <= calls);
        assert_int_equal(count_rows(table, NULL), 2);
        assert_int_equal(count_rows(table, "first"), 1);

        ASSERT_OK(expire_all(table));
        ASSERT_OK(delete_orphans(table));
        const char *data = vb_arena_format(&test_arena, "%s/data", table->metadata->location);
        assert_int_equal(json_array_size(files_in(strstr(data, "lake/"))), 2);
        purge();
    }
}

/* Another writer, which acts once, just before the first call of `operation`. */
typedef struct rival {
    const char *operation;
    void (*act)(struct rival *);
    vb_table *table;
    int64_t snapshot_id;
} rival;

static void let_rival_act(void *context, const char *operation, const char *path)
{
    (void)path;
    rival *self = context;
    if (self->operation && strcmp(operation, self->operation) == 0) {
        self->operation = NULL;
        self->act(self);
    }
}

static vb_table *racing(rival *other)
{
    vb_table *table = through_faulty_files(load_items());
    files.observe = let_rival_act;
    files.context = other;
    return table;
}

static void tag_snapshot(rival *self)
{
    ASSERT_OK(vb_table_create_ref(NULL, self->table, VB_TAG, "saved",
                                  &(vb_ref_options){.at.snapshot_id = self->snapshot_id},
                                  &test_error));
}

static void a_snapshot_tagged_during_its_expiry_stays(void **state)
{
    (void)state;
    rival other = {"create", tag_snapshot, create_items("[1, [1, 1]]"), 0};
    other.snapshot_id = make_abandoned_snapshot(other.table);
    ASSERT_OK(expire_all(racing(&other)));
    assert_int_equal(count_rows(other.table, "saved"), 2);
}

static void append_row(rival *self)
{
    append_items(self->table, "[2, [2, 2]]");
}

static void a_commit_during_the_listing_leaves_no_orphan(void **state)
{
    (void)state;
    rival other = {"list", append_row, create_items("[1, [1, 1]]"), 0};
    char *json = NULL;
    ASSERT_OK(vb_table_orphans(&json, racing(&other), NULL, &test_error));
    assert_int_equal(json_array_size(parsed(json)), 0);
    assert_int_equal(count_rows(other.table, NULL), 2);
}

static void add_column(rival *self)
{
    ASSERT_OK(vb_table_alter(self->table, &(vb_alter_options){.add_columns = PAIR("theirs", "int")},
                             &test_error));
}

static void columns_added_at_once_get_ids_of_their_own(void **state)
{
    (void)state;
    rival other = {"create", add_column, create_items("[1, [1, 1]]"), 0};
    vb_table *table = racing(&other);
    const vb_alter_options options = {.add_columns = PAIR("mine", "struct<at: date>"),
                                      .add_partitions = NAMES("day(mine.at)"),
                                      .rename_columns = PAIR("id", "key")};
    ASSERT_OK(vb_table_alter(table, &options, &test_error));
    const vb_field *columns = table->metadata->schema->root.children;
    assert_string_equal(columns[2].name, "theirs");
    assert_int_equal(columns[3].id, columns[2].id + 1);
    assert_string_equal(member(describe(table), "partition_by"), "['day(mine.at)']");
    assert_string_equal(member(describe(table), "key"), "['key']");
}

static void a_table_opened_by_its_file_outlives_the_catalog(void **state)
{
    (void)state;
    const char *file = create_items("[1, [1, 1]]")->metadata->file;
    vb_catalog *catalog = new_catalog();
    vb_table *table = NULL;
    ASSERT_OK(vb_catalog_open_metadata(&table, catalog, file, &test_error));
    vb_catalog_close(catalog);
    assert_int_equal(count_rows(table, NULL), 1);
    char *json = NULL;
    ASSERT_OK(vb_table_refs(&json, table, &test_error));
    assert_string_equal(member(json_array_get(parsed(json), 0), "name"), "'main'");
    vb_table_close(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_failure_at_any_file_call_of_a_clean_up_loses_no_row),
        TEST(a_snapshot_tagged_during_its_expiry_stays),
        TEST(a_commit_during_the_listing_leaves_no_orphan),
        TEST(columns_added_at_once_get_ids_of_their_own),
        TEST(a_table_opened_by_its_file_outlives_the_catalog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
