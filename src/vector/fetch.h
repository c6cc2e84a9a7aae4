/* Reads the columns of the rows that a search found. */
#ifndef VB_VECTOR_FETCH_H
#define VB_VECTOR_FETCH_H

#include "ann/exact.h"
#include "vector/view.h"

/* Copies `field` of each row into `arena`. It is a column of the view's schema, or one that leaves
 * out members of its structs, and `out` borrows it. */
vb_status vb_fetch_column(vb_column *out, vb_arena *arena, const vb_view *view,
                          const vb_field *field, const vb_neighbour *rows, size_t count,
                          vb_error *error);

/* Reads the pages of all `columns`, a struct of such fields, side by side, so that the fetches that
 * follow wait for no object store. Only worth it, and only done, for a few rows. */
vb_status vb_fetch_ahead(const vb_view *view, const vb_field *columns, const vb_neighbour *rows,
                         size_t count, vb_error *error);

#endif
