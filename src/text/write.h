/* Rows and reports, written for people and for other programs. */
#ifndef VB_TEXT_WRITE_H
#define VB_TEXT_WRITE_H

#include <vecberg/files.h>

#include "column/batch.h"

/* Reads `rows` to its end, without closing it. */
vb_status vb_text_write_rows(FILE *out, vb_stream *rows, vb_format format, vb_error *error);

vb_status vb_text_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                               vb_error *error);

/* Writes through to the system. */
vb_status vb_text_put(FILE *out, vb_bytes bytes, vb_error *error);

/* Puts `text` and empties it. */
vb_status vb_text_flush(FILE *out, vb_buffer *text, vb_error *error);

#endif
