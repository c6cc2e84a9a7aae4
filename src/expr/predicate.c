/* Ranges, sets and patterns against values. The loops over numbers have no branches, so that the
 * compiler vectorises them. */
#include <math.h>

#include "expr/like.h"
#include "expr/node.h"

size_t vb_test_rank(const vb_expr *test, vb_value value)
{
    size_t low = 0;
    for (size_t high = test->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (vb_value_compare(test->term->field->kind, test->values[middle], value) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_in_range(const vb_expr *test, vb_value value)
{
    vb_kind kind = test->term->field->kind;
    return (test->lower.value.is_null ||
            vb_value_compare(kind, value, test->lower.value) >= test->lower.is_open) &&
           (test->upper.value.is_null ||
            vb_value_compare(kind, test->upper.value, value) >= test->upper.is_open);
}

static bool is_in_set(const vb_expr *test, vb_value value)
{
    size_t rank = vb_test_rank(test, value);
    return rank < test->count &&
           vb_value_compare(test->term->field->kind, test->values[rank], value) == 0;
}

bool vb_test_passes(const vb_expr *test, vb_value value)
{
    bool holds = test->kind == VB_EXPR_RANGE ? is_in_range(test, value)
                 : test->kind == VB_EXPR_IN  ? is_in_set(test, value)
                                             : vb_like_matches(test->pattern, value.bytes);
    return holds != test->negated;
}

static void narrow_integers(uint8_t *restrict mask, const vb_column *column, int64_t lowest,
                            int64_t highest, bool negated)
{
    size_t length = column->length;
    if (vb_field_width(column->field) == sizeof(int64_t)) {
        const int64_t *values = column->values;
        for (size_t i = 0; i < length; i++)
            mask[i] &= ((values[i] >= lowest) & (values[i] <= highest)) ^ negated;
        return;
    }
    const int32_t *values = column->values;
    int32_t low = (int32_t)VB_CLAMP(lowest, INT32_MIN, INT32_MAX);
    int32_t high = (int32_t)VB_CLAMP(highest, INT32_MIN, INT32_MAX);
    bool overlaps = lowest <= INT32_MAX && highest >= INT32_MIN;
    for (size_t i = 0; i < length; i++)
        mask[i] &= (overlaps & (values[i] >= low) & (values[i] <= high)) ^ negated;
}

static void narrow_integer_set(uint8_t *mask, const vb_expr *test, const vb_column *column)
{
    bool is_wide = vb_field_width(column->field) == sizeof(int64_t);
    int64_t lowest = test->values[0].integer;
    int64_t highest = test->values[test->count - 1].integer;
    for (size_t i = 0; i < column->length; i++) {
        int64_t value =
            is_wide ? ((const int64_t *)column->values)[i] : ((const int32_t *)column->values)[i];
        const vb_value *last_below = test->values;
        size_t left = mask[i] && value >= lowest && value <= highest ? test->count : 0;
        for (; left > 1; left -= left / 2)
            last_below += last_below[left / 2].integer <= value ? left / 2 : 0;
        mask[i] &= (last_below->integer == value) ^ test->negated;
    }
}

static bool is_finite_or_absent(vb_limit limit)
{
    return limit.value.is_null || isfinite(limit.value.real);
}

static double closed_real(vb_limit limit, double inwards)
{
    if (limit.value.is_null)
        return -inwards;
    return limit.is_open ? nextafter(limit.value.real, inwards) : limit.value.real;
}

/* NaN fails every comparison, and counts as above all numbers. */
static void narrow_reals(uint8_t *restrict mask, const vb_expr *test, const vb_column *column)
{
    double lowest = closed_real(test->lower, INFINITY);
    double highest = closed_real(test->upper, -INFINITY);
    bool is_endless = test->upper.value.is_null;
    bool negated = test->negated;
    bool is_wide = column->field->kind == VB_KIND_DOUBLE;
    const void *values = column->values;
    for (size_t i = 0, length = column->length; i < length; i++) {
        double value = is_wide ? ((const double *)values)[i] : ((const float *)values)[i];
        mask[i] &= ((value < lowest ? 0 : 1) & (is_endless | (value <= highest))) ^ negated;
    }
}

/* Names that are alike tend to differ at their end, which spares most rows a call of memcmp. */
static bool ends_alike(vb_bytes a, vb_bytes b)
{
    const size_t tail = sizeof(uint32_t);
    return a.size == b.size &&
           (a.size < tail || memcmp(a.data + a.size - tail, b.data + a.size - tail, tail) == 0);
}

static void narrow_equal_text(uint8_t *mask, const vb_column *column, vb_bytes text, bool negated)
{
    const uint8_t *bytes = column->values;
    for (size_t i = 0; i < column->length; i++) {
        const int32_t *offsets = column->offsets + i;
        vb_bytes value = {bytes + offsets[0], (size_t)(offsets[1] - offsets[0])};
        mask[i] = mask[i] && (ends_alike(value, text) && vb_bytes_equal(value, text)) != negated;
    }
}

static bool is_integer(const vb_field *field)
{
    return vb_field_width(field) && field->kind != VB_KIND_DECIMAL &&
           !vb_kind_is_real(field->kind) && !vb_kind_is_bytes(field->kind);
}

void vb_test_narrow(uint8_t *mask, const vb_expr *test, const vb_column *column)
{
    const vb_field *field = column->field;
    bool is_range = test->kind == VB_EXPR_RANGE;
    bool is_equality = test->kind == VB_EXPR_IN && test->count == 1;
    if (is_range && test->lower.value.is_null && test->upper.value.is_null) {
        /* This needs no values, so it is also what comparing a list or a struct with NULL becomes.
         */
        if (test->negated)
            memset(mask, 0, column->length);
    } else if (is_integer(field) && is_range) {
        narrow_integers(
            mask, column, test->lower.value.is_null ? INT64_MIN : test->lower.value.integer,
            test->upper.value.is_null ? INT64_MAX : test->upper.value.integer, test->negated);
    } else if (is_integer(field) && is_equality) {
        narrow_integers(mask, column, test->values->integer, test->values->integer, test->negated);
    } else if (is_integer(field) && test->count) {
        narrow_integer_set(mask, test, column);
    } else if (vb_kind_is_real(field->kind) && is_range && is_finite_or_absent(test->lower) &&
               is_finite_or_absent(test->upper)) {
        narrow_reals(mask, test, column);
    } else if (field->kind == VB_KIND_STRING && is_equality) {
        narrow_equal_text(mask, column, test->values->bytes, test->negated);
    } else {
        for (size_t i = 0; i < column->length; i++)
            mask[i] = mask[i] && vb_test_passes(test, vb_column_value(column, i));
    }
}
