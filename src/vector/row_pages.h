/* Finds the pages of scattered rows. On an object store, those that are missing come in one wave.
 */
#ifndef VB_VECTOR_ROW_PAGES_H
#define VB_VECTOR_ROW_PAGES_H

#include "ann/exact.h"
#include "vector/view.h"

enum {
    /* Pages that the cache cannot keep are held until the caller is done with them, so it asks for
     * this many rows at a time. */
    VB_ROWS_AT_A_TIME = 128,
};

/* The page of `column` for each of up to VB_ROWS_AT_A_TIME rows. Some may live in `scratch`. With
 * `run`, large pages of vectors are decoded on its threads. */
vb_status vb_row_pages(const vb_column_page **out, vb_arena *scratch, const vb_view *view,
                       size_t column, const vb_neighbour *rows, size_t count, const vb_run *run,
                       vb_error *error);

#endif
