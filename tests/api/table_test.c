#include "support.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"

static const char *ids_at(vb_table *table, vb_read_at at)
{
    return test_render_stream(
        scan(table, &(vb_scan_options){.at = at, .selected_fields = NAMES("id")}));
}

static json_t *history(vb_table *table)
{
    char *text = NULL;
    ASSERT_OK(vb_table_history(&text, table, &test_error));
    return parsed(text);
}

static void a_handle_moves_only_when_it_writes_or_is_refreshed(void **state)
{
    (void)state;
    vb_table *table = create_items("[1, null]");
    vb_table *other = NULL;
    ASSERT_OK(vb_catalog_load_table(&other, open_catalog(), "a.b", &test_error));
    append_items(table, "[2, null]");
    assert_string_equal(ids_at(other, (vb_read_at){0}), "[1]");
    append_items(other, "[3, null]");
    assert_string_equal(ids_at(other, (vb_read_at){0}), "[1], [2], [3]");
    assert_string_equal(ids_at(table, (vb_read_at){0}), "[1], [2]");
    ASSERT_OK(vb_table_refresh(table, &test_error));
    assert_string_equal(ids_at(table, (vb_read_at){0}), "[1], [2], [3]");
    vb_table_close(other);
}

static void history_names_what_reads_can_go_back_to(void **state)
{
    (void)state;
    vb_table *table = create_items("");
    assert_int_equal(json_array_size(history(table)), 0);
    assert_string_equal(member(describe(table), "snapshot_id"), "null");
    int64_t first_id = append_items(table, "[1, null]");
    vb_clock_sleep_ns(2000000);
    append_items(table, "[2, null], [3, null]");

    const json_t *first = json_array_get(history(table), 0);
    const json_t *second = json_array_get(history(table), 1);
    const char *id_text = vb_arena_format(&test_arena, "'%" PRId64 "'", first_id);
    assert_string_equal(member(first, "snapshot_id"), id_text);
    assert_string_equal(member(first, "refs"), "[]");
    assert_string_equal(member(first, "current"), "false");
    assert_string_equal(member(second, "parent_snapshot_id"), id_text);
    assert_string_equal(member(second, "refs"), "['main']");
    assert_string_equal(member(second, "added_rows"), "2");
    assert_string_equal(member(second, "total_rows"), "3");

    const char *time = json_string_value(json_object_get(first, "committed_at"));
    assert_string_equal(ids_at(table, (vb_read_at){.snapshot_id = first_id}), "[1]");
    assert_string_equal(ids_at(table, (vb_read_at){.as_of = time}), "[1]");
    assert_string_equal(ids_at(table, (vb_read_at){.as_of = member(first, "timestamp_ms")}), "[1]");
    assert_string_equal(ids_at(table, (vb_read_at){.ref = "main"}), "[1], [2], [3]");
}

static void a_state_that_cannot_be_read_is_named(void **state)
{
    (void)state;
    const struct {
        vb_read_at at;
        vb_status status;
        const char *text;
    } cases[] = {
        {{.snapshot_id = 77}, VB_NOT_FOUND, "77"},
        {{.ref = "draft"}, VB_NOT_FOUND, "draft"},
        {{.as_of = "2001-01-01"}, VB_NOT_FOUND, "a.b"},
        {{.as_of = "2101-01-01T09:00"}, VB_INVALID_INPUT, "no time zone"},
        {{.as_of = ""}, VB_INVALID_INPUT, "is not a date"},
        {{.snapshot_id = 77, .ref = "main"}, VB_INVALID_INPUT, "only one"},
    };
    vb_table *table = create_items("[1, null]");
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        struct ArrowArrayStream stream;
        ASSERT_FAILS(
            vb_table_scan(&stream, table, &(vb_scan_options){.at = cases[i].at}, &test_error),
            cases[i].status, cases[i].text);
        assert_null(stream.release);
    }
}

static void results_outlive_their_table_and_catalog(void **state)
{
    (void)state;
    create_items("[1, [0, 0]], [2, [3, 4]]");
    vb_catalog *catalog = new_catalog();
    vb_table *table = NULL;
    ASSERT_OK(vb_catalog_load_table(&table, catalog, "a.b", &test_error));
    vb_catalog_close(catalog);

    vb_hits *hits = NULL;
    vb_search_options search = {.queries = (const float[]){3, 4}, .query_count = 1, .dimension = 2};
    ASSERT_OK(vb_table_search(&hits, table, &search, &test_error));
    vb_stream *rows = scan(table, &(vb_scan_options){.has_limit = true, .limit = UINT64_MAX});
    vb_table_close(table);
    ASSERT_STREAM(rows, "[1, [0.0, 0.0]], [2, [3.0, 4.0]]");

    struct ArrowArrayStream stream;
    ASSERT_OK(vb_hits_export(&stream, hits, &test_error));
    vb_hits_release(hits);
    ASSERT_STREAM(imported(&stream), "[2, 0.0], [1, 5.0]");
}

static void a_stream_that_fails_midway_keeps_its_status(void **state)
{
    (void)state;
    vb_table *table = create_items("[1, null]");
    struct ArrowArrayStream stream;
    struct ArrowArray array;
    ASSERT_OK(vb_table_scan(&stream, table, NULL, &test_error));
    const char *path = json_string_value(json_array_get(files_in("lake/a/b/data"), 0));
    assert_int_equal(truncate(path, 20), 0);
    int code = stream.get_next(&stream, &array);
    assert_int_not_equal(code, 0);
    ASSERT_FAILS(vb_stream_error(&stream, code, &test_error), VB_CORRUPT, path);
    stream.release(&stream);
}

static void a_refused_append_takes_its_stream_and_changes_nothing(void **state)
{
    (void)state;
    vb_table *table = create_items("[1, null]");
    size_t file_count = json_array_size(files_in("lake"));
    const vb_write_options options[] = {{0},
                                        {.snapshot_properties = PAIR("vector.index.puffin", "")}};
    for (size_t i = 0; i < VB_COUNT(options); i++) {
        struct ArrowArrayStream *rows = arrow_rows(ITEMS, "[2, [1, 2]], [3, [1, 'NaN']]");
        ASSERT_FAILS(vb_table_append(NULL, table, rows, &options[i], &test_error), VB_INVALID_INPUT,
                     i ? "reserved" : "row 2 (id = 3)");
        assert_null(rows->release);
    }
    assert_int_equal(json_array_size(files_in("lake")), file_count);
    assert_string_equal(ids_at(table, (vb_read_at){0}), "[1]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_handle_moves_only_when_it_writes_or_is_refreshed),
        TEST(history_names_what_reads_can_go_back_to),
        TEST(a_state_that_cannot_be_read_is_named),
        TEST(results_outlive_their_table_and_catalog),
        TEST(a_stream_that_fails_midway_keeps_its_status),
        TEST(a_refused_append_takes_its_stream_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
