#include "avro/binary.h"

void vb_avro_write_scalar(vb_buffer *out, vb_avro_type type, vb_value value)
{
    switch (type) {
    case VB_AVRO_BOOLEAN:
        vb_buffer_append_u8(out, value.integer != 0);
        break;
    case VB_AVRO_INT:
    case VB_AVRO_LONG:
        vb_buffer_append_zigzag(out, value.integer);
        break;
    case VB_AVRO_FLOAT:
        vb_buffer_append(out, &(float){(float)value.real}, sizeof(float));
        break;
    case VB_AVRO_DOUBLE:
        vb_buffer_append(out, &value.real, sizeof value.real);
        break;
    case VB_AVRO_BYTES:
    case VB_AVRO_STRING:
        vb_avro_write_bytes(out, value.bytes);
        break;
    case VB_AVRO_FIXED:
        vb_buffer_append_bytes(out, value.bytes);
        break;
    default:
        break;
    }
}

static void skip_nested(vb_cursor *cursor, const vb_avro_schema *schema, int depth);

static inline void skip(vb_cursor *cursor, const vb_avro_schema *schema, int depth)
{
    if (schema->type == VB_AVRO_INT || schema->type == VB_AVRO_LONG || schema->type == VB_AVRO_ENUM)
        vb_cursor_varint(cursor);
    else if (schema->type <= VB_AVRO_FIXED)
        vb_avro_read_scalar(cursor, schema);
    else if (depth == VB_AVRO_MAX_DEPTH)
        vb_cursor_fail(cursor);
    else if (!schema->is_empty)
        skip_nested(cursor, schema, depth + 1);
}

static void skip_items(vb_cursor *cursor, const vb_avro_schema *schema, int depth)
{
    bool has_keys = schema->type == VB_AVRO_MAP;
    for (int64_t count; (count = vb_cursor_zigzag(cursor)) != 0 && !cursor->failed;) {
        if (count < 0)
            vb_avro_read_bytes(cursor); /* such a block starts with its size */
        if (!has_keys && schema->items->is_empty)
            continue;
        for (; count > 0 && !cursor->failed; count--) {
            if (has_keys)
                vb_avro_read_bytes(cursor);
            skip(cursor, schema->items, depth);
        }
    }
}

static void skip_nested(vb_cursor *cursor, const vb_avro_schema *schema, int depth)
{
    size_t index;
    if (schema->type == VB_AVRO_RECORD) {
        for (size_t i = 0; i < schema->count && !cursor->failed; i++)
            skip(cursor, schema->fields[i].schema, depth);
    } else if (schema->type != VB_AVRO_UNION) {
        skip_items(cursor, schema, depth);
    } else if (vb_avro_read_index(&index, cursor, schema->count)) {
        skip(cursor, schema->branches[index], depth);
    }
}

void vb_avro_skip(vb_cursor *cursor, const vb_avro_schema *schema)
{
    skip(cursor, schema, 0);
}
