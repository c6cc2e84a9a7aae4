/* Compares names as people type them. */
#ifndef VB_BASE_SPELLING_H
#define VB_BASE_SPELLING_H

#include "base/bytes.h"

static inline uint8_t vb_fold_case(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte;
}

/* Whether two names are equal but for the case of ASCII letters. */
static inline bool vb_name_matches(vb_bytes a, vb_bytes b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (vb_fold_case(a.data[i]) != vb_fold_case(b.data[i]))
            return false;
    return true;
}

/* Finds the known name that was probably meant. Start with only `typed` set. */
typedef struct vb_spelling {
    vb_bytes typed;
    const char *nearest; /* NULL if none is near */
    size_t distance;
} vb_spelling;

/* True if `known` is the nearest so far. */
bool vb_spelling_offer(vb_spelling *spelling, const char *known);

#endif
