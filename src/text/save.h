/* Rows into files of any output format. */
#ifndef VB_TEXT_SAVE_H
#define VB_TEXT_SAVE_H

#include <vecberg/files.h>

#include "column/batch.h"

/* Reads `rows` to its end, without closing it. `run` may be NULL. */
vb_status vb_save_to_stream(FILE *out, vb_stream *rows, vb_format format, const vb_run *run,
                            vb_error *error);

/* The same, into a file that appears whole or not at all. */
vb_status vb_save_to_path(const char *path, vb_stream *rows, vb_format format, const vb_run *run,
                          vb_error *error);

#endif
