#include "base/random.h"
#include "expr/keys.h"
#include "expr/support.h"
#include "expr/syntax.h"

static void null_is_neither_true_nor_false(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("n: int, ok: boolean", "[1, true], [2, false], [null, null]");
    ASSERT_MATCHES(rows, "n != 1", "010");
    ASSERT_MATCHES(rows, "NOT (n = 1 OR n > 5)", "010");
    ASSERT_MATCHES(rows, "n NOT IN (1, NULL)", "000");
    ASSERT_MATCHES(rows, "n IN (1, NULL)", "100");
    ASSERT_MATCHES(rows, "n NOT IN ()", "111");
    ASSERT_MATCHES(rows, "NOT (n = NULL AND FALSE)", "111");
    ASSERT_MATCHES(rows, "ok", "100");
    ASSERT_MATCHES(rows, "not OK", "010");
    ASSERT_MATCHES(rows, "ok IS NOT TRUE", "011");
    ASSERT_MATCHES(rows, "ok > FALSE", "100");
    ASSERT_MATCHES(rows, "n = 2 OR n = 1 AND NOT ok", "010");
    ASSERT_MATCHES(rows, "NULL", "000");
}

static void numbers_compare_by_value_whatever_their_type(void **state)
{
    (void)state;
    const vb_column *rows =
        rows_of("big: long, price: decimal(5, 2)",
                "['-9223372036854775808', '-999.99'], "
                "['9007199254740993', '1.24'], ['9223372036854775807', '999.99']");
    ASSERT_MATCHES(rows, "big = 9007199254740993", "010");
    ASSERT_MATCHES(rows, "big = 9007199254740992", "000");
    ASSERT_MATCHES(rows, "big <= -9223372036854775808", "100");
    ASSERT_MATCHES(rows, "big < -9223372036854775808 OR big > 9223372036854775807", "000");
    ASSERT_MATCHES(rows, "big < 9223372036854775807.5 AND big > -1e300", "111");
    ASSERT_MATCHES(rows, "price > 1.235", "011");
    ASSERT_MATCHES(rows, "price < -999.985", "100");
    ASSERT_MATCHES(rows, "price = 124e-2 AND price != 1.2401", "010");
    ASSERT_MATCHES(rows, "price < big", "011");
    ASSERT_MATCHES(rows, "price * 100 = 124 AND price / 4 = 0.31", "010");
}

static void nan_equals_itself_and_lies_above_all_numbers(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("x: float", "['NaN'], ['inf'], ['-0.0'], [0.1], [null]");
    ASSERT_MATCHES(rows, "x > 0.1", "11000");
    ASSERT_MATCHES(rows, "x <= 0.1", "00110");
    ASSERT_MATCHES(rows, "x > 'inf'", "10000");
    ASSERT_MATCHES(rows, "x IN (0, 0.1)", "00110");
    ASSERT_MATCHES(rows, "x IS NAN", "10000");
    ASSERT_MATCHES(rows, "x IS NOT NAN", "01111");
}

static void like_counts_characters_and_honours_escapes(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("s: string", "['é'], ['50%'], ['500'], ['aaab'], [''], [null]");
    ASSERT_MATCHES(rows, "s LIKE '_'", "100000");
    ASSERT_MATCHES(rows, "s LIKE '%__'", "011100");
    ASSERT_MATCHES(rows, "s LIKE '50\\%'", "010000");
    ASSERT_MATCHES(rows, "s LIKE '%é%' ESCAPE 'é'", "010000");
    ASSERT_MATCHES(rows, "s LIKE '%aab'", "000100");
    ASSERT_MATCHES(rows, "s LIKE '%%'", "111110");
    ASSERT_MATCHES(rows, "s NOT LIKE '5%'", "100110");
    ASSERT_MATCHES(rows, "s LIKE ''", "000010");
}

static void filters_reach_into_structs_lists_and_maps(void **state)
{
    (void)state;
    const vb_column *rows =
        rows_of("at: struct<zip: int!>, tags: list<string>, attrs: map<string, long>",
                "[[0], ['a', 'b'], [['size', 3]]], [[7], ['b', null], [['age', 3]]], "
                "[null, [], []], [null, null, null]");
    ASSERT_MATCHES(rows, "at.zip = 0", "1000");
    ASSERT_MATCHES(rows, "\"at\".`zip` IS NULL AND at IS NULL", "0011");
    ASSERT_MATCHES(rows, "tags = NULL OR at < NULL OR attrs != NULL", "0000");
    ASSERT_MATCHES(rows, "'a' IN tags", "1000");
    ASSERT_MATCHES(rows, "'a' NOT IN tags", "0010");
    ASSERT_MATCHES(rows, "'b' = ANY(tags) AND array_contains(tags, 'b')", "1100");
    ASSERT_MATCHES(rows, "array_has_any(tags, ['z', 'a'])", "1000");
    ASSERT_MATCHES(rows, "attrs['size'] = 3", "1000");
    ASSERT_MATCHES(rows, "attrs['size'] IS NULL", "0111");
}

static void times_compare_across_units(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("day: date, ts: timestamptz_ns",
                                    "['2026-03-01', '2026-03-01T00:00:00.000000001Z'], "
                                    "['2026-03-02', '2026-03-01T23:00Z']");
    ASSERT_MATCHES(rows, "ts > day", "10");
    ASSERT_MATCHES(rows, "ts > DATE '2026-03-01' AND ts < '2026-03-02T00:00+01:00'", "10");
}

static void rows_that_are_ruled_out_raise_no_errors(void **state)
{
    (void)state;
    const vb_column *rows = rows_of("n: long", "[0], [5]");
    ASSERT_MATCHES(rows, "n != 0 AND 10 / n = 2", "01");
    ASSERT_MATCHES(rows, "n = 0 OR 10 DIV n = 2", "11");
    const vb_expr *risky = compiled(rows->field, "10 % n = 0");
    const vb_expr *both;
    ASSERT_OK(vb_expr_and(&both, &test_arena, compiled(rows->field, "n > 0"), risky, &test_error));
    assert_string_equal(matches(both, rows), "01");
    ASSERT_FAILS(vb_expr_narrow(&(uint8_t){3}, 0, risky, rows, &test_error), VB_INVALID_INPUT,
                 "at \"% n = 0\": division by zero");
}

static void an_expression_lists_every_field_that_it_reads(void **state)
{
    (void)state;
    const vb_field *schema = test_schema("a: int, b: int, c: list<int>, d: map<int, int>, e: int");
    const vb_expr *expr = compiled(schema, "(a < coalesce(-b, a)) IS NULL OR 1 IN c OR d[1] = 2");
    vb_field_ids ids = {0};
    ASSERT_OK(vb_expr_add_field_ids(&ids, &test_arena, expr, &test_error));
    assert_int_equal(ids.count, 4);
    assert_memory_equal(ids.items, ((int32_t[]){1, 2, 3, 4}), 4 * sizeof(int32_t));
}

static void keys_match_as_a_whole(void **state)
{
    (void)state;
    const char *schema = "a: long, b: string";
    const vb_column *keys = rows_of(schema, "[1, 'x'], [2, null], [1, 'x']");
    vb_key_set *set;
    size_t repeated;
    const vb_expr *expr;
    ASSERT_OK(vb_key_set_new(&set, &test_arena, keys->field, (int32_t[]){1, 2}, 2, &test_error));
    ASSERT_OK(vb_key_set_add(&repeated, set, keys, 0, &test_error));
    assert_int_equal(repeated, 2);
    ASSERT_OK(vb_expr_of_keys(&expr, &test_arena, set, &test_error));
    assert_string_equal(matches(expr, rows_of(schema, "[1, 'x'], [2, 'x'], [2, null], [1, null]")),
                        "1010");
}

static void errors_name_the_place_and_the_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {" ", "the filter is empty"},
        {"id =", "filter, at its end: expected a value"},
        {"name = 'é' x", "character 12, at \"x\": expected an operator"},
        {"name = 'open", "character 8, at \"'open\": this quote is never closed"},
        {"name = \"acme corp\"", "text goes in single quotes"},
        {"name = 417", "a number does not go with \"name\" (string)"},
        {"id = 'seven'", "\"seven\" does not fit the type long"},
        {"id = name", "cannot be compared"},
        {"id", "expected a condition"},
        {"id = 1 --1", "comments are not supported"},
        {"id = 1; DROP TABLE t", "character 7"},
        {"id LIKE '1%'", "LIKE takes a string"},
        {"name LIKE 'a\\'", "ends in its escape character"},
        {"ts > '2026-03-01T09:00'", "has no time zone"},
        {"ts > 2026-03-01", "cannot be compared"},
        {"lower(name) = 'a'", "there is no function \"lower\""},
        {"id.part = 1", "is not a struct"},
        {"1 IN name", "is not a list"},
        {"id = :id", "no value was given for :id"},
        {"name = '\xff'", "not UTF-8"},
    };
    const vb_field *schema = test_schema("id: long, name: string, ts: timestamptz");
    const vb_expr *expr;
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(try_compile(&expr, schema, cases[i][0]), VB_INVALID_INPUT, cases[i][1]);
}

static const char *repeated(const char *before, const char *middle, const char *after, size_t count)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i <= 2 * count; i++)
        vb_buffer_append_text(text, i < count ? before : i == count ? middle : after);
    return vb_buffer_text(text);
}

static void size_and_nesting_are_limited(void **state)
{
    (void)state;
    const vb_field *schema = test_schema("n: long");
    const char *const cases[][2] = {
        {repeated("(", "n = 1", ")", 100000), "levels deep"},
        {repeated("NOT ", "n = 1", "", 100000), "levels deep"},
        {repeated("- ", "n = 1", "", 100000), "levels deep"},
        {repeated("n + ", "n = 1", "", 100000), "levels deep"},
        {repeated("n.", "n = 1", "", 100000), "levels deep"},
        {repeated("n = 1 OR ", "n = 1", "", VB_EXPR_MAX_PARTS), "parts"},
        {repeated("(", "n = 1", ") IS TRUE", 30), "parts"},
        {repeated(" ", "n = 1", "", VB_EXPR_MAX_TEXT_SIZE), "longer than"},
    };
    const vb_expr *expr;
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(try_compile(&expr, schema, cases[i][0]), VB_INVALID_INPUT, cases[i][1]);
    vb_param list = {"all", VB_PARAM_LIST, .size = VB_EXPR_MAX_VALUES + 1};
    ASSERT_FAILS(vb_expr_compile(&expr, &test_arena, &(vb_filter){"n IN :all", {&list, 1}}, schema,
                                 &test_error),
                 VB_INVALID_INPUT, "more than 1000000 values");
}

/* Fills each `#` of a random form with another, with no regard for types. */
static void write_any_form(vb_buffer *out, vb_random *random, size_t depth)
{
    static const char *const leaves[] = {"n",      "p",
                                         "x",      "s",
                                         "ok",     "at",
                                         "at.zip", "l",
                                         "ll",     "m",
                                         "day",    "NULL",
                                         "TRUE",   "0",
                                         "-1",     "1.5",
                                         "1e308",  "'1'",
                                         "'a%'",   "X'00'",
                                         "[]",     "9223372036854775807"};
    static const char *const forms[] = {
        "(# = #)",           "(# < #)",        "(# != #)",    "(# AND #)", "(NOT #)", "(# IN #)",
        "(# NOT IN (#, #))", "(# LIKE #)",     "(# IS NULL)", "(# * #)",   "(# / #)", "(# % #)",
        "(# - #)",           "coalesce(#, #)", "#[#]",        "[#, #]"};
    const char *form = depth ? forms[vb_random_below(random, VB_COUNT(forms))]
                             : leaves[vb_random_below(random, VB_COUNT(leaves))];
    for (; *form; form++) {
        if (*form == '#')
            write_any_form(out, random, vb_random_below(random, depth));
        else
            vb_buffer_append(out, form, 1);
    }
}

static void every_row_is_true_false_or_null_unless_the_filter_is_refused(void **state)
{
    (void)state;
    const vb_column *rows = rows_of(
        "n: long, p: decimal(38, 30), x: float, s: string, ok: boolean, at: struct<zip: int>, "
        "l: list<int>, ll: list<list<int>>, m: map<int, list<int>>, day: date",
        "[-1, '1.5', 'NaN', 'a', true, [0], [0, null], [[1]], [[0, [0]]], '2026-03-01'], "
        "[null, null, null, null, null, null, null, null, null, null]");
    vb_random random = {1};
    vb_buffer *text = vb_buffer_new(&test_arena);
    size_t accepted = 0;
    for (size_t round = 0; round < 20000; round++) {
        text->size = 0;
        write_any_form(text, &random, 1 + round % 3);
        static const char *const sides[][2] = {{"", ""}, {"NOT ", ""}, {"(", ") IS NULL"}};
        vb_arena arena = {0};
        vb_status status = VB_OK;
        unsigned total = 0;
        for (size_t i = 0; i < VB_COUNT(sides) && status == VB_OK; i++) {
            const vb_filter filter = {.text = vb_arena_format(&arena, "%s%s%s", sides[i][0],
                                                              vb_buffer_text(text), sides[i][1])};
            const vb_expr *expr;
            uint8_t bits = 3;
            status = vb_expr_compile(&expr, &arena, &filter, rows->field, &test_error);
            if (status == VB_OK)
                status = vb_expr_narrow(&bits, 0, expr, rows, &test_error);
            total += (bits & 1U) + (bits & 2U) * 8;
        }
        vb_arena_release(&arena);
        accepted += status == VB_OK;
        if (status == VB_OK ? total != 0x11 : status != VB_INVALID_INPUT)
            fail_msg("%s", vb_buffer_text(text));
    }
    assert_true(accepted > 1000);
}

static vb_verdict judge_by(const void *bounds, const vb_expr *test)
{
    return vb_test_judge(test, *(const vb_bounds *)bounds);
}

static void bounds_decide_only_what_nulls_and_nans_leave_certain(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t null_count;
        int64_t nan_count;
        vb_verdict verdict;
    } cases[] = {
        {"x >= 1", 0, 0, VB_MATCHES_ALL},          {"x >= 1", -1, 0, VB_MATCHES_SOME},
        {"x > 1", 0, 0, VB_MATCHES_SOME},          {"x > 2", 0, 0, VB_MATCHES_NONE},
        {"x > 2", 0, -1, VB_MATCHES_SOME},         {"x < 1", -1, -1, VB_MATCHES_NONE},
        {"x <= 2", 0, 1, VB_MATCHES_SOME},         {"x IN (0, 3)", 1, 1, VB_MATCHES_NONE},
        {"x NOT IN (0, 3)", 0, 1, VB_MATCHES_ALL}, {"x != 0", 10, 0, VB_MATCHES_NONE},
        {"x IS NULL", 10, 0, VB_MATCHES_ALL},      {"x IS NULL", 0, 0, VB_MATCHES_NONE},
        {"x < 5", 4, 6, VB_MATCHES_NONE},          {"s.x IS NULL", 0, 0, VB_MATCHES_SOME},
    };
    const vb_field *schema = test_schema("x: double, s: struct<x: double>");
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_bounds bounds = {{.real = 1}, {.real = 2}, 10, cases[i].null_count, cases[i].nan_count};
        if (vb_expr_judge(compiled(schema, cases[i].text), judge_by, &bounds) != cases[i].verdict)
            fail_msg("case %zu: %s", i, cases[i].text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(null_is_neither_true_nor_false),
        TEST(numbers_compare_by_value_whatever_their_type),
        TEST(nan_equals_itself_and_lies_above_all_numbers),
        TEST(like_counts_characters_and_honours_escapes),
        TEST(filters_reach_into_structs_lists_and_maps),
        TEST(times_compare_across_units),
        TEST(rows_that_are_ruled_out_raise_no_errors),
        TEST(an_expression_lists_every_field_that_it_reads),
        TEST(keys_match_as_a_whole),
        TEST(errors_name_the_place_and_the_cause),
        TEST(size_and_nesting_are_limited),
        TEST(every_row_is_true_false_or_null_unless_the_filter_is_refused),
        TEST(bounds_decide_only_what_nulls_and_nans_leave_certain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
