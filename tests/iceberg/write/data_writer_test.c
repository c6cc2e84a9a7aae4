#include "iceberg/write/data_writer.h"

#include "api/support.h"
#include "base/random.h"
#include "iceberg/spec/update.h"
#include "iceberg/write/input.h"
#include "support/faulty_io.h"

#define SETTINGS(...)                                                                              \
    (&(vb_properties){.items = (vb_setting[]){__VA_ARGS__},                                        \
                      .count = sizeof((vb_setting[]){__VA_ARGS__}) / sizeof(vb_setting)})

enum {
    BATCH_ROWS = 1000,
};

static vb_data_writer_options table_of(const char *columns, const char *partition_by,
                                       const vb_properties *properties)
{
    vb_schema schema;
    vb_partition_spec spec;
    const vb_metadata *metadata;
    ASSERT_OK(vb_schema_new(&schema, &test_arena, test_schema(columns), NULL, 0, &test_error));
    ASSERT_OK(vb_partition_spec_new(&spec, &test_arena, &partition_by, partition_by != NULL,
                                    &schema, &test_error));
    ASSERT_OK(vb_metadata_new(&metadata,
                              &(vb_table_definition){&schema, &spec, properties, test_path("t")},
                              &test_error));
    assert_true(vb_metadata_hold(&test_arena, metadata));
    vb_metadata_release(metadata);
    return (vb_data_writer_options){.io = vb_local_io(), .metadata = metadata};
}

static vb_status try_write(vb_data_files *out, const vb_data_writer_options *options,
                           const char *rows)
{
    *out = (vb_data_files){0};
    return vb_data_files_write(out, &test_arena, options,
                               test_stream(&options->metadata->schema->root, rows), &test_error);
}

/* Checks the observer's contract, and that the rows of a file share a partition. */
typedef struct witness {
    const char *path;
    int64_t file_rows;
    int64_t partition;
    int64_t rows;
} witness;

static vb_status see_rows(void *context, const char *path, int64_t first_row, const vb_column *rows,
                          vb_error *error)
{
    (void)error;
    witness *seen = context;
    if (!seen->path) {
        seen->path = vb_arena_strdup(&test_arena, path);
        seen->partition = vb_column_value(&rows->children[0], 0).integer;
    }
    assert_string_equal(path, seen->path);
    assert_int_equal(first_row, seen->file_rows);
    for (size_t i = 0; i < rows->length; i++)
        assert_int_equal(vb_column_value(&rows->children[0], i).integer, seen->partition);
    seen->file_rows += (int64_t)rows->length;
    seen->rows += (int64_t)rows->length;
    return VB_OK;
}

static vb_status see_file(void *context, const vb_data_file *file, vb_error *error)
{
    witness *seen = context;
    assert_string_equal(file->path, seen->path);
    assert_int_equal(file->record_count, seen->file_rows);
    assert_int_equal(file->partition[0].integer, seen->partition);
    *seen = (witness){.rows = seen->rows};
    vb_file *opened;
    VB_TRY(vb_io_open(&opened, vb_local_io(), file->path, error));
    assert_int_equal(opened->size, file->size);
    vb_file_close(opened);
    return VB_OK;
}

typedef struct load {
    size_t batches;
    int64_t partitions;
    bool is_ordered;
    uint64_t memory_limit;
    const vb_properties *properties;
    int64_t most_waiting; /* the most rows that were given but not yet written */
} load;

/* Rows of 16 bytes, of which 8 are random. */
static vb_data_files write_load(load *job)
{
    witness seen = {0};
    vb_data_writer_options options = table_of("part: long!, noise: long!", "part", job->properties);
    options.observer = (vb_write_observer){see_rows, see_file, &seen};
    options.run = &(vb_run){.memory_limit = job->memory_limit};
    const vb_field *schema = &options.metadata->schema->root;
    vb_data_writer *writer;
    ASSERT_OK(vb_data_writer_new(&writer, &test_arena, &options, &test_error));

    vb_random random = {1};
    const int64_t total = (int64_t)job->batches * BATCH_ROWS;
    for (int64_t given = 0; given < total;) {
        int64_t parts[BATCH_ROWS];
        uint64_t noise[BATCH_ROWS];
        for (size_t i = 0; i < BATCH_ROWS; i++, given++) {
            parts[i] = job->is_ordered ? given * job->partitions / total : given % job->partitions;
            noise[i] = vb_random_next(&random);
        }
        vb_column columns[] = {{&schema->children[0], BATCH_ROWS, .values = parts},
                               {&schema->children[1], BATCH_ROWS, .values = noise}};
        ASSERT_OK(vb_data_writer_append(
            writer, &(vb_column){schema, BATCH_ROWS, .children = columns}, &test_error));
        job->most_waiting = VB_MAX(job->most_waiting, given - seen.rows);
    }
    vb_data_files files = {0};
    ASSERT_OK(vb_data_writer_finish(&files, &test_arena, writer, &test_error));
    assert_int_equal(seen.rows, total);
    return files;
}

static void shuffled_rows_that_fit_in_memory_give_one_file_for_each_partition(void **state)
{
    (void)state;
    assert_int_equal(write_load(&(load){.batches = 10, .partitions = 30}).count, 30);
}

static void shuffled_rows_never_wait_beyond_the_memory_limit(void **state)
{
    (void)state;
    load job = {.batches = 100, .partitions = 10, .memory_limit = 1 << 20};
    assert_in_range(write_load(&job).count, 11, 45);
    assert_in_range(job.most_waiting * 16, 1, job.memory_limit / 2);
}

static void ordered_rows_give_one_file_for_each_partition_in_little_memory(void **state)
{
    (void)state;
    load job = {.batches = 100, .partitions = 4, .is_ordered = true, .memory_limit = 1 << 18};
    assert_int_equal(write_load(&job).count, 4);
}

static void files_come_near_their_target_size(void **state)
{
    (void)state;
    const vb_data_files files = write_load(&(load){
        .batches = 100,
        .partitions = 1,
        .properties = SETTINGS({"write.target-file-size-bytes", "200000"}),
    });
    assert_in_range(files.count, 4, 6);
    for (size_t i = 0; i + 1 < files.count; i++)
        assert_in_range(files.items[i].size, 150000, 220000);
}

static void metrics_follow_their_properties(void **state)
{
    (void)state;
    const vb_data_writer_options options =
        table_of("a: string, b: string, c: string, d: struct<e: string>", NULL,
                 SETTINGS({"write.metadata.metrics.default", "truncate(2)"},
                          {"write.metadata.metrics.column.b", "none"},
                          {"write.metadata.metrics.column.c", "counts"},
                          {"write.metadata.metrics.column.d.e", "full"}));
    vb_data_files files;
    ASSERT_OK(try_write(&files, &options, "['secret', 'secret', 'secret', ['secret']]"));
    const vb_data_file *file = &files.items[0];
    assert_true(vb_bytes_equal(vb_data_file_metrics(file, 1)->upper, vb_bytes_of_text("sf")));
    assert_null(vb_data_file_metrics(file, 2));
    assert_int_equal(vb_data_file_metrics(file, 3)->value_count, 1);
    assert_null(vb_data_file_metrics(file, 3)->lower.data);
    assert_true(vb_bytes_equal(vb_data_file_metrics(file, 5)->upper, vb_bytes_of_text("secret")));
}

static void paths_follow_their_properties(void **state)
{
    (void)state;
    const vb_data_writer_options options = table_of(
        "a: string", "a",
        SETTINGS({"write.data.path", test_path("d")}, {"write.object-storage.enabled", "true"}));
    vb_data_files files;
    ASSERT_OK(try_write(&files, &options, "['../x']"));
    const char *rest = files.items[0].path + strlen(test_path("d"));
    assert_int_equal(strspn(rest, "01/"), strlen("/0000/0000/0000/00000000/"));
    assert_non_null(strstr(rest, "/a=..%2Fx/"));
}

static void properties_that_cannot_be_honoured_are_refused_by_name(void **state)
{
    (void)state;
    static const vb_setting settings[] = {
        {"write.format.default", "orc"},
        {"write.parquet.compression-codec", "lzo"},
        {"write.target-file-size-bytes", "0"},
        {"write.metadata.metrics.default", "truncate(x)"},
    };
    for (size_t i = 0; i < VB_COUNT(settings); i++) {
        const vb_data_writer_options options = table_of("a: int", NULL, SETTINGS(settings[i]));
        vb_data_files files;
        assert_int_not_equal(try_write(&files, &options, "[1]"), VB_OK);
        assert_non_null(strstr(test_error.message, settings[i].key));
    }
}

static void a_failure_at_any_call_leaves_no_file(void **state)
{
    (void)state;
    vb_data_writer_options options = table_of("a: int", "a", NULL);
    vb_data_files files;
    for (size_t call = 1;; call++) {
        faulty_io faulty;
        faulty_io_init(&faulty);
        faulty.fail_at = call;
        options.io = &faulty.io;
        if (try_write(&files, &options, "[1], [2], [null], [1]") == VB_OK)
            break;
        assert_int_equal(json_array_size(files_in("t")), 0);
    }
    assert_int_equal(files.count, 3);
}

static void missing_columns_get_their_write_defaults(void **state)
{
    (void)state;
    static const char text[] =
        "{\"type\":\"struct\",\"schema-id\":0,\"fields\":["
        "{\"id\":1,\"name\":\"a\",\"required\":false,\"type\":\"int\",\"write-default\":1},"
        "{\"id\":2,\"name\":\"b\",\"required\":true,\"type\":\"string\",\"write-default\":\"x\"},"
        "{\"id\":3,\"name\":\"c\",\"required\":false,\"type\":\"int\",\"initial-default\":3}]}";
    json_t *json;
    vb_schema schema;
    vb_stream *rows;
    ASSERT_OK(vb_json_parse(&json, &test_arena, vb_bytes_of_text(text), &test_error));
    ASSERT_OK(vb_schema_from_json(&schema, &test_arena, json, &test_error));
    ASSERT_OK(vb_input_conform(&rows, &test_arena,
                               test_stream(test_schema("A: int"), "[7], [null]"), &schema,
                               VB_MISSING_GET_DEFAULTS, &test_error));
    ASSERT_STREAM(rows, "[7, 'x', null], [null, 'x', null]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shuffled_rows_that_fit_in_memory_give_one_file_for_each_partition),
        TEST(shuffled_rows_never_wait_beyond_the_memory_limit),
        TEST(ordered_rows_give_one_file_for_each_partition_in_little_memory),
        TEST(files_come_near_their_target_size),
        TEST(metrics_follow_their_properties),
        TEST(paths_follow_their_properties),
        TEST(properties_that_cannot_be_honoured_are_refused_by_name),
        TEST(a_failure_at_any_call_leaves_no_file),
        TEST(missing_columns_get_their_write_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
