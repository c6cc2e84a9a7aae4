/* Untrusted text, made safe for where it is going. */
#ifndef VB_COLUMN_ESCAPE_H
#define VB_COLUMN_ESCAPE_H

#include "base/buffer.h"

/* A quoted JSON string. Control characters are escaped, and bytes that are not UTF-8 replaced. */
void vb_escape_json(vb_buffer *out, vb_bytes text);

/* One line that a terminal only shows: control characters are spelled out, as `\n` or `\x1b`. */
void vb_escape_for_terminal(vb_buffer *out, vb_bytes text);

/* A CSV cell, quoted if need be. An apostrophe goes before what a spreadsheet would run. Tabs and
 * line ends stay; other control codes are spelled out. */
void vb_escape_csv(vb_buffer *out, vb_bytes text);

#endif
