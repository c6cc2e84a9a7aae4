/* Commits look only at what is said of a data file, so the files here need not exist. */
#include "iceberg/commit/commit.h"

#include <stdlib.h>

#include "io/local.h"
#include "support/faulty_io.h"
#include "support/rows.h"

#define SETTINGS(...)                                                                              \
    (&(vb_properties){.items = (vb_setting[]){__VA_ARGS__},                                        \
                      .count = sizeof((vb_setting[]){__VA_ARGS__}) / sizeof(vb_setting)})

static vb_iceberg_catalog *catalog;
static vb_commit_outcome outcome;

static void close_table(void *table)
{
    vb_iceberg_table_close(table);
}

static vb_iceberg_table *create(const vb_properties *properties)
{
    const char *warehouse = test_path("lake");
    const char *file = vb_arena_format(&test_arena, "sqlite:///%s/catalog.db", warehouse);
    ASSERT_OK(vb_iceberg_catalog_open(
        &catalog, "test", SETTINGS({"warehouse", warehouse}, {"uri", file}), &test_error));
    vb_schema schema;
    vb_partition_spec spec;
    vb_iceberg_table *table;
    ASSERT_OK(vb_schema_new(&schema, &test_arena, test_schema("id: long, day: int"), NULL, 0,
                            &test_error));
    ASSERT_OK(vb_partition_spec_new(&spec, &test_arena, (const char *[]){"day"}, 1, &schema,
                                    &test_error));
    ASSERT_OK(vb_iceberg_table_create(&table, catalog, "a.t",
                                      &(vb_table_definition){&schema, &spec, properties, NULL},
                                      &test_error));
    vb_iceberg_catalog_release(catalog);
    assert_true(vb_arena_defer(&test_arena, close_table, table));
    return table;
}

static vb_iceberg_table *load(void)
{
    vb_iceberg_table *table;
    ASSERT_OK(vb_iceberg_table_load(&table, catalog, "a.t", &test_error));
    assert_true(vb_arena_defer(&test_arena, close_table, table));
    return table;
}

/* A file of ten rows, named by a letter, which also gives its partition. */
static vb_data_file file_named(char letter)
{
    vb_data_file file = VB_EMPTY_DATA_FILE;
    file.path = vb_arena_format(&test_arena, "%c", letter);
    file.partition = vb_arena_copy(&test_arena, &(vb_value){.integer = letter}, sizeof(vb_value));
    file.record_count = 10;
    file.size = 100;
    return file;
}

static vb_change *change_of(const vb_iceberg_table *table, const char *added, const char *removed)
{
    vb_change *change = VB_NEW(&test_arena, vb_change);
    ASSERT_OK(vb_change_begin(change, table->metadata, &test_error));
    for (; *added; added++)
        assert_true(VB_PUSH(&test_arena, &change->added, file_named(*added)));
    for (; *removed; removed++)
        assert_true(VB_PUSH(&test_arena, &change->removed, file_named(*removed)));
    return change;
}

static vb_status commit(vb_iceberg_table *table, vb_change *change)
{
    return vb_commit(&outcome, table, change, &test_error);
}

static void write_files(vb_iceberg_table *table, const char *added, const char *removed)
{
    ASSERT_OK(commit(table, change_of(table, added, removed)));
}

static vb_manifests manifests_of(const vb_snapshot *snapshot)
{
    vb_manifests manifests = {0};
    if (snapshot)
        ASSERT_OK(vb_manifest_list_read(&manifests, &test_arena, vb_local_io(),
                                        snapshot->manifest_list, &test_error));
    return manifests;
}

static vb_manifest_entries live_entries(void)
{
    vb_manifests manifests = manifests_of(load()->metadata->current);
    vb_manifest_entries entries = {0};
    for (size_t i = 0; i < manifests.count; i++)
        ASSERT_OK(vb_manifest_read(&entries, &test_arena, vb_local_io(), &manifests.items[i],
                                   &(vb_manifest_read_options){.live_only = true}, &test_error));
    return entries;
}

static int compare_letters(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

static const char *live_files(void)
{
    vb_manifest_entries entries = live_entries();
    char *letters = VB_NEW_ARRAY(&test_arena, char, entries.count + 1);
    for (size_t i = 0; i < entries.count; i++)
        letters[i] = entries.items[i].file.path[0];
    qsort(letters, entries.count, 1, compare_letters);
    return letters;
}

static vb_status count_file(void *count, const vb_file_info *file, vb_error *error)
{
    (void)file;
    (void)error;
    ++*(size_t *)count;
    return VB_OK;
}

static size_t stored_files(void)
{
    size_t count = 0;
    ASSERT_OK(vb_io_list(vb_local_io(), test_path("lake/a"), count_file, &count, &test_error));
    return count;
}

static const char *summary(const vb_iceberg_table *table, const char *key)
{
    const char *value = vb_properties_get(&table->metadata->current->summary, key);
    return value ? value : "none";
}

/* Commits through another handle while the first attempt is under way. */
typedef struct rival {
    const char *added;
    const char *removed;
    int prepared;
    int aborted;
} rival;

static vb_status let_rival_win(void *context, vb_attempt *attempt, vb_error *error)
{
    (void)attempt;
    (void)error;
    rival *other = context;
    if (other->prepared++ == 0)
        write_files(load(), other->added, other->removed);
    return VB_OK;
}

static void count_abort(void *context)
{
    ((rival *)context)->aborted++;
}

static vb_status race(vb_iceberg_table *table, const char *added, const char *removed, rival *other)
{
    vb_change *change = change_of(table, added, removed);
    change->participants = &(vb_participant){let_rival_win, count_abort, other};
    change->participant_count = 1;
    return commit(table, change);
}

static void files_come_and_go_in_each_format_version(void **state)
{
    for (char version[] = "1"; version[0] <= '3'; version[0]++) {
        vb_iceberg_table *table = create(SETTINGS({"format-version", version}));
        write_files(table, "abc", "");
        write_files(table, "d", "");
        assert_string_equal(summary(table, "operation"), "append");
        write_files(table, "e", "bd");
        assert_string_equal(summary(table, "operation"), "overwrite");
        assert_string_equal(summary(table, "deleted-records"), "20");
        assert_string_equal(summary(table, "changed-partition-count"), "3");
        write_files(table, "", "a");
        assert_string_equal(summary(table, "operation"), "delete");
        assert_string_equal(summary(table, "total-records"), "20");
        assert_string_equal(summary(table, "total-files-size"), "200");
        assert_string_equal(live_files(), "ce");
        assert_int_equal(manifests_of(table->metadata->current).count, 2);
        test_clean_up(state);
    }
}

static void a_lost_race_reuses_its_manifests_and_leaves_nothing(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "ab", "");
    size_t before = stored_files();
    rival other = {.added = "x", .removed = ""};
    ASSERT_OK(race(table, "c", "a", &other));
    assert_string_equal(live_files(), "bcx");
    assert_true(outcome.retries == 1 && other.prepared == 2 && other.aborted == 1);
    assert_int_equal(table->metadata->current->sequence_number, 3);
    assert_int_equal(stored_files(), before + 3 + 4);
}

static vb_status let_rival_win_and_expire(void *context, vb_attempt *attempt, vb_error *error)
{
    if (((rival *)context)->prepared)
        return VB_OK;
    VB_TRY(let_rival_win(context, attempt, error));
    json_t *expiry =
        vb_json_own(&test_arena, json_pack("[{ss s[I]}]", "action", "remove-snapshots",
                                           "snapshot-ids", (json_int_t)attempt->parent->id));
    VB_TRY(vb_iceberg_table_swap(load(), expiry, error));
    return vb_io_remove(attempt->io, attempt->parent->manifest_list, error);
}

static void a_parent_that_expires_meanwhile_is_only_a_lost_race(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "a", "");
    vb_change *change = change_of(table, "b", "");
    change->participants =
        &(vb_participant){let_rival_win_and_expire, NULL, &(rival){.added = "x", .removed = ""}};
    change->participant_count = 1;
    ASSERT_OK(commit(table, change));
    assert_string_equal(live_files(), "abx");
}

static void a_file_that_the_winner_removed_is_a_conflict(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "ab", "");
    size_t before = stored_files();
    rival other = {.added = "", .removed = "a"};
    ASSERT_FAILS(race(table, "c", "a", &other), VB_CONFLICT, "removed a");
    assert_string_equal(live_files(), "b");
    assert_int_equal(other.aborted, 2);
    assert_int_equal(stored_files(), before + 3);
}

static void the_limit_of_retries_is_honoured(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(SETTINGS({"commit.retry.num-retries", "0"}));
    vb_iceberg_table *stale = load();
    ASSERT_FAILS(race(table, "a", "", &(rival){.added = "x", .removed = ""}), VB_COMMIT_FAILED,
                 "commit.retry.num-retries");
    ASSERT_FAILS(commit(stale, change_of(stale, "b", "")), VB_COMMIT_FAILED, "safe to retry");
    assert_string_equal(live_files(), "x");
    assert_int_equal(stored_files(), 1 + 3);
}

static void deletes_go_with_the_only_file_that_they_apply_to(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "ab", "");
    vb_change *change = change_of(table, "p", "");
    change->added.items[0].content = VB_CONTENT_POSITION_DELETES;
    change->added.items[0].referenced_data_file = "a";
    ASSERT_OK(commit(table, change));
    assert_string_equal(summary(table, "total-position-deletes"), "10");
    write_files(table, "", "a");
    assert_string_equal(live_files(), "b");
    assert_string_equal(summary(table, "total-delete-files"), "0");
}

static void merging_bounds_the_manifests_and_keeps_what_entries_inherit(void **state)
{
    (void)state;
    vb_iceberg_table *table =
        create(SETTINGS({"commit.manifest.min-count-to-merge", "4"}, {"format-version", "3"}));
    int64_t added_by[26];
    int64_t first_rows[26];
    for (int i = 0; i < 26; i++) {
        first_rows[i] = table->metadata->next_row_id;
        write_files(table, (char[]){(char)('a' + i), 0}, "");
        added_by[i] = outcome.snapshot_id;
        assert_in_range(manifests_of(table->metadata->current).count, 1, 6);
    }
    vb_manifest_entries entries = live_entries();
    assert_int_equal(entries.count, 26);
    for (size_t i = 0; i < entries.count; i++) {
        const vb_manifest_entry *entry = &entries.items[i];
        int number = entry->file.path[0] - 'a';
        assert_int_equal(entry->sequence_number, number + 1);
        assert_int_equal(entry->snapshot_id, added_by[number]);
        assert_int_equal(entry->file.first_row_id, first_rows[number]);
    }
}

static void a_merge_never_brings_back_what_the_winner_removed(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(SETTINGS({"commit.manifest.min-count-to-merge", "3"}));
    write_files(table, "a", "");
    write_files(table, "b", "");
    write_files(table, "c", "");
    ASSERT_OK(race(table, "d", "", &(rival){.added = "", .removed = "b"}));
    assert_string_equal(live_files(), "acd");
}

static void old_metadata_files_are_removed_on_request(void **state)
{
    (void)state;
    vb_iceberg_table *table =
        create(SETTINGS({"write.metadata.previous-versions-max", "2"},
                        {"write.metadata.delete-after-commit.enabled", "true"}));
    for (int i = 0; i < 6; i++)
        write_files(table, (char[]){(char)('a' + i), 0}, "");
    assert_int_equal(stored_files(), 6 * 2 + 3);
}

static void what_cannot_be_committed_is_refused(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "a", "");
    vb_change *change = change_of(table, "b", "");
    change->started_ms -= 25 * 60 * 60 * 1000;
    ASSERT_FAILS(commit(table, change), VB_COMMIT_FAILED, "over a day");
    change = change_of(table, "b", "");
    change->branch = "audti";
    ASSERT_FAILS(commit(table, change), VB_NOT_FOUND, "no branch \"audti\"");
    change = change_of(table, "b", "");
    change->summary = *SETTINGS({"total-records", "1"});
    ASSERT_FAILS(commit(table, change), VB_INVALID_INPUT, "total-records");
    write_files(table, "", "");
    assert_int_equal(outcome.snapshot_id, VB_NO_SNAPSHOT);
    assert_int_equal(stored_files(), 1 + 3);
}

static void a_table_that_was_replaced_takes_no_commit_of_the_old_one(void **state)
{
    (void)state;
    vb_iceberg_table *old = create(NULL);
    ASSERT_OK(vb_iceberg_catalog_drop(catalog, "a.t", &test_error));
    create(NULL);
    ASSERT_FAILS(commit(old, change_of(old, "a", "")), VB_NO_SUCH_TABLE, "was dropped");
    assert_string_equal(live_files(), "");
}

/* A snapshot of the same files with nothing in its summary, as other engines may leave. */
static void commit_bare_snapshot(vb_iceberg_table *table)
{
    const vb_snapshot *head = table->metadata->current;
    json_t *updates = vb_json_own(&test_arena, json_array());
    ASSERT_OK(vb_updates_add(updates, &test_error, "{ss s{si sI sI sI ss s{ss}}}", "action",
                             "add-snapshot", "snapshot", "snapshot-id", 1, "parent-snapshot-id",
                             (json_int_t)head->id, "sequence-number",
                             (json_int_t)head->sequence_number + 1, "timestamp-ms",
                             (json_int_t)table->metadata->last_updated_ms, "manifest-list",
                             head->manifest_list, "summary", "operation", "replace"));
    ASSERT_OK(
        vb_updates_add_ref(updates, &(vb_ref){.name = "main", .snapshot_id = 1}, &test_error));
    ASSERT_OK(vb_iceberg_table_swap(table, updates, &test_error));
}

static void totals_that_another_engine_left_out_are_counted(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    write_files(table, "abc", "");
    commit_bare_snapshot(table);
    write_files(table, "de", "a");
    assert_string_equal(summary(table, "total-records"), "40");
    assert_string_equal(summary(table, "total-files-size"), "400");
}

static void carried_keys_pass_from_commit_to_commit(void **state)
{
    (void)state;
    const char *key = VB_CARRIED_PREFIX "offset";
    vb_iceberg_table *table = create(NULL);
    vb_change *change = change_of(table, "a", "");
    change->summary = *SETTINGS({key, "7"}, {"job", "first"});
    ASSERT_OK(commit(table, change));
    commit_bare_snapshot(table);
    write_files(table, "b", "a");
    assert_string_equal(summary(table, key), "7");
    assert_string_equal(summary(table, "job"), "none");
    change = change_of(table, "c", "");
    change->summary = *SETTINGS({key, NULL});
    ASSERT_OK(commit(table, change));
    write_files(table, "d", "");
    assert_string_equal(summary(table, key), "none");
}

static void with_each_call_failed_in_turn_the_table_stays_whole(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(SETTINGS({"commit.manifest.min-count-to-merge", "2"}));
    write_files(table, "ab", "");
    write_files(table, "c", "");
    size_t before = stored_files();
    faulty_io faulty;
    size_t fail_at = 0;
    table->io = &faulty.io;
    do {
        assert_string_equal(live_files(), "abc");
        assert_int_equal(stored_files(), before);
        faulty_io_init(&faulty);
        faulty.fail_at = ++fail_at;
    } while (commit(table, change_of(table, "d", "a")) == VB_IO);
    assert_true(fail_at > 10 && faulty.calls < fail_at);
    assert_string_equal(live_files(), "bcd");
}

static const vb_catalog_functions *real_functions;
static vb_status pretended_status;
static json_t *held_updates;

static vb_status land_but_misreport(vb_iceberg_table *table, const json_t *updates,
                                    vb_io_batch *files, vb_error *error)
{
    (void)table;
    VB_TRY(real_functions->commit(load(), updates, files, error));
    return VB_FAIL(error, pretended_status, "the reply was lost");
}

static vb_status hold_back(vb_iceberg_table *table, const json_t *updates, vb_io_batch *files,
                           vb_error *error)
{
    (void)table;
    VB_TRY(vb_io_batch_sync(files, error));
    held_updates = vb_json_own(&test_arena, json_deep_copy(updates));
    return VB_FAIL(error, VB_COMMIT_UNKNOWN, "the reply was lost");
}

static int outage; /* the loads that fail once the swap has landed */
static int loads_to_fail;

static vb_status load_unless_down(vb_iceberg_table *table, vb_error *error)
{
    if (loads_to_fail == 0)
        return real_functions->load(table, error);
    loads_to_fail--;
    return VB_FAIL(error, VB_IO, "the catalog is down");
}

static vb_status land_then_go_down(vb_iceberg_table *table, const json_t *updates,
                                   vb_io_batch *files, vb_error *error)
{
    vb_status status = land_but_misreport(table, updates, files, error);
    loads_to_fail = outage;
    return status;
}

static vb_status commit_through(vb_status (*swap)(vb_iceberg_table *, const json_t *, vb_io_batch *,
                                                  vb_error *),
                                vb_iceberg_table *table, vb_change *change)
{
    real_functions = catalog->functions;
    vb_catalog_functions functions = *real_functions;
    functions.commit = swap;
    functions.load = load_unless_down;
    catalog->functions = &functions;
    vb_status status = commit(table, change);
    catalog->functions = real_functions;
    return status;
}

static void a_commit_that_landed_unheard_is_found(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    pretended_status = VB_COMMIT_UNKNOWN;
    ASSERT_OK(commit_through(land_but_misreport, table, change_of(table, "a", "")));
    pretended_status = VB_COMMIT_FAILED;
    ASSERT_OK(commit_through(land_but_misreport, table, change_of(table, "b", "")));
    assert_string_equal(live_files(), "ab");
}

static void a_refusal_that_cannot_be_checked_deletes_nothing(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    pretended_status = VB_COMMIT_FAILED;
    outage = 1;
    ASSERT_OK(commit_through(land_then_go_down, table, change_of(table, "a", "")));
    outage = 100;
    ASSERT_FAILS(commit_through(land_then_go_down, table, change_of(table, "b", "")),
                 VB_COMMIT_UNKNOWN, "files are kept");
    loads_to_fail = 0;
    assert_string_equal(live_files(), "ab");
}

static vb_change *keyed(const vb_iceberg_table *table, const char *added, const char *rows)
{
    vb_change *change = change_of(table, added, "");
    change->idempotency.key = "day1";
    const vb_batch *batch = test_batch(test_schema("id: long, emb: list<float>"), rows);
    ASSERT_OK(vb_idempotency_add_rows(&change->idempotency, &batch->rows, &test_error));
    return change;
}

static void a_commit_that_lands_late_keeps_its_files_and_is_not_repeated(void **state)
{
    (void)state;
    vb_iceberg_table *table = create(NULL);
    vb_change *first = keyed(table, "a", "[1, [0.5]], [2, null]");
    ASSERT_FAILS(commit_through(hold_back, table, first), VB_COMMIT_UNKNOWN, "files are kept");
    ASSERT_OK(vb_iceberg_table_swap(load(), held_updates, &test_error));
    ASSERT_OK(commit(table, keyed(table, "b", "[2, null], [1, [0.5]]")));
    assert_true(outcome.is_repeat && outcome.snapshot_id == first->snapshot_id);
    ASSERT_FAILS(commit(table, keyed(table, "c", "[1, [0.25]], [2, null]")), VB_INVALID_INPUT,
                 "other input");
    assert_string_equal(live_files(), "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(files_come_and_go_in_each_format_version),
        TEST(a_lost_race_reuses_its_manifests_and_leaves_nothing),
        TEST(a_parent_that_expires_meanwhile_is_only_a_lost_race),
        TEST(a_file_that_the_winner_removed_is_a_conflict),
        TEST(the_limit_of_retries_is_honoured),
        TEST(deletes_go_with_the_only_file_that_they_apply_to),
        TEST(merging_bounds_the_manifests_and_keeps_what_entries_inherit),
        TEST(a_merge_never_brings_back_what_the_winner_removed),
        TEST(old_metadata_files_are_removed_on_request),
        TEST(what_cannot_be_committed_is_refused),
        TEST(a_table_that_was_replaced_takes_no_commit_of_the_old_one),
        TEST(totals_that_another_engine_left_out_are_counted),
        TEST(carried_keys_pass_from_commit_to_commit),
        TEST(with_each_call_failed_in_turn_the_table_stays_whole),
        TEST(a_commit_that_landed_unheard_is_found),
        TEST(a_refusal_that_cannot_be_checked_deletes_nothing),
        TEST(a_commit_that_lands_late_keeps_its_files_and_is_not_repeated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
