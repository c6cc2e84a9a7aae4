/* The rows of a view that a search may return: those that are live and match its filter. */
#ifndef VB_VECTOR_SCOPE_H
#define VB_VECTOR_SCOPE_H

#include "iceberg/scan/select.h"
#include "vector/view.h"

/* A shared object, which borrows from its view. */
typedef struct vb_scope {
    vb_shared shared;
    vb_bytes key;
    bool is_filtered;
    int64_t rows;
    vb_selection *files;      /* one for each of the view's */
    vb_ann_part *parts;       /* one for each segment; with no rows if it cannot be searched */
    VB_LIST(size_t) unserved; /* the files that have rows in scope, but in no part */
} vb_scope;

/* One that the view has kept, retained; or NULL. `key` is whatever determines the filter. */
const vb_scope *vb_scope_find(const vb_view *view, vb_bytes key);

/* Makes one for the caller to release, which the view keeps for a while. `filter` may be NULL. */
vb_status vb_scope_open(const vb_scope **out, const vb_view *view, vb_bytes key,
                        const vb_expr *filter, const vb_run *run, vb_error *error);

static inline bool vb_scope_holds(const vb_scope *scope, size_t file, int64_t row)
{
    const vb_selection *selection = &scope->files[file];
    return selection->bits ? vb_bit_get(selection->bits, (size_t)row) : selection->count != 0;
}

#endif
