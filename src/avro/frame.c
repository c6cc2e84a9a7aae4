#include "avro/frame.h"

static const struct {
    vb_bytes marker;
    size_t key_size;
} layouts[] = {
    [VB_FRAME_ID] = {{(const uint8_t *)"\x00", 1}, sizeof(uint32_t)},
    [VB_FRAME_GUID] = {{(const uint8_t *)"\x01", 1}, VB_UUID_SIZE},
    [VB_FRAME_CRC64] = {{(const uint8_t *)"\xc3\x01", 2}, sizeof(uint64_t)},
};

vb_frame vb_frame_of_number(vb_frame_kind kind, uint64_t number)
{
    vb_frame frame = {kind, .guid = {0}};
    memcpy(frame.guid, &number, sizeof number);
    return frame;
}

size_t vb_frame_size(vb_frame_kind kind)
{
    return layouts[kind].marker.size + layouts[kind].key_size;
}

vb_frame vb_frame_read(vb_bytes message)
{
    for (vb_frame_kind kind = VB_FRAME_ID; kind < VB_COUNT(layouts); kind++) {
        if (message.size < vb_frame_size(kind) ||
            !vb_bytes_starts_with(message, layouts[kind].marker))
            continue;
        vb_frame frame = vb_frame_of_number(kind, 0);
        memcpy(frame.guid, message.data + layouts[kind].marker.size, layouts[kind].key_size);
        return kind == VB_FRAME_ID
                   ? vb_frame_of_number(kind, __builtin_bswap32((uint32_t)frame.number))
                   : frame;
    }
    return vb_frame_of_number(VB_FRAME_NONE, 0);
}

void vb_frame_write(vb_buffer *out, vb_frame_kind kind, uint64_t number)
{
    if (kind == VB_FRAME_ID)
        number = __builtin_bswap32((uint32_t)number);
    vb_buffer_append_bytes(out, layouts[kind].marker);
    vb_buffer_append(out, &number, VB_MIN(layouts[kind].key_size, sizeof number));
}
