#include "iceberg/maintain/compact.h"

#include "api/write_support.h"
#include "iceberg/scan/scan.h"
#include "iceberg/write/file_writer.h"

#define TEN_ROWS                                                                                   \
    "[0, null], [1, null], [2, null], [3, null], [4, null], [5, null], [6, null], [7, null], "     \
    "[8, null], [9, null]"

static vb_table *create_with(const char *rows, vb_names partition_by, vb_pairs properties)
{
    vb_table *table;
    ASSERT_OK(try_create(&table, (vb_create_options){.rows = arrow_rows(ITEMS, rows),
                                                     .key = NAMES("id"),
                                                     .partition_by = partition_by,
                                                     .properties = properties}));
    return table;
}

static vb_table *two_files(void)
{
    vb_table *table = create_items(TEN_ROWS);
    append_items(table, "[10, [1, 2]]");
    return table;
}

static const vb_plan *latest_plan(vb_table *table)
{
    const vb_plan *plan;
    ASSERT_OK(vb_table_refresh(table, &test_error));
    ASSERT_OK(vb_table_plan_at(&plan, &test_arena, table, NULL, NULL, &test_error));
    return plan;
}

/* As a task comes back from another process. */
static vb_compaction_task sent(const vb_compaction_task *task, const vb_plan *plan)
{
    json_t *json;
    vb_compaction_task copy;
    ASSERT_OK(vb_compaction_task_to_json(&json, &test_arena, task, plan, &test_error));
    json = parsed(json_dumps(json, 0));
    ASSERT_OK(vb_compaction_task_from_json(&copy, &test_arena, json, plan, &test_error));
    return copy;
}

static vb_compaction *plan_and_run(vb_table *table)
{
    const vb_plan *plan = latest_plan(table);
    vb_compaction *compaction = VB_NEW(&test_arena, vb_compaction);
    ASSERT_OK(vb_compaction_plan(compaction, &test_arena, plan, &(vb_compaction_options){0},
                                 &test_error));
    const vb_data_writer_options writing = {.io = plan->io, .metadata = plan->metadata};
    for (size_t i = 0; i < compaction->tasks.count; i++) {
        vb_compaction_task task = sent(&compaction->tasks.items[i], plan);
        ASSERT_OK(vb_compaction_run(&task, &test_arena, plan, &writing, &test_error));
        compaction->tasks.items[i] = sent(&task, plan);
    }
    return compaction;
}

static vb_status commit_change(vb_table *table, vb_change *change)
{
    vb_commit_outcome outcome;
    vb_table_begin_write(table);
    const vb_status status = vb_commit(&outcome, table->iceberg, change, &test_error);
    vb_table_end_write(table);
    return status;
}

static vb_status commit(vb_table *table, vb_compaction *compaction)
{
    vb_change change;
    ASSERT_OK(vb_change_begin(&change, compaction->plan->metadata, &test_error));
    const vb_participant participant = vb_compaction_stage(&change, compaction);
    change.participants = &participant;
    change.participant_count = 1;
    return commit_change(table, &change);
}

/* As Flink deletes. */
static void delete_by_equality(vb_table *table, const char *ids)
{
    const vb_metadata *metadata = latest_plan(table)->metadata;
    vb_write_settings settings;
    ASSERT_OK(vb_write_settings_read(&settings, &test_arena, metadata, &test_error));
    const vb_file_request request = {vb_local_io(), &settings, VB_CONTENT_EQUALITY_DELETES,
                                     test_schema("id: long!"), .spec = metadata->spec};
    vb_file_writer writer;
    vb_data_file file;
    ASSERT_OK(vb_file_writer_open(&writer, &request, &test_error));
    ASSERT_OK(vb_parquet_writer_append(writer.parquet, &test_batch(request.schema, ids)->rows,
                                       &test_error));
    ASSERT_OK(vb_file_writer_finish(&file, &test_arena, &writer, &test_error));
    vb_file_writer_release(&writer);
    file.equality_ids = &(int32_t){1};
    file.equality_id_count = 1;

    vb_change change;
    ASSERT_OK(vb_change_begin(&change, metadata, &test_error));
    change.added = (vb_data_files){&file, 1, 1};
    ASSERT_OK(commit_change(table, &change));
}

static void small_files_merge_within_their_partitions_and_keep_their_bounds(void **state)
{
    (void)state;
    vb_table *table =
        create_with("[1, null], [11, null], [21, null]", NAMES("truncate(10, id)"), (vb_pairs){0});
    append_items(table, "[2, null], [12, null]");
    ASSERT_OK(commit(table, plan_and_run(table)));

    const vb_plan *plan = latest_plan(table);
    assert_string_equal(plan->snapshot->operation, "replace");
    assert_int_equal(plan->file_count, 3);
    assert_string_equal(ids_of(table), "1 2 11 12 21");
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_data_file *file = plan->files[i].data;
        const vb_bounds ids = vb_data_file_bounds(file, plan->schema->root.children);
        assert_int_equal(ids.lower.integer, file->partition[0].integer + 1);
        assert_int_equal(ids.upper.integer, file->partition[0].integer + file->record_count);
    }
    assert_string_equal(member(compact(table, (vb_compact_request){0}), "snapshot_id"), "null");
}

static void a_file_is_rewritten_for_many_deletes_or_on_request_for_any(void **state)
{
    (void)state;
    vb_table *table = create_items(TEN_ROWS);
    delete_where(table, "id = 0");
    assert_string_equal(member(compact(table, (vb_compact_request){0}), "rewritten_files"), "0");
    const json_t *report = compact(table, (vb_compact_request){.purge_deletes = true});
    assert_string_equal(member(report, "purged_rows"), "1");
    assert_string_equal(member(report, "removed_delete_files"), "1");

    delete_where(table, "id < 3");
    assert_string_equal(member(compact(table, (vb_compact_request){0}), "files_with_deletes"), "1");
    assert_int_equal(latest_plan(table)->delete_count, 0);
    assert_int_equal(latest_plan(table)->row_count, 7);
}

static void a_dry_run_reports_and_writes_nothing(void **state)
{
    (void)state;
    vb_table *table = two_files();
    const size_t files = json_array_size(files_in("lake"));
    const json_t *report = compact(table, (vb_compact_request){.dry_run = true});
    assert_string_equal(member(report, "small_files"), "2");
    assert_string_equal(member(report, "added_files"), "null");
    assert_int_equal(json_array_size(files_in("lake")), files);
    report = compact(table, (vb_compact_request){.filter = *WHERE("id > 9")});
    assert_string_equal(member(report, "rewritten_files"), "0");
}

static void an_equality_delete_that_lands_meanwhile_still_applies(void **state)
{
    (void)state;
    vb_table *table = two_files();
    delete_by_equality(table, "[3], [11]");
    append_items(table, "[3, null]");
    vb_compaction *compaction = plan_and_run(table);
    delete_by_equality(table, "[4]");
    append_items(table, "[12, null]");
    ASSERT_OK(commit(table, compaction));
    assert_string_equal(ids_of(table), "0 1 2 3 5 6 7 8 9 10 12");
    assert_int_equal(latest_plan(table)->delete_count, 1);
}

static void new_position_deletes_or_a_lost_input_are_a_conflict(void **state)
{
    (void)state;
    vb_table *table = two_files();
    vb_compaction *compaction = plan_and_run(table);
    delete_where(table, "id = 4");
    ASSERT_FAILS(commit(table, compaction), VB_CONFLICT, "deleted rows of");
    compaction = plan_and_run(table);
    delete_where(table, "id = 10");
    ASSERT_FAILS(commit(table, compaction), VB_CONFLICT, "removed");
    assert_string_equal(ids_of(table), "0 1 2 3 5 6 7 8 9");
}

static void an_overwrite_follows_its_row_through_a_compaction(void **state)
{
    (void)state;
    vb_table *table = two_files();
    const vb_scan_options only_a = {.row_filter = *WHERE("id = 10")};
    ASSERT_STREAM(scan(table, &only_a), "[10, [1.0, 2.0]]");
    vb_transaction *transaction;
    ASSERT_OK(vb_transaction_begin(&transaction, table, NULL, &test_error));
    ASSERT_OK(vb_transaction_overwrite(transaction, arrow_rows(ITEMS, "[10, [3, 4]]"),
                                       WHERE("id = 10"), &test_error));
    compact(load_named(open_catalog(), "a.b"), (vb_compact_request){0});
    ASSERT_OK(vb_transaction_commit(NULL, transaction, &test_error));
    vb_transaction_close(transaction);
    ASSERT_STREAM(scan(table, &only_a), "[10, [3.0, 4.0]]");
}

static void rows_keep_their_lineage(void **state)
{
    (void)state;
    vb_table *table =
        create_with("[1, null], [2, null]", (vb_names){0}, PAIR("format-version", "3"));
    append_items(table, "[3, null]");
    delete_where(table, "id = 1");
    assert_string_equal(member(compact(table, (vb_compact_request){0}), "added_files"), "1");
    const vb_scan_options lineage = {.selected_fields =
                                         NAMES("id", "_row_id", "_last_updated_sequence_number")};
    ASSERT_STREAM(scan(table, &lineage), "[2, 1, 1], [3, 2, 2]");
}

static void a_task_of_another_snapshot_or_version_is_refused(void **state)
{
    (void)state;
    vb_table *table = two_files();
    const vb_compaction *compaction = plan_and_run(table);
    json_t *json;
    vb_compaction_task task;
    ASSERT_OK(vb_compaction_task_to_json(&json, &test_arena, compaction->tasks.items,
                                         compaction->plan, &test_error));
    append_items(table, "[11, null]");
    ASSERT_FAILS(
        vb_compaction_task_from_json(&task, &test_arena, json, latest_plan(table), &test_error),
        VB_INVALID_INPUT, "another table or snapshot");
    json_object_set_new(json, "version", json_integer(2));
    ASSERT_FAILS(
        vb_compaction_task_from_json(&task, &test_arena, json, compaction->plan, &test_error),
        VB_UNSUPPORTED, "version 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(small_files_merge_within_their_partitions_and_keep_their_bounds),
        TEST(a_file_is_rewritten_for_many_deletes_or_on_request_for_any),
        TEST(a_dry_run_reports_and_writes_nothing),
        TEST(an_equality_delete_that_lands_meanwhile_still_applies),
        TEST(new_position_deletes_or_a_lost_input_are_a_conflict),
        TEST(an_overwrite_follows_its_row_through_a_compaction),
        TEST(rows_keep_their_lineage),
        TEST(a_task_of_another_snapshot_or_version_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
