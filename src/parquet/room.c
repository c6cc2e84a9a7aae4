#include "parquet/room.h"

#include <stdlib.h>

#include "base/spares.h"

enum {
    SMALLEST = 128 << 10,
    LARGEST = 3 << 20, /* most writers make pages of about a megabyte */
};

static vb_spares spares; /* each starts with its capacity */

bool vb_room_reserve(vb_buffer *buffer, size_t extra)
{
    bool wants_spare =
        extra >= SMALLEST && extra <= LARGEST && buffer->capacity < SMALLEST && !buffer->failed;
    size_t *spare = wants_spare ? vb_spares_take(&spares) : NULL;
    if (spare) {
        vb_buffer larger = {.data = (uint8_t *)spare, .capacity = *spare};
        vb_buffer_append_bytes(&larger, vb_buffer_view(buffer));
        vb_buffer_release(buffer);
        *buffer = larger;
    }
    return vb_buffer_reserve(buffer, extra);
}

void vb_room_release(vb_buffer *buffer)
{
    if (buffer->capacity >= SMALLEST && buffer->capacity <= LARGEST) {
        memcpy(buffer->data, &buffer->capacity, sizeof buffer->capacity);
        buffer->data = vb_spares_keep(&spares, buffer->data);
    }
    vb_buffer_release(buffer);
}
