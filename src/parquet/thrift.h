/* Thrift's compact protocol. Bad input, or a field of an unexpected type, fails the cursor. */
#ifndef VB_PARQUET_THRIFT_H
#define VB_PARQUET_THRIFT_H

#include "base/buffer.h"
#include "base/cursor.h"

typedef enum vb_thrift_type {
    VB_THRIFT_STOP,
    VB_THRIFT_TRUE,
    VB_THRIFT_FALSE,
    VB_THRIFT_I8,
    VB_THRIFT_I16,
    VB_THRIFT_I32,
    VB_THRIFT_I64,
    VB_THRIFT_DOUBLE,
    VB_THRIFT_BINARY,
    VB_THRIFT_LIST,
    VB_THRIFT_SET,
    VB_THRIFT_MAP,
    VB_THRIFT_STRUCT,
    VB_THRIFT_UUID,
} vb_thrift_type;

/* Walks the fields of one struct, which must be walked to its end. */
typedef struct vb_thrift_field {
    vb_cursor *cursor;
    int32_t id;
    vb_thrift_type unread; /* the type of the value, or STOP once it has been read */
} vb_thrift_field;

static inline vb_thrift_field vb_thrift_fields(vb_cursor *cursor)
{
    return (vb_thrift_field){.cursor = cursor};
}

/* Moves to the next field, skipping the value of this one if it was not read. */
bool vb_thrift_next(vb_thrift_field *field);

bool vb_thrift_bool(vb_thrift_field *field);
int32_t vb_thrift_i32(vb_thrift_field *field);
int64_t vb_thrift_i64(vb_thrift_field *field);
vb_bytes vb_thrift_binary(vb_thrift_field *field);
vb_thrift_field vb_thrift_struct(vb_thrift_field *field);

/* An integer that must not be negative. */
uint64_t vb_thrift_size(vb_thrift_field *field);

/* The id of the member that a union holds. */
int32_t vb_thrift_variant(vb_thrift_field *field);

/* The length of a list of structs, which follow at the cursor. */
size_t vb_thrift_struct_list(vb_thrift_field *field);

/* Writes the fields of one struct. */
typedef struct vb_thrift_writer {
    vb_buffer *out;
    int32_t last_id;
} vb_thrift_writer;

static inline vb_thrift_writer vb_thrift_begin(vb_buffer *out)
{
    return (vb_thrift_writer){.out = out};
}

void vb_thrift_end(vb_thrift_writer *writer);
void vb_thrift_put_bool(vb_thrift_writer *writer, int32_t id, bool value);
void vb_thrift_put_i32(vb_thrift_writer *writer, int32_t id, int64_t value);
void vb_thrift_put_i64(vb_thrift_writer *writer, int32_t id, int64_t value);
void vb_thrift_put_binary(vb_thrift_writer *writer, int32_t id, vb_bytes value);
vb_thrift_writer vb_thrift_put_struct(vb_thrift_writer *writer, int32_t id);
void vb_thrift_put_empty_struct(vb_thrift_writer *writer, int32_t id);

/* Takes five bytes whatever the value. */
void vb_thrift_put_padded_i32(vb_thrift_writer *writer, int32_t id, int32_t value);

/* The caller then appends the items. */
void vb_thrift_put_list(vb_thrift_writer *writer, int32_t id, vb_thrift_type item, size_t count);
void vb_thrift_append_binary(vb_buffer *out, vb_bytes value);

#endif
