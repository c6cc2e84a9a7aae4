/* Queries as they come in a request. This is on the path of every search over HTTP. */
#ifndef VB_INGEST_JSON_VECTORS_H
#define VB_INGEST_JSON_VECTORS_H

#include <vecberg/files.h>

#include "base/bytes.h"

/* As vb_parse_vectors. */
vb_status vb_json_vectors_parse(vb_matrix *out, vb_bytes json, vb_error *error);

#endif
