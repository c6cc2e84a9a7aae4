#include "avro/logical.h"

#include <math.h>
#include <uuid.h>

#include "avro/binary.h"

enum {
    DURATION_SIZE = 12,
    MICROS_IN_MILLI = 1000,
};

#define MICROS_IN_DAY INT64_C(86400000000)

static const struct {
    const char *name;
    vb_avro_type type; /* that it annotates; decimals and UUIDs may also be fixed */
    vb_kind kind;
    bool in_millis;
} logical_types[] = {
    [VB_AVRO_LOGICAL_NONE] = {"", VB_AVRO_NULL, VB_KIND_UNKNOWN, false},
    [VB_AVRO_DECIMAL] = {"decimal", VB_AVRO_BYTES, VB_KIND_DECIMAL, false},
    [VB_AVRO_BIG_DECIMAL] = {"big-decimal", VB_AVRO_BYTES, VB_KIND_UNSUPPORTED, false},
    [VB_AVRO_UUID] = {"uuid", VB_AVRO_STRING, VB_KIND_UUID, false},
    [VB_AVRO_DATE] = {"date", VB_AVRO_INT, VB_KIND_DATE, false},
    [VB_AVRO_TIME_MILLIS] = {"time-millis", VB_AVRO_INT, VB_KIND_TIME, true},
    [VB_AVRO_TIME_MICROS] = {"time-micros", VB_AVRO_LONG, VB_KIND_TIME, false},
    [VB_AVRO_TIMESTAMP_MILLIS] = {"timestamp-millis", VB_AVRO_LONG, VB_KIND_TIMESTAMPTZ, true},
    [VB_AVRO_TIMESTAMP_MICROS] = {"timestamp-micros", VB_AVRO_LONG, VB_KIND_TIMESTAMPTZ, false},
    [VB_AVRO_TIMESTAMP_NANOS] = {"timestamp-nanos", VB_AVRO_LONG, VB_KIND_TIMESTAMPTZ_NS, false},
    [VB_AVRO_LOCAL_TIMESTAMP_MILLIS] = {"local-timestamp-millis", VB_AVRO_LONG, VB_KIND_TIMESTAMP,
                                        true},
    [VB_AVRO_LOCAL_TIMESTAMP_MICROS] = {"local-timestamp-micros", VB_AVRO_LONG, VB_KIND_TIMESTAMP,
                                        false},
    [VB_AVRO_LOCAL_TIMESTAMP_NANOS] = {"local-timestamp-nanos", VB_AVRO_LONG, VB_KIND_TIMESTAMP_NS,
                                       false},
    [VB_AVRO_DURATION] = {"duration", VB_AVRO_FIXED, VB_KIND_FIXED, false},
};

const char *vb_avro_logical_name(vb_avro_logical logical)
{
    return logical_types[logical].name;
}

static bool find_decimal(vb_avro_schema *schema)
{
    int32_t precision = vb_avro_number_attribute(schema->json, "precision");
    int32_t scale = vb_avro_json_member(schema->json, "scale")
                        ? vb_avro_number_attribute(schema->json, "scale")
                        : 0;
    bool fits =
        schema->type == VB_AVRO_BYTES ||
        (schema->type == VB_AVRO_FIXED && precision <= (8 * (double)schema->count - 1) * log10(2));
    if (!fits || precision < 1 || scale < 0 || scale > precision)
        return false;
    schema->precision = precision;
    schema->scale = scale;
    return true;
}

static bool applies(vb_avro_schema *schema, vb_avro_logical logical)
{
    if (logical == VB_AVRO_DECIMAL)
        return find_decimal(schema);
    if (schema->type != VB_AVRO_FIXED)
        return schema->type == logical_types[logical].type;
    return (logical == VB_AVRO_UUID && schema->count == VB_UUID_SIZE) ||
           (logical == VB_AVRO_DURATION && schema->count == DURATION_SIZE);
}

void vb_avro_find_logical(vb_avro_schema *schema)
{
    if (schema->type > VB_AVRO_FIXED)
        return;
    const char *name = vb_avro_json_string(vb_avro_json_member(schema->json, "logicalType"));
    for (vb_avro_logical logical = 1; name && logical < VB_COUNT(logical_types); logical++) {
        if (strcmp(name, logical_types[logical].name) == 0 && applies(schema, logical))
            schema->logical = logical;
    }
}

/* Iceberg marks a timestamp without a zone in this way, and not by the local logical types. */
static bool is_marked_local(const vb_avro_schema *schema)
{
    const vb_avro_json *adjusted = vb_avro_json_member(schema->json, "adjust-to-utc");
    return adjusted && vb_bytes_equal(adjusted->text, vb_bytes_of_text("false"));
}

void vb_avro_scalar_type(vb_field *field, const vb_avro_schema *schema)
{
    static const vb_kind plain_kinds[] = {
        VB_KIND_UNKNOWN, VB_KIND_BOOLEAN, VB_KIND_INT,    VB_KIND_LONG,  VB_KIND_FLOAT,
        VB_KIND_DOUBLE,  VB_KIND_BINARY,  VB_KIND_STRING, VB_KIND_FIXED, VB_KIND_STRING,
    };
    vb_kind kind =
        schema->logical ? logical_types[schema->logical].kind : plain_kinds[schema->type];
    if (kind == VB_KIND_TIMESTAMPTZ && is_marked_local(schema))
        kind = VB_KIND_TIMESTAMP;
    else if (kind == VB_KIND_TIMESTAMPTZ_NS && is_marked_local(schema))
        kind = VB_KIND_TIMESTAMP_NS;
    else if (kind == VB_KIND_FIXED && schema->count == 0)
        kind = VB_KIND_BINARY;
    field->kind = kind;
    field->length = kind == VB_KIND_FIXED ? (int32_t)schema->count : 0;
    field->precision = schema->precision;
    field->scale = schema->scale;
    if (kind == VB_KIND_UNSUPPORTED || schema->precision > VB_MAX_DECIMAL_PRECISION) {
        field->kind = VB_KIND_UNSUPPORTED;
        field->type_name = schema->precision ? "decimal of more than 38 digits" : "big-decimal";
    }
}

static bool fits_precision(vb_int128 decimal, int32_t precision)
{
    vb_int128 limit = vb_power_of_ten(precision);
    return -limit < decimal && decimal < limit;
}

static bool parse_uuid(vb_value *value, uint8_t uuid[VB_UUID_SIZE])
{
    char text[VB_UUID_TEXT_SIZE] = {0};
    if (value->bytes.size != sizeof text - 1)
        return false;
    memcpy(text, value->bytes.data, value->bytes.size);
    value->bytes = vb_bytes_of(uuid, VB_UUID_SIZE);
    return uuid_parse(text, uuid) == 0;
}

bool vb_avro_to_column_value(vb_value *value, uint8_t uuid[VB_UUID_SIZE],
                             const vb_avro_schema *schema, vb_kind kind)
{
    if (kind == VB_KIND_DECIMAL)
        return vb_decimal_read(&value->decimal, value->bytes) &&
               fits_precision(value->decimal, schema->precision);
    if (kind == VB_KIND_UUID && schema->type == VB_AVRO_STRING)
        return parse_uuid(value, uuid);
    if (logical_types[schema->logical].in_millis &&
        !VB_CHECKED_MULTIPLY(&value->integer, value->integer, MICROS_IN_MILLI))
        return false;
    return kind != VB_KIND_TIME || (value->integer >= 0 && value->integer < MICROS_IN_DAY);
}

static bool write_decimal(vb_buffer *out, const vb_avro_schema *schema, vb_int128 decimal)
{
    if (!fits_precision(decimal, schema->precision))
        return false;
    if (schema->type == VB_AVRO_FIXED) {
        vb_decimal_write(out, decimal, schema->count);
        return true;
    }
    /* The size, which takes one byte, is known only afterwards. */
    size_t start = out->size;
    vb_buffer_append_u8(out, 0);
    vb_decimal_write(out, decimal, 0);
    if (!out->failed)
        out->data[start] = (uint8_t)(2 * (out->size - start - 1));
    return true;
}

bool vb_avro_write_column_value(vb_buffer *out, const vb_avro_schema *schema, vb_kind kind,
                                vb_value value)
{
    char text[VB_UUID_TEXT_SIZE];
    if (kind == VB_KIND_DECIMAL)
        return write_decimal(out, schema, value.decimal);
    if (kind == VB_KIND_UUID && schema->type == VB_AVRO_STRING) {
        uuid_unparse_lower(value.bytes.data, text);
        value.bytes = vb_bytes_of_text(text);
    } else if (logical_types[schema->logical].in_millis) {
        if (value.integer % MICROS_IN_MILLI)
            return false;
        value.integer /= MICROS_IN_MILLI;
    }
    if ((schema->type == VB_AVRO_FIXED && value.bytes.size != schema->count) ||
        (schema->type == VB_AVRO_INT && value.integer != (int32_t)value.integer))
        return false;
    vb_avro_write_scalar(out, schema->type, value);
    return true;
}

#define LOGICAL(type, name, rest) "{\"type\":\"" type "\",\"logicalType\":\"" name "\"" rest "}"
#define TIMESTAMP(unit, zoned) LOGICAL("long", "timestamp-" unit, ",\"adjust-to-utc\":" zoned)

void vb_avro_write_column_type(vb_buffer *out, const vb_field *field)
{
    static const char *const unnamed[VB_KIND_UNSUPPORTED + 1] = {
        [VB_KIND_UNKNOWN] = "\"null\"",
        [VB_KIND_BOOLEAN] = "\"boolean\"",
        [VB_KIND_INT] = "\"int\"",
        [VB_KIND_LONG] = "\"long\"",
        [VB_KIND_FLOAT] = "\"float\"",
        [VB_KIND_DOUBLE] = "\"double\"",
        [VB_KIND_DATE] = LOGICAL("int", "date", ""),
        [VB_KIND_TIME] = LOGICAL("long", "time-micros", ""),
        [VB_KIND_TIMESTAMP] = TIMESTAMP("micros", "false"),
        [VB_KIND_TIMESTAMPTZ] = TIMESTAMP("micros", "true"),
        [VB_KIND_TIMESTAMP_NS] = TIMESTAMP("nanos", "false"),
        [VB_KIND_TIMESTAMPTZ_NS] = TIMESTAMP("nanos", "true"),
        [VB_KIND_STRING] = "\"string\"",
        [VB_KIND_BINARY] = "\"bytes\"",
    };
    if (unnamed[field->kind]) {
        vb_buffer_append_text(out, unnamed[field->kind]);
        return;
    }
    bool is_decimal = field->kind == VB_KIND_DECIMAL;
    vb_buffer_format(out, "{\"type\":\"fixed\",\"name\":\"fixed_%d\",\"size\":%zu", field->id,
                     is_decimal ? vb_decimal_size(field->precision) : vb_field_width(field));
    if (is_decimal)
        vb_buffer_format(out, ",\"logicalType\":\"decimal\",\"precision\":%d,\"scale\":%d",
                         field->precision, field->scale);
    else if (field->kind == VB_KIND_UUID)
        vb_buffer_append_text(out, ",\"logicalType\":\"uuid\"");
    vb_buffer_append_u8(out, '}');
}

void vb_avro_write_as_column_type(vb_buffer *out, const vb_field *field, vb_value value)
{
    vb_kind kind = field->kind;
    if (kind == VB_KIND_DECIMAL)
        vb_decimal_write(out, value.decimal, vb_decimal_size(field->precision));
    else if (vb_kind_is_bytes(kind))
        vb_avro_write_scalar(out, vb_kind_has_offsets(kind) ? VB_AVRO_BYTES : VB_AVRO_FIXED, value);
    else if (vb_kind_is_real(kind))
        vb_avro_write_scalar(out, kind == VB_KIND_FLOAT ? VB_AVRO_FLOAT : VB_AVRO_DOUBLE, value);
    else
        vb_avro_write_scalar(out, kind == VB_KIND_BOOLEAN ? VB_AVRO_BOOLEAN : VB_AVRO_LONG, value);
}
