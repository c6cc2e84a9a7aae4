#include "expr/number.h"

#include <math.h>

#include "column/calendar.h"
#include "column/real.h"

enum {
    QUOTIENT_DIGITS = 9, /* that a decimal quotient has beyond those of its operands */
    MAX_EXPONENT = 1 << 24,
};

static const char overflow[] = "the result is out of range";
static const char by_zero[] = "division by zero";

static int32_t scale_of(const vb_field *field)
{
    return field->kind == VB_KIND_DECIMAL ? field->scale : 0;
}

static vb_int128 unscaled(vb_operand number)
{
    return number.field->kind == VB_KIND_DECIMAL ? number.value.decimal : number.value.integer;
}

static double as_real(vb_operand number)
{
    if (vb_kind_is_real(number.field->kind))
        return number.value.real;
    return (double)unscaled(number) / (double)vb_power_of_ten(scale_of(number.field));
}

/* To a scale at least its own. False if that overflows. */
static bool scale_up(vb_int128 *out, vb_operand number, int32_t scale)
{
    int32_t digits = scale - scale_of(number.field);
    return digits <= VB_MAX_DECIMAL_PRECISION &&
           VB_CHECKED_MULTIPLY(out, unscaled(number), vb_power_of_ten(digits));
}

/* False if the type, which is held as an integer, has no such value. */
static bool store(vb_value *out, const vb_field *type, vb_int128 number)
{
    *out = (vb_value){0};
    if (type->kind == VB_KIND_DECIMAL) {
        vb_int128 limit = vb_power_of_ten(type->precision);
        out->decimal = number;
        return -limit < number && number < limit;
    }
    out->integer = (int64_t)number;
    if (type->kind == VB_KIND_BOOLEAN)
        return number == 0 || number == 1;
    return number == (vb_field_width(type) == sizeof(int32_t) ? (int32_t)number : (int64_t)number);
}

bool vb_number_step(vb_value *value, const vb_field *type, int step)
{
    return store(value, type, unscaled((vb_operand){type, *value}) + step);
}

/* ---- Arithmetic ---- */

bool vb_number_type(vb_field *out, int symbol, const vb_field *a, const vb_field *b)
{
    *out = (vb_field){.name = "", .id = VB_NO_FIELD_ID, .kind = VB_KIND_LONG};
    bool is_decimal = a->kind == VB_KIND_DECIMAL || b->kind == VB_KIND_DECIMAL;
    if (vb_kind_is_real(a->kind) || vb_kind_is_real(b->kind) || (symbol == '/' && !is_decimal)) {
        out->kind = VB_KIND_DOUBLE;
    } else if (is_decimal) {
        out->kind = VB_KIND_DECIMAL;
        out->precision = VB_MAX_DECIMAL_PRECISION;
        out->scale = symbol == '*'   ? scale_of(a) + scale_of(b)
                     : symbol == 'd' ? 0
                                     : VB_MAX(scale_of(a), scale_of(b));
        if (symbol == '/')
            out->scale = VB_MIN(out->scale + QUOTIENT_DIGITS, VB_MAX_DECIMAL_PRECISION);
    }
    return out->scale <= VB_MAX_DECIMAL_PRECISION;
}

static const char *compute_real(double *out, int symbol, double a, double b)
{
    if (symbol == '+' || symbol == '-')
        *out = symbol == '+' ? a + b : a - b;
    else if (symbol == '*')
        *out = a * b;
    else if (b == 0)
        return by_zero;
    else if (symbol == '%')
        *out = fmod(a, b);
    else
        *out = symbol == '/' ? a / b : trunc(a / b);
    return isfinite(a) && isfinite(b) && !isfinite(*out) ? overflow : NULL;
}

static const char *compute_exact(vb_int128 *out, int32_t scale, int symbol, vb_operand a,
                                 vb_operand b)
{
    if (symbol == '*')
        return VB_CHECKED_MULTIPLY(out, unscaled(a), unscaled(b)) ? NULL : overflow;
    int32_t right_scale = scale_of(b.field);
    if (symbol != '/')
        right_scale = VB_MAX(right_scale, scale_of(a.field));
    vb_int128 left;
    vb_int128 right;
    if (!scale_up(&left, a, right_scale + (symbol == '/' ? scale : 0)) ||
        !scale_up(&right, b, right_scale))
        return overflow;
    if (symbol == '+')
        return VB_CHECKED_ADD(out, left, right) ? NULL : overflow;
    if (symbol == '-')
        return VB_CHECKED_SUBTRACT(out, left, right) ? NULL : overflow;
    if (right == 0)
        return by_zero;
    if (right == -1 && !VB_CHECKED_MULTIPLY(out, left, right))
        return overflow;
    *out = symbol == '%' ? left % right : left / right;
    return NULL;
}

const char *vb_number_compute(vb_value *out, const vb_field *type, int symbol, vb_operand a,
                              vb_operand b)
{
    *out = (vb_value){0};
    if (type->kind == VB_KIND_DOUBLE)
        return compute_real(&out->real, symbol, as_real(a), as_real(b));
    vb_int128 result = 0;
    const char *reason = compute_exact(&result, type->scale, symbol, a, b);
    return reason || store(out, type, result) ? reason : overflow;
}

static bool round_to_scale(vb_int128 *out, vb_operand number, int32_t scale)
{
    if (vb_kind_is_real(number.field->kind)) {
        double rounded = round(number.value.real * (double)vb_power_of_ten(scale));
        bool fits = fabs(rounded) < 0x1p127;
        *out = fits ? (vb_int128)rounded : 0;
        return fits;
    }
    if (scale >= scale_of(number.field))
        return scale_up(out, number, scale);
    vb_int128 unit = vb_power_of_ten(scale_of(number.field) - scale);
    vb_int128 rest = unscaled(number) % unit;
    *out = unscaled(number) / unit + (rest >= unit / 2) - (rest <= -unit / 2);
    return true;
}

const char *vb_number_cast(vb_value *out, const vb_field *type, vb_operand number)
{
    if (vb_kind_is_real(type->kind)) {
        *out = (vb_value){.real = as_real(number)};
        return NULL;
    }
    vb_int128 result;
    return round_to_scale(&result, number, scale_of(type)) && store(out, type, result) ? NULL
                                                                                       : overflow;
}

/* ---- Comparing ---- */

bool vb_kinds_compare(vb_kind a, vb_kind b)
{
    if (vb_kind_is_nested(a) || a == VB_KIND_UNSUPPORTED)
        return false;
    if (vb_kind_is_temporal(a) && vb_kind_is_temporal(b) && a != VB_KIND_TIME && b != VB_KIND_TIME)
        return vb_kind_has_zone(a) == vb_kind_has_zone(b) || a == VB_KIND_DATE || b == VB_KIND_DATE;
    return a == b || (vb_kind_is_number(a) && vb_kind_is_number(b)) ||
           (vb_kind_is_bytes(a) && vb_kind_is_bytes(b) && a != VB_KIND_STRING &&
            b != VB_KIND_STRING);
}

static int order_of(vb_int128 a, vb_int128 b)
{
    return (a > b) - (a < b);
}

int vb_operand_compare(vb_operand a, vb_operand b)
{
    vb_kind kind = a.field->kind;
    if (vb_kind_is_temporal(kind))
        return order_of((vb_int128)a.value.integer * vb_temporal_unit(kind),
                        (vb_int128)b.value.integer * vb_temporal_unit(b.field->kind));
    if (!vb_kind_is_number(kind))
        return vb_value_compare(kind, a.value, b.value);
    if (vb_kind_is_real(kind) || vb_kind_is_real(b.field->kind))
        return vb_value_compare(VB_KIND_DOUBLE, (vb_value){.real = as_real(a)},
                                (vb_value){.real = as_real(b)});
    int32_t scale = VB_MAX(scale_of(a.field), scale_of(b.field));
    vb_int128 left;
    vb_int128 right;
    if (!scale_up(&left, a, scale))
        return order_of(unscaled(a), 0);
    return scale_up(&right, b, scale) ? order_of(left, right) : order_of(0, unscaled(b));
}

/* ---- Numbers as text ---- */

/* Cuts the exponent off a well-formed number. */
static int64_t take_exponent(vb_bytes *text)
{
    size_t mark = 0;
    while (mark < text->size && (text->data[mark] | 0x20) != 'e')
        mark++;
    int64_t exponent = 0;
    for (size_t at = mark + 1; at < text->size; at++)
        if (text->data[at] >= '0')
            exponent = VB_MIN(exponent * 10 + (text->data[at] - '0'), MAX_EXPONENT);
    bool is_negative = mark + 1 < text->size && text->data[mark + 1] == '-';
    text->size = mark;
    return is_negative ? -exponent : exponent;
}

/* The magnitude of a finite number at `scale`, cut towards zero. False if that overflows. */
static bool read_magnitude(vb_int128 *out, bool *is_cut, vb_bytes text, int32_t scale)
{
    int64_t wanted = take_exponent(&text) + scale;
    for (size_t at = 0; at < text.size && text.data[at] != '.'; at++)
        wanted += text.data[at] >= '0';
    *out = 0;
    for (size_t at = 0; at < text.size || (wanted > 0 && *out); at++) {
        int digit = at < text.size ? text.data[at] - '0' : 0;
        if (digit < 0)
            continue;
        if (wanted-- <= 0)
            *is_cut |= digit != 0;
        else if (!VB_CHECKED_MULTIPLY(out, *out, 10) || !VB_CHECKED_ADD(out, *out, digit))
            return false;
    }
    return true;
}

bool vb_number_fit(vb_fit *fit, vb_value *out, const vb_field *type, vb_bytes text)
{
    double real;
    if (text.size == 0 || vb_real_scan(&real, text) != text.size)
        return false;
    bool is_negative = text.data[0] == '-' && !isnan(real);
    bool is_cut = false;
    vb_int128 magnitude;
    if (isfinite(real) && read_magnitude(&magnitude, &is_cut, text, scale_of(type)) &&
        store(out, type, is_negative ? -magnitude - is_cut : magnitude))
        *fit = is_cut ? VB_FIT_BETWEEN : VB_FIT_EXACT;
    else
        *fit = is_negative ? VB_FIT_BELOW : VB_FIT_ABOVE;
    return true;
}
