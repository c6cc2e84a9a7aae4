/* Dense bitmaps in Arrow's layout: bit i is bit i % 8 of byte i / 8. */
#ifndef VB_BASE_BITS_H
#define VB_BASE_BITS_H

#include "base/arena.h"

/* The bytes that hold `count` bits. */
static inline size_t vb_bits_size(size_t count)
{
    return (count + 7) / 8;
}

static inline bool vb_bit_get(const uint8_t *bits, size_t index)
{
    return (bits[index / 8] >> (index % 8)) & 1;
}

static inline void vb_bit_set(uint8_t *bits, size_t index)
{
    bits[index / 8] |= (uint8_t)(1U << (index % 8));
}

static inline void vb_bit_clear(uint8_t *bits, size_t index)
{
    bits[index / 8] &= (uint8_t) ~(1U << (index % 8));
}

/* `count` bits, all equal to `value`. */
uint8_t *vb_bits_new(vb_arena *arena, size_t count, bool value);

void vb_bits_fill(uint8_t *bits, size_t first, size_t count, bool value);
void vb_bits_copy(uint8_t *to, size_t to_first, const uint8_t *from, size_t from_first,
                  size_t count);

/* Fills whole bytes of `to` from `count` bytes that are each 0 or 1. */
void vb_bits_pack(uint8_t *to, const uint8_t *flags, size_t count);

/* How many of `count` bits from `first` are set. */
size_t vb_bits_count(const uint8_t *bits, size_t first, size_t count);

/* The first set bit in [from, end), or `end`. */
size_t vb_bits_next(const uint8_t *bits, size_t from, size_t end);

/* Lists which of `count` bits from `first` are set, counting from there. Tells how many are. */
size_t vb_bits_list(uint32_t *out, const uint8_t *bits, size_t first, size_t count);

#endif
