/* Decimal digits, eight at a time. How many a number has is hard to predict, so where eight bytes
 * can be read there is no branch for each. */
#ifndef VB_COLUMN_DIGITS_H
#define VB_COLUMN_DIGITS_H

#include "base/bytes.h"

static inline bool vb_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

/* Adds the digits at `next` to `number`, which wraps if there are too many. Returns their end. */
static inline const uint8_t *vb_scan_digits(uint64_t *number, const uint8_t *next,
                                            const uint8_t *end)
{
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    const uint64_t each = 0x0101010101010101U;
    for (uint64_t word = 0; end - next >= 8; next += 8) {
        memcpy(&word, next, sizeof word);
        word ^= each * '0';
        const uint64_t others = (word | (word + each * 6)) & (each * 0xf0);
        const size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
        word = others ? word << 8 << 8 * (7 - count) : word;
        word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
        word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
        const uint32_t digits = (uint32_t)(word * 10000 + (word >> 32));
        if (others) {
            *number = *number * scales[count] + digits;
            return next + count;
        }
        *number = *number * 100000000 + digits;
    }
    for (; next < end && vb_is_digit(*next); next++)
        *number = *number * 10 + (*next - (unsigned)'0');
    return next;
}

static inline size_t vb_count_digits(vb_bytes text, size_t from)
{
    uint64_t unused = 0;
    return (size_t)(vb_scan_digits(&unused, text.data + from, text.data + text.size) - text.data) -
           from;
}

#endif
