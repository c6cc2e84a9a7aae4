/* Growing bytes. A failed allocation is remembered and makes later appends do nothing, so a writer
 * appends freely and calls vb_buffer_check once before it uses the result. */
#ifndef VB_BASE_BUFFER_H
#define VB_BASE_BUFFER_H

#include "base/arena.h"

/* All zero is an empty buffer. Lowering `size` drops bytes from the end. */
typedef struct vb_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} vb_buffer;

void vb_buffer_release(vb_buffer *buffer);

/* Marks it as failed, when some other allocation for its contents has. Returns false. */
bool vb_buffer_fail(vb_buffer *buffer);

/* The slow path of vb_buffer_reserve. */
bool vb_buffer_grow(vb_buffer *buffer, size_t extra);

/* Makes room for `extra` bytes past the end. */
static inline bool vb_buffer_reserve(vb_buffer *buffer, size_t extra)
{
    return extra < buffer->capacity - buffer->size || vb_buffer_grow(buffer, extra);
}

/* Adds `size` uninitialised bytes and returns them, or NULL. */
static inline uint8_t *vb_buffer_extend(vb_buffer *buffer, size_t size)
{
    if (!vb_buffer_reserve(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline void vb_buffer_append(vb_buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = vb_buffer_extend(buffer, size);
    if (room && size)
        memcpy(room, data, size);
}

static inline void vb_buffer_append_bytes(vb_buffer *buffer, vb_bytes bytes)
{
    vb_buffer_append(buffer, bytes.data, bytes.size);
}

static inline void vb_buffer_append_text(vb_buffer *buffer, const char *text)
{
    vb_buffer_append(buffer, text, strlen(text));
}

static inline void vb_buffer_append_u8(vb_buffer *buffer, uint8_t value)
{
    vb_buffer_append(buffer, &value, sizeof value);
}

static inline void vb_buffer_append_u32(vb_buffer *buffer, uint32_t value)
{
    vb_buffer_append(buffer, &value, sizeof value);
}

static inline void vb_buffer_append_u64(vb_buffer *buffer, uint64_t value)
{
    vb_buffer_append(buffer, &value, sizeof value);
}

static inline void vb_buffer_append_varint(vb_buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        vb_buffer_append_u8(buffer, (uint8_t)(value | 0x80));
    vb_buffer_append_u8(buffer, (uint8_t)value);
}

static inline void vb_buffer_append_zigzag(vb_buffer *buffer, int64_t value)
{
    vb_buffer_append_varint(buffer, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

void vb_buffer_append_zeros(vb_buffer *buffer, size_t size);
void vb_buffer_format(vb_buffer *buffer, const char *format, ...) VB_PRINTF(2);

static inline vb_status vb_buffer_check(const vb_buffer *buffer, vb_error *error)
{
    return buffer->failed ? VB_FAIL_MEMORY(error) : VB_OK;
}

static inline vb_bytes vb_buffer_view(const vb_buffer *buffer)
{
    return vb_bytes_of(buffer->data, buffer->size);
}

/* The contents with a terminator after them, or NULL if an append has failed. */
const char *vb_buffer_text(vb_buffer *buffer);

/* Hands the terminated contents to `arena` without a copy, leaving the buffer empty either way.
 * NULL if an append has failed. */
void *vb_buffer_finish(vb_buffer *buffer, vb_arena *arena);

/* An empty buffer that is released with `arena`. */
vb_buffer *vb_buffer_new(vb_arena *arena);

#endif
