#ifndef VB_COLUMN_UTF8_H
#define VB_COLUMN_UTF8_H

#include "base/buffer.h"

/* The size of the character at the start of `text`; 0 if there is none or it is malformed. */
size_t vb_utf8_decode(uint32_t *out, vb_bytes text);

void vb_utf8_append(vb_buffer *out, uint32_t character);

bool vb_utf8_is_valid(vb_bytes text);

/* The same for each of `count` strings that lie end to end in `text`, from those offsets. */
bool vb_utf8_all_valid(vb_bytes text, const int32_t *offsets, size_t count);

enum {
    VB_EXCERPT_SIZE = 64
};

typedef struct vb_excerpt {
    char text[VB_EXCERPT_SIZE];
} vb_excerpt;

/* The start of untrusted `text`, fit for a message: `?` stands for what cannot be printed. */
vb_excerpt vb_excerpt_of(vb_bytes text);

/* Whether a terminal would act on the character, or reorder text for it, rather than show it. */
bool vb_character_is_control(uint32_t character);

#endif
