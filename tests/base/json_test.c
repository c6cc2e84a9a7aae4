#include "base/json.h"
#include "base/random.h"
#include "support/test.h"

static vb_status parse(json_t **out, const char *text)
{
    return vb_json_parse(out, &test_arena, vb_bytes_of_text(text), &test_error);
}

static const char sample[] =
    " {\"a\\n\": [1, -9223372036854775808, 2.5e-3, true, false, null, {}, []],\r\n"
    "  \"caf\xc3\xa9\": {\"s\": \"\\\"\\\\\\/\\b\\u00E9\\ud83d\\ude00\", \"z\": \"\\u0000\", "
    "\"z\": 0}} ";

/* jansson is the stricter about how numbers are spelled, as in 01 and 1. */
static void whatever_jansson_reads_is_read_alike_and_little_else(void **state)
{
    (void)state;
    static const char marks[] = "{}[]\",:\\u0dE.- \n\x01\x80";
    vb_random random = {1};
    for (int round = 0; round < 20000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof text);
        for (int change = 0; change < round % 3; change++)
            text[vb_random_below(&random, sizeof text - 1)] =
                marks[vb_random_below(&random, sizeof marks)];
        json_error_t fault;
        json_t *expected =
            vb_json_own(&test_arena, json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault));
        json_t *actual = NULL;
        const vb_status status = parse(&actual, text);
        if (expected ? !json_equal(actual, expected)
                     : status != VB_CORRUPT && !strstr(fault.text, "invalid token near '"))
            fail_msg("status %d for %s", status, text);
        vb_arena_reset(&test_arena);
    }
}

static void bad_text_is_refused_with_its_place(void **state)
{
    (void)state;
    json_t *json;
    ASSERT_FAILS(parse(&json, ""), VB_CORRUPT, "line 1, column 1: expected a value");
    ASSERT_FAILS(parse(&json, "[1,\n 2 3]"), VB_CORRUPT, "line 2, column 4: expected a comma");
    ASSERT_FAILS(parse(&json, "[9223372036854775808]"), VB_CORRUPT, "column 2: expected a number");
    ASSERT_FAILS(parse(&json, "1e999"), VB_CORRUPT, "a finite number");
    ASSERT_FAILS(parse(&json, "\"\\ud83d\""), VB_CORRUPT, "valid escapes");
    ASSERT_FAILS(parse(&json, "{\"\\u0000\": 1}"), VB_CORRUPT, "no NUL");
    ASSERT_FAILS(vb_json_parse_without_nul(&json, &test_arena, vb_bytes_of_text("[\"\\u0000\"]"),
                                           &test_error),
                 VB_CORRUPT, "no NUL");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(whatever_jansson_reads_is_read_alike_and_little_else),
        TEST(bad_text_is_refused_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
