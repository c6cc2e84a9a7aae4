/* The one way to read untrusted bytes. A read past the end gives zeros and marks the cursor as
 * failed, so a parser reads freely and tests `failed` before it trusts or loops on what it read. */
#ifndef VB_BASE_CURSOR_H
#define VB_BASE_CURSOR_H

#include "base/bytes.h"

typedef struct vb_cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
} vb_cursor;

static inline vb_cursor vb_cursor_over(vb_bytes bytes)
{
    return (vb_cursor){.next = bytes.data, .left = bytes.size};
}

static inline void vb_cursor_fail(vb_cursor *cursor)
{
    cursor->left = 0;
    cursor->failed = true;
}

/* A view of the next `size` bytes; empty if fewer are left. */
static inline vb_bytes vb_cursor_take(vb_cursor *cursor, uint64_t size)
{
    vb_bytes taken = {cursor->next, 0};
    if (size > cursor->left) {
        vb_cursor_fail(cursor);
    } else if (size) {
        taken.size = size;
        cursor->next += size;
        cursor->left -= size;
    }
    return taken;
}

static inline void vb_cursor_copy(void *out, vb_cursor *cursor, size_t size)
{
    vb_bytes taken = vb_cursor_take(cursor, size);
    if (taken.size)
        memcpy(out, taken.data, size);
    else if (size)
        memset(out, 0, size);
}

#define VB_CURSOR_READER(name, type)                                                               \
    static inline type name(vb_cursor *cursor)                                                     \
    {                                                                                              \
        type value;                                                                                \
        vb_cursor_copy(&value, cursor, sizeof value);                                              \
        return value;                                                                              \
    }

VB_CURSOR_READER(vb_cursor_u8, uint8_t)
VB_CURSOR_READER(vb_cursor_u16, uint16_t)
VB_CURSOR_READER(vb_cursor_u32, uint32_t)
VB_CURSOR_READER(vb_cursor_u64, uint64_t)
VB_CURSOR_READER(vb_cursor_f32, float)
VB_CURSOR_READER(vb_cursor_f64, double)

#undef VB_CURSOR_READER

static inline uint64_t vb_cursor_varint(vb_cursor *cursor)
{
    const uint8_t *next = cursor->next;
    size_t most = cursor->left < 10 ? cursor->left : 10;
    uint64_t value = 0;
    for (size_t size = 0; size < most;) {
        value |= (uint64_t)(next[size] & 0x7f) << 7 * size;
        if (next[size++] < 0x80) {
            cursor->next += size;
            cursor->left -= size;
            return value;
        }
    }
    vb_cursor_fail(cursor);
    return 0;
}

static inline int64_t vb_cursor_zigzag(vb_cursor *cursor)
{
    uint64_t value = vb_cursor_varint(cursor);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

#endif
