#include "parquet/page.h"

#include "base/arithmetic.h"
#include "base/bits.h"
#include "base/checksum.h"
#include "parquet/codec.h"
#include "parquet/room.h"
#include "parquet/thrift.h"

enum {
    USUAL_HEADER_SIZE = 256,
};

void vb_page_reader_release(vb_page_reader *reader)
{
    vb_room_release(&reader->window);
    vb_room_release(&reader->decompressed);
    vb_buffer_release(&reader->levels[0]);
    vb_buffer_release(&reader->levels[1]);
}

void vb_page_reader_seek(vb_page_reader *reader, vb_file_range range, int32_t compression)
{
    reader->next = range.offset;
    reader->end = vb_file_range_end(range);
    reader->compression = compression;
}

/* Brings `size` bytes of the range into the window, and reads none of them twice. */
static vb_status view(vb_bytes *out, vb_page_reader *reader, uint64_t offset, size_t size,
                      vb_error *error)
{
    vb_buffer *window = &reader->window;
    uint64_t window_end = reader->window_offset + window->size;
    size_t held = offset >= reader->window_offset && offset < window_end ? window_end - offset : 0;
    if (held < size) {
        if (held)
            memmove(window->data, window->data + window->size - held, held);
        window->size = held;
        reader->window_offset = offset;
        size_t missing =
            VB_MIN(VB_MAX(size - held, reader->read_ahead), reader->end - offset - held);
        VB_TRY_ALLOC(vb_room_reserve(window, missing), error);
        VB_TRY(vb_file_read(window->data + held, reader->file, offset + held, missing, error));
        held = window->size = held + missing;
    }
    *out = size ? vb_bytes_of(window->data + window->size - held, size) : vb_bytes_of_text("");
    return VB_OK;
}

/* The headers of data pages and of dictionaries start alike. */
static void read_v1_header(vb_page_header *header, vb_thrift_field field, bool has_levels)
{
    while (vb_thrift_next(&field)) {
        if (field.id == 1)
            header->value_count = vb_thrift_size(&field);
        else if (field.id == 2)
            header->encoding = vb_thrift_i32(&field);
        else if (field.id == 3 && has_levels)
            header->definition_encoding = vb_thrift_i32(&field);
        else if (field.id == 4 && has_levels)
            header->repetition_encoding = vb_thrift_i32(&field);
    }
}

static void read_v2_header(vb_page_header *header, vb_thrift_field field)
{
    while (vb_thrift_next(&field)) {
        if (field.id == 1)
            header->value_count = vb_thrift_size(&field);
        else if (field.id == 4)
            header->encoding = vb_thrift_i32(&field);
        else if (field.id == 5)
            header->definition_size = vb_thrift_size(&field);
        else if (field.id == 6)
            header->repetition_size = vb_thrift_size(&field);
        else if (field.id == 7)
            header->is_compressed = vb_thrift_bool(&field);
    }
}

static vb_page_header read_header(vb_cursor *cursor, uint64_t offset)
{
    vb_page_header header = {.type = -1, .offset = offset, .is_compressed = true};
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);) {
        if (field.id == 1) {
            header.type = vb_thrift_i32(&field);
        } else if (field.id == 2) {
            header.original_size = vb_thrift_size(&field);
        } else if (field.id == 3) {
            header.stored_size = vb_thrift_size(&field);
        } else if (field.id == 4) {
            header.crc = (uint32_t)vb_thrift_i32(&field);
            header.has_crc = true;
        } else if (field.id == 5 || field.id == 7) {
            read_v1_header(&header, vb_thrift_struct(&field), field.id == 5);
        } else if (field.id == 8) {
            read_v2_header(&header, vb_thrift_struct(&field));
        }
    }
    return header;
}

/* A header does not state its own size, so more is read until it parses. */
vb_status vb_page_reader_next(vb_page_reader *reader, vb_error *error)
{
    uint64_t left = reader->end - reader->next;
    size_t limit = VB_MIN(left, VB_PARQUET_MAX_HEADER_SIZE);
    vb_page_header *header = &reader->header;
    vb_bytes bytes = {0};
    vb_cursor cursor;
    do {
        size_t size = VB_CLAMP(bytes.size * 8, USUAL_HEADER_SIZE, limit);
        VB_TRY(view(&bytes, reader, reader->next, size, error));
        cursor = vb_cursor_over(bytes);
        *header = read_header(&cursor, reader->next);
    } while (cursor.failed && bytes.size < limit);
    if (cursor.failed && limit < left)
        return VB_FAIL_PAGE(error, reader, "has a damaged header, or one of over 16 MiB");
    size_t header_size = bytes.size - cursor.left;
    if (cursor.failed || header->type < 0 || header->value_count > INT32_MAX ||
        header->stored_size > left - header_size)
        return VB_FAIL_PAGE(error, reader, "has a damaged header");
    reader->next += header_size + header->stored_size;
    return VB_OK;
}

static vb_status decompress(vb_bytes *bytes, vb_page_reader *reader, size_t size, vb_error *error)
{
    /* An empty page may have no compressed form at all. */
    if (reader->compression == VB_COMPRESSION_NONE || !reader->header.is_compressed ||
        (!size && !bytes->size))
        return bytes->size == size ? VB_OK : VB_FAIL_PAGE(error, reader, "has the wrong size");
    if (size > VB_PARQUET_MAX_DECODED_SIZE)
        return VB_FAIL_PAGE(error, reader, "claims to hold more than 1 GiB");
    VB_TRY_AT(vb_parquet_check_claim(size, reader->compression, *bytes, error), error,
              "the page at byte %llu", (unsigned long long)reader->header.offset);
    VB_TRY_ALLOC(vb_room_reserve(&reader->decompressed, size), error);
    uint8_t *out = reader->decompressed.data;
    VB_TRY_AT(vb_parquet_decompress(out, size, reader->compression, *bytes, error), error,
              "the page at byte %llu", (unsigned long long)reader->header.offset);
    *bytes = vb_bytes_of(out, size);
    return VB_OK;
}

/* BIT_PACKED differs from a packed run in starting at the highest bit of each byte. */
static vb_bytes reencode_bit_packed(vb_buffer *out, vb_cursor *body, unsigned width, size_t count)
{
    vb_bytes packed = vb_cursor_take(body, vb_bits_size(count * width));
    vb_rle_encoder encoder = {.out = out, .width = width};
    out->size = 0;
    for (size_t i = 0; i < count && !body->failed; i++) {
        uint32_t level = 0;
        for (size_t bit = i * width; bit < (i + 1) * width; bit++)
            level = level << 1 | vb_bit_get(packed.data, bit ^ 7);
        vb_rle_put(&encoder, level, 1);
    }
    vb_rle_finish(&encoder);
    return vb_buffer_view(out);
}

static vb_status take_v1_levels(vb_rle_decoder *out, vb_buffer *scratch, vb_cursor *body,
                                uint8_t highest, int32_t encoding, size_t count, vb_error *error)
{
    unsigned width = vb_bit_width(highest);
    vb_bytes bytes = {0};
    if (width && encoding == VB_ENCODING_RLE)
        bytes = vb_cursor_take(body, vb_cursor_u32(body));
    else if (width && encoding == VB_ENCODING_BIT_PACKED)
        bytes = reencode_bit_packed(scratch, body, width, count);
    else if (width)
        vb_cursor_fail(body);
    *out = vb_rle_decoder_over(bytes, width);
    return vb_buffer_check(scratch, error);
}

static vb_status split_v1(vb_page *out, vb_page_reader *reader, vb_bytes stored,
                          const vb_parquet_node *leaf, vb_error *error)
{
    const vb_page_header *header = &reader->header;
    VB_TRY(decompress(&stored, reader, header->original_size, error));
    vb_cursor body = vb_cursor_over(stored);
    if (header->type == VB_PAGE_DATA) {
        VB_TRY(take_v1_levels(&out->repetitions, &reader->levels[0], &body, leaf->depth,
                              header->repetition_encoding, header->value_count, error));
        VB_TRY(take_v1_levels(&out->definitions, &reader->levels[1], &body, leaf->present_level,
                              header->definition_encoding, header->value_count, error));
    }
    out->values = vb_cursor_take(&body, body.left);
    return body.failed ? VB_FAIL_PAGE(error, reader, "has damaged levels") : VB_OK;
}

static vb_status split_v2(vb_page *out, vb_page_reader *reader, vb_bytes stored,
                          const vb_parquet_node *leaf, vb_error *error)
{
    const vb_page_header *header = &reader->header;
    vb_cursor body = vb_cursor_over(stored);
    out->repetitions = vb_rle_decoder_over(vb_cursor_take(&body, header->repetition_size),
                                           vb_bit_width(leaf->depth));
    out->definitions = vb_rle_decoder_over(vb_cursor_take(&body, header->definition_size),
                                           vb_bit_width(leaf->present_level));
    size_t levels_size = stored.size - body.left;
    if (body.failed || levels_size > header->original_size)
        return VB_FAIL_PAGE(error, reader, "has damaged levels");
    out->values = vb_cursor_take(&body, body.left);
    return decompress(&out->values, reader, header->original_size - levels_size, error);
}

vb_status vb_page_reader_load(vb_page *out, vb_page_reader *reader, const vb_parquet_node *leaf,
                              vb_error *error)
{
    const vb_page_header *header = &reader->header;
    vb_bytes stored;
    VB_TRY(view(&stored, reader, reader->next - header->stored_size, header->stored_size, error));
    if (header->has_crc && vb_crc32(0, stored) != header->crc)
        return VB_FAIL_PAGE(error, reader, "fails its checksum");
    if (header->type == VB_PAGE_DATA_V2)
        return split_v2(out, reader, stored, leaf, error);
    return split_v1(out, reader, stored, leaf, error);
}
