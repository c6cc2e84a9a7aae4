/* Finds the nearest rows. A segment that fails in mid-search has its files scanned instead. */
#ifndef VB_VECTOR_SEARCH_H
#define VB_VECTOR_SEARCH_H

#include "vector/route.h"

/* Lives in the `call` arena of the workspace. */
typedef struct vb_answer {
    vb_nearest nearest;
    vb_route route;
    vb_search_work effort;
} vb_answer;

/* Refuses queries that have no distance to anything, and names the first. */
vb_status vb_queries_check(const float *queries, size_t count, const vb_view *view,
                           vb_error *error);

vb_status vb_search(vb_answer *out, vb_workspace *workspace, const vb_question *question,
                    vb_error *error);

#endif
