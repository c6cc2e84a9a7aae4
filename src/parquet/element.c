#include "parquet/element.h"

#include "column/value.h"
#include "parquet/thrift.h"

enum {
    MAX_INT32_DIGITS = 9,
    MAX_INT64_DIGITS = 18,
    UINT64_DIGITS = 20,
    UUID_SIZE = 16,
    HALF_SIZE = 2,
    INT96_SIZE = 12,
};

/* What each ConvertedType means, by its number. */
static const vb_annotation CONVERTED_TYPES[] = {
    [0] = {.logical = VB_LOGICAL_STRING},
    [1] = {.logical = VB_LOGICAL_MAP},
    [2] = {.logical = VB_LOGICAL_MAP}, /* MAP_KEY_VALUE, which old writers put in its place */
    [3] = {.logical = VB_LOGICAL_LIST},
    [4] = {.logical = VB_LOGICAL_ENUM},
    [5] = {.logical = VB_LOGICAL_DECIMAL},
    [6] = {.logical = VB_LOGICAL_DATE},
    [7] = {.logical = VB_LOGICAL_TIME, .unit = VB_UNIT_MILLIS},
    [8] = {.logical = VB_LOGICAL_TIME, .unit = VB_UNIT_MICROS},
    [9] = {.logical = VB_LOGICAL_TIMESTAMP, .unit = VB_UNIT_MILLIS, .is_utc = true},
    [10] = {.logical = VB_LOGICAL_TIMESTAMP, .unit = VB_UNIT_MICROS, .is_utc = true},
    [13] = {.logical = VB_LOGICAL_INTEGER, .is_unsigned = true},
    [14] = {.logical = VB_LOGICAL_INTEGER, .is_unsigned = true},
    [19] = {.logical = VB_LOGICAL_JSON},
    [21] = {.logical = VB_LOGICAL_INTERVAL},
};

static void read_parameter(vb_element *element, vb_thrift_field *field, int32_t *bit_width)
{
    vb_annotation *annotation = &element->annotation;
    bool is_time =
        annotation->logical == VB_LOGICAL_TIME || annotation->logical == VB_LOGICAL_TIMESTAMP;
    if (annotation->logical == VB_LOGICAL_DECIMAL && field->id == 1)
        element->scale = vb_thrift_i32(field);
    else if (annotation->logical == VB_LOGICAL_DECIMAL && field->id == 2)
        element->precision = vb_thrift_i32(field);
    else if (is_time && field->id == 1)
        annotation->is_utc = vb_thrift_bool(field);
    else if (is_time && field->id == 2)
        annotation->unit = vb_thrift_variant(field);
    else if (annotation->logical == VB_LOGICAL_INTEGER && field->id == 1)
        *bit_width = vb_thrift_i32(field);
    else if (annotation->logical == VB_LOGICAL_INTEGER && field->id == 2)
        annotation->is_unsigned = !vb_thrift_bool(field) && *bit_width >= 32;
}

static void read_logical_type(vb_element *element, vb_thrift_field member)
{
    while (vb_thrift_next(&member)) {
        element->annotation = (vb_annotation){.logical = member.id};
        int32_t bit_width = 0;
        for (vb_thrift_field field = vb_thrift_struct(&member); vb_thrift_next(&field);)
            read_parameter(element, &field, &bit_width);
    }
}

static void read_field(vb_element *element, vb_thrift_field *field)
{
    switch (field->id) {
    case 1:
        element->physical = (vb_physical)vb_thrift_i32(field);
        element->is_leaf = true;
        break;
    case 2:
        element->length = vb_thrift_i32(field);
        break;
    case 3:
        element->repetition = vb_thrift_i32(field);
        break;
    case 4:
        element->name = vb_thrift_binary(field);
        break;
    case 5:
        element->child_count = vb_thrift_i32(field);
        break;
    case 6: {
        uint32_t converted = (uint32_t)vb_thrift_i32(field);
        if (converted < VB_COUNT(CONVERTED_TYPES))
            element->annotation = CONVERTED_TYPES[converted];
        break;
    }
    case 7:
        element->scale = vb_thrift_i32(field);
        break;
    case 8:
        element->precision = vb_thrift_i32(field);
        break;
    case 9:
        element->id = vb_thrift_i32(field);
        break;
    case 10:
        read_logical_type(element, vb_thrift_struct(field));
        break;
    default:
        break;
    }
}

vb_element vb_element_read(vb_cursor *cursor)
{
    vb_element element = {.id = VB_NO_FIELD_ID};
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);)
        read_field(&element, &field);
    element.id = VB_MAX(element.id, VB_NO_FIELD_ID);
    element.is_leaf = element.is_leaf && element.child_count == 0;
    if ((uint32_t)element.physical > VB_PHYSICAL_FIXED ||
        (uint32_t)element.repetition > VB_REPETITION_REPEATED ||
        (uint32_t)element.child_count > cursor->left ||
        (element.is_leaf && element.physical == VB_PHYSICAL_FIXED && element.length <= 0))
        vb_cursor_fail(cursor);
    return element;
}

/* Older readers need it. As in other writers, a timestamp has one whatever its zone. */
static void write_converted_type(vb_thrift_writer *writer, vb_annotation annotation)
{
    for (size_t i = 0; i < VB_COUNT(CONVERTED_TYPES); i++) {
        if (CONVERTED_TYPES[i].logical == annotation.logical &&
            CONVERTED_TYPES[i].unit == annotation.unit) {
            vb_thrift_put_i32(writer, 6, (int64_t)i);
            return;
        }
    }
}

static void write_logical_type(vb_thrift_writer member, const vb_element *element)
{
    vb_thrift_writer parameters = vb_thrift_put_struct(&member, element->annotation.logical);
    if (element->annotation.logical == VB_LOGICAL_DECIMAL) {
        vb_thrift_put_i32(&parameters, 1, element->scale);
        vb_thrift_put_i32(&parameters, 2, element->precision);
    } else if (element->annotation.unit) {
        vb_thrift_put_bool(&parameters, 1, element->annotation.is_utc);
        vb_thrift_writer unit = vb_thrift_put_struct(&parameters, 2);
        vb_thrift_put_empty_struct(&unit, element->annotation.unit);
        vb_thrift_end(&unit);
    }
    vb_thrift_end(&parameters);
    vb_thrift_end(&member);
}

void vb_element_write(vb_buffer *out, const vb_element *element)
{
    vb_thrift_writer writer = vb_thrift_begin(out);
    if (element->is_leaf)
        vb_thrift_put_i32(&writer, 1, element->physical);
    if (element->physical == VB_PHYSICAL_FIXED)
        vb_thrift_put_i32(&writer, 2, element->length);
    vb_thrift_put_i32(&writer, 3, element->repetition);
    vb_thrift_put_binary(&writer, 4, element->name);
    if (!element->is_leaf)
        vb_thrift_put_i32(&writer, 5, element->child_count);
    if (element->annotation.logical)
        write_converted_type(&writer, element->annotation);
    if (element->annotation.logical == VB_LOGICAL_DECIMAL) {
        vb_thrift_put_i32(&writer, 7, element->scale);
        vb_thrift_put_i32(&writer, 8, element->precision);
    }
    if (element->id != VB_NO_FIELD_ID)
        vb_thrift_put_i32(&writer, 9, element->id);
    if (element->annotation.logical)
        write_logical_type(vb_thrift_put_struct(&writer, 10), element);
    vb_thrift_end(&writer);
}

static vb_kind integer_kind(const vb_element *element)
{
    vb_annotation annotation = element->annotation;
    bool is_wide = element->physical == VB_PHYSICAL_INT64;
    bool is_time =
        annotation.logical == VB_LOGICAL_TIME || annotation.logical == VB_LOGICAL_TIMESTAMP;
    if (is_time && (annotation.unit < VB_UNIT_MILLIS || annotation.unit > VB_UNIT_NANOS))
        return VB_KIND_UNSUPPORTED;
    if (annotation.logical == VB_LOGICAL_DECIMAL)
        return VB_KIND_DECIMAL;
    if (annotation.logical == VB_LOGICAL_DATE && !is_wide)
        return VB_KIND_DATE;
    if (annotation.logical == VB_LOGICAL_TIME)
        return VB_KIND_TIME;
    if (annotation.logical == VB_LOGICAL_TIMESTAMP && annotation.unit == VB_UNIT_NANOS)
        return annotation.is_utc ? VB_KIND_TIMESTAMPTZ_NS : VB_KIND_TIMESTAMP_NS;
    if (annotation.logical == VB_LOGICAL_TIMESTAMP)
        return annotation.is_utc ? VB_KIND_TIMESTAMPTZ : VB_KIND_TIMESTAMP;
    if (annotation.is_unsigned)
        return is_wide ? VB_KIND_DECIMAL : VB_KIND_LONG;
    return is_wide ? VB_KIND_LONG : VB_KIND_INT;
}

static vb_kind bytes_kind(const vb_element *element)
{
    int32_t logical = element->annotation.logical;
    if (logical == VB_LOGICAL_DECIMAL)
        return VB_KIND_DECIMAL;
    if (element->physical == VB_PHYSICAL_BYTE_ARRAY) {
        bool is_text = logical == VB_LOGICAL_STRING || logical == VB_LOGICAL_ENUM ||
                       logical == VB_LOGICAL_JSON;
        return is_text ? VB_KIND_STRING : VB_KIND_BINARY;
    }
    if (logical == VB_LOGICAL_UUID && element->length == UUID_SIZE)
        return VB_KIND_UUID;
    if (logical == VB_LOGICAL_FLOAT16 && element->length == HALF_SIZE)
        return VB_KIND_FLOAT;
    return VB_KIND_FIXED;
}

/* An annotation that is unknown, or does not suit the physical type, is ignored. */
static vb_kind kind_of(const vb_element *element)
{
    if (element->annotation.logical == VB_LOGICAL_NULL)
        return VB_KIND_UNKNOWN;
    switch (element->physical) {
    case VB_PHYSICAL_BOOLEAN:
        return VB_KIND_BOOLEAN;
    case VB_PHYSICAL_INT32:
    case VB_PHYSICAL_INT64:
        return integer_kind(element);
    case VB_PHYSICAL_INT96:
        return VB_KIND_TIMESTAMP_NS;
    case VB_PHYSICAL_FLOAT:
        return VB_KIND_FLOAT;
    case VB_PHYSICAL_DOUBLE:
        return VB_KIND_DOUBLE;
    default:
        return bytes_kind(element);
    }
}

void vb_element_set_type(vb_field *field, const vb_element *element)
{
    field->kind = kind_of(element);
    if (field->kind == VB_KIND_UNKNOWN) {
        field->required = false;
    } else if (field->kind == VB_KIND_UNSUPPORTED) {
        field->type_name = "time in an unknown unit";
    } else if (field->kind == VB_KIND_FIXED) {
        field->length = element->length;
    } else if (field->kind == VB_KIND_DECIMAL && element->annotation.is_unsigned) {
        field->precision = UINT64_DIGITS;
        field->is_uint64 = true;
    } else if (field->kind == VB_KIND_DECIMAL) {
        field->precision = element->precision;
        field->scale = element->scale;
        if (field->precision < 1 || field->precision > VB_MAX_DECIMAL_PRECISION ||
            field->scale < 0 || field->scale > VB_MAX_DECIMAL_PRECISION) {
            field->kind = VB_KIND_UNSUPPORTED;
            field->type_name = "decimal outside 1 to 38 digits";
        }
    }
}

static const struct {
    vb_physical physical;
    vb_annotation annotation;
} STORAGE[VB_KIND_UNSUPPORTED + 1] = {
    [VB_KIND_UNKNOWN] = {VB_PHYSICAL_INT32, {.logical = VB_LOGICAL_NULL}},
    [VB_KIND_BOOLEAN] = {.physical = VB_PHYSICAL_BOOLEAN},
    [VB_KIND_INT] = {.physical = VB_PHYSICAL_INT32},
    [VB_KIND_LONG] = {.physical = VB_PHYSICAL_INT64},
    [VB_KIND_FLOAT] = {.physical = VB_PHYSICAL_FLOAT},
    [VB_KIND_DOUBLE] = {.physical = VB_PHYSICAL_DOUBLE},
    [VB_KIND_DECIMAL] = {VB_PHYSICAL_FIXED, {.logical = VB_LOGICAL_DECIMAL}},
    [VB_KIND_DATE] = {VB_PHYSICAL_INT32, {.logical = VB_LOGICAL_DATE}},
    [VB_KIND_TIME] = {VB_PHYSICAL_INT64, {VB_LOGICAL_TIME, VB_UNIT_MICROS, .is_utc = false}},
    [VB_KIND_TIMESTAMP] = {VB_PHYSICAL_INT64,
                           {VB_LOGICAL_TIMESTAMP, VB_UNIT_MICROS, .is_utc = false}},
    [VB_KIND_TIMESTAMPTZ] = {VB_PHYSICAL_INT64,
                             {VB_LOGICAL_TIMESTAMP, VB_UNIT_MICROS, .is_utc = true}},
    [VB_KIND_TIMESTAMP_NS] = {VB_PHYSICAL_INT64,
                              {VB_LOGICAL_TIMESTAMP, VB_UNIT_NANOS, .is_utc = false}},
    [VB_KIND_TIMESTAMPTZ_NS] = {VB_PHYSICAL_INT64,
                                {VB_LOGICAL_TIMESTAMP, VB_UNIT_NANOS, .is_utc = true}},
    [VB_KIND_STRING] = {VB_PHYSICAL_BYTE_ARRAY, {.logical = VB_LOGICAL_STRING}},
    [VB_KIND_BINARY] = {.physical = VB_PHYSICAL_BYTE_ARRAY},
    [VB_KIND_UUID] = {VB_PHYSICAL_FIXED, {.logical = VB_LOGICAL_UUID}},
    [VB_KIND_FIXED] = {.physical = VB_PHYSICAL_FIXED},
    [VB_KIND_LIST] = {.annotation = {.logical = VB_LOGICAL_LIST}},
    [VB_KIND_MAP] = {.annotation = {.logical = VB_LOGICAL_MAP}},
};

vb_element vb_element_of(const vb_field *field)
{
    vb_element element = {
        .name = vb_bytes_of_text(field->name ? field->name : ""),
        .id = field->id,
        .repetition = field->required ? VB_REPETITION_REQUIRED : VB_REPETITION_OPTIONAL,
        .is_leaf = !vb_kind_is_nested(field->kind),
        .physical = STORAGE[field->kind].physical,
        .length = (int32_t)vb_field_width(field),
        .precision = field->precision,
        .scale = field->scale,
        .annotation = STORAGE[field->kind].annotation,
    };
    if (field->kind == VB_KIND_DECIMAL) {
        element.length = (int32_t)vb_decimal_size(field->precision);
        if (field->precision <= MAX_INT32_DIGITS)
            element.physical = VB_PHYSICAL_INT32;
        else if (field->precision <= MAX_INT64_DIGITS)
            element.physical = VB_PHYSICAL_INT64;
    }
    return element;
}

size_t vb_element_width(const vb_element *element)
{
    static const size_t WIDTHS[] = {
        [VB_PHYSICAL_BOOLEAN] = 1,        [VB_PHYSICAL_INT32] = 4, [VB_PHYSICAL_INT64] = 8,
        [VB_PHYSICAL_INT96] = INT96_SIZE, [VB_PHYSICAL_FLOAT] = 4, [VB_PHYSICAL_DOUBLE] = 8,
        [VB_PHYSICAL_BYTE_ARRAY] = 0,
    };
    return element->physical == VB_PHYSICAL_FIXED ? (size_t)element->length
                                                  : WIDTHS[element->physical];
}
