/* Compares names as people type them. */
#ifndef VB_BASE_SPELLING_H
#define VB_BASE_SPELLING_H

#include "base/bytes.h"

/* Whether two names are equal but for the case of ASCII letters. */
bool vb_name_matches(vb_bytes a, vb_bytes b);

/* Finds the known name that was probably meant. Start with only `typed` set. */
typedef struct vb_spelling {
    vb_bytes typed;
    const char *nearest; /* NULL if none is near */
    size_t distance;
} vb_spelling;

/* True if `known` is the nearest so far. */
bool vb_spelling_offer(vb_spelling *spelling, const char *known);

#endif
