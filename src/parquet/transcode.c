/* Damage fails the input cursor, and a lack of memory the output buffer. */
#include "parquet/transcode.h"

#include "base/arithmetic.h"
#include "base/bits.h"
#include "parquet/rle.h"

enum {
    DELTA_BLOCK_MULTIPLE = 128,
    DELTA_MINIBLOCK_MULTIPLE = 32,
};

/* Room for `count` values, or NULL. A few bytes can claim any count, hence the limit. */
static uint8_t *extend(vb_buffer *out, vb_cursor *input, size_t count, size_t width)
{
    if (count > (VB_PARQUET_MAX_DECODED_SIZE - out->size) / width)
        vb_cursor_fail(input);
    return input->failed ? NULL : vb_buffer_extend(out, count * width);
}

static void unpack_booleans(vb_buffer *out, vb_cursor *input, size_t limit)
{
    vb_bytes bits = vb_cursor_take(input, input->left);
    size_t count = VB_MIN(limit, bits.size * 8);
    uint8_t *bytes = extend(out, input, count, 1);
    for (size_t i = 0; bytes && i < count; i++)
        bytes[i] = vb_bit_get(bits.data, i);
}

static void expand_boolean_runs(vb_buffer *out, vb_cursor *input, size_t limit)
{
    vb_rle_decoder runs = vb_rle_decoder_over(vb_cursor_take(input, vb_cursor_u32(input)), 1);
    uint32_t values[1024];
    for (size_t count; (count = vb_rle_read(values, &runs, VB_MIN(limit, VB_COUNT(values))));) {
        uint8_t *bytes = extend(out, input, count, 1);
        if (!bytes)
            return;
        for (size_t i = 0; i < count; i++)
            bytes[i] = values[i] != 0;
        limit -= count;
    }
}

static inline void interleave(uint8_t *restrict out, const uint8_t *restrict streams, size_t count,
                              size_t width)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t stream = 0; stream < width; stream++)
            out[i * width + stream] = streams[stream * count + i];
    }
}

static void join_byte_streams(vb_buffer *out, vb_cursor *input, size_t width)
{
    size_t count = vb_divide_up(input->left, width);
    vb_bytes streams = vb_cursor_take(input, count * width);
    uint8_t *values = extend(out, input, count, width);
    if (!values)
        return;
    /* A constant width lets the compiler vectorise. */
    if (width == 4)
        interleave(values, streams.data, count, 4);
    else if (width == 8)
        interleave(values, streams.data, count, 8);
    else
        interleave(values, streams.data, count, width);
}

typedef struct delta_state {
    uint8_t *next;
    size_t left;
    size_t width;
    uint64_t last; /* sums wrap around, as the format requires */
} delta_state;

static inline void add_delta(delta_state *state, uint64_t delta)
{
    state->last += delta;
    if (state->width == sizeof(uint32_t))
        memcpy(state->next, &state->last, sizeof(uint32_t));
    else
        memcpy(state->next, &state->last, sizeof(uint64_t));
    state->next += state->width;
    state->left--;
}

static delta_state add_miniblock(delta_state state, vb_bytes packed, size_t size, unsigned bits,
                                 uint64_t least)
{
    size_t count = VB_MIN(size, state.left);
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = vb_unpack(packed, i * bits, VB_MIN(bits, 32));
        if (bits > 32)
            delta |= vb_unpack(packed, i * bits + 32, bits - 32) << 32;
        add_delta(&state, least + delta);
    }
    return state;
}

static void decode_deltas(vb_buffer *out, vb_cursor *input, size_t width, size_t limit)
{
    uint64_t block_size = vb_cursor_varint(input);
    uint64_t miniblocks = vb_cursor_varint(input);
    uint64_t count = vb_cursor_varint(input);
    uint64_t first = (uint64_t)vb_cursor_zigzag(input);
    uint64_t size = miniblocks ? block_size / miniblocks : 0;
    if (!size || size % DELTA_MINIBLOCK_MULTIPLE || block_size % DELTA_BLOCK_MULTIPLE ||
        block_size > INT32_MAX || count > limit)
        vb_cursor_fail(input);
    delta_state state = {.next = extend(out, input, count, width), .left = count, .width = width};
    if (!state.next || !count)
        return;
    add_delta(&state, first);
    while (state.left && !input->failed) {
        uint64_t least = (uint64_t)vb_cursor_zigzag(input);
        vb_bytes widths = vb_cursor_take(input, miniblocks);
        for (size_t i = 0; i < widths.size && state.left; i++) {
            unsigned bits = widths.data[i];
            if (bits > 64 || vb_bits_size(VB_MIN(size, state.left) * bits) > input->left) {
                vb_cursor_fail(input);
                return;
            }
            state = add_miniblock(state, vb_bytes_of(input->next, input->left), size, bits, least);
            vb_cursor_take(input, VB_MIN(size / 8 * bits, input->left));
        }
    }
}

/* Each value is a prefix of the one before it, and then a suffix. A `width` of 0 means that values
 * vary in size, and are written after their lengths. */
static void join_suffixes(vb_buffer *out, vb_cursor *input, vb_cursor prefix_sizes,
                          vb_cursor suffix_sizes, size_t width)
{
    size_t header_size = width ? 0 : sizeof(uint32_t);
    size_t last_size = 0;
    while (suffix_sizes.left) {
        size_t shared = vb_cursor_u32(&prefix_sizes);
        vb_bytes suffix = vb_cursor_take(input, vb_cursor_u32(&suffix_sizes));
        size_t size = shared + suffix.size;
        if (shared > last_size || (width && size != width))
            vb_cursor_fail(input);
        uint8_t *value = extend(out, input, header_size + size, 1);
        if (!value)
            return;
        memcpy(value, &size, header_size);
        memcpy(value + header_size, value - last_size, shared);
        if (suffix.size)
            memcpy(value + header_size + shared, suffix.data, suffix.size);
        last_size = size;
    }
}

static void decode_delta_arrays(vb_buffer *out, vb_cursor *input, bool has_prefixes, size_t width,
                                size_t limit)
{
    vb_buffer prefix_sizes = {0};
    vb_buffer suffix_sizes = {0};
    if (has_prefixes)
        decode_deltas(&prefix_sizes, input, sizeof(uint32_t), limit);
    decode_deltas(&suffix_sizes, input, sizeof(uint32_t), limit);
    if (prefix_sizes.failed || suffix_sizes.failed)
        vb_buffer_fail(out);
    else if (input->failed || (has_prefixes && prefix_sizes.size != suffix_sizes.size))
        vb_cursor_fail(input);
    else if (suffix_sizes.data)
        join_suffixes(out, input, vb_cursor_over(vb_buffer_view(&prefix_sizes)),
                      vb_cursor_over(vb_buffer_view(&suffix_sizes)), width);
    vb_buffer_release(&prefix_sizes);
    vb_buffer_release(&suffix_sizes);
}

vb_status vb_transcode_to_plain(vb_bytes *values, vb_buffer *scratch, const vb_element *element,
                                int32_t encoding, size_t limit, vb_error *error)
{
    vb_physical type = element->physical;
    if (!values->size || (encoding == VB_ENCODING_PLAIN && type != VB_PHYSICAL_BOOLEAN))
        return VB_OK;
    size_t width = vb_element_width(element);
    vb_cursor input = vb_cursor_over(*values);
    scratch->size = 0;
    if (encoding == VB_ENCODING_PLAIN)
        unpack_booleans(scratch, &input, limit);
    else if (encoding == VB_ENCODING_RLE && type == VB_PHYSICAL_BOOLEAN)
        expand_boolean_runs(scratch, &input, limit);
    else if (encoding == VB_ENCODING_BYTE_STREAM_SPLIT && width && type != VB_PHYSICAL_BOOLEAN)
        join_byte_streams(scratch, &input, width);
    else if (encoding == VB_ENCODING_DELTA_BINARY_PACKED &&
             (type == VB_PHYSICAL_INT32 || type == VB_PHYSICAL_INT64))
        decode_deltas(scratch, &input, width, limit);
    else if (encoding == VB_ENCODING_DELTA_LENGTH_BYTE_ARRAY && type == VB_PHYSICAL_BYTE_ARRAY)
        decode_delta_arrays(scratch, &input, false, width, limit);
    else if (encoding == VB_ENCODING_DELTA_BYTE_ARRAY && type >= VB_PHYSICAL_BYTE_ARRAY)
        decode_delta_arrays(scratch, &input, true, width, limit);
    else if (encoding == VB_ENCODING_ALP)
        return VB_FAIL(error, VB_UNSUPPORTED, "the ALP encoding is not supported");
    else
        return VB_FAIL(error, VB_UNSUPPORTED, "encoding %d is not supported for this type",
                       encoding);
    VB_TRY(vb_buffer_check(scratch, error));
    if (input.failed)
        return VB_FAIL(error, VB_CORRUPT, "the encoded values are damaged");
    *values = vb_buffer_view(scratch);
    return VB_OK;
}
