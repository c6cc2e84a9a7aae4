#include "ann/layout.h"

#include "base/checksum.h"

enum {
    HALF_BLOCK = VB_BLOCK_ROWS / 2,
    LARGEST_BLOCK = VB_MAX_CODES * HALF_BLOCK + sizeof(vb_block_terms),
};

typedef union entry_room {
    uint32_t alignment;
    uint8_t bytes[sizeof(vb_entry) + VB_MAX_CODES / 2];
} entry_room;

uint32_t vb_shorten(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits + 0x8000) >> 16;
}

float vb_lengthen(uint32_t bits)
{
    float value;
    bits <<= 16;
    memcpy(&value, &bits, sizeof value);
    return value;
}

uint32_t vb_record_checksum(const vb_record *record, size_t size)
{
    size_t skipped = sizeof record->checksum;
    return vb_crc32(0, vb_bytes_of((const uint8_t *)record + skipped, size - skipped));
}

/* Rows are so placed that the scan's sums of even and odd bytes come out in order. */
static size_t byte_of(size_t row)
{
    return row % 8 * 2 + row / 8 % 2;
}

static unsigned shift_of(size_t row)
{
    return row < HALF_BLOCK ? 0 : 4;
}

void vb_list_set(uint8_t *blocks, size_t codes, size_t position, const vb_entry *entry)
{
    size_t row = position % VB_BLOCK_ROWS;
    uint8_t *block = blocks + position / VB_BLOCK_ROWS * vb_block_size(codes);
    if (row == 0)
        memset(block, 0, vb_block_size(codes));
    uint8_t *column = block + byte_of(row);
    unsigned shift = shift_of(row);
    for (size_t at = 0; at < codes / 2; at++, column += 2 * HALF_BLOCK) {
        unsigned both = entry->codes[at];
        column[0] |= (uint8_t)((both & 15) << shift);
        column[HALF_BLOCK] |= (uint8_t)(both >> 4 << shift);
    }
    vb_block_terms *terms = (vb_block_terms *)(block + codes * HALF_BLOCK);
    terms->biases[row] = entry->bias;
    terms->factors[row] = entry->factors;
    terms->ordinals[row] = entry->ordinal;
}

void vb_list_get(vb_entry *out, const uint8_t *blocks, size_t codes, size_t position)
{
    size_t row = position % VB_BLOCK_ROWS;
    const uint8_t *column = blocks + position / VB_BLOCK_ROWS * vb_block_size(codes) + byte_of(row);
    unsigned shift = shift_of(row);
    for (size_t at = 0; at < codes / 2; at++, column += 2 * HALF_BLOCK)
        out->codes[at] = (uint8_t)((column[0] >> shift & 15) | column[HALF_BLOCK] >> shift << 4);
    const vb_block_terms *terms = vb_list_terms(blocks, codes, position / VB_BLOCK_ROWS);
    out->bias = terms->biases[row];
    out->factors = terms->factors[row];
    out->ordinal = terms->ordinals[row];
}

void vb_list_shrink(uint8_t *blocks, size_t codes, size_t entries)
{
    uint8_t *last = blocks + entries / VB_BLOCK_ROWS * vb_block_size(codes);
    size_t size = vb_stored_list_size(codes, 1);
    uint8_t stored[LARGEST_BLOCK];
    entry_room room;
    for (size_t row = 0; row < entries % VB_BLOCK_ROWS; row++) {
        vb_list_get((vb_entry *)&room, last, codes, row);
        memcpy(stored + row * size, room.bytes + offsetof(vb_entry, ordinal), size);
    }
    memcpy(last, stored, entries % VB_BLOCK_ROWS * size);
}

void vb_list_expand(uint8_t *blocks, size_t codes, size_t entries)
{
    uint8_t *last = blocks + entries / VB_BLOCK_ROWS * vb_block_size(codes);
    size_t size = vb_stored_list_size(codes, 1);
    uint8_t stored[LARGEST_BLOCK];
    entry_room room;
    memcpy(stored, last, entries % VB_BLOCK_ROWS * size);
    for (size_t row = 0; row < entries % VB_BLOCK_ROWS; row++) {
        memcpy(room.bytes + offsetof(vb_entry, ordinal), stored + row * size, size);
        vb_list_set(last, codes, row, (const vb_entry *)&room);
    }
}
