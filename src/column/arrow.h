/* To and from the Arrow C Data and Stream interfaces. */
#ifndef VB_COLUMN_ARROW_H
#define VB_COLUMN_ARROW_H

#include <vecberg/arrow.h>

#include "column/batch.h"

/* Maps each Arrow type to the kind that holds its values unchanged: small and unsigned integers
 * and half floats widen; dictionaries, views, large and fixed-size layouts become their plain
 * kinds. Field ids come from `PARQUET:field_id`. Borrows nothing from `schema`. */
vb_status vb_arrow_import_schema(vb_field *out, vb_arena *arena, const struct ArrowSchema *schema,
                                 vb_error *error);

/* Takes `stream`, also on failure. Values are not copied where the layouts agree. Large arrays are
 * cut into batches of bounded size. A stream made by vb_arrow_export_stream is unwrapped, so it
 * keeps its `locate` and its statuses. */
vb_status vb_arrow_import_stream(vb_stream **out, struct ArrowArrayStream *stream, vb_error *error);

/* The caller releases `out`, which borrows nothing. */
vb_status vb_arrow_export_schema(struct ArrowSchema *out, const vb_field *field, vb_error *error);

/* Takes `stream`, also on failure. */
vb_status vb_arrow_export_stream(struct ArrowArrayStream *out, vb_stream *stream, vb_error *error);

/* Describes why a call on `stream` has returned `code`, which is not 0. A stream made by
 * vb_arrow_export_stream keeps its status. */
vb_status vb_arrow_stream_error(struct ArrowArrayStream *stream, int code, vb_error *error);

#endif
