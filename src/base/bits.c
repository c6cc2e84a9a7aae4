#include "base/bits.h"

#include "base/arithmetic.h"

/* The most bits that one 8-byte load holds, wherever in a byte they start. */
enum {
    WINDOW = 56,
};

static uint64_t load_window(const uint8_t *bits, size_t first, size_t count)
{
    uint64_t word = 0;
    if (count == WINDOW && first % 8) {
        memcpy(&word, bits + first / 8, sizeof word);
    } else if (count == WINDOW) {
        uint32_t low, high; /* they overlap, as the eighth byte may not be there */
        memcpy(&low, bits + first / 8, sizeof low);
        memcpy(&high, bits + first / 8 + 3, sizeof high);
        word = low | (uint64_t)high << 24;
    } else {
        memcpy(&word, bits + first / 8, vb_bits_size(first % 8 + count));
    }
    return (word >> (first % 8)) & ((UINT64_C(1) << count) - 1);
}

static void assign(uint8_t *bits, size_t index, bool value)
{
    if (value)
        vb_bit_set(bits, index);
    else
        vb_bit_clear(bits, index);
}

uint8_t *vb_bits_new(vb_arena *arena, size_t count, bool value)
{
    uint8_t *bits = vb_arena_zeroed(arena, vb_bits_size(count), 1);
    if (bits && value)
        vb_bits_fill(bits, 0, count, true);
    return bits;
}

void vb_bits_fill(uint8_t *bits, size_t first, size_t count, bool value)
{
    for (; count && first % 8; count--)
        assign(bits, first++, value);
    for (; count % 8; count--)
        assign(bits, first + count - 1, value);
    if (count)
        memset(bits + first / 8, value ? 0xff : 0, count / 8);
}

void vb_bits_copy(uint8_t *to, size_t to_first, const uint8_t *from, size_t from_first,
                  size_t count)
{
    size_t done = 0;
    for (; done < count && (to_first + done) % 8; done++)
        assign(to, to_first + done, vb_bit_get(from, from_first + done));
    for (; count - done >= WINDOW; done += WINDOW) {
        uint64_t word = load_window(from, from_first + done, WINDOW);
        memcpy(to + (to_first + done) / 8, &word, WINDOW / 8);
    }
    for (; done < count; done++)
        assign(to, to_first + done, vb_bit_get(from, from_first + done));
}

/* The product gathers the lowest bit of each byte in its highest byte. */
void vb_bits_pack(uint8_t *to, const uint8_t *flags, size_t count)
{
    for (size_t done = 0; done < count; done += 8) {
        uint64_t word = 0;
        if (count - done >= sizeof word)
            memcpy(&word, flags + done, sizeof word);
        else
            memcpy(&word, flags + done, count - done);
        to[done / 8] = (uint8_t)(word * UINT64_C(0x0102040810204080) >> 56);
    }
}

size_t vb_bits_count(const uint8_t *bits, size_t first, size_t count)
{
    size_t total = 0;
    for (size_t done = 0; done < count; done += WINDOW) {
        uint64_t word = load_window(bits, first + done, VB_MIN(count - done, (size_t)WINDOW));
        total += (size_t)__builtin_popcountll(word);
    }
    return total;
}

size_t vb_bits_next(const uint8_t *bits, size_t from, size_t end)
{
    for (; from < end; from += WINDOW) {
        uint64_t word = load_window(bits, from, VB_MIN(end - from, (size_t)WINDOW));
        if (word)
            return from + (size_t)__builtin_ctzll(word);
    }
    return end;
}

size_t vb_bits_list(uint32_t *out, const uint8_t *bits, size_t first, size_t count)
{
    size_t found = 0;
    for (size_t done = 0; done < count; done += WINDOW) {
        uint64_t word = load_window(bits, first + done, VB_MIN(count - done, (size_t)WINDOW));
        for (; word; word &= word - 1)
            out[found++] = (uint32_t)(done + (size_t)__builtin_ctzll(word));
    }
    return found;
}
