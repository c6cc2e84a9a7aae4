#include "parquet/values.h"

#include "base/arithmetic.h"
#include "parquet/format.h"

enum {
    INDEX_BLOCK = 1024,
    SHORT_COPY = 32, /* byte arrays up to this size are copied by one fixed-size move */
};

void vb_raw_values_release(vb_raw_values *values)
{
    vb_buffer_release(&values->data);
    vb_buffer_release(&values->offsets);
}

void vb_raw_values_clear(vb_raw_values *values)
{
    values->count = 0;
    values->data.size = 0;
    values->offsets.size = 0;
}

vb_bytes vb_raw_value(const vb_raw_values *values, size_t index)
{
    if (values->width)
        return vb_bytes_of(values->data.data + index * values->width, values->width);
    const int32_t *offsets = (const int32_t *)values->offsets.data + index;
    return vb_bytes_of(values->data.data + offsets[0], (size_t)(offsets[1] - offsets[0]));
}

vb_value_decoder vb_value_decoder_over(vb_bytes bytes, const vb_raw_values *dictionary)
{
    vb_value_decoder decoder = {.plain = vb_cursor_over(bytes), .dictionary = dictionary};
    if (dictionary) {
        unsigned width = vb_cursor_u8(&decoder.plain);
        if (decoder.plain.failed || width > VB_RLE_MAX_WIDTH)
            decoder.indices = vb_rle_decoder_over((vb_bytes){0}, 1);
        else
            decoder.indices =
                vb_rle_decoder_over(vb_cursor_take(&decoder.plain, decoder.plain.left), width);
    }
    return decoder;
}

static vb_status fail_short(vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "a page has fewer values than its levels call for");
}

/* Makes room for `size` more bytes, and for a short copy to overshoot them. */
static vb_status reserve(vb_raw_values *out, size_t size, vb_error *error)
{
    if (size > VB_PARQUET_MAX_DECODED_SIZE - out->data.size)
        return VB_FAIL(error, VB_UNSUPPORTED, "a few rows hold more than 1 GiB");
    VB_TRY_ALLOC(vb_buffer_reserve(&out->data, size + SHORT_COPY), error);
    return VB_OK;
}

/* Where the ends of `count` more byte arrays go, or NULL. */
static int32_t *extend_offsets(vb_raw_values *out, size_t count)
{
    if (!out->offsets.size)
        vb_buffer_append_u32(&out->offsets, 0);
    return (int32_t *)vb_buffer_extend(&out->offsets, count * sizeof(int32_t));
}

static vb_status read_plain_fixed(vb_raw_values *out, vb_cursor *input, size_t count,
                                  vb_error *error)
{
    vb_bytes bytes = vb_cursor_take(input, count * out->width);
    if (input->failed)
        return fail_short(error);
    VB_TRY(reserve(out, bytes.size, error));
    vb_buffer_append_bytes(&out->data, bytes);
    return VB_OK;
}

static vb_status read_plain_arrays(vb_raw_values *out, vb_cursor *page, size_t count,
                                   vb_error *error)
{
    if (count > page->left / sizeof(uint32_t))
        return fail_short(error);
    VB_TRY(reserve(out, page->left, error));
    int32_t *ends = extend_offsets(out, count);
    VB_TRY_ALLOC(ends, error);
    vb_cursor input = *page;
    uint8_t *data = out->data.data;
    size_t end = out->data.size;
    for (size_t i = 0; i < count; i++) {
        vb_bytes value = vb_cursor_take(&input, vb_cursor_u32(&input));
        if (value.size <= SHORT_COPY && input.left >= SHORT_COPY)
            memcpy(data + end, value.data, SHORT_COPY);
        else
            memcpy(data + end, value.data, value.size);
        end += value.size;
        ends[i] = (int32_t)end;
    }
    out->data.size = end;
    *page = input;
    return input.failed ? fail_short(error) : VB_OK;
}

static inline void gather(uint8_t *restrict out, const uint8_t *entries, const uint32_t *indices,
                          size_t count, size_t width)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, entries + indices[i] * width, width);
}

static vb_status look_up_fixed(vb_raw_values *out, const vb_raw_values *dictionary,
                               const uint32_t *indices, size_t count, vb_error *error)
{
    VB_TRY(reserve(out, count * out->width, error));
    uint8_t *room = out->data.data + out->data.size;
    /* A constant width turns each copy into a move. */
    if (out->width == 4)
        gather(room, dictionary->data.data, indices, count, 4);
    else if (out->width == 8)
        gather(room, dictionary->data.data, indices, count, 8);
    else
        gather(room, dictionary->data.data, indices, count, out->width);
    out->data.size += count * out->width;
    return VB_OK;
}

static vb_status look_up_arrays(vb_raw_values *out, const vb_raw_values *dictionary,
                                const uint32_t *indices, size_t count, vb_error *error)
{
    const uint32_t *starts = (const uint32_t *)dictionary->offsets.data;
    const uint8_t *entries = dictionary->data.data;
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += starts[indices[i] + 1] - starts[indices[i]];
    VB_TRY(reserve(out, total, error));
    int32_t *ends = extend_offsets(out, count);
    VB_TRY_ALLOC(ends, error);
    uint8_t *data = out->data.data;
    size_t end = out->data.size;
    for (size_t i = 0; i < count; i++) {
        size_t start = starts[indices[i]];
        size_t size = starts[indices[i] + 1] - start;
        if (size <= SHORT_COPY)
            memcpy(data + end, entries + start, SHORT_COPY);
        else
            memcpy(data + end, entries + start, size);
        end += size;
        ends[i] = (int32_t)end;
    }
    out->data.size = end;
    return VB_OK;
}

/* With a NULL `out`, only passes over the indices. */
static vb_status read_indexed(vb_raw_values *out, vb_value_decoder *decoder, size_t count,
                              vb_error *error)
{
    uint32_t indices[INDEX_BLOCK];
    while (count) {
        size_t block = VB_MIN(count, (size_t)INDEX_BLOCK);
        if (vb_rle_read(indices, &decoder->indices, block) != block)
            return fail_short(error);
        count -= block;
        if (!out)
            continue;
        uint32_t entry_count = (uint32_t)decoder->dictionary->count;
        uint32_t outside = 0;
        for (size_t i = 0; i < block; i++)
            outside |= indices[i] >= entry_count;
        if (outside)
            return VB_FAIL(error, VB_CORRUPT, "a page refers past the end of its dictionary");
        VB_TRY(out->width ? look_up_fixed(out, decoder->dictionary, indices, block, error)
                          : look_up_arrays(out, decoder->dictionary, indices, block, error));
    }
    return VB_OK;
}

vb_status vb_value_decoder_read(vb_raw_values *out, vb_value_decoder *decoder, size_t count,
                                vb_error *error)
{
    if (!count)
        return VB_OK;
    out->count += count;
    if (decoder->dictionary)
        return read_indexed(out, decoder, count, error);
    return out->width ? read_plain_fixed(out, &decoder->plain, count, error)
                      : read_plain_arrays(out, &decoder->plain, count, error);
}

vb_status vb_value_decoder_skip(vb_value_decoder *decoder, size_t width, size_t count,
                                vb_error *error)
{
    if (decoder->dictionary)
        return read_indexed(NULL, decoder, count, error);
    vb_cursor input = decoder->plain;
    vb_cursor_take(&input, count * width);
    for (size_t i = 0; !width && i < count && !input.failed; i++)
        vb_cursor_take(&input, vb_cursor_u32(&input));
    decoder->plain = input;
    return input.failed ? fail_short(error) : VB_OK;
}
