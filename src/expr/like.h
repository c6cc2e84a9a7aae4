/* The patterns of LIKE. Compiled, a pattern is its literal text, with the wildcards as two bytes
 * that UTF-8 never uses. */
#ifndef VB_EXPR_LIKE_H
#define VB_EXPR_LIKE_H

#include "base/arena.h"

enum {
    VB_LIKE_ONE = 0xfe, /* any one character */
    VB_LIKE_ANY = 0xff, /* any run of them */
};

/* Both texts are UTF-8. `escape` is one character, or empty. */
vb_status vb_like_compile(vb_bytes *out, vb_arena *arena, vb_bytes pattern, vb_bytes escape,
                          vb_error *error);

/* The text before the first wildcard. */
vb_bytes vb_like_prefix(vb_bytes pattern);

bool vb_like_matches(vb_bytes pattern, vb_bytes text);

#endif
