#ifndef VB_BASE_UTF8_H
#define VB_BASE_UTF8_H

#include "base/buffer.h"

enum {
    VB_MAX_CHARACTER_SIZE = 4,
};

/* The size of the character at the start of `text`; 0 if there is none or it is malformed. */
size_t vb_utf8_decode(uint32_t *out, vb_bytes text);

/* Gives the number of bytes written. */
size_t vb_utf8_encode(uint8_t *out, uint32_t character);

void vb_utf8_append(vb_buffer *out, uint32_t character);

bool vb_utf8_is_valid(vb_bytes text);

/* The same for each of `count` strings that lie end to end in `text`, from those offsets. */
bool vb_utf8_all_valid(vb_bytes text, const int32_t *offsets, size_t count);

#endif
