/* A snapshot's rows as a stream. */
#ifndef VB_ICEBERG_SCAN_SCAN_H
#define VB_ICEBERG_SCAN_SCAN_H

#include <vecberg/common.h>

#include "column/batch.h"
#include "iceberg/scan/plan.h"

/* A struct of the named columns, in the order given; of all columns if there are no names. A
 * dotted path gives the structs above it too. Borrows from `schema`. */
vb_status vb_projection_of_names(vb_field *out, vb_arena *arena, const vb_field *schema,
                                 vb_names names, vb_error *error);

/* The same for the fields with those ids, in the schema's order. With no ids it is empty. */
vb_status vb_projection_of_ids(vb_field *out, vb_arena *arena, const vb_field *schema,
                               const int32_t *ids, size_t count, vb_error *error);

typedef struct vb_scan_request {
    const vb_plan *plan;   /* which the stream retains */
    vb_names columns;      /* as for vb_projection_of_names */
    const vb_expr *filter; /* optional */
    bool limited;
    int64_t limit;
    const vb_run *run; /* optional; its progress is not used */
    /* Optional: the stream takes what this arena holds, also on failure. Put in it the filter, and
     * whatever keeps the plan's `io` alive. */
    vb_arena *keep;
} vb_scan_request;

/* The live, matching rows, in the plan's order. While none match, an empty batch comes every so
 * often, so that the reader can stop. */
vb_status vb_scan_open(vb_stream **out, const vb_scan_request *request, vb_error *error);

#endif
