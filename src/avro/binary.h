/* Avro's binary encoding. Whatever breaks it marks the cursor as failed. Longs are the zigzag
 * numbers of base/, and floats are copied as they lie. */
#ifndef VB_AVRO_BINARY_H
#define VB_AVRO_BINARY_H

#include "avro/schema.h"
#include "base/cursor.h"
#include "column/value.h"

static inline void vb_avro_write_bytes(vb_buffer *out, vb_bytes bytes)
{
    vb_buffer_append_zigzag(out, (int64_t)bytes.size);
    vb_buffer_append_bytes(out, bytes);
}

static inline void vb_avro_write_text(vb_buffer *out, const char *text)
{
    vb_avro_write_bytes(out, vb_bytes_of_text(text));
}

/* An array or a map is written as one block: this, its items, and vb_avro_end_items. */
static inline void vb_avro_begin_items(vb_buffer *out, size_t count)
{
    if (count)
        vb_buffer_append_zigzag(out, (int64_t)count);
}

static inline void vb_avro_end_items(vb_buffer *out)
{
    vb_buffer_append_u8(out, 0);
}

/* Appends a value of a type up to VB_AVRO_FIXED, held as vb_avro_read_scalar gives it. */
void vb_avro_write_scalar(vb_buffer *out, vb_avro_type type, vb_value value);

static inline int32_t vb_avro_read_int(vb_cursor *cursor)
{
    int64_t value = vb_cursor_zigzag(cursor);
    if (value != (int32_t)value)
        vb_cursor_fail(cursor);
    return (int32_t)value;
}

/* Also for a string, whose UTF-8 it does not check. */
static inline vb_bytes vb_avro_read_bytes(vb_cursor *cursor)
{
    return vb_cursor_take(cursor, (uint64_t)vb_cursor_zigzag(cursor));
}

/* Which of `count` branches or symbols follows; false if it is none of them. */
static inline bool vb_avro_read_index(size_t *out, vb_cursor *cursor, size_t count)
{
    *out = (size_t)vb_cursor_zigzag(cursor);
    if (*out >= count)
        vb_cursor_fail(cursor);
    return !cursor->failed;
}

/* The schema of the value that follows: the chosen branch, if `schema` is a union. */
static inline const vb_avro_schema *vb_avro_read_branch(vb_cursor *cursor,
                                                        const vb_avro_schema *schema)
{
    size_t index;
    if (schema->type == VB_AVRO_UNION && vb_avro_read_index(&index, cursor, schema->count))
        return schema->branches[index];
    return schema;
}

/* How many items the next block of an array or a map claims to hold; 0 at their end. */
static inline uint64_t vb_avro_read_block(vb_cursor *cursor)
{
    int64_t count = vb_cursor_zigzag(cursor);
    if (count < 0)
        vb_cursor_zigzag(cursor); /* the size of the block */
    if (cursor->failed)
        return 0;
    return count < 0 ? -(uint64_t)count : (uint64_t)count;
}

/* `for (uint64_t left = 0; vb_avro_next_item(cursor, &left);)` visits each item. Items that take
 * no bytes never exhaust the cursor, so the caller must limit those. */
static inline bool vb_avro_next_item(vb_cursor *cursor, uint64_t *left)
{
    if (*left == 0)
        *left = vb_avro_read_block(cursor);
    return !cursor->failed && (*left)-- > 0;
}

/* A value of a type up to VB_AVRO_FIXED, whatever its logical type. Any other type fails. */
static inline vb_value vb_avro_read_scalar(vb_cursor *cursor, const vb_avro_schema *schema)
{
    switch (schema->type) {
    case VB_AVRO_NULL:
        return VB_NULL_VALUE;
    case VB_AVRO_BOOLEAN: {
        uint8_t byte = vb_cursor_u8(cursor);
        if (byte > 1)
            vb_cursor_fail(cursor);
        return (vb_value){.integer = byte};
    }
    case VB_AVRO_INT:
        return (vb_value){.integer = vb_avro_read_int(cursor)};
    case VB_AVRO_LONG:
        return (vb_value){.integer = vb_cursor_zigzag(cursor)};
    case VB_AVRO_FLOAT:
        return (vb_value){.real = vb_cursor_f32(cursor)};
    case VB_AVRO_DOUBLE:
        return (vb_value){.real = vb_cursor_f64(cursor)};
    case VB_AVRO_BYTES:
    case VB_AVRO_STRING:
        return (vb_value){.bytes = vb_avro_read_bytes(cursor)};
    case VB_AVRO_FIXED:
        return (vb_value){.bytes = vb_cursor_take(cursor, schema->count)};
    default:
        vb_cursor_fail(cursor);
        return VB_NULL_VALUE;
    }
}

/* Passes over a value of any type. */
void vb_avro_skip(vb_cursor *cursor, const vb_avro_schema *schema);

#endif
