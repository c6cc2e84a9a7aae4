#include "column/utf8.h"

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
    while (at < text.size && used + VB_MAX_CHARACTER_SIZE + sizeof "..." <= sizeof excerpt.text) {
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
