/* The rows that a search found, as its caller gets them. */
#ifndef VB_API_HITS_H
#define VB_API_HITS_H

#include <vecberg/search.h>

#include "column/batch.h"
#include "vector/search.h"

/* It lives in the arena of its own batch. */
struct vb_hits {
    vb_batch *batch;
    vb_field schema;
    vb_hits_info info;
};

extern const vb_field vb_distance_field;

/* All but the row count. The reasons live in `arena`. */
vb_status vb_hits_info_of(vb_hits_info *out, vb_arena *arena, const vb_view *view,
                          const vb_route *route, vb_error *error);

/* Fetches `columns`, a struct of the view's fields, for the rows of `answer`. Adds `_distance` and,
 * if the queries are to be numbered, `_query`. Moves the answer's neighbours together. */
vb_status vb_hits_new(vb_hits **out, const vb_question *question, vb_answer *answer,
                      const vb_field *columns, bool numbers_queries, vb_error *error);

/* The rows, shared and not copied. */
vb_status vb_hits_stream(vb_stream **out, const vb_hits *hits, vb_error *error);

#endif
