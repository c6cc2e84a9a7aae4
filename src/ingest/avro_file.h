#ifndef VB_INGEST_AVRO_FILE_H
#define VB_INGEST_AVRO_FILE_H

#include "column/batch.h"
#include "ingest/input.h"

/* The records of an Avro container, with `locate`. Borrows `input`. */
vb_status vb_avro_file_stream(vb_stream **out, vb_input *input, vb_error *error);

#endif
