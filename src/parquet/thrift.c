#include "parquet/thrift.h"

#include "base/arithmetic.h"

enum {
    MAX_DEPTH = 32,
    LONG_LIST = 15, /* in a list's first byte: the length follows */
    MAX_ID_STEP = 15,
};

static void skip(vb_cursor *cursor, vb_thrift_type type, unsigned depth);

static bool read_field_header(vb_thrift_field *field)
{
    uint8_t byte = vb_cursor_u8(field->cursor);
    field->unread = byte & 15;
    if (field->unread == VB_THRIFT_STOP)
        return false;
    field->id = (int16_t)(byte >> 4 ? field->id + (byte >> 4) : vb_cursor_zigzag(field->cursor));
    return true;
}

/* Every item takes a byte at least, which bounds the length. */
static size_t read_list_header(vb_thrift_type *item, vb_cursor *cursor)
{
    uint8_t byte = vb_cursor_u8(cursor);
    uint64_t count = byte >> 4 == LONG_LIST ? vb_cursor_varint(cursor) : (uint64_t)(byte >> 4);
    *item = byte & 15;
    if (count > cursor->left)
        vb_cursor_fail(cursor);
    return cursor->failed ? 0 : count;
}

/* A boolean field lies in its header, but a boolean item takes a byte. */
static void skip_item(vb_cursor *cursor, vb_thrift_type type, unsigned depth)
{
    skip(cursor, type == VB_THRIFT_TRUE || type == VB_THRIFT_FALSE ? VB_THRIFT_I8 : type, depth);
}

static void skip_container(vb_cursor *cursor, vb_thrift_type type, unsigned depth)
{
    if (depth > MAX_DEPTH) {
        vb_cursor_fail(cursor);
    } else if (type == VB_THRIFT_STRUCT) {
        for (vb_thrift_field field = vb_thrift_fields(cursor); read_field_header(&field);)
            skip(cursor, field.unread, depth);
    } else if (type == VB_THRIFT_MAP) {
        uint64_t count = vb_cursor_varint(cursor);
        uint8_t types = count ? vb_cursor_u8(cursor) : 0;
        for (; count && !cursor->failed; count--) {
            skip_item(cursor, types >> 4, depth);
            skip_item(cursor, types & 15, depth);
        }
    } else {
        vb_thrift_type item;
        for (size_t count = read_list_header(&item, cursor); count && !cursor->failed; count--)
            skip_item(cursor, item, depth);
    }
}

static void skip(vb_cursor *cursor, vb_thrift_type type, unsigned depth)
{
    switch (type) {
    case VB_THRIFT_TRUE:
    case VB_THRIFT_FALSE:
        break;
    case VB_THRIFT_I8:
        vb_cursor_take(cursor, 1);
        break;
    case VB_THRIFT_I16:
    case VB_THRIFT_I32:
    case VB_THRIFT_I64:
        vb_cursor_varint(cursor);
        break;
    case VB_THRIFT_DOUBLE:
        vb_cursor_take(cursor, 8);
        break;
    case VB_THRIFT_UUID:
        vb_cursor_take(cursor, 16);
        break;
    case VB_THRIFT_BINARY:
        vb_cursor_take(cursor, vb_cursor_varint(cursor));
        break;
    case VB_THRIFT_LIST:
    case VB_THRIFT_SET:
    case VB_THRIFT_MAP:
    case VB_THRIFT_STRUCT:
        skip_container(cursor, type, depth + 1);
        break;
    default:
        vb_cursor_fail(cursor);
    }
}

bool vb_thrift_next(vb_thrift_field *field)
{
    if (field->unread != VB_THRIFT_STOP)
        skip(field->cursor, field->unread, 0);
    return read_field_header(field);
}

/* Marks the value as read and gives its type, which must lie in [first, last]. */
static vb_thrift_type claim(vb_thrift_field *field, vb_thrift_type first, vb_thrift_type last)
{
    vb_thrift_type type = field->unread;
    if (type < first || type > last)
        vb_cursor_fail(field->cursor);
    field->unread = VB_THRIFT_STOP;
    return type;
}

bool vb_thrift_bool(vb_thrift_field *field)
{
    return claim(field, VB_THRIFT_TRUE, VB_THRIFT_FALSE) == VB_THRIFT_TRUE;
}

int64_t vb_thrift_i64(vb_thrift_field *field)
{
    if (claim(field, VB_THRIFT_I8, VB_THRIFT_I64) == VB_THRIFT_I8)
        return (int8_t)vb_cursor_u8(field->cursor);
    return vb_cursor_zigzag(field->cursor);
}

int32_t vb_thrift_i32(vb_thrift_field *field)
{
    int64_t value = vb_thrift_i64(field);
    if (value < INT32_MIN || value > INT32_MAX)
        vb_cursor_fail(field->cursor);
    return (int32_t)value;
}

uint64_t vb_thrift_size(vb_thrift_field *field)
{
    int64_t value = vb_thrift_i64(field);
    if (value < 0)
        vb_cursor_fail(field->cursor);
    return (uint64_t)VB_MAX(value, 0);
}

vb_bytes vb_thrift_binary(vb_thrift_field *field)
{
    claim(field, VB_THRIFT_BINARY, VB_THRIFT_BINARY);
    return vb_cursor_take(field->cursor, vb_cursor_varint(field->cursor));
}

vb_thrift_field vb_thrift_struct(vb_thrift_field *field)
{
    claim(field, VB_THRIFT_STRUCT, VB_THRIFT_STRUCT);
    return vb_thrift_fields(field->cursor);
}

int32_t vb_thrift_variant(vb_thrift_field *field)
{
    int32_t id = 0;
    for (vb_thrift_field member = vb_thrift_struct(field); vb_thrift_next(&member);)
        id = member.id;
    return id;
}

size_t vb_thrift_struct_list(vb_thrift_field *field)
{
    claim(field, VB_THRIFT_LIST, VB_THRIFT_LIST);
    vb_thrift_type item;
    size_t count = read_list_header(&item, field->cursor);
    if (count && item != VB_THRIFT_STRUCT)
        vb_cursor_fail(field->cursor);
    return field->cursor->failed ? 0 : count;
}

static void put_header(vb_thrift_writer *writer, int32_t id, vb_thrift_type type)
{
    int32_t step = id - writer->last_id;
    if (step > 0 && step <= MAX_ID_STEP) {
        vb_buffer_append_u8(writer->out, (uint8_t)((unsigned)step << 4 | type));
    } else {
        vb_buffer_append_u8(writer->out, (uint8_t)type);
        vb_buffer_append_zigzag(writer->out, id);
    }
    writer->last_id = id;
}

void vb_thrift_end(vb_thrift_writer *writer)
{
    vb_buffer_append_u8(writer->out, VB_THRIFT_STOP);
}

void vb_thrift_put_bool(vb_thrift_writer *writer, int32_t id, bool value)
{
    put_header(writer, id, value ? VB_THRIFT_TRUE : VB_THRIFT_FALSE);
}

void vb_thrift_put_i32(vb_thrift_writer *writer, int32_t id, int64_t value)
{
    put_header(writer, id, VB_THRIFT_I32);
    vb_buffer_append_zigzag(writer->out, value);
}

void vb_thrift_put_padded_i32(vb_thrift_writer *writer, int32_t id, int32_t value)
{
    put_header(writer, id, VB_THRIFT_I32);
    uint32_t zigzag = ((uint32_t)value << 1) ^ (value < 0 ? UINT32_MAX : 0);
    for (int i = 0; i < 4; i++, zigzag >>= 7)
        vb_buffer_append_u8(writer->out, (uint8_t)(zigzag | 0x80));
    vb_buffer_append_u8(writer->out, (uint8_t)zigzag);
}

void vb_thrift_put_i64(vb_thrift_writer *writer, int32_t id, int64_t value)
{
    put_header(writer, id, VB_THRIFT_I64);
    vb_buffer_append_zigzag(writer->out, value);
}

void vb_thrift_append_binary(vb_buffer *out, vb_bytes value)
{
    vb_buffer_append_varint(out, value.size);
    vb_buffer_append_bytes(out, value);
}

void vb_thrift_put_binary(vb_thrift_writer *writer, int32_t id, vb_bytes value)
{
    put_header(writer, id, VB_THRIFT_BINARY);
    vb_thrift_append_binary(writer->out, value);
}

vb_thrift_writer vb_thrift_put_struct(vb_thrift_writer *writer, int32_t id)
{
    put_header(writer, id, VB_THRIFT_STRUCT);
    return vb_thrift_begin(writer->out);
}

void vb_thrift_put_empty_struct(vb_thrift_writer *writer, int32_t id)
{
    vb_thrift_writer empty = vb_thrift_put_struct(writer, id);
    vb_thrift_end(&empty);
}

void vb_thrift_put_list(vb_thrift_writer *writer, int32_t id, vb_thrift_type item, size_t count)
{
    put_header(writer, id, VB_THRIFT_LIST);
    vb_buffer_append_u8(writer->out, (uint8_t)(VB_MIN(count, (size_t)LONG_LIST) << 4 | item));
    if (count >= LONG_LIST)
        vb_buffer_append_varint(writer->out, count);
}
