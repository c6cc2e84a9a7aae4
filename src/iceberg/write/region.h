/* The rows that one scan is the base of: those that it returned, whatever has become of them, and
 * those that it would have returned had they existed. Rows are followed by their keys; without
 * keys, only by the scan's filter. */
#ifndef VB_ICEBERG_WRITE_REGION_H
#define VB_ICEBERG_WRITE_REGION_H

#include "iceberg/write/bases.h"
#include "iceberg/write/difference.h"

/* The rows of `returned`, and unless it `is_cut` those of `filter` that are not in `passed_over`.
 */
typedef struct vb_region {
    const vb_expr *filter;
    const vb_expr *returned;    /* NULL: none */
    const vb_expr *passed_over; /* NULL: none */
    bool is_cut;
    bool is_exact;   /* otherwise it may hold more rows than the scan read */
    bool is_by_keys; /* no change of a row can move it in or out */
} vb_region;

typedef struct vb_region_request {
    const vb_base *base;
    const vb_plan *scanned; /* all files of the snapshot that was read; NULL if that has expired */
    const vb_expr *within;  /* the region need be right only for these rows */
    vb_field_ids keys;
    const vb_run *run;
} vb_region_request;

/* Whether finding the region takes the scanned snapshot. If not, the request needs no plan. */
vb_status vb_region_needs_rows(bool *out, vb_arena *arena, const vb_region_request *request,
                               vb_error *error);

vb_status vb_region_find(vb_region *out, vb_arena *arena, const vb_region_request *request,
                         vb_error *error);

/* Leave in `side` only the rows inside, or outside, the region. */
vb_status vb_region_keep(vb_side *side, vb_arena *arena, const vb_region *region, const vb_run *run,
                         vb_error *error);
vb_status vb_region_drop(vb_side *side, vb_arena *arena, const vb_region *region, const vb_run *run,
                         vb_error *error);

#endif
