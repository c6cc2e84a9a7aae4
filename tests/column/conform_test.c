#include "support/rows.h"

#include "column/conform.h"

static vb_status conform(vb_stream **out, const char *from, const char *rows, const char *to)
{
    return vb_stream_conform(out, test_stream(test_schema(from), rows), test_schema(to),
                             &test_error);
}

static const char *conformed(const char *from, const char *rows, const char *to)
{
    vb_stream *stream = NULL;
    ASSERT_OK(conform(&stream, from, rows, to));
    return test_render_stream(stream);
}

static vb_status refusal(const char *from, const char *rows, const char *to)
{
    vb_stream *stream = NULL;
    VB_TRY(conform(&stream, from, rows, to));
    return test_drain(stream);
}

static void columns_match_by_name_at_every_depth(void **state)
{
    (void)state;
    assert_string_equal(
        conformed("P: struct<y: int, x: int>, ID: int, __index_level_0__: long",
                  "[[2, 1], 7, 0], [null, 8, 1]",
                  "id: long!, p: struct<x: long!, y: long, z: string>, note: string"),
        "[7, [1, 2, null], null], [8, null, null]");
}

static void values_convert_where_they_stay_the_same(void **state)
{
    (void)state;
    static const char *const cases[][4] = {
        {"x: long", "[5], [null]", "x: int", "[5], [null]"},
        {"x: double", "[5.0]", "x: long", "[5]"},
        {"x: long", "[16777216]", "x: float", "[16777216.0]"},
        {"x: decimal(20, 0)", "['9223372036854775807']", "x: long", "[9223372036854775807]"},
        {"x: double", "[1.25]", "x: decimal(4, 2)", "['1.25']"},
        {"x: list<double>", "[[0.1, 2.0]], [[]]", "x: list<float>", "[[0.1, 2.0]], [[]]"},
        {"x: string", "['2026-03-01']", "x: date", "['2026-03-01']"},
        {"x: date", "['2026-03-01']", "x: timestamp", "['2026-03-01T00:00:00']"},
        {"x: unknown", "[null]", "x: list<float>", "[null]"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        assert_string_equal(conformed(cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
}

static void a_value_that_would_change_is_refused_with_its_row(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"x: long", "[1], [2147483648]", "x: int"},
        {"x: double", "[1.0], [1.5]", "x: long"},
        {"x: double", "[1.0], ['NaN']", "x: long"},
        {"x: double", "[1.0], [1e300]", "x: float"},
        {"x: int", "[1], [16777217]", "x: float"},
        {"x: decimal(20, 0)", "['1'], ['9223372036854775808']", "x: long"},
        {"x: timestamp_ns", "[null], ['2026-01-01T00:00:00.000000001']", "x: timestamp"},
        {"x: binary", "['61'], ['ff']", "x: string"},
        {"x: long", "[1], [null]", "x: long!"},
        {"x: list<long>", "[[1, 2, 3]], [[4, null]]", "x: list<long!>"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(refusal(cases[i][0], cases[i][1], cases[i][2]), VB_INVALID_INPUT,
                     "row 2: column \"x\"");
}

static void a_schema_that_cannot_fit_is_refused_before_any_row(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"titel: string", "title: string", "did you mean \"title\""},
        {"a: int", "a: int, b: int!", "\"b\" is missing"},
        {"a: int, A: int", "a: int", "given twice"},
        {"sku: long", "sku: string", "holds long where string"},
        {"ts: timestamp", "ts: timestamptz", "time zone"},
        {"p: struct<x: int>", "p: list<int>", "holds struct"},
    };
    vb_stream *stream = NULL;
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(conform(&stream, cases[i][0], "", cases[i][1]), VB_INVALID_INPUT, cases[i][2]);
}

static void rows_are_counted_across_batches(void **state)
{
    (void)state;
    const vb_field *schema = test_schema("x: long");
    vb_batch *batches[] = {test_batch(schema, "[1], [2]"), test_batch(schema, "[3], [null]")};
    vb_stream *stream = NULL;
    ASSERT_OK(vb_stream_of_batches(&stream, schema, batches, 2, &test_error));
    ASSERT_OK(vb_stream_conform(&stream, stream, test_schema("x: long!"), &test_error));
    ASSERT_FAILS(test_drain(stream), VB_INVALID_INPUT, "row 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(columns_match_by_name_at_every_depth),
        TEST(values_convert_where_they_stay_the_same),
        TEST(a_value_that_would_change_is_refused_with_its_row),
        TEST(a_schema_that_cannot_fit_is_refused_before_any_row),
        TEST(rows_are_counted_across_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
