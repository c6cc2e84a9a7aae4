#include "parquet/convert.h"

#include "column/real.h"
#include "column/utf8.h"

enum {
    JULIAN_DAY_OF_1970 = 2440588,
};

static const int64_t NANOS_PER_DAY = 86400000000000;

static bool is_timestamp(vb_kind kind)
{
    return kind >= VB_KIND_TIMESTAMP && kind <= VB_KIND_TIMESTAMPTZ_NS;
}

static bool is_whole_number(const vb_field *field)
{
    return field->kind == VB_KIND_INT || field->kind == VB_KIND_LONG ||
           (field->kind == VB_KIND_DECIMAL && field->scale == 0);
}

static bool can_convert(const vb_parquet_node *leaf, const vb_field *to)
{
    const vb_field *from = leaf->field;
    /* Iceberg has no unsigned types, and other engines give such columns the signed one. */
    if (leaf->element.annotation.is_unsigned && is_whole_number(from) && is_whole_number(to))
        return to->kind != VB_KIND_DECIMAL || to->precision >= from->precision;
    switch (from->kind) {
    case VB_KIND_INT:
        return to->kind == VB_KIND_INT || to->kind == VB_KIND_LONG;
    case VB_KIND_FLOAT:
        return to->kind == VB_KIND_FLOAT || to->kind == VB_KIND_DOUBLE;
    case VB_KIND_DECIMAL:
        return to->kind == from->kind && to->scale == from->scale &&
               to->precision >= from->precision;
    case VB_KIND_DATE:
        return to->kind == VB_KIND_DATE || is_timestamp(to->kind);
    case VB_KIND_STRING:
    case VB_KIND_BINARY:
        return to->kind == VB_KIND_STRING || to->kind == VB_KIND_BINARY;
    case VB_KIND_UUID:
    case VB_KIND_FIXED:
        return (to->kind == VB_KIND_UUID || to->kind == VB_KIND_FIXED) &&
               vb_field_width(to) == vb_field_width(from);
    case VB_KIND_UNKNOWN:
    case VB_KIND_UNSUPPORTED:
        return false;
    default:
        return to->kind == from->kind || (is_timestamp(from->kind) && is_timestamp(to->kind));
    }
}

static int64_t nanos_per_stored_unit(const vb_parquet_node *leaf)
{
    if (leaf->field->kind == VB_KIND_DATE)
        return NANOS_PER_DAY;
    if (leaf->element.physical == VB_PHYSICAL_INT96)
        return 1;
    int32_t unit = leaf->element.annotation.unit;
    return unit == VB_UNIT_MILLIS ? 1000000 : unit == VB_UNIT_MICROS ? 1000 : 1;
}

bool vb_conversion_plan(vb_conversion *out, const vb_parquet_node *leaf, const vb_field *field)
{
    *out = (vb_conversion){&leaf->element, vb_element_width(&leaf->element), field, 1, 1};
    if (field->kind == VB_KIND_TIME || is_timestamp(field->kind)) {
        int64_t stored = nanos_per_stored_unit(leaf);
        int64_t wanted = field->kind >= VB_KIND_TIMESTAMP_NS ? 1 : 1000;
        out->multiplier = VB_MAX(stored / wanted, 1);
        out->divisor = VB_MAX(wanted / stored, 1);
    }
    return !vb_kind_is_nested(field->kind) && can_convert(leaf, field);
}

/* Spark adds the Julian epoch to 64-bit microseconds, so that its latest times wrap to before its
 * earliest. */
static vb_int128 load_int96(vb_cursor *cursor)
{
    const vb_int128 earliest = (vb_int128)INT64_MIN * 1000;
    vb_int128 nanos = (int64_t)vb_cursor_u64(cursor);
    nanos += ((vb_int128)(int32_t)vb_cursor_u32(cursor) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY;
    bool has_wrapped =
        nanos < earliest && nanos >= earliest - JULIAN_DAY_OF_1970 * (vb_int128)NANOS_PER_DAY;
    return has_wrapped ? nanos - 2 * earliest : nanos;
}

static bool load_integer(vb_int128 *out, const vb_element *element, vb_bytes stored)
{
    vb_cursor cursor = vb_cursor_over(stored);
    bool is_unsigned = element->annotation.is_unsigned;
    if (element->physical == VB_PHYSICAL_BOOLEAN) {
        *out = vb_cursor_u8(&cursor) != 0;
    } else if (element->physical == VB_PHYSICAL_INT32) {
        uint32_t bits = vb_cursor_u32(&cursor);
        *out = is_unsigned ? (vb_int128)bits : (int32_t)bits;
    } else if (element->physical == VB_PHYSICAL_INT64) {
        uint64_t bits = vb_cursor_u64(&cursor);
        *out = is_unsigned ? (vb_int128)bits : (int64_t)bits;
    } else if (element->physical == VB_PHYSICAL_INT96) {
        *out = load_int96(&cursor);
    } else {
        return vb_decimal_read(out, stored);
    }
    return true;
}

static double load_real(vb_bytes stored)
{
    vb_cursor cursor = vb_cursor_over(stored);
    if (stored.size == sizeof(uint16_t))
        return vb_half_to_float(vb_cursor_u16(&cursor));
    return stored.size == sizeof(float) ? vb_cursor_f32(&cursor) : vb_cursor_f64(&cursor);
}

/* A timestamp rounds down to the table's unit, as in other engines. A time has no other unit to be
 * read in, so it must not lose digits. */
static bool change_unit(vb_int128 *number, const vb_conversion *conversion)
{
    *number *= conversion->multiplier;
    if (conversion->divisor == 1)
        return true;
    vb_int128 rest = *number % conversion->divisor;
    *number = *number / conversion->divisor - (rest < 0);
    return rest == 0 || conversion->field->kind != VB_KIND_TIME;
}

static inline bool convert_value(vb_value *out, const vb_conversion *conversion, vb_bytes stored)
{
    vb_kind kind = conversion->field->kind;
    out->is_null = false;
    if (kind == VB_KIND_FLOAT || kind == VB_KIND_DOUBLE) {
        out->real = load_real(stored);
        return true;
    }
    if (kind >= VB_KIND_STRING) {
        out->bytes = stored;
        return true;
    }
    if (kind == VB_KIND_DECIMAL)
        return load_integer(&out->decimal, conversion->element, stored);
    vb_int128 number;
    if (!load_integer(&number, conversion->element, stored) || !change_unit(&number, conversion))
        return false;
    out->integer = (int64_t)number;
    return number == (kind == VB_KIND_INT ? (int32_t)number : out->integer);
}

bool vb_stored_value(vb_value *out, const vb_conversion *conversion, vb_bytes stored)
{
    return convert_value(out, conversion, stored);
}

/* Whether the physical bytes are already those of the column. */
static bool is_identity(const vb_conversion *conversion)
{
    vb_kind kind = conversion->field->kind;
    if (kind == VB_KIND_BOOLEAN || kind >= VB_KIND_STRING)
        return true;
    return kind != VB_KIND_DECIMAL && conversion->width == vb_field_width(conversion->field) &&
           conversion->multiplier == conversion->divisor &&
           !conversion->element->annotation.is_unsigned;
}

static bool convert_each(uint8_t *restrict out, size_t width, const vb_conversion *conversion,
                         const vb_raw_values *raw)
{
    if (conversion->field->kind == VB_KIND_FLOAT) {
        const uint16_t *halves = (const uint16_t *)raw->data.data;
        for (size_t i = 0; i < raw->count; i++)
            ((float *)out)[i] = vb_half_to_float(halves[i]);
        return true;
    }
    for (size_t i = 0; i < raw->count; i++, out += width) {
        vb_value value;
        if (!convert_value(&value, conversion, vb_raw_value(raw, i)))
            return false;
        if (width == sizeof value.decimal)
            memcpy(out, &value.decimal, sizeof value.decimal);
        else if (width == sizeof(int32_t))
            memcpy(out, &value.integer, sizeof(int32_t));
        else
            memcpy(out, &value.integer, sizeof(int64_t)); /* or `real`, which shares its place */
    }
    return true;
}

/* Moves `count` packed values, last first, to the rows that are not null, and zeroes the others. */
static void spread_any(uint8_t *values, size_t count, const vb_column *column, size_t width)
{
    for (size_t row = column->length; row > count;) {
        row--;
        if (vb_bit_get(column->validity, row))
            memcpy(values + row * width, values + --count * width, width);
        else
            memset(values + row * width, 0, width);
    }
}

/* The same for a constant width up to 8, with no branch for scattered nulls to mislead. */
static inline void spread_words(uint8_t *values, size_t count, const vb_column *column,
                                size_t width)
{
    const uint8_t *validity = column->validity;
    size_t row = column->length;
    while (row > count && count) {
        uint64_t is_present = vb_bit_get(validity, --row);
        uint64_t word = 0;
        memcpy(&word, values + (count - 1) * width, width);
        word &= -is_present;
        memcpy(values + row * width, &word, width);
        count -= is_present;
    }
    if (!count)
        memset(values, 0, row * width);
}

static void spread(uint8_t *values, size_t count, const vb_column *column, size_t width)
{
    if (width == 1)
        spread_words(values, count, column, 1);
    else if (width == 4)
        spread_words(values, count, column, 4);
    else if (width == 8)
        spread_words(values, count, column, 8);
    else
        spread_any(values, count, column, width);
}

static vb_status convert_booleans(vb_column *column, vb_arena *arena, vb_raw_values *raw,
                                  vb_error *error)
{
    uint8_t *bits = vb_arena_alloc(arena, vb_bits_size(column->length), 1);
    VB_TRY_ALLOC(bits && vb_buffer_extend(&raw->data, column->null_count), error);
    spread(raw->data.data, raw->count, column, 1);
    vb_bits_pack(bits, raw->data.data, column->length);
    column->values = bits;
    return VB_OK;
}

static vb_status convert_fixed(vb_column *column, vb_arena *arena, const vb_conversion *conversion,
                               vb_raw_values *raw, vb_error *error)
{
    size_t width = vb_field_width(conversion->field);
    if (column->length > VB_PARQUET_MAX_DECODED_SIZE / width)
        return VB_FAIL(error, VB_UNSUPPORTED, "a few rows hold more than 1 GiB");
    uint8_t *values;
    if (is_identity(conversion)) {
        vb_buffer_extend(&raw->data, column->null_count * width);
        VB_TRY_ALLOC(values = vb_buffer_finish(&raw->data, arena), error);
    } else {
        VB_TRY_ALLOC(values = vb_arena_alloc(arena, column->length, width), error);
        if (!convert_each(values, width, conversion, raw))
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "a value is outside the range or the precision of its type");
    }
    spread(values, raw->count, column, width);
    column->values = values;
    return VB_OK;
}

static vb_status convert_arrays(vb_column *column, vb_arena *arena, vb_raw_values *raw,
                                vb_error *error)
{
    vb_bytes text = vb_buffer_view(&raw->data);
    vb_buffer_append_zeros(&raw->offsets,
                           (column->length + 1) * sizeof(int32_t) - raw->offsets.size);
    int32_t *offsets = vb_buffer_finish(&raw->offsets, arena);
    VB_TRY_ALLOC(offsets, error);
    if (column->field->kind == VB_KIND_STRING && !vb_utf8_all_valid(text, offsets, raw->count))
        return VB_FAIL(error, VB_CORRUPT, "a string is not UTF-8");
    for (size_t row = column->length, count = raw->count; row > count; row--) {
        offsets[row] = offsets[count];
        count -= vb_bit_get(column->validity, row - 1);
    }
    column->offsets = offsets;
    VB_TRY_ALLOC(column->values = vb_buffer_finish(&raw->data, arena), error);
    return VB_OK;
}

vb_status vb_stored_column(vb_column *column, vb_arena *arena, const vb_conversion *conversion,
                           vb_raw_values *raw, vb_error *error)
{
    vb_kind kind = conversion->field->kind;
    if (kind == VB_KIND_BOOLEAN)
        VB_TRY(convert_booleans(column, arena, raw, error));
    else if (kind == VB_KIND_STRING || kind == VB_KIND_BINARY)
        VB_TRY(convert_arrays(column, arena, raw, error));
    else
        VB_TRY(convert_fixed(column, arena, conversion, raw, error));
    vb_raw_values_clear(raw);
    return VB_OK;
}
