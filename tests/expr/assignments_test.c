#include "expr/assignments.h"
#include "expr/support.h"

static vb_status try_set(vb_column *out, const char *schema, const char *rows, const char *text)
{
    const vb_column *old = rows_of(schema, rows);
    const vb_param params[] = {{"step", VB_PARAM_TEXT, {.data = "5"}, 1},
                               {"rate", VB_PARAM_REAL, {.real = 1.1}, 0}};
    const vb_assignments *assignments;
    VB_TRY(vb_assignments_compile(&assignments, &test_arena, text, (vb_params){params, 2},
                                  old->field, &test_error));
    return vb_assignments_apply(out, &test_arena, assignments, old, &test_error);
}

static const char *set(const char *schema, const char *rows, const char *text)
{
    vb_column changed;
    ASSERT_OK(try_set(&changed, schema, rows, text));
    return test_render(&changed);
}

static void all_values_come_from_the_old_row(void **state)
{
    (void)state;
    assert_string_equal(set("a: int, b: long", "[1, 2], [null, 4]", "a = b, b = a + :step"),
                        "[2, 6], [4, null]");
    assert_string_equal(set("n: int!, on: boolean", "[7, true], [-7, null]",
                            "n = n DIV 2 * 10 + n % 2, on = NOT on"),
                        "[31, false], [-31, null]");
    assert_string_equal(set("n: int", "[null], [1]", "n = coalesce(n, 0) + 1"), "[1], [2]");
}

static void computed_decimals_round_half_away_from_zero(void **state)
{
    (void)state;
    const char *schema = "p: decimal(5, 2)";
    const char *rows = "['0.05'], ['-0.05'], ['2.00']";
    assert_string_equal(set(schema, rows, "p = p * 1.1"), "['0.06'], ['-0.06'], ['2.20']");
    assert_string_equal(set(schema, rows, "p = p / 3"), "['0.02'], ['-0.02'], ['0.67']");
    assert_string_equal(set(schema, "['2.00']", "p = p * :rate"), "['2.20']");
}

static void nested_fields_and_lists_can_be_set(void **state)
{
    (void)state;
    assert_string_equal(set("at: struct<zip: int, town: string>, tags: list<string>, day: date",
                            "[[1, 'a'], null, null]",
                            "at.zip = 2, tags = ['x', NULL], day = '2026-03-01', at.town = NULL"),
                        "[[2, null], ['x', null], '2026-03-01']");
}

static void what_does_not_fit_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"n = n + 1", "setting \"n\""},
        {"big = big + 1", "at \"+ 1\": the result is out of range"},
        {"big = -big - 2", "out of range"},
        {"n = n / 2", "not a whole number"},
        {"n = n DIV 0", "division by zero"},
        {"n = 1.5", "too many digits after the point"},
        {"n = NULL", "is required"},
        {"n = n + NULL", "has a null"},
        {"p = p * 1000", "out of range for decimal(3, 1)"},
        {"x = x * 1e300", "out of range"},
        {"n = 1, n = 2", "set twice"},
        {"n = at", "character 5"},
        {"at.zip = 1", "where \"at\" is null"},
        {"n = 1 big = 2", "expected an operator, a comma or the end"},
    };
    vb_column changed;
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(try_set(&changed,
                             "n: int!, big: long, p: decimal(3, 1), x: float, at: struct<zip: int>",
                             "[2147483647, '9223372036854775807', '1.0', 2.0, null]", cases[i][0]),
                     VB_INVALID_INPUT, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(all_values_come_from_the_old_row),
        TEST(computed_decimals_round_half_away_from_zero),
        TEST(nested_fields_and_lists_can_be_set),
        TEST(what_does_not_fit_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
