/* How a search reaches each row in its scope: through a segment, or by a scan. */
#ifndef VB_VECTOR_ROUTE_H
#define VB_VECTOR_ROUTE_H

#include "vector/question.h"

/* The segments under one model, which are searched together. */
typedef struct vb_probe {
    const vb_model *model;
    vb_ann_query query;
    VB_LIST(vb_ann_part) parts;
    VB_LIST(size_t) segments; /* of the survey, one for each part */
} vb_probe;

typedef struct vb_scanned_file {
    size_t file;
    const char *cause;
} vb_scanned_file;

typedef VB_LIST(vb_scanned_file) vb_scanned_files;

typedef struct vb_route {
    VB_LIST(vb_probe) probes;
    vb_scanned_files scans;
    size_t fallbacks; /* the first scans, which are for want of an index rather than by choice */
    bool has_index;   /* some of the rows could be reached through one */
} vb_route;

/* `failures` has, for each segment, why this search cannot use it after all, or NULL. */
vb_status vb_route_plan(vb_route *out, vb_arena *arena, const vb_question *question,
                        const char *const *failures, vb_error *error);

typedef VB_LIST(const char *) vb_reasons;

/* One line for each cause, such as `3 files: not indexed yet`. Borrows nothing. */
vb_status vb_reasons_of(vb_reasons *out, vb_arena *arena, const vb_scanned_files *scans,
                        vb_error *error);

#endif
