#include "parquet/values.h"

#include "base/arithmetic.h"
#include "base/bits.h"
#include "parquet/format.h"

enum {
    BLOCK = 1024, /* of indices or positions */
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
    VB_TRY_ALLOC(vb_buffer_reserve(&out->data, size + VB_SHORT_COPY), error);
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
        if (input.left >= VB_SHORT_COPY)
            vb_copy_array(data + end, value.data, value.size);
        else
            memcpy(data + end, value.data, value.size);
        end += value.size;
        ends[i] = (int32_t)end;
    }
    out->data.size = end;
    *page = input;
    return input.failed ? fail_short(error) : VB_OK;
}

static void skip_plain_arrays(vb_cursor *page, size_t count)
{
    vb_cursor input = *page;
    for (size_t i = 0; i < count && !input.failed; i++)
        vb_cursor_take(&input, vb_cursor_u32(&input));
    *page = input;
}

static inline void gather_by_width(uint8_t *restrict out, const uint8_t *entries,
                                   const uint32_t *indices, size_t count, size_t width)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, entries + indices[i] * width, width);
}

static vb_status gather_fixed(vb_raw_values *out, const uint8_t *entries, const uint32_t *indices,
                              size_t count, vb_error *error)
{
    VB_TRY(reserve(out, count * out->width, error));
    uint8_t *room = out->data.data + out->data.size;
    /* A constant width turns each copy into a move. */
    if (out->width == 1)
        gather_by_width(room, entries, indices, count, 1);
    else if (out->width == 4)
        gather_by_width(room, entries, indices, count, 4);
    else if (out->width == 8)
        gather_by_width(room, entries, indices, count, 8);
    else
        gather_by_width(room, entries, indices, count, out->width);
    out->data.size += count * out->width;
    return VB_OK;
}

/* Entry i lies from `starts[i]` to `gap` bytes before the next start. */
static inline vb_status gather_arrays(vb_raw_values *out, vb_bytes entries, const uint32_t *starts,
                                      uint32_t gap, const uint32_t *indices, size_t count,
                                      vb_error *error)
{
    int32_t *ends = extend_offsets(out, count);
    VB_TRY_ALLOC(ends, error);
    size_t end = out->data.size;
    for (size_t i = 0; i < count; i++) {
        end += starts[indices[i] + 1] - starts[indices[i]] - gap;
        ends[i] = (int32_t)end;
    }
    VB_TRY(reserve(out, end - out->data.size, error));
    uint8_t *data = out->data.data;
    for (size_t i = 0, at = out->data.size; i < count; at = (size_t)ends[i++]) {
        size_t start = starts[indices[i]];
        if (start + VB_SHORT_COPY <= entries.size)
            vb_copy_array(data + at, entries.data + start, (size_t)ends[i] - at);
        else
            memcpy(data + at, entries.data + start, (size_t)ends[i] - at);
    }
    out->data.size = end;
    return VB_OK;
}

static vb_status look_up(vb_raw_values *out, const vb_raw_values *dictionary,
                         const uint32_t *indices, size_t count, vb_error *error)
{
    uint32_t entry_count = (uint32_t)dictionary->count;
    uint32_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside |= indices[i] >= entry_count;
    if (outside)
        return VB_FAIL(error, VB_CORRUPT, "a page refers past the end of its dictionary");
    if (out->width)
        return gather_fixed(out, dictionary->data.data, indices, count, error);
    vb_bytes entries = vb_bytes_of(dictionary->data.data, dictionary->data.capacity);
    return gather_arrays(out, entries, (const uint32_t *)dictionary->offsets.data, 0, indices,
                         count, error);
}

/* With a NULL `out`, only passes over the indices. */
static vb_status read_indexed(vb_raw_values *out, vb_value_decoder *decoder, size_t count,
                              vb_error *error)
{
    uint32_t indices[BLOCK];
    for (size_t block; count; count -= block) {
        block = VB_MIN(count, (size_t)BLOCK);
        if (vb_rle_read(indices, &decoder->indices, block) != block)
            return fail_short(error);
        if (out)
            VB_TRY(look_up(out, decoder->dictionary, indices, block, error));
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
    if (width)
        vb_cursor_take(&decoder->plain, count * width);
    else
        skip_plain_arrays(&decoder->plain, count);
    return decoder->plain.failed ? fail_short(error) : VB_OK;
}

/* Some of the next values of a page. */
typedef struct choice {
    size_t block; /* how many there are to choose from */
    size_t count;
    uint32_t positions[BLOCK];
} choice;

static vb_status pick_indexed(vb_raw_values *out, vb_value_decoder *decoder, const choice *chosen,
                              vb_error *error)
{
    uint32_t indices[BLOCK];
    if (vb_rle_read(indices, &decoder->indices, chosen->block) != chosen->block)
        return fail_short(error);
    for (size_t i = 0; i < chosen->count; i++)
        indices[i] = indices[chosen->positions[i]];
    return look_up(out, decoder->dictionary, indices, chosen->count, error);
}

static vb_status pick_plain(vb_raw_values *out, vb_cursor *page, const choice *chosen,
                            vb_error *error)
{
    const vb_bytes rest = vb_bytes_of(page->next, page->left);
    if (out->width) {
        vb_cursor_take(page, chosen->block * out->width);
        return page->failed ? fail_short(error)
                            : gather_fixed(out, rest.data, chosen->positions, chosen->count, error);
    }
    uint32_t starts[BLOCK + 1] = {sizeof(uint32_t)};
    vb_cursor input = *page;
    for (size_t i = 0; i < chosen->block; i++) {
        vb_cursor_take(&input, vb_cursor_u32(&input));
        starts[i + 1] = (uint32_t)(rest.size - input.left + sizeof(uint32_t));
    }
    *page = input;
    if (input.failed)
        return fail_short(error);
    return gather_arrays(out, rest, starts, sizeof(uint32_t), chosen->positions, chosen->count,
                         error);
}

vb_status vb_value_decoder_pick(vb_raw_values *out, vb_value_decoder *decoder, const uint8_t *bits,
                                size_t first, size_t count, vb_error *error)
{
    choice chosen;
    for (size_t done = 0; done < count; done += chosen.block) {
        chosen.block = VB_MIN(count - done, (size_t)BLOCK);
        chosen.count = vb_bits_list(chosen.positions, bits, first + done, chosen.block);
        if (chosen.count == 0) {
            VB_TRY(vb_value_decoder_skip(decoder, out->width, chosen.block, error));
        } else if (chosen.count == chosen.block) {
            VB_TRY(vb_value_decoder_read(out, decoder, chosen.block, error));
        } else {
            out->count += chosen.count;
            VB_TRY(decoder->dictionary ? pick_indexed(out, decoder, &chosen, error)
                                       : pick_plain(out, &decoder->plain, &chosen, error));
        }
    }
    return VB_OK;
}
