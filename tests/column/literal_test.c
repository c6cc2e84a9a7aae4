#include "support/rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/random.h"
#include "column/literal.h"
#include "column/real.h"
#include "column/utf8.h"

static const vb_field *field_of(const char *type)
{
    return test_schema(vb_arena_format(&test_arena, "x: %s", type))->children;
}

static void text_is_read_and_written_in_one_spelling(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"boolean", "YES", "true"},
        {"int", "-2147483648", "-2147483648"},
        {"long", "+5.00", "5"},
        {"long", "-9223372036854775808", "-9223372036854775808"},
        {"float", "0.1", "0.1"},
        {"double", "1E22", "1e+22"},
        {"double", "-0", "-0.0"},
        {"decimal(9, 2)", "-.5", "-0.50"},
        {"decimal(9, 2)", "1.2300e2", "123.00"},
        {"decimal(38, 0)", "99999999999999999999999999999999999999",
         "99999999999999999999999999999999999999"},
        {"date", "2024-2-29", "2024-02-29"},
        {"date", "-0001-12-31", "-0001-12-31"},
        {"time", "9:30", "09:30:00"},
        {"timestamp", "1969-12-31 23:59:59.5", "1969-12-31T23:59:59.500000"},
        {"timestamptz", "2026-01-01T00:30+01:00", "2025-12-31T23:30:00+00:00"},
        {"timestamptz", "2026-01-01", "2026-01-01T00:00:00+00:00"},
        {"timestamp_ns", "2026-01-01T00:00:00.000000001", "2026-01-01T00:00:00.000000001"},
        {"binary", "\\x00FF", "00ff"},
        {"uuid", "F79C3E09677C4BBDA4793F349CB785E7", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        const vb_field *field = field_of(cases[i][0]);
        vb_buffer *text = vb_buffer_new(&test_arena);
        vb_value value;
        ASSERT_OK(vb_literal_parse(&value, &test_arena, field, vb_bytes_of_text(cases[i][1]),
                                   &test_error));
        vb_literal_write(text, field, value);
        assert_string_equal(vb_buffer_text(text), cases[i][2]);
    }
}

static void text_that_would_change_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"boolean", "maybe", "neither true nor false"},
        {"int", "2147483648", "out of range"},
        {"long", "9223372036854775808", "out of range"},
        {"long", "1.5", "whole number"},
        {"long", "", "whole number"},
        {"float", "1e39", "out of range"},
        {"double", "1.0x", "not a number"},
        {"decimal(4, 2)", "100", "out of range"},
        {"decimal(4, 2)", "1.005", "too many digits"},
        {"decimal(4, 2)", "-.", "not a number"},
        {"date", "2023-02-29", "not a date"},
        {"date", "2026-01-01T09:00", "time of day"},
        {"time", "24:00", "not a time"},
        {"timestamp", "2026-01-01T09:00Z", "would be lost"},
        {"timestamp", "2026-01-01T09:00:00.0000001", "finer than"},
        {"timestamptz", "2026-01-01T09:00", "no time zone"},
        {"timestamp_ns", "2263-01-01", "out of range"},
        {"string", "\xc0\x80", "not UTF-8"},
        {"fixed[2]", "abcdef", "number of bytes"},
        {"uuid", "f79c3e09", "not a UUID"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        vb_value value;
        ASSERT_FAILS(vb_literal_parse(&value, &test_arena, field_of(cases[i][0]),
                                      vb_bytes_of_text(cases[i][1]), &test_error),
                     VB_INVALID_INPUT, cases[i][2]);
    }
}

static void assert_reads_back(vb_buffer *text, double real, bool single)
{
    double back = 0;
    text->size = 0;
    vb_real_write(text, real, single);
    assert_int_equal(vb_real_scan(&back, vb_buffer_view(text)), text->size);
    assert_true(back == strtod(vb_buffer_text(text), NULL));
    assert_true(single ? (float)back == (float)real : back == real);
}

static void any_real_reads_back_as_the_c_library_reads_it(void **state)
{
    (void)state;
    vb_random random = {1};
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (int round = 0; round < 20000; round++) {
        uint64_t bits = vb_random_next(&random);
        double wide = 0;
        float narrow = 0;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        if (isfinite(wide))
            assert_reads_back(text, wide, false);
        if (isfinite(narrow))
            assert_reads_back(text, narrow, true);
        assert_reads_back(text, vb_random_unit(&random), false);
        assert_reads_back(text, (float)vb_random_unit(&random), true);
    }
}

static void halves_widen_exactly(void **state)
{
    (void)state;
    assert_true(vb_half_to_float(0x3c00) == 1);
    assert_true(vb_half_to_float(0xfbff) == -65504);
    assert_true(vb_half_to_float(0x0001) == 0x1p-24F);
    assert_true(isinf(vb_half_to_float(0x7c00)) && isnan(vb_half_to_float(0x7e00)));
}

static void the_calendar_agrees_with_the_c_library(void **state)
{
    (void)state;
    for (int64_t days = -1000000; days < 1000000; days += 13) {
        struct tm expected;
        assert_non_null(gmtime_r(&(time_t){days * 86400}, &expected));
        vb_date date = vb_date_from_days(days);
        assert_int_equal(date.year, expected.tm_year + 1900);
        assert_int_equal(date.month, expected.tm_mon + 1);
        assert_int_equal(date.day, expected.tm_mday);
        assert_int_equal(vb_date_to_days(date), days);
    }
}

static void only_well_formed_utf8_is_valid(void **state)
{
    (void)state;
    static const char *const malformed[] = {"\x80", "a\xe2\x82", "\xe0\x80\x80", "\xed\xa0\x80",
                                            "\xf4\x90\x80\x80"};
    for (size_t i = 0; i < VB_COUNT(malformed); i++)
        assert_false(vb_utf8_is_valid(vb_bytes_of_text(malformed[i])));
    assert_true(vb_utf8_is_valid(vb_bytes_of_text("plain, żółć and \xf4\x8f\xbf\xbf")));
    assert_string_equal(vb_excerpt_of(vb_bytes_of_text("ż\x1b[2J\xff")).text, "ż?[2J?");
}

static double written(vb_buffer *text, double real, bool single)
{
    text->size = 0;
    vb_real_write(text, real, single);
    return strtod(vb_buffer_text(text), NULL);
}

static void reals_are_written_in_their_fewest_digits(void **state)
{
    (void)state;
    vb_random random = {5};
    vb_buffer text = {0};
    for (int i = 0; i < 5000; i++) {
        const float real = ldexpf((float)vb_random_unit(&random), i % 90 - 60);
        char fewest[32];
        int places = 0;
        do
            (void)snprintf(fewest, sizeof fewest, "%.*e", places++, (double)real);
        while (strtof(fewest, NULL) != real);
        assert_true(written(&text, real, true) == strtod(fewest, NULL));
        assert_true(written(&text, strtod(fewest, NULL), false) == strtod(fewest, NULL));
        assert_true(text.size <= (size_t)places + 10);
    }
    vb_buffer_release(&text);
}

static void long_text_is_judged_as_short_text_is_wherever_a_character_lies(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {'a',  0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1,
                                    0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5};
    uint8_t text[1100];
    const size_t places[] = {0, 1, 1023, 1025, sizeof text - 5, sizeof text - 4};
    memset(text, 'a', sizeof text);
    for (size_t choice = 0; choice < 1 << 16; choice++) {
        for (size_t i = 0; i < VB_COUNT(places); i++) {
            uint8_t *four = text + places[i];
            for (size_t j = 0; j < 4; j++)
                four[j] = bytes[choice >> 4 * j & 15];
            assert_true(vb_utf8_is_valid(vb_bytes_of(text, sizeof text)) ==
                        vb_utf8_is_valid(vb_bytes_of(four, 4)));
            memset(four, 'a', 4);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_is_read_and_written_in_one_spelling),
        TEST(text_that_would_change_is_refused),
        TEST(any_real_reads_back_as_the_c_library_reads_it),
        TEST(reals_are_written_in_their_fewest_digits),
        TEST(halves_widen_exactly),
        TEST(the_calendar_agrees_with_the_c_library),
        TEST(only_well_formed_utf8_is_valid),
        TEST(long_text_is_judged_as_short_text_is_wherever_a_character_lies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
