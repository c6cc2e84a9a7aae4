#include "base/random.h"
#include "parquet/support.h"
#include "parquet/transcode.h"

static vb_parquet *written(const vb_column *rows, const vb_parquet_options *options)
{
    vb_file *file;
    write_file("a", rows, options);
    return open_parquet(&file, vb_local_io(), test_path("a"));
}

static vb_parquet *file_of(const char *schema, const char *rows)
{
    return written(&test_batch(test_schema(schema), rows)->rows, NULL);
}

/* The first batch, rendered. */
static vb_status read_as(const char **out, const vb_parquet *parquet, const vb_field *projection)
{
    vb_parquet_scan *scan;
    vb_batch *batch;
    int64_t first_row;
    VB_TRY(vb_parquet_scan_open(&scan, parquet, 0, projection, NULL, &test_error));
    vb_status status = vb_parquet_scan_next(&batch, &first_row, scan, &test_error);
    *out = status == VB_OK ? test_render(&batch->rows) : NULL;
    vb_batch_release(batch);
    vb_parquet_scan_close(scan);
    return status;
}

static void fields_match_by_id_and_are_promoted(void **state)
{
    (void)state;
    vb_parquet *parquet = file_of("a: int, b: float, c: decimal(4, 1)", "[-1, 0.5, '-2.5']");
    const char *text = "";
    ASSERT_OK(
        read_as(&text, parquet, test_schema("b: long, a: double, c: decimal(30, 1), d: int")));
    assert_string_equal(text, "[-1, 0.5, '-2.5', null]");
}

static void a_projection_that_would_misread_is_refused(void **state)
{
    (void)state;
    vb_parquet *parquet = file_of("a: long", "[1], [null]");
    const char *text;
    ASSERT_FAILS(read_as(&text, parquet, test_schema("a: int")), VB_CORRUPT, "long as int");
    ASSERT_FAILS(read_as(&text, parquet, test_schema("a: long!")), VB_CORRUPT, "holds a null");
    ASSERT_FAILS(read_as(&text, parquet, test_schema("a: long, b: int!")), VB_CORRUPT, "missing");
}

static void bounds_come_in_the_wanted_type(void **state)
{
    (void)state;
    vb_parquet *parquet = file_of("a: int, b: float", "[-4, 'NaN'], [null, 1.0], [9, 2.0]");
    const vb_field *wanted = test_schema("a: long, b: double, c: int")->children;
    vb_bounds bounds = vb_parquet_bounds(parquet, 0, &wanted[0]);
    assert_true(bounds.lower.integer == -4 && bounds.upper.integer == 9 && bounds.null_count == 1);
    assert_true(vb_parquet_bounds(parquet, 0, &wanted[1]).upper.is_null);
    assert_int_equal(vb_parquet_bounds(parquet, 0, &wanted[2]).value_count, -1);
}

/* Clears the bits of the rows that it reads, and tells how many rows those were. */
static size_t scan_selected(const vb_parquet *parquet, size_t group, const vb_column *rows,
                            const uint8_t *selection, uint8_t *missing)
{
    vb_parquet_scan *scan;
    ASSERT_OK(vb_parquet_scan_open(&scan, parquet, group, rows->field, selection, &test_error));
    for (size_t count = 0;;) {
        vb_batch *batch;
        int64_t first;
        ASSERT_OK(vb_parquet_scan_next(&batch, &first, scan, &test_error));
        if (!batch) {
            vb_parquet_scan_close(scan);
            return count;
        }
        ASSERT_ROWS(&batch->rows, render_rows(rows, first, batch->rows.length));
        vb_bits_fill(missing, (size_t)first, batch->rows.length, false);
        count += batch->rows.length;
        vb_batch_release(batch);
    }
}

static void a_selection_gets_its_rows_and_skips_long_stretches(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(6000, 64);
    vb_parquet *parquet =
        written(rows, &(vb_parquet_options){.row_group_bytes = 1 << 19, .page_bytes = 500});
    vb_random random = {1};
    for (int round = 0; round < 20; round++) {
        uint8_t *selection = vb_bits_new(&test_arena, rows->length, false);
        for (int i = 0; i < round % 6; i++)
            vb_bit_set(selection, vb_random_below(&random, rows->length));
        uint8_t *missing = vb_arena_copy(&test_arena, selection, vb_bits_size(rows->length));
        size_t count = 0;
        for (size_t group = 0; group < vb_parquet_group_count(parquet); group++)
            count += scan_selected(parquet, group, rows, selection, missing);
        assert_int_equal(vb_bits_count(missing, 0, rows->length), 0);
        assert_true(count < rows->length / 3);
    }
}

static void only_the_selected_rows_are_given_if_that_is_asked(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(3000, 3);
    vb_parquet *parquet =
        written(rows, &(vb_parquet_options){.row_group_bytes = 1 << 30, .page_bytes = 5000});
    vb_random random = {4};
    for (size_t one_in = 1; one_in < 1000; one_in *= 3) {
        uint8_t *selection = vb_bits_new(&test_arena, rows->length, false);
        for (size_t i = 0; i < rows->length / one_in; i++)
            vb_bit_set(selection, vb_random_below(&random, rows->length));
        vb_column expected;
        vb_parquet_scan *scan;
        vb_batch *batch;
        int64_t first;
        ASSERT_OK(vb_column_filter(&expected, &test_arena, rows, selection, 0, &test_error));
        ASSERT_OK(vb_parquet_scan_open(&scan, parquet, 0, rows->field, selection, &test_error));
        vb_parquet_scan_keep_to_selection(scan);
        ASSERT_OK(vb_parquet_scan_next(&batch, &first, scan, &test_error));
        assert_int_equal(first, vb_bits_next(selection, 0, rows->length));
        ASSERT_ROWS(&batch->rows, test_render(&expected));
        vb_batch_release(batch);
        vb_parquet_scan_close(scan);
    }
}

static bool keep_third_entry(const void *seen, uint8_t *bits, const vb_column *rows)
{
    *(size_t *)seen = rows->length;
    vb_bits_fill(bits, 0, rows->length, false);
    vb_bit_set(bits, 2);
    return true;
}

static void a_sieve_sees_only_the_dictionary_and_a_null(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(1000, 1);
    const vb_parquet *parquet = written(rows, NULL);
    uint8_t *passed = vb_bits_new(&test_arena, rows->length, true);
    for (size_t column = 0; column < rows->field->child_count; column++) {
        const vb_field projection = vb_struct_of(&rows->field->children[column], 1);
        size_t seen = 0;
        bool is_done;
        ASSERT_OK(vb_parquet_sift(&is_done, passed, parquet, 0, &projection, keep_third_entry,
                                  &seen, &test_error));
        assert_true(column == 1 ? is_done && seen == 8 : !is_done && seen == 0);
    }
    for (size_t row = 0; row < rows->length; row++)
        assert_int_equal(vb_bit_get(passed, row), row % 7 == 2);
}

static vb_status read_bytes(vb_bytes bytes)
{
    vb_output *output;
    vb_stream *stream;
    ASSERT_OK(vb_io_create(&output, vb_local_io(), test_path("b"), &test_error));
    ASSERT_OK(vb_output_write(output, bytes, &test_error));
    vb_status status = open_stream(&stream, test_path("b"));
    vb_output_discard(output);
    return status == VB_OK ? test_drain(stream) : status;
}

static vb_bytes small_file(void)
{
    vb_bytes bytes;
    write_file("a", numbered_rows(20, 2), NULL);
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), test_path("a"), &test_error));
    return bytes;
}

static void a_file_cut_anywhere_is_refused_by_name(void **state)
{
    (void)state;
    vb_bytes bytes = small_file();
    while (bytes.size--)
        ASSERT_FAILS(read_bytes(bytes), VB_CORRUPT, test_path("b"));
}

static void a_changed_byte_is_survived_and_in_values_is_caught(void **state)
{
    (void)state;
    vb_bytes bytes = small_file();
    uint8_t *data = (uint8_t *)bytes.data;
    size_t caught_by_checksum = 0;
    for (size_t i = 0; i < 2 * bytes.size; i++) {
        uint8_t change = i % 2 ? 0x81 : 0x02;
        data[i / 2] ^= change;
        vb_status status = read_bytes(bytes);
        assert_true(status == VB_OK || status == VB_CORRUPT || status == VB_UNSUPPORTED);
        caught_by_checksum += status != VB_OK && strstr(test_error.message, "checksum");
        data[i / 2] ^= change;
    }
    assert_true(caught_by_checksum >= 2 * sizeof(float[20][2]));
}

/* These have no checksums, so that the damage reaches the decoders. */
static void changed_bytes_in_any_encoding_are_survived(void **state)
{
    (void)state;
    const char *names[] = {"nested_maps.snappy",
                           "nonnullable.impala",
                           "datapage_v2.snappy",
                           "list_columns",
                           "delta_encoding_optional_column",
                           "alltypes_dictionary",
                           "repeated_no_annotation",
                           "old_list_structure"};
    vb_random random = {2};
    for (size_t n = 0; n < VB_COUNT(names); n++) {
        const char *name = vb_arena_format(&test_arena, "corpus/parquet/%s.parquet", names[n]);
        vb_bytes bytes;
        ASSERT_OK(
            vb_io_load(&bytes, &test_arena, vb_local_io(), test_shared_path(name), &test_error));
        for (int round = 0; round < 400; round++) {
            uint8_t *byte = (uint8_t *)bytes.data + vb_random_below(&random, bytes.size);
            uint8_t original = *byte;
            *byte = (uint8_t)vb_random_next(&random);
            vb_status status = read_bytes(bytes);
            assert_true(status == VB_OK || status == VB_CORRUPT || status == VB_UNSUPPORTED);
            *byte = original;
        }
    }
}

static void bounds_in_an_order_that_is_not_known_are_not_used(void **state)
{
    (void)state;
    const vb_field *id = test_schema("id: long")->children;
    vb_bytes bytes = small_file();
    vb_file *file;
    assert_false(
        vb_parquet_bounds(open_parquet(&file, vb_local_io(), test_path("a")), 0, id).lower.is_null);
    /* Before the trailer and the footer's end lie three orders, of three bytes each. */
    uint8_t *first_order = (uint8_t *)bytes.data + bytes.size - 8 - 1 - 9;
    assert_int_equal(*first_order, 0x1c);
    *first_order = 0x9c;
    ASSERT_OK(vb_io_store(vb_local_io(), test_path("c"), bytes, &test_error));
    assert_true(
        vb_parquet_bounds(open_parquet(&file, vb_local_io(), test_path("c")), 0, id).lower.is_null);
}

static void later_additions_to_the_format_are_refused_by_name(void **state)
{
    (void)state;
    vb_field field = {0};
    vb_element element = vb_element_of(test_schema("a: timestamp")->children);
    element.annotation.unit = VB_UNIT_NANOS + 1;
    vb_element_set_type(&field, &element);
    assert_int_equal(field.kind, VB_KIND_UNSUPPORTED);
    assert_string_equal(field.type_name, "time in an unknown unit");

    vb_bytes page = vb_bytes_of_text("values");
    element = vb_element_of(test_schema("a: double")->children);
    ASSERT_FAILS(vb_transcode_to_plain(&page, vb_buffer_new(&test_arena), &element, VB_ENCODING_ALP,
                                       1, &test_error),
                 VB_UNSUPPORTED, "ALP");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(fields_match_by_id_and_are_promoted),
        TEST(a_projection_that_would_misread_is_refused),
        TEST(bounds_come_in_the_wanted_type),
        TEST(bounds_in_an_order_that_is_not_known_are_not_used),
        TEST(a_selection_gets_its_rows_and_skips_long_stretches),
        TEST(only_the_selected_rows_are_given_if_that_is_asked),
        TEST(a_sieve_sees_only_the_dictionary_and_a_null),
        TEST(a_file_cut_anywhere_is_refused_by_name),
        TEST(a_changed_byte_is_survived_and_in_values_is_caught),
        TEST(changed_bytes_in_any_encoding_are_survived),
        TEST(later_additions_to_the_format_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
