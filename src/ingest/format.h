/* One file of rows, in whatever format it has. */
#ifndef VB_INGEST_FORMAT_H
#define VB_INGEST_FORMAT_H

#include <vecberg/files.h>

#include "column/batch.h"
#include "ingest/input.h"
#include "ingest/survey.h"

typedef struct vb_reading {
    vb_input_options options;   /* only `text` and `run` count */
    const vb_field *text_types; /* the columns whose types text need not reveal, or NULL */
    const char *vector_column;  /* what a file of nothing but vectors holds */
} vb_reading;

/* Notes the file's columns in `survey`. What it opens is released with `scratch`. */
vb_status vb_format_survey(vb_type_survey *survey, vb_arena *scratch, vb_input *input,
                           const vb_reading *reading, vb_error *error);

/* The file's rows in `schema`, which came from that survey, with `locate`. The stream closes with
 * `arena`, and borrows the other arguments. */
vb_status vb_format_stream(vb_stream **out, vb_arena *arena, vb_input *input,
                           const vb_field *schema, const vb_reading *reading, vb_error *error);

#endif
