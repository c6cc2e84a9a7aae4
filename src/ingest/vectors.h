#ifndef VB_INGEST_VECTORS_H
#define VB_INGEST_VECTORS_H

#include <vecberg/files.h>

/* vb_read_vectors. */
vb_status vb_vectors_read_file(vb_matrix *out, const char *path, vb_error *error);

#endif
