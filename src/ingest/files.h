/* The rows of a user's files, as one stream. */
#ifndef VB_INGEST_FILES_H
#define VB_INGEST_FILES_H

#include <vecberg/files.h>

#include "column/batch.h"

/* Borrows nothing. The stream has `locate`. */
vb_status vb_files_open(vb_stream **out, const vb_input_options *options, vb_error *error);

/* vb_read_vectors. */
vb_status vb_files_read_vectors(vb_matrix *out, const char *path, vb_error *error);

#endif
