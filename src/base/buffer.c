#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"

enum {
    SMALLEST_CAPACITY = 64,
};

void vb_buffer_release(vb_buffer *buffer)
{
    free(buffer->data);
    *buffer = (vb_buffer){0};
}

bool vb_buffer_fail(vb_buffer *buffer)
{
    buffer->failed = true;
    buffer->capacity = buffer->size;
    return false;
}

/* One byte beyond what is asked for is always kept, for a terminator. */
bool vb_buffer_grow(vb_buffer *buffer, size_t extra)
{
    if (buffer->failed || extra > PTRDIFF_MAX / 2 - buffer->size)
        return vb_buffer_fail(buffer);
    size_t doubled = VB_MAX(2 * buffer->capacity, (size_t)SMALLEST_CAPACITY);
    size_t capacity = VB_MAX(buffer->size + extra + 1, doubled);
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data)
        return vb_buffer_fail(buffer);
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void vb_buffer_append_zeros(vb_buffer *buffer, size_t size)
{
    uint8_t *room = vb_buffer_extend(buffer, size);
    if (room)
        memset(room, 0, size);
}

void vb_buffer_format(vb_buffer *buffer, const char *format, ...)
{
    size_t needed = 0;
    while (vb_buffer_reserve(buffer, needed)) {
        size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf((char *)buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        if (needed < room) {
            buffer->size += needed;
            return;
        }
    }
}

const char *vb_buffer_text(vb_buffer *buffer)
{
    if (buffer->failed || !vb_buffer_reserve(buffer, 0))
        return NULL;
    buffer->data[buffer->size] = '\0';
    return (const char *)buffer->data;
}

void *vb_buffer_finish(vb_buffer *buffer, vb_arena *arena)
{
    if (!vb_buffer_text(buffer)) {
        vb_buffer_release(buffer);
        return NULL;
    }
    void *data = buffer->data;
    arena->held += buffer->capacity;
    *buffer = (vb_buffer){0};
    return vb_arena_defer(arena, free, data) ? data : NULL;
}

static void release_buffer(void *buffer)
{
    vb_buffer_release(buffer);
}

vb_buffer *vb_buffer_new(vb_arena *arena)
{
    vb_buffer *buffer = VB_NEW(arena, vb_buffer);
    return buffer && vb_arena_defer(arena, release_buffer, buffer) ? buffer : NULL;
}
