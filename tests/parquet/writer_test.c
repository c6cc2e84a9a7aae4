#include "base/random.h"
#include "parquet/support.h"
#include "support/faulty_io.h"

static void assert_round_trip(const vb_column *rows, const vb_parquet_options *options)
{
    write_file("a", rows, options);
    vb_stream *stream;
    ASSERT_OK(open_stream(&stream, test_path("a")));
    assert_string_equal(test_render_schema(stream->schema), test_render_schema(rows->field));
    ASSERT_STREAM(stream, test_render(rows));
}

static const vb_column *rows_of(const char *schema, const char *rows)
{
    return &test_batch(test_schema(schema), rows)->rows;
}

static void every_primitive_type_comes_back(void **state)
{
    (void)state;
    assert_round_trip(rows_of("a: boolean, b: int, c: long, d: float, e: double, f: string",
                              "[true, -2147483648, 9223372036854775807, 'NaN', -0.5, 'é'], "
                              "[null, null, null, null, null, null], [false, 1, 2, 3.5, 4.5, '']"),
                      NULL);
    assert_round_trip(rows_of("a: decimal(9, 2), b: decimal(18, 0), c: decimal(38, 1), d: uuid",
                              "['-1.25', '-7', '-123456789012345678901234567890.5', "
                              "'f79c3e09-677c-4bbd-a479-3f349cb785e7'], [null, null, null, null]"),
                      NULL);
    assert_round_trip(rows_of("a: date, b: time, c: timestamp, d: timestamptz, e: timestamp_ns",
                              "['1969-12-31', '23:59:59.999999', '1900-01-01T00:00:00', "
                              "'2026-12-22T09:00:00Z', '2026-12-22T09:00:00.000000001']"),
                      NULL);
}

static void null_and_empty_stay_apart_at_every_depth(void **state)
{
    (void)state;
    const vb_column *rows =
        rows_of("a: list<list<int>>, b: map<string, struct<x: int, y: list<string>>>",
                "[null, null], [[], []], [[null], [['k', null]]], [[[]], [['k', [null, null]]]], "
                "[[[null, 1], [2]], [['k', [1, []]], ['l', [2, ['a', null]]]]]");
    assert_round_trip(rows, NULL);
    assert_round_trip(rows, &(vb_parquet_options){.row_group_bytes = 1, .page_bytes = 1});
}

static void every_codec_comes_back_across_pages_and_groups(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(2000, 3);
    const vb_codec codecs[] = {VB_CODEC_NONE, VB_CODEC_SNAPPY, VB_CODEC_GZIP,
                               VB_CODEC_ZSTD, VB_CODEC_BROTLI, VB_CODEC_LZ4_BLOCK};
    for (size_t i = 0; i < VB_COUNT(codecs); i++)
        assert_round_trip(
            rows,
            &(vb_parquet_options){.codec = codecs[i], .row_group_bytes = 10000, .page_bytes = 700});
}

static void a_file_may_have_no_rows(void **state)
{
    (void)state;
    assert_round_trip(rows_of("a: int, b: list<float>", ""), NULL);
}

static void the_summary_bounds_values_and_counts_nulls_and_nans(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("a: double, b: string, c: decimal(20, 0)",
                                    "['NaN', 'é', '-3'], [2.5, null, '200'], [-1.0, 'a', '1']");
    vb_parquet_summary summary =
        write_file("a", rows, &(vb_parquet_options){.row_group_bytes = 1, .page_bytes = 1});
    assert_int_equal(summary.row_count, 3);
    assert_int_equal(summary.group_count, 3);
    vb_bounds real = summary.leaves[0].bounds;
    assert_true(real.lower.real == -1.0 && real.upper.real == 2.5 && real.nan_count == 1);
    vb_bounds text = summary.leaves[1].bounds;
    assert_true(vb_bytes_equal(text.lower.bytes, vb_bytes_of_text("a")));
    assert_true(vb_bytes_equal(text.upper.bytes, vb_bytes_of_text("é")));
    assert_true(text.value_count == 3 && text.null_count == 1);
    vb_bounds decimal = summary.leaves[2].bounds;
    assert_true(decimal.lower.decimal == -3 && decimal.upper.decimal == 200);
}

static vb_status write_through(vb_io *io, const vb_field *schema, const vb_column *rows)
{
    vb_output *output;
    vb_parquet_writer *writer = NULL;
    vb_parquet_summary summary;
    VB_TRY(vb_io_create(&output, io, test_path("a"), &test_error));
    vb_status status = vb_parquet_writer_new(&writer, output, schema, NULL, &test_error);
    if (status == VB_OK)
        status = vb_parquet_writer_append(writer, rows, &test_error);
    if (status == VB_OK)
        status = vb_parquet_writer_finish(&summary, &test_arena, writer, &test_error);
    vb_parquet_writer_release(writer);
    vb_output_discard(output);
    return status;
}

static void a_null_in_a_required_field_is_refused(void **state)
{
    (void)state;
    ASSERT_FAILS(write_through(vb_local_io(), test_schema("a: int!"), rows_of("a: int", "[null]")),
                 VB_INVALID_INPUT, "\"a\" is required");
}

static void every_failed_write_is_reported(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(100, 2);
    faulty_io faulty;
    faulty_io_init(&faulty);
    ASSERT_OK(write_through(&faulty.io, rows->field, rows));
    for (size_t call = faulty.calls; call > 0; call--) {
        faulty.calls = 0;
        faulty.fail_at = call;
        ASSERT_FAILS(write_through(&faulty.io, rows->field, rows), VB_IO, "injected");
    }
}

/* No dictionary shrinks these, so there is enough to compress for threads to start. */
static vb_column random_rows(size_t count)
{
    const vb_field *schema = test_schema("a: long!, b: long!");
    vb_column *columns = VB_NEW_ARRAY(&test_arena, vb_column, schema->child_count);
    vb_random random = {1};
    for (size_t i = 0; i < schema->child_count; i++) {
        uint64_t *values = VB_NEW_ARRAY(&test_arena, uint64_t, count);
        for (size_t row = 0; row < count; row++)
            values[row] = vb_random_below(&random, UINT32_MAX);
        columns[i] = (vb_column){&schema->children[i], count, .values = values};
    }
    return (vb_column){schema, count, .children = columns};
}

static void threads_change_no_byte_of_a_file(void **state)
{
    (void)state;
    const vb_column rows = random_rows(250000);
    vb_parquet_options options = VB_PARQUET_DEFAULTS;
    options.row_group_bytes = 1 << 20;
    options.page_bytes = 10000;
    vb_bytes files[2];
    for (size_t i = 0; i < VB_COUNT(files); i++, options.threads = 4) {
        write_file("a", &rows, &options);
        ASSERT_OK(vb_io_load(&files[i], &test_arena, vb_local_io(), test_path("a"), &test_error));
    }
    assert_true(vb_bytes_equal(files[0], files[1]));
}

static void bounds_tell_apart_values_that_start_alike(void **state)
{
    (void)state;
    const vb_column *rows =
        rows_of("a: string, b: decimal(30, 0)",
                "['prefixed-b', '5'], ['prefixed-c', '-1'], ['prefixed', '-2'], "
                "['prefixed-a', '6']");
    const vb_parquet_leaf_summary *leaves = write_file("a", rows, NULL).leaves;
    assert_true(vb_bytes_equal(leaves[0].bounds.lower.bytes, vb_bytes_of_text("prefixed")));
    assert_true(vb_bytes_equal(leaves[0].bounds.upper.bytes, vb_bytes_of_text("prefixed-c")));
    assert_true(leaves[1].bounds.lower.decimal == -2 && leaves[1].bounds.upper.decimal == 6);
}

static void a_scale_beyond_the_precision_is_refused(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("a: decimal(3, 5)", "[null]");
    ASSERT_FAILS(write_through(vb_local_io(), rows->field, rows), VB_UNSUPPORTED,
                 "use decimal(5, 5)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_primitive_type_comes_back),
        TEST(null_and_empty_stay_apart_at_every_depth),
        TEST(every_codec_comes_back_across_pages_and_groups),
        TEST(a_file_may_have_no_rows),
        TEST(the_summary_bounds_values_and_counts_nulls_and_nans),
        TEST(a_null_in_a_required_field_is_refused),
        TEST(every_failed_write_is_reported),
        TEST(threads_change_no_byte_of_a_file),
        TEST(bounds_tell_apart_values_that_start_alike),
        TEST(a_scale_beyond_the_precision_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
