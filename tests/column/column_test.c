#include "support/rows.h"

#include <math.h>

#include "column/builder.h"

static const char *const rows[] = {
    "[1, true, 'a', [1.0, null], [1, 'x'], [['k', 1]]]",
    "[2, null, null, null, null, null]",
    "[3, false, '', [], [3, null], []]",
    "[4, true, 'żółć', [4.0], [4, 'y'], [['k', null], ['l', 2]]]",
};

/* The text of 20 rows that repeat those above, or of those among them whose bit is in `mask`. */
static const char *rows_text(uint32_t mask)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < 20; i++)
        if (mask >> i & 1)
            vb_buffer_format(text, "%s%s", text->size ? ", " : "", rows[i % VB_COUNT(rows)]);
    return vb_buffer_text(text);
}

static const vb_column *all_rows(void)
{
    const vb_field *schema =
        test_schema("id: long!, flag: boolean, name: string, emb: list<float>, "
                    "p: struct<x: int!, y: string>, m: map<string, int>");
    return &test_batch(schema, rows_text(UINT32_MAX))->rows;
}

static void every_slice_and_copy_holds_its_rows(void **state)
{
    (void)state;
    const vb_column *column = all_rows();
    vb_builder *builder = NULL;
    ASSERT_OK(vb_builder_new(&builder, &test_arena, column->field, &test_error));
    for (size_t first = 0; first <= column->length; first++) {
        for (size_t count = 0; first + count <= column->length; count++) {
            const char *expected = rows_text(((1U << count) - 1) << first);
            vb_column part;
            ASSERT_OK(vb_column_slice(&part, &test_arena, column, first, count, &test_error));
            ASSERT_ROWS(&part, expected);
            vb_builder_append_rows(builder, column, first, count);
            ASSERT_OK(vb_builder_finish(&part, &test_arena, builder, &test_error));
            ASSERT_ROWS(&part, expected);
        }
    }
}

static void a_filter_keeps_the_rows_whose_bits_are_set(void **state)
{
    (void)state;
    const uint32_t masks[] = {0, 0xfffff, 0x80001, 0x5a5a5, 0x0ff00};
    for (size_t i = 0; i < VB_COUNT(masks); i++) {
        uint32_t shifted = masks[i] << 3;
        vb_column kept;
        ASSERT_OK(vb_column_filter(&kept, &test_arena, all_rows(), (const uint8_t *)&shifted, 3,
                                   &test_error));
        ASSERT_ROWS(&kept, rows_text(masks[i]));
    }
}

static void rows_are_taken_in_the_given_order(void **state)
{
    (void)state;
    vb_column taken;
    ASSERT_OK(
        vb_column_take(&taken, &test_arena, all_rows(), (uint32_t[]){19, 1, 19}, 3, &test_error));
    ASSERT_ROWS(&taken, vb_arena_format(&test_arena, "%s, %s, %s", rows[3], rows[1], rows[3]));
}

static void a_member_is_null_where_its_struct_is(void **state)
{
    (void)state;
    const vb_field *schema = test_schema("p: struct<x: int!>");
    const vb_column *column = &test_batch(schema, "[[1]], [null]")->rows;
    const vb_field *x = NULL;
    vb_column member;
    ASSERT_OK(vb_field_resolve(&x, schema, "P.x", &test_error));
    ASSERT_OK(vb_column_by_id(&member, &test_arena, column, x->id, &test_error));
    ASSERT_ROWS(&member, "1, null");
    ASSERT_FAILS(vb_column_by_id(&member, &test_arena, column, 99, &test_error), VB_NOT_FOUND, "");
}

static void a_misspelt_name_gets_a_suggestion(void **state)
{
    (void)state;
    const vb_field *found = NULL;
    ASSERT_FAILS(vb_field_resolve(&found, test_schema("title: string"), "titel", &test_error),
                 VB_INVALID_INPUT, "\"title\"");
}

static vb_bytes key_of(vb_kind kind, vb_value first, vb_value second)
{
    vb_buffer *key = vb_buffer_new(&test_arena);
    vb_value_write_key(key, kind, first);
    vb_value_write_key(key, kind, second);
    return vb_buffer_view(key);
}

static void keys_are_equal_exactly_when_values_compare_equal(void **state)
{
    (void)state;
    const vb_value reals[] = {VB_NULL_VALUE, {.real = -INFINITY}, {.real = -0.0}, {.real = 0},
                              {.real = 1},   {.real = NAN},       {.real = -NAN}};
    const int ranks[] = {0, 1, 2, 2, 3, 4, 4};
    for (size_t a = 0; a < VB_COUNT(reals); a++) {
        for (size_t b = 0; b < VB_COUNT(reals); b++) {
            int order = vb_value_compare(VB_KIND_DOUBLE, reals[a], reals[b]);
            assert_int_equal(order < 0, ranks[a] < ranks[b]);
            assert_int_equal(order == 0, ranks[a] == ranks[b]);
            assert_int_equal(order == 0, vb_bytes_equal(key_of(VB_KIND_DOUBLE, reals[a], reals[0]),
                                                        key_of(VB_KIND_FLOAT, reals[b], reals[0])));
        }
    }
    vb_value text = {.bytes = vb_bytes_of_text("a")};
    vb_value empty = {.bytes = vb_bytes_of_text("")};
    assert_false(
        vb_bytes_equal(key_of(VB_KIND_STRING, text, empty), key_of(VB_KIND_STRING, empty, text)));
}

static void decimals_take_the_fewest_bytes_that_keep_their_sign(void **state)
{
    (void)state;
    const int cases[][2] = {{0, 1}, {127, 1}, {128, 2}, {-128, 1}, {-129, 2}, {8388608, 4}};
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_buffer *bytes = vb_buffer_new(&test_arena);
        vb_int128 back = 0;
        vb_decimal_write(bytes, cases[i][0], 0);
        assert_int_equal(bytes->size, cases[i][1]);
        assert_true(vb_decimal_read(&back, vb_buffer_view(bytes)) && back == cases[i][0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_slice_and_copy_holds_its_rows),
        TEST(a_filter_keeps_the_rows_whose_bits_are_set),
        TEST(rows_are_taken_in_the_given_order),
        TEST(a_member_is_null_where_its_struct_is),
        TEST(a_misspelt_name_gets_a_suggestion),
        TEST(keys_are_equal_exactly_when_values_compare_equal),
        TEST(decimals_take_the_fewest_bytes_that_keep_their_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
