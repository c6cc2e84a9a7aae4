#include "text/json.h"

#include <math.h>

#include "column/escape.h"
#include "column/literal.h"
#include "column/real.h"

static void write_string(vb_buffer *out, const vb_field *field, vb_value value)
{
    if (field->kind == VB_KIND_STRING) {
        vb_escape_json(out, value.bytes);
        return;
    }
    vb_buffer_append_u8(out, '"');
    vb_literal_write(out, field, value);
    vb_buffer_append_u8(out, '"');
}

static void write_primitive(vb_buffer *out, const vb_field *field, vb_value value)
{
    vb_kind kind = field->kind;
    if (value.is_null)
        vb_buffer_append_text(out, "null");
    else if (kind == VB_KIND_BOOLEAN || kind == VB_KIND_INT || kind == VB_KIND_LONG ||
             (vb_kind_is_real(kind) && isfinite(value.real)))
        vb_literal_write(out, field, value);
    else
        write_string(out, field, value);
}

static void write_key(vb_buffer *out, const vb_column *keys, size_t row)
{
    if (!vb_kind_is_nested(keys->field->kind) && !vb_column_is_null(keys, row)) {
        write_string(out, keys->field, vb_column_value(keys, row));
        return;
    }
    vb_buffer json = {0};
    vb_text_write_json(&json, keys, row);
    vb_escape_json(out, vb_buffer_view(&json));
    out->failed |= json.failed;
    vb_buffer_release(&json);
}

static void write_struct(vb_buffer *out, const vb_column *column, size_t row)
{
    vb_buffer_append_u8(out, '{');
    for (size_t i = 0; i < column->field->child_count; i++) {
        vb_buffer_append(out, ",", i > 0);
        vb_escape_json(out, vb_bytes_of_text(column->field->children[i].name));
        vb_buffer_append_u8(out, ':');
        vb_text_write_json(out, &column->children[i], row);
    }
    vb_buffer_append_u8(out, '}');
}

/* Vectors make this the longest loop. */
static void write_floats(vb_buffer *out, const vb_column *items, size_t first, size_t end)
{
    const float *values = items->values;
    vb_buffer_append_u8(out, '[');
    for (size_t item = first; item < end; item++) {
        if (item > first)
            vb_buffer_append_u8(out, ',');
        if (isfinite(values[item]))
            vb_real_write(out, values[item], true);
        else
            vb_text_write_json(out, items, item);
    }
    vb_buffer_append_u8(out, ']');
}

static void write_items(vb_buffer *out, const vb_column *column, size_t row)
{
    bool is_map = column->field->kind == VB_KIND_MAP;
    size_t first = (size_t)column->offsets[row];
    vb_buffer_append_u8(out, is_map ? '{' : '[');
    for (size_t item = first; item < (size_t)column->offsets[row + 1]; item++) {
        vb_buffer_append(out, ",", item > first);
        if (is_map) {
            write_key(out, &column->children[0], item);
            vb_buffer_append_u8(out, ':');
        }
        vb_text_write_json(out, &column->children[is_map], item);
    }
    vb_buffer_append_u8(out, is_map ? '}' : ']');
}

void vb_text_write_json(vb_buffer *out, const vb_column *column, size_t row)
{
    vb_kind kind = column->field->kind;
    if (!vb_kind_is_nested(kind) || vb_column_is_null(column, row))
        write_primitive(out, column->field, vb_column_value(column, row));
    else if (kind == VB_KIND_STRUCT)
        write_struct(out, column, row);
    else if (kind == VB_KIND_LIST && column->children->field->kind == VB_KIND_FLOAT &&
             !column->children->null_count)
        write_floats(out, column->children, (size_t)column->offsets[row],
                     (size_t)column->offsets[row + 1]);
    else
        write_items(out, column, row);
}
