/* The top of a CSV file: how it is written, and what its columns are called. */
#ifndef VB_INGEST_CSV_HEADER_H
#define VB_INGEST_CSV_HEADER_H

#include <vecberg/files.h>

#include "ingest/csv_record.h"
#include "ingest/text_file.h"

typedef struct vb_csv_header {
    vb_csv_dialect dialect;
    vb_bytes *names; /* trimmed, and all different unless they are empty */
    size_t count;    /* up to the last that is not empty */
    size_t line;
} vb_csv_header;

/* Moves `file` past the header. */
vb_status vb_csv_read_header(vb_csv_header *out, vb_arena *arena, vb_text_file *file,
                             const vb_text_options *options, vb_error *error);

#endif
