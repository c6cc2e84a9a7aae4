#include <math.h>

#include "avro/decode.h"
#include "avro/logical.h"
#include "column/escape.h"
#include "column/literal.h"
#include "column/real.h"
#include "column/utf8.h"

const char *vb_datum_field_name(const vb_datum *record, size_t index)
{
    return record->schema->fields[index].name;
}

const char *vb_datum_logical_type(int32_t *scale, const vb_datum *datum)
{
    *scale = datum->schema->scale;
    return datum->schema->logical ? vb_avro_logical_name(datum->schema->logical) : NULL;
}

static vb_bytes bytes_of(const vb_datum *datum)
{
    return vb_bytes_of(datum->bytes, datum->count);
}

/* False if the value has no text, being out of its logical type's range. */
static bool write_logical(vb_buffer *out, const vb_datum *datum)
{
    vb_field field = {.name = ""};
    vb_avro_scalar_type(&field, datum->schema);
    vb_value value = {.integer = datum->integer};
    if (datum->type >= VB_AVRO_BYTES)
        value.bytes = bytes_of(datum);
    uint8_t uuid[VB_UUID_SIZE];
    if (field.kind == VB_KIND_UNSUPPORTED || field.kind == VB_KIND_FIXED ||
        !vb_avro_to_column_value(&value, uuid, datum->schema, field.kind))
        return false;
    vb_buffer_append_u8(out, '"');
    vb_literal_write(out, &field, value);
    vb_buffer_append_u8(out, '"');
    return true;
}

static void write_real(vb_buffer *out, const vb_datum *datum)
{
    if (isfinite(datum->real))
        vb_real_write(out, datum->real, datum->type == VB_AVRO_FLOAT);
    else if (isnan(datum->real))
        vb_buffer_append_text(out, "\"NaN\"");
    else
        vb_buffer_append_text(out, datum->real > 0 ? "\"Infinity\"" : "\"-Infinity\"");
}

static void write_characters(vb_buffer *out, vb_bytes bytes, bool is_marked)
{
    vb_buffer text = {0};
    for (size_t i = 0; i < bytes.size; i++)
        vb_utf8_append(&text, bytes.data[i]);
    vb_buffer_append_text(out, is_marked ? "{\"$bytes\":" : "");
    vb_escape_json(out, vb_buffer_view(&text));
    vb_buffer_append(out, "}", is_marked);
    out->failed |= text.failed;
    vb_buffer_release(&text);
}

static void write_items(vb_buffer *out, const vb_datum *datum, vb_avro_dialect dialect)
{
    const vb_datum *item = datum->items;
    vb_buffer_append_u8(out, datum->type == VB_AVRO_ARRAY ? '[' : '{');
    for (size_t i = 0; i < datum->count; i++) {
        vb_buffer_append(out, ",", i > 0);
        if (datum->type == VB_AVRO_RECORD)
            vb_escape_json(out, vb_bytes_of_text(vb_datum_field_name(datum, i)));
        else if (datum->type == VB_AVRO_MAP)
            vb_escape_json(out, bytes_of(item++));
        vb_buffer_append(out, ":", datum->type != VB_AVRO_ARRAY);
        vb_datum_write_json(out, item++, dialect);
    }
    vb_buffer_append_u8(out, datum->type == VB_AVRO_ARRAY ? ']' : '}');
}

static void write_value(vb_buffer *out, const vb_datum *datum, vb_avro_dialect dialect)
{
    if (dialect == VB_AVRO_PLAIN && datum->schema->logical && write_logical(out, datum))
        return;
    if (datum->type == VB_AVRO_NULL)
        vb_buffer_append_text(out, "null");
    else if (datum->type == VB_AVRO_BOOLEAN)
        vb_buffer_append_text(out, datum->integer ? "true" : "false");
    else if (datum->type <= VB_AVRO_LONG)
        vb_buffer_format(out, "%lld", (long long)datum->integer);
    else if (datum->type <= VB_AVRO_DOUBLE)
        write_real(out, datum);
    else if (datum->type == VB_AVRO_STRING || datum->type == VB_AVRO_ENUM)
        vb_escape_json(out, bytes_of(datum));
    else if (datum->type <= VB_AVRO_FIXED)
        write_characters(out, bytes_of(datum), dialect == VB_AVRO_PLAIN && datum->schema->logical);
    else
        write_items(out, datum, dialect);
}

void vb_datum_write_json(vb_buffer *out, const vb_datum *datum, vb_avro_dialect dialect)
{
    bool is_tagged = dialect == VB_AVRO_TAGGED && datum->branch >= 0 && datum->type != VB_AVRO_NULL;
    if (is_tagged) {
        vb_buffer_append_u8(out, '{');
        vb_escape_json(out, vb_bytes_of_text(vb_avro_schema_name(datum->schema)));
        vb_buffer_append_u8(out, ':');
    }
    write_value(out, datum, dialect);
    vb_buffer_append(out, "}", is_tagged);
}
