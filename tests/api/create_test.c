#include "support.h"

#include "ann/metric.h"
#include "api/handle.h"
#include "support/faulty_io.h"

static const char *schema_of(vb_table *table)
{
    struct ArrowSchema exported;
    vb_field schema;
    ASSERT_OK(vb_table_schema(&exported, table, &test_error));
    ASSERT_OK(vb_arrow_import_schema(&schema, &test_arena, &exported, &test_error));
    exported.release(&exported);
    return test_render_schema(&schema);
}

static void assert_nothing_left(void)
{
    char *tables = NULL;
    ASSERT_OK(vb_catalog_list_tables(&tables, open_catalog(), NULL, &test_error));
    assert_int_equal(json_array_size(parsed(tables)), 0);
    assert_int_equal(json_array_size(files_in("lake")), 0);
}

static void assert_refused(vb_create_options options, vb_status status, const char *text)
{
    vb_table *table = NULL;
    ASSERT_FAILS(try_create(&table, options), status, text);
    assert_null(table);
    assert_nothing_left();
}

static void options_shape_the_table(void **state)
{
    (void)state;
    const vb_pair types[] = {{"n", "int"}, {"tags", "list<string>"}};
    vb_create_options options = {
        .rows = arrow_rows("id: long, n: long, tags: unknown, emb: list<double!>, "
                           "ts: timestamptz_ns, __index_level_0__: long",
                           "[1, 2, null, null, '2026-03-01', 0], [2, 3, null, [1, 2, 3], null, 1]"),
        .vectors = &(vb_vector_column){.name = "EMB"},
        .vector_count = 1,
        .key = NAMES("id"),
        .partition_by = NAMES("day(ts)"),
        .types = {types, 2},
        .properties = PAIR("owner", "shop"),
    };
    vb_table *table = NULL;
    ASSERT_OK(try_create(&table, options));
    assert_string_equal(
        schema_of(table),
        "id: long!, n: int, tags: list<string>, emb: list<float!>, ts: timestamptz");
    const json_t *report = describe(table);
    assert_string_equal(member(report, "rows"), "2");
    assert_string_equal(member(report, "files"), "2");
    assert_string_equal(member(report, "key"), "['id']");
    assert_string_equal(member(report, "partition_by"), "['day(ts)']");
    assert_string_equal(member(json_object_get(report, "properties"), "owner"), "'shop'");
    const json_t *columns = json_object_get(report, "columns");
    assert_string_equal(member(json_array_get(columns, 0), "dimension"), "null");
    assert_string_equal(member(json_array_get(columns, 3), "dimension"), "3");
    assert_string_equal(member(json_array_get(columns, 3), "metric"), "'l2'");
    assert_string_equal(member(json_array_get(columns, 3), "indexed"), "false");
}

static void version_3_keeps_nanoseconds(void **state)
{
    (void)state;
    const char *rows = "['2026-03-01T00:00:00.000000001']";
    assert_refused((vb_create_options){.rows = arrow_rows("ts: timestamp_ns", rows)},
                   VB_INVALID_INPUT, "finer than a microsecond");
    vb_table *table = NULL;
    ASSERT_OK(try_create(&table, (vb_create_options){.rows = arrow_rows("ts: timestamp_ns", rows),
                                                     .properties = PAIR("format-version", "3")}));
    ASSERT_STREAM(scan(table, NULL), rows);
}

static void refused_rows_leave_no_table_and_no_files(void **state)
{
    (void)state;
    const vb_field *schema = test_schema(ITEMS);
    vb_batch *batches[] = {test_batch(schema, ""), test_batch(schema, "[1, [1, 2]]"),
                           test_batch(schema, "[2, [1]]")};
    vb_stream *rows = NULL;
    struct ArrowArrayStream stream;
    ASSERT_OK(vb_stream_of_batches(&rows, schema, batches, 3, &test_error));
    ASSERT_OK(vb_arrow_export_stream(&stream, rows, &test_error));
    assert_refused((vb_create_options){.rows = &stream,
                                       .vectors = &(vb_vector_column){.name = "emb"},
                                       .vector_count = 1},
                   VB_INVALID_INPUT, "row 2: \"emb\" has 1 value");
}

static bool stop(void *context, const char *stage, int64_t done, int64_t total)
{
    (void)context, (void)stage, (void)done, (void)total;
    return false;
}

static void a_cancelled_load_leaves_no_table(void **state)
{
    (void)state;
    assert_refused(
        (vb_create_options){.rows = arrow_rows(ITEMS, "[1, null]"), .run = {.progress = stop}},
        VB_CANCELLED, "");
}

static void wrong_options_are_named(void **state)
{
    (void)state;
    const struct {
        vb_create_options options;
        const char *text;
    } cases[] = {
        {{.vectors = &(vb_vector_column){.name = "emb"}}, "give the dimension"},
        {{.vectors = &(vb_vector_column){"emb", -1}}, "from 1 to"},
        {{.vectors = &(vb_vector_column){"emb", VB_MAX_DIMENSION + 1}}, "from 1 to"},
        {{.vectors = &(vb_vector_column){"id", 2}}, "lists of numbers"},
        {{.vectors = &(vb_vector_column){"embb", 2}}, "\"emb\""},
        {{.types = PAIR("id", "integer")}, "\"integer\" is no type"},
        {{.key = NAMES("sku")}, "sku"},
        {{.partition_by = NAMES("day(id)")}, "day"},
        {{.properties = PAIR("vector.index.version", "1")}, "reserved"},
        {{.properties = PAIR("format-version", "two")}, "format-version"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_create_options options = cases[i].options;
        options.vector_count = options.vectors != NULL;
        options.rows = arrow_rows(ITEMS, "[1, null]");
        assert_refused(options, VB_INVALID_INPUT, cases[i].text);
    }
    assert_refused((vb_create_options){0}, VB_INVALID_INPUT, "a schema or rows");
}

static void creating_a_table_twice_keeps_the_first(void **state)
{
    (void)state;
    vb_table *first = create_items("[1, [1, 2]]");
    vb_table *second = NULL;
    ASSERT_FAILS(try_create(&second, (vb_create_options){.rows = arrow_rows(ITEMS, "[2, null]")}),
                 VB_TABLE_EXISTS, "a.b");
    ASSERT_OK(vb_table_refresh(first, &test_error));
    ASSERT_STREAM(scan(first, NULL), "[1, [1.0, 2.0]]");
}

/* Runs while a.b is being loaded, and takes its name. */
static bool create_rival(void *rival, const char *stage, int64_t done, int64_t total)
{
    (void)stage, (void)done, (void)total;
    if (!*(vb_table **)rival)
        *(vb_table **)rival = create_items("[9, null]");
    return true;
}

static void a_table_appears_only_with_its_first_rows(void **state)
{
    (void)state;
    vb_table *rival = NULL;
    vb_table *table = NULL;
    vb_create_options options = {.rows = arrow_rows(ITEMS, "[1, null]"),
                                 .run = {.progress = create_rival, .progress_context = &rival}};
    ASSERT_FAILS(try_create(&table, options), VB_TABLE_EXISTS, "a.b");
    ASSERT_OK(vb_table_refresh(rival, &test_error));
    ASSERT_STREAM(scan(rival, NULL), "[9, null]");
    /* The rival's data file, manifest, manifest list and two versions of its metadata. */
    assert_int_equal(json_array_size(files_in("lake")), 5);
}

/* Fails each file operation in turn, until the creation needs no more. */
static void a_failing_disk_leaves_nothing(void **state)
{
    (void)state;
    vb_catalog *catalog = open_catalog();
    faulty_io faulty;
    faulty_io_init(&faulty);
    catalog->iceberg->io = &faulty.io;
    vb_table *table = NULL;
    for (faulty.fail_at = 1;; faulty.fail_at++) {
        vb_create_options options = {.rows = arrow_rows(ITEMS, "[1, null]")};
        faulty.calls = 0;
        vb_status status = vb_catalog_create_table(&table, catalog, "a.b", &options, &test_error);
        if (status == VB_OK)
            break;
        assert_int_equal(status, VB_IO);
        assert_nothing_left();
    }
    assert_true(faulty.fail_at > 10);
    faulty.fail_at = 0;
    ASSERT_STREAM(scan(table, NULL), "[1, null]");
    vb_table_close(table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(options_shape_the_table),
        TEST(version_3_keeps_nanoseconds),
        TEST(refused_rows_leave_no_table_and_no_files),
        TEST(a_cancelled_load_leaves_no_table),
        TEST(wrong_options_are_named),
        TEST(creating_a_table_twice_keeps_the_first),
        TEST(a_table_appears_only_with_its_first_rows),
        TEST(a_failing_disk_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
