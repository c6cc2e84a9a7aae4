#include "fuzz/frames.h"

#include "base/cursor.h"
#include "puffin/blob.h"

#define LENGTH_KEY "\"length\":"

enum {
    SYNC_SIZE = 16,
    PUFFIN_TRAILER_SIZE = 12,
};

static vb_bytes between(const uint8_t *start, const uint8_t *end)
{
    return vb_bytes_of(start, (size_t)(end - start));
}

/* From the block's size on. The marker that ends the file also ends its header. */
static vb_cursor avro_block(vb_bytes file)
{
    const uint8_t *end = file.data + file.size;
    const uint8_t *sync = memmem(file.data, file.size, end - SYNC_SIZE, SYNC_SIZE);
    vb_cursor block = vb_cursor_over(between(sync + SYNC_SIZE, end));
    vb_cursor_zigzag(&block);
    return block;
}

static vb_bytes avro_content(vb_bytes file)
{
    vb_cursor block = avro_block(file);
    return vb_cursor_take(&block, (uint64_t)vb_cursor_zigzag(&block));
}

static void replace_in_avro(vb_buffer *out, vb_bytes file, vb_bytes content)
{
    vb_buffer_append_bytes(out, between(file.data, avro_block(file).next));
    vb_buffer_append_zigzag(out, (int64_t)content.size);
    vb_buffer_append_bytes(out, content);
    vb_buffer_append(out, file.data + file.size - SYNC_SIZE, SYNC_SIZE);
}

static vb_bytes puffin_footer(vb_bytes file)
{
    const uint8_t *trailer = file.data + file.size - PUFFIN_TRAILER_SIZE;
    uint32_t size;
    memcpy(&size, trailer, sizeof size);
    return between(trailer - size, trailer);
}

static vb_bytes puffin_content(vb_bytes file)
{
    return between(file.data + VB_PUFFIN_MAGIC_SIZE,
                   puffin_footer(file).data - VB_PUFFIN_MAGIC_SIZE);
}

static void replace_in_puffin(vb_buffer *out, vb_bytes file, vb_bytes content)
{
    const vb_bytes footer = puffin_footer(file);
    const uint8_t *key = memmem(footer.data, footer.size, LENGTH_KEY, strlen(LENGTH_KEY));
    const uint8_t *rest = key + strlen(LENGTH_KEY);
    rest += strspn((const char *)rest, "0123456789");

    vb_buffer_append_text(out, VB_PUFFIN_MAGIC);
    vb_buffer_append_bytes(out, content);
    vb_buffer_append_text(out, VB_PUFFIN_MAGIC);
    const size_t start = out->size;
    vb_buffer_append_bytes(out, between(footer.data, key));
    vb_buffer_format(out, LENGTH_KEY "%zu", content.size);
    vb_buffer_append_bytes(out, between(rest, footer.data + footer.size));
    vb_buffer_append_u64(out, out->size - start); /* with no flags */
    vb_buffer_append_text(out, VB_PUFFIN_MAGIC);
}

const fuzz_frame fuzz_avro_frame = {avro_content, replace_in_avro};
const fuzz_frame fuzz_puffin_frame = {puffin_content, replace_in_puffin};
