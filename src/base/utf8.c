#include "base/utf8.h"

#include "base/arithmetic.h"

enum {
    LOOK_BACK = VB_MAX_CHARACTER_SIZE - 1,
    SHORT_TEXT = 32,
    BLOCK = 1024,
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

size_t vb_utf8_encode(uint8_t *out, uint32_t character)
{
    size_t size = VB_MAX_CHARACTER_SIZE;
    while (character < least_character[size])
        size--;
    out[0] = (uint8_t)(first_marker[size] | character >> (6 * (size - 1)));
    for (size_t i = 1; i < size; i++)
        out[i] = 0x80 | ((character >> (6 * (size - 1 - i))) & 0x3f);
    return size;
}

void vb_utf8_append(vb_buffer *out, uint32_t character)
{
    uint8_t bytes[VB_MAX_CHARACTER_SIZE];
    vb_buffer_append(out, bytes, vb_utf8_encode(bytes, character));
}

static uint8_t highest_byte(const uint8_t *text, size_t size)
{
    uint8_t highest = 0;
    for (size_t i = 0; i < size; i++)
        highest = VB_MAX(highest, text[i]);
    return highest;
}

/* Judges each of `size` bytes by the three before it, with no branch, so that the loop becomes
 * vector instructions. The ranges are those of table 3-7 of the Unicode standard. */
static bool may_follow(const uint8_t *before, size_t size)
{
    uint8_t bad = 0;
    for (size_t i = 0; i < size; i++) {
        const uint8_t last = before[i + 2];
        const uint8_t byte = before[i + 3];
        uint8_t must_continue = (last >= 0xc0) | (before[i + 1] >= 0xe0) | (before[i] >= 0xf0);
        bad |= must_continue ^ ((byte & 0xc0) == 0x80);
        bad |= (byte > 0xf4) | ((byte & 0xfe) == 0xc0);
        bad |= ((last == 0xe0) & (byte < 0xa0)) | ((last == 0xed) & (byte > 0x9f));
        bad |= ((last == 0xf0) & (byte < 0x90)) | ((last == 0xf4) & (byte > 0x8f));
    }
    return !bad;
}

/* The same where no character has more than two bytes, as in the scripts of Europe. */
static bool may_follow_in_pairs(const uint8_t *before, size_t size)
{
    uint8_t bad = 0;
    for (size_t i = LOOK_BACK; i < LOOK_BACK + size; i++)
        bad |=
            ((before[i - 1] >= 0xc0) ^ ((before[i] & 0xc0) == 0x80)) | ((before[i] & 0xfe) == 0xc0);
    return !bad;
}

static bool decodes_whole(vb_bytes text)
{
    uint32_t character = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        if (!(size = vb_utf8_decode(&character, vb_bytes_of(text.data + at, text.size - at))))
            return false;
    }
    return true;
}

bool vb_utf8_is_valid(vb_bytes text)
{
    if (text.size < SHORT_TEXT)
        return highest_byte(text.data, text.size) < 0x80 || decodes_whole(text);
    /* Both ends are judged as if there were ASCII beyond them. */
    uint8_t ends[2 * LOOK_BACK + 1] = {0};
    memcpy(ends + LOOK_BACK, text.data, LOOK_BACK);
    bool is_valid = may_follow(ends, LOOK_BACK);
    memcpy(ends + LOOK_BACK, text.data + text.size - LOOK_BACK, LOOK_BACK);
    is_valid &= may_follow(ends + LOOK_BACK, 1);
    for (size_t at = 0; is_valid && at + LOOK_BACK < text.size; at += BLOCK) {
        size_t size = VB_MIN(text.size - at - LOOK_BACK, (size_t)BLOCK);
        uint8_t highest = highest_byte(text.data + at, size + LOOK_BACK);
        if (highest >= 0x80)
            is_valid = (highest < 0xe0 ? may_follow_in_pairs : may_follow)(text.data + at, size);
    }
    return is_valid;
}

bool vb_utf8_all_valid(vb_bytes text, const int32_t *offsets, size_t count)
{
    if (highest_byte(text.data, text.size) < 0x80)
        return true;
    for (size_t i = 0; i < count && (size_t)offsets[i] < text.size; i++) {
        if ((text.data[offsets[i]] & 0xc0) == 0x80)
            return false;
    }
    return vb_utf8_is_valid(text);
}
