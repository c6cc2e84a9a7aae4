/* Untrusted text, made safe to show. */
#ifndef VB_COLUMN_UTF8_H
#define VB_COLUMN_UTF8_H

#include "base/utf8.h"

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
