/* The rows of a user's files, as one stream. */
#ifndef VB_INGEST_FILES_H
#define VB_INGEST_FILES_H

#include <vecberg/files.h>

#include "column/batch.h"

/* `new_columns` stands for the options' `types` and `vector_columns`. Borrows nothing. The stream
 * has `locate`. */
vb_status vb_files_open(vb_stream **out, const vb_input_options *options,
                        const vb_field *new_columns, vb_error *error);

/* The same for a JSON array that is in memory, which the stream borrows. */
vb_status vb_files_open_json(vb_stream **out, vb_bytes json, const struct ArrowSchema *schema,
                             vb_error *error);

#endif
