/* Fits a writer's rows to a table's schema, with the defaults that it declares. */
#ifndef VB_ICEBERG_WRITE_INPUT_H
#define VB_ICEBERG_WRITE_INPUT_H

#include "column/batch.h"
#include "iceberg/spec/schema.h"

typedef enum vb_missing_columns {
    VB_MISSING_GET_DEFAULTS, /* their write default, else null */
    VB_MISSING_ARE_REFUSED,  /* for rows that replace others, whose values would be lost */
} vb_missing_columns;

/* As vb_stream_conform, which says the rest. `arena` must outlast the stream. */
vb_status vb_input_conform(vb_stream **out, vb_arena *arena, vb_stream *source,
                           const vb_schema *schema, vb_missing_columns missing, vb_error *error);

#endif
