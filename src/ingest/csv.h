/* CSV and TSV files with a header. */
#ifndef VB_INGEST_CSV_H
#define VB_INGEST_CSV_H

#include <vecberg/files.h>

#include "ingest/pieces.h"

/* Notes the columns in `survey`. Reads past the header only if some column's type is open. */
vb_status vb_csv_survey(vb_type_survey *survey, vb_text_file *file, const vb_input_options *options,
                        vb_error *error);

/* The rows in `schema`, which came from such a survey. Borrows its arguments. */
vb_status vb_csv_stream(vb_stream **out, vb_arena *arena, vb_text_file *file,
                        const vb_field *schema, const vb_input_options *options, vb_error *error);

#endif
