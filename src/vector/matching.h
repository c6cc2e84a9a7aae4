/* The rows of a view's file that are live and match a filter. Where the filter's columns are kept
 * in memory, this reads nothing. */
#ifndef VB_VECTOR_MATCHING_H
#define VB_VECTOR_MATCHING_H

#include "iceberg/scan/select.h"
#include "vector/view.h"

/* As vb_select_rows. The selection may borrow from `view`. */
vb_status vb_match_rows(vb_selection *out, vb_arena *arena, const vb_view *view, size_t file,
                        const vb_expr *filter, vb_error *error);

#endif
