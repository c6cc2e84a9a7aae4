#include <math.h>

#include "iceberg/spec/data_file.h"
#include "support/test.h"

#define BYTES(literal) vb_bytes_of(literal, sizeof(literal) - 1)

static vb_column_metrics metrics_of(vb_kind kind, vb_value lower, vb_value upper, size_t truncate)
{
    vb_column_metrics metrics;
    ASSERT_OK(vb_column_metrics_make(&metrics, &test_arena, &(vb_field){.id = 1, .kind = kind},
                                     &(vb_bounds){lower, upper, 2, 0, 0}, 10, truncate,
                                     &test_error));
    return metrics;
}

static vb_column_metrics truncated(vb_kind kind, vb_bytes bytes)
{
    return metrics_of(kind, (vb_value){.bytes = bytes}, (vb_value){.bytes = bytes}, 2);
}

static void truncated_bounds_still_enclose_the_values(void **state)
{
    (void)state;
    assert_true(vb_bytes_equal(truncated(VB_KIND_STRING, BYTES("éàü")).lower, BYTES("éà")));
    assert_true(vb_bytes_equal(truncated(VB_KIND_STRING, BYTES("éàü")).upper, BYTES("éá")));
    assert_true(vb_bytes_equal(truncated(VB_KIND_STRING, BYTES("éà")).upper, BYTES("éà")));
    assert_true(vb_bytes_equal(truncated(VB_KIND_STRING, BYTES("a\U0010FFFFz")).upper, BYTES("b")));
    assert_true(
        vb_bytes_equal(truncated(VB_KIND_STRING, BYTES("a\uD7FFz")).upper, BYTES("a\uE000")));
    assert_null(truncated(VB_KIND_STRING, BYTES("\U0010FFFF\U0010FFFFz")).upper.data);
    assert_true(vb_bytes_equal(truncated(VB_KIND_BINARY, BYTES("\1\xff\1")).upper, BYTES("\2")));
    assert_null(truncated(VB_KIND_BINARY, BYTES("\xff\xff\1")).upper.data);
    assert_int_equal(truncated(VB_KIND_FIXED, BYTES("abcd")).upper.size, 4);
    assert_non_null(truncated(VB_KIND_STRING, BYTES("")).lower.data);
}

static void zero_bounds_enclose_both_zeros(void **state)
{
    (void)state;
    vb_column_metrics metrics =
        metrics_of(VB_KIND_FLOAT, (vb_value){.real = 0.0}, (vb_value){.real = -0.0}, 0);
    assert_true(vb_bytes_equal(metrics.lower, BYTES("\0\0\0\x80")));
    assert_true(vb_bytes_equal(metrics.upper, BYTES("\0\0\0\0")));
}

static void bounds_survive_the_promotion_of_their_column(void **state)
{
    (void)state;
    vb_bytes minus_two = BYTES("\xfe\xff\xff\xff");
    assert_int_equal(vb_single_value_read(VB_KIND_LONG, minus_two).integer, -2);
    assert_int_equal(vb_single_value_read(VB_KIND_TIMESTAMP, minus_two).integer, -172800000000);
    assert_true(vb_single_value_read(VB_KIND_TIMESTAMP_NS, BYTES("\0\0\0\x7f")).is_null);
    assert_true(vb_single_value_read(VB_KIND_DOUBLE, BYTES("\0\0\xc0\x3f")).real == 1.5);
    assert_true(vb_single_value_read(VB_KIND_DECIMAL, BYTES("\xff\0")).decimal == -256);
    assert_true(vb_single_value_read(VB_KIND_LONG, BYTES("\1\2\3")).is_null);
}

static void bounds_that_would_mislead_are_unknown(void **state)
{
    (void)state;
    double nan = NAN;
    double one = 1;
    vb_column_metrics metrics = {.lower = vb_bytes_of(&nan, 8), .upper = vb_bytes_of(&one, 8)};
    assert_true(vb_column_metrics_bounds(&metrics, VB_KIND_DOUBLE).upper.is_null);
    metrics.lower = BYTES("\x80-ordered-signed");
    metrics.upper = BYTES("\x01-ordered-signed");
    assert_true(vb_column_metrics_bounds(&metrics, VB_KIND_UUID).lower.is_null);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(truncated_bounds_still_enclose_the_values),
        TEST(zero_bounds_enclose_both_zeros),
        TEST(bounds_survive_the_promotion_of_their_column),
        TEST(bounds_that_would_mislead_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
