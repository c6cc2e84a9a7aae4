#include "parquet/rle.h"

#include "base/arithmetic.h"
#include "base/bits.h"

enum {
    GROUP = 8, /* values are packed in whole groups */
};

vb_rle_decoder vb_rle_decoder_over(vb_bytes bytes, unsigned width)
{
    return (vb_rle_decoder){
        .input = vb_cursor_over(bytes), .width = width, .left = width ? 0 : SIZE_MAX};
}

static bool start_run(vb_rle_decoder *decoder)
{
    vb_cursor *input = &decoder->input;
    uint64_t header = vb_cursor_varint(input);
    size_t count = VB_MIN(header >> 1, UINT32_MAX);
    if (header & 1) {
        /* Some writers leave out the padding of the last group. */
        size_t size = VB_MIN(count * decoder->width, input->left);
        decoder->packed = vb_bytes_of(input->next, input->left);
        decoder->bit = 0;
        decoder->left = size < input->left ? count * GROUP : size * 8 / decoder->width;
        vb_cursor_take(input, size);
    } else {
        decoder->packed.size = 0;
        decoder->repeated = 0;
        for (unsigned shift = 0; shift < decoder->width; shift += 8)
            decoder->repeated |= (uint32_t)vb_cursor_u8(input) << shift;
        decoder->left = input->failed ? 0 : count;
    }
    return decoder->left != 0;
}

size_t vb_rle_next_run(uint32_t *value, vb_rle_decoder *decoder)
{
    if (!decoder->left && !start_run(decoder))
        return 0;
    size_t count = decoder->left;
    if (decoder->packed.size) {
        /* Values are equal for as long as the bits match those one value further on. */
        unsigned width = decoder->width;
        uint64_t bits = vb_unpack(decoder->packed, decoder->bit, 56);
        uint64_t changes = (bits ^ (bits >> width)) | (uint64_t)1 << (56 - width);
        unsigned same = (unsigned)__builtin_ctzll(changes);
        *value = (uint32_t)(bits & (((uint64_t)1 << width) - 1));
        count = VB_MIN(count, 1 + (width == 1 ? same : same / width));
        decoder->bit += count * width;
    } else {
        *value = decoder->repeated;
    }
    decoder->left -= count;
    return count;
}

/* With a constant width, each value is a load, a shift and a mask. Reads 8 bytes past the end. */
__attribute__((always_inline)) static inline void
unpack_groups_of(uint32_t *restrict out, const uint8_t *packed, size_t groups, unsigned width)
{
    for (; groups; groups--, packed += width, out += GROUP) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < GROUP; i++) {
            uint64_t word;
            memcpy(&word, packed + i * width / 8, sizeof word);
            out[i] = (uint32_t)(word >> (i * width % 8) & (((uint64_t)1 << width) - 1));
        }
    }
}

#define CASE(width)                                                                                \
    case width:                                                                                    \
        unpack_groups_of(out, packed, groups, width);                                              \
        break;
#define FOUR_CASES(width) CASE(width) CASE((width) + 1) CASE((width) + 2) CASE((width) + 3)

static void unpack_groups(uint32_t *out, const uint8_t *packed, size_t groups, unsigned width)
{
    switch (width) {
        FOUR_CASES(1)
        FOUR_CASES(5)
        FOUR_CASES(9)
        FOUR_CASES(13)
    default:
        unpack_groups_of(out, packed, groups, width);
    }
}

static void unpack_values(uint32_t *restrict out, vb_rle_decoder *decoder, size_t count)
{
    vb_bytes packed = decoder->packed;
    unsigned width = decoder->width;
    size_t bit = decoder->bit;
    size_t done = 0;
    for (; done < count && bit % 8; done++, bit += width)
        out[done] = (uint32_t)vb_unpack(packed, bit, width);
    size_t groups = (count - done) / GROUP;
    while (groups && bit / 8 + groups * width + sizeof(uint64_t) > packed.size)
        groups--;
    unpack_groups(out + done, packed.data + bit / 8, groups, width);
    bit += groups * GROUP * width;
    for (done += groups * GROUP; done < count; done++, bit += width)
        out[done] = (uint32_t)vb_unpack(packed, bit, width);
    decoder->bit = bit;
}

size_t vb_rle_read(uint32_t *out, vb_rle_decoder *decoder, size_t count)
{
    size_t done = 0;
    while (done < count && (decoder->left || start_run(decoder))) {
        size_t taken = VB_MIN(count - done, decoder->left);
        if (decoder->packed.size) {
            unpack_values(out + done, decoder, taken);
        } else {
            uint32_t value = decoder->repeated;
            for (size_t i = 0; i < taken; i++)
                out[done + i] = value;
        }
        decoder->left -= taken;
        done += taken;
    }
    return done;
}

static void write_literals(vb_rle_encoder *encoder)
{
    size_t groups = vb_divide_up(encoder->literal_count, GROUP);
    if (!groups)
        return;
    uint8_t packed[VB_RLE_MAX_LITERALS * sizeof(uint32_t) + sizeof(uint64_t)];
    uint8_t *next = packed;
    uint64_t word = 0;
    unsigned held = 0;
    for (size_t i = 0; i < groups * GROUP; i++) {
        word |= (uint64_t)(i < encoder->literal_count ? encoder->literals[i] : 0) << held;
        held += encoder->width;
        memcpy(next, &word, sizeof word);
        next += held / 8;
        word >>= held / 8 * 8;
        held %= 8;
    }
    vb_buffer_append_varint(encoder->out, groups << 1 | 1);
    vb_buffer_append(encoder->out, packed, groups * encoder->width);
    encoder->literal_count = 0;
}

static void move_to_literals(vb_rle_encoder *encoder, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        encoder->literals[encoder->literal_count++] = encoder->value;
        if (encoder->literal_count == VB_RLE_MAX_LITERALS)
            write_literals(encoder);
    }
    encoder->repeats -= count;
}

void vb_rle_end_run(vb_rle_encoder *encoder)
{
    size_t to_fill_group = (GROUP - encoder->literal_count % GROUP) % GROUP;
    if (encoder->repeats < to_fill_group + GROUP) {
        move_to_literals(encoder, encoder->repeats);
        return;
    }
    move_to_literals(encoder, to_fill_group);
    write_literals(encoder);
    vb_buffer_append_varint(encoder->out, encoder->repeats << 1);
    vb_buffer_append(encoder->out, &encoder->value, vb_bits_size(encoder->width));
    encoder->repeats = 0;
}

/* Only whole groups become runs, which spares a branch for each value. */
void vb_rle_write_all(vb_buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    vb_rle_encoder encoder = {.out = out, .width = width};
    size_t done = 0;
    for (; count - done >= GROUP; done += GROUP) {
        const uint32_t *group = values + done;
        if (memcmp(group, group + 1, (GROUP - 1) * sizeof *group) == 0) {
            vb_rle_put(&encoder, *group, GROUP);
            continue;
        }
        if (encoder.repeats)
            vb_rle_end_run(&encoder);
        memcpy(encoder.literals + encoder.literal_count, group, GROUP * sizeof *group);
        if ((encoder.literal_count += GROUP) == VB_RLE_MAX_LITERALS)
            write_literals(&encoder);
    }
    for (; done < count; done++)
        vb_rle_put(&encoder, values[done], 1);
    vb_rle_finish(&encoder);
}

void vb_rle_finish(vb_rle_encoder *encoder)
{
    vb_rle_end_run(encoder);
    write_literals(encoder);
}
