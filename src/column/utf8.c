#include "column/utf8.h"

enum {
    MAX_CHARACTER_SIZE = 4
};

/* By the size of its encoding, the least character and the marker bits of its first byte. */
static const uint32_t least_character[] = {0, 0, 0x80, 0x800, 0x10000};
static const uint8_t first_marker[] = {0, 0, 0xc0, 0xe0, 0xf0};

size_t vb_utf8_decode(uint32_t *out, vb_bytes text)
{
    if (text.size == 0)
        return 0;
    uint32_t character = *out = text.data[0];
    if (character < 0x80)
        return 1;
    size_t size = 2U + (character >= first_marker[3]) + (character >= first_marker[4]);
    if (character < first_marker[2] || size > text.size)
        return 0;
    character -= first_marker[size];
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        character = character << 6 | (text.data[i] & 0x3fU);
    }
    *out = character;
    bool surrogate = character >= 0xd800 && character <= 0xdfff;
    return character < least_character[size] || character > 0x10ffff || surrogate ? 0 : size;
}

void vb_utf8_append(vb_buffer *out, uint32_t character)
{
    size_t size = MAX_CHARACTER_SIZE;
    while (character < least_character[size])
        size--;
    vb_buffer_append_u8(out, (uint8_t)(first_marker[size] | character >> (6 * (size - 1))));
    while (--size)
        vb_buffer_append_u8(out, 0x80 | ((character >> (6 * (size - 1))) & 0x3f));
}

/* The first byte from `at` on that is not ASCII, or the end. Takes eight at a time, the last of
 * them overlapping. */
static inline size_t skip_ascii(vb_bytes text, size_t at)
{
    const uint64_t high_bits = 0x8080808080808080U;
    uint64_t word = 0;
    for (; text.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if (word & high_bits)
            return at + (size_t)__builtin_ctzll(word & high_bits) / 8;
    }
    if (text.size >= sizeof word) {
        memcpy(&word, text.data + text.size - sizeof word, sizeof word);
        if (!(word & high_bits))
            return text.size;
    }
    while (at < text.size && text.data[at] < 0x80)
        at++;
    return at;
}

bool vb_utf8_is_valid(vb_bytes text)
{
    for (size_t at = skip_ascii(text, 0); at < text.size;) {
        uint32_t character = 0;
        size_t size = vb_utf8_decode(&character, vb_bytes_of(text.data + at, text.size - at));
        if (size == 0)
            return false;
        at += size;
        if (at < text.size && text.data[at] < 0x80)
            at = skip_ascii(text, at);
    }
    return true;
}

bool vb_utf8_all_valid(vb_bytes text, const int32_t *offsets, size_t count)
{
    uint8_t all_bits = 0;
    for (size_t i = 0; i < text.size; i++)
        all_bits |= text.data[i];
    if (all_bits < 0x80)
        return true;
    for (size_t i = 0; i < count && (size_t)offsets[i] < text.size; i++) {
        if ((text.data[offsets[i]] & 0xc0) == 0x80)
            return false;
    }
    return vb_utf8_is_valid(text);
}

bool vb_character_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

vb_excerpt vb_excerpt_of(vb_bytes text)
{
    vb_excerpt excerpt = {{0}};
    size_t at = 0;
    size_t used = 0;
    while (at < text.size && used + MAX_CHARACTER_SIZE + sizeof "..." <= sizeof excerpt.text) {
        uint32_t character = 0;
        size_t size = vb_utf8_decode(&character, vb_bytes_of(text.data + at, text.size - at));
        if (size && !vb_character_is_control(character)) {
            memcpy(excerpt.text + used, text.data + at, size);
            used += size;
        } else {
            excerpt.text[used++] = '?';
        }
        at += size ? size : 1;
    }
    if (at < text.size)
        memcpy(excerpt.text + used, "...", sizeof "...");
    return excerpt;
}
