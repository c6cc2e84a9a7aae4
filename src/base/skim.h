/* Walks JSON text in place, without building a tree. That is many times faster where the shape is
 * known or most of the text is only carried along, as a table's history is.
 * A fault is remembered and ends every loop, so a caller reads freely and checks once. */
#ifndef VB_BASE_SKIM_H
#define VB_BASE_SKIM_H

#include "base/bytes.h"
#include "base/error.h"

enum {
    VB_MAX_JSON_DEPTH = 512,
};

typedef struct vb_skim {
    vb_bytes text;
    size_t position;
    const char *expected; /* what was missing at `position`; NULL while all is well */
} vb_skim;

/* Each steps to the next entry, whose value must then be read, or past the end, giving false. A
 * null has no entries. `index` starts at 0, and counts them. `name` has no quotes and is not
 * unescaped. */
bool vb_skim_member(vb_skim *skim, size_t *index, vb_bytes *name);
bool vb_skim_element(vb_skim *skim, size_t *index);

/* Records that `expected` is missing here, unless there has been a fault. Returns false. */
bool vb_skim_fail(vb_skim *skim, const char *expected);

/* The byte that the next value starts with, within `depth` others; 0 at the end or after a fault.
 */
uint8_t vb_skim_start(vb_skim *skim, int depth);

/* Passes any value and gives its text. */
vb_bytes vb_skim_value(vb_skim *skim);

/* Passes `text` if it comes next. */
bool vb_skim_exact(vb_skim *skim, vb_bytes text);

/* A null gives `fallback`. */
int64_t vb_skim_integer(vb_skim *skim, int64_t fallback);

/* Fails unless all was well and nothing is left. */
vb_status vb_skim_finish(vb_skim *skim, vb_error *error);

/* Writes what the text of a string stands for, or any other value's own text, and a terminator:
 * at most one byte more than `value` has. Gives the next free byte; NULL for a bad escape, a
 * control character or bytes that are not UTF-8. */
char *vb_skim_unquote(char *out, vb_bytes value);

static inline bool vb_skim_is(vb_bytes name, const char *text)
{
    return vb_bytes_equal(name, vb_bytes_of_text(text));
}

#endif
