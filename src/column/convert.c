#include "column/convert.h"

#include <float.h>
#include <math.h>

#include "column/builder.h"
#include "column/calendar.h"
#include "column/literal.h"
#include "column/utf8.h"

static const char inexact[] = "cannot be held exactly";

typedef struct conversion {
    const vb_field *from;
    const vb_field *to;
    vb_buffer *text; /* scratch */
} conversion;

/* Numbers do not become text: an id that was read as a number has already lost its zeros. */
bool vb_kind_converts(vb_kind from, vb_kind to)
{
    if (vb_kind_is_nested(to) || to == VB_KIND_UNSUPPORTED || to == VB_KIND_UNKNOWN)
        return false;
    if (from == to || from == VB_KIND_STRING)
        return true;
    if (vb_kind_is_temporal(from) && vb_kind_is_temporal(to))
        return from != VB_KIND_TIME && to != VB_KIND_TIME &&
               vb_kind_has_zone(from) == vb_kind_has_zone(to);
    return (vb_kind_is_number(from) && vb_kind_is_number(to)) ||
           (vb_kind_is_bytes(from) && vb_kind_is_bytes(to));
}

static vb_bytes text_of(vb_buffer *text, const vb_field *field, vb_value value)
{
    text->size = 0;
    vb_literal_write(text, field, value);
    return vb_buffer_view(text);
}

/* Each of these is NULL, or why the value does not convert, as for vb_literal_try. */

static const char *integer_to_real(vb_value *out, vb_kind to, int64_t integer)
{
    out->real = to == VB_KIND_FLOAT ? (double)(float)integer : (double)integer;
    return out->real < 0x1p63 && (int64_t)out->real == integer ? NULL : inexact;
}

static const char *real_to_integer(vb_value *out, const conversion *how, double real)
{
    if (real != trunc(real))
        return "is not a whole number";
    if (fabs(real) > ldexp(1, how->from->kind == VB_KIND_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG))
        return "is so large that it may have lost digits already";
    out->integer = (int64_t)real;
    return how->to->kind == VB_KIND_INT && out->integer != (int32_t)out->integer ? "is out of range"
                                                                                 : NULL;
}

/* Decimals convert through their text, and to floating point only if they come back the same. */
static const char *convert_decimal(vb_value *out, const conversion *how, vb_value value)
{
    const char *reason = vb_literal_try(out, NULL, how->to, text_of(how->text, how->from, value));
    if (reason || !vb_kind_is_real(how->to->kind))
        return reason;
    vb_value back;
    reason = vb_literal_try(&back, NULL, how->from, text_of(how->text, how->to, *out));
    return reason || back.decimal != value.decimal ? inexact : NULL;
}

static const char *convert_number(vb_value *out, const conversion *how, vb_value value)
{
    vb_kind from = how->from->kind;
    vb_kind to = how->to->kind;
    if (from == VB_KIND_DECIMAL || to == VB_KIND_DECIMAL)
        return convert_decimal(out, how, value);
    if (vb_kind_is_real(from) != vb_kind_is_real(to))
        return vb_kind_is_real(to) ? integer_to_real(out, to, value.integer)
                                   : real_to_integer(out, how, value.real);
    bool overflows = (to == VB_KIND_INT && value.integer != (int32_t)value.integer) ||
                     (to == VB_KIND_FLOAT && isfinite(value.real) && isinf((float)value.real));
    return overflows ? "is out of range" : NULL;
}

static const char *convert_bytes(vb_value *out, const conversion *how, vb_value value)
{
    if (how->to->kind == VB_KIND_STRING && how->from->kind == VB_KIND_UUID)
        out->bytes = text_of(how->text, how->from, value);
    else if (how->to->kind == VB_KIND_STRING && !vb_utf8_is_valid(value.bytes))
        return "is not UTF-8";
    else if (!vb_kind_has_offsets(how->to->kind) && value.bytes.size != vb_field_width(how->to))
        return "has the wrong number of bytes";
    return NULL;
}

static vb_status convert_value(vb_value *out, vb_arena *arena, const conversion *how,
                               vb_value value, vb_error *error)
{
    vb_kind from = how->from->kind;
    *out = value;
    if (value.is_null)
        return VB_OK;
    if (from == VB_KIND_STRING)
        return vb_literal_parse(out, arena, how->to, value.bytes, error);
    const char *reason = NULL;
    if (vb_kind_is_number(from))
        reason = convert_number(out, how, value);
    else if (vb_kind_is_bytes(from))
        reason = convert_bytes(out, how, value);
    else
        reason = vb_temporal_from_nanoseconds(&out->integer, how->to->kind,
                                              (vb_int128)value.integer * vb_temporal_unit(from));
    VB_TRY(vb_buffer_check(how->text, error));
    if (reason)
        return vb_literal_refuse(arena, how->to, text_of(how->text, how->from, value), reason,
                                 error);
    return VB_OK;
}

/* The bulk of what is converted is vectors. False if some value needs a closer look. */
static bool narrow_to_floats(float *out, const vb_column *column)
{
    int doubtful = 0;
    if (column->field->kind == VB_KIND_DOUBLE) {
        const double *values = column->values;
        for (size_t i = 0; i < column->length; i++) {
            out[i] = (float)values[i];
            doubtful |= fabsf(out[i]) > FLT_MAX;
        }
    } else {
        const int32_t *values = column->values;
        for (size_t i = 0; i < column->length; i++) {
            out[i] = (float)values[i];
            doubtful |= fabsf(out[i]) >= 1 << FLT_MANT_DIG;
        }
    }
    return !doubtful;
}

static vb_status convert_each(vb_column *out, size_t *bad_row, vb_arena *arena,
                              const vb_column *column, const vb_field *field, vb_error *error)
{
    conversion how = {column->field, field, vb_buffer_new(arena)};
    vb_builder *builder = NULL;
    VB_TRY_ALLOC(how.text, error);
    VB_TRY(vb_builder_new(&builder, arena, field, error));
    for (size_t row = 0; row < column->length; row++) {
        vb_value value;
        *bad_row = row;
        VB_TRY(convert_value(&value, arena, &how, vb_column_value(column, row), error));
        vb_builder_append_value(builder, value);
    }
    return vb_builder_finish(out, arena, builder, error);
}

/* Arrow's layouts can hold values that their types forbid, and that no reader would take back. */
static bool values_fit_type(const vb_column *column)
{
    const vb_field *field = column->field;
    if (field->kind == VB_KIND_STRING && column->length)
        return vb_utf8_all_valid(
            vb_bytes_of(column->values, (size_t)column->offsets[column->length]), column->offsets,
            column->length);
    if (field->kind != VB_KIND_DECIMAL && field->kind != VB_KIND_TIME)
        return true;
    bool is_time = field->kind == VB_KIND_TIME;
    vb_int128 end = is_time ? vb_temporal_unit(VB_KIND_DATE) / vb_temporal_unit(VB_KIND_TIME)
                            : vb_power_of_ten(field->precision);
    vb_int128 least = is_time ? 0 : 1 - end;
    for (size_t row = 0; row < column->length; row++) {
        vb_value value = vb_column_value(column, row);
        vb_int128 number = is_time ? value.integer : value.decimal;
        if (!value.is_null && (number < least || number >= end))
            return false;
    }
    return true;
}

vb_status vb_column_convert(vb_column *out, size_t *bad_row, vb_arena *arena,
                            const vb_column *column, const vb_field *field, vb_error *error)
{
    vb_kind from = column->field->kind;
    *out = *column;
    out->field = field;
    if (vb_field_same_type(column->field, field) && values_fit_type(column))
        return VB_OK;
    if (field->kind == VB_KIND_FLOAT && (from == VB_KIND_DOUBLE || from == VB_KIND_INT)) {
        float *floats = vb_arena_alloc(arena, column->length, sizeof *floats);
        VB_TRY_ALLOC(floats, error);
        out->values = floats;
        if (narrow_to_floats(floats, column))
            return VB_OK;
    }
    return convert_each(out, bad_row, arena, column, field, error);
}
