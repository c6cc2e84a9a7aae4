/* What a table's handle keeps between searches. Any number of threads may use it at once. */
#ifndef VB_VECTOR_SEARCHER_H
#define VB_VECTOR_SEARCHER_H

#include "vector/view.h"

typedef struct vb_searcher vb_searcher;

/* Retains `budget`. NULL if memory has run out. */
vb_searcher *vb_searcher_new(vb_cache_budget *budget);

/* Accepts NULL. */
void vb_searcher_release(vb_searcher *searcher);

/* A view that is open already, retained; or NULL. */
const vb_view *vb_searcher_find(vb_searcher *searcher, const vb_view_key *key);

/* Opens a view for the caller to release, and remembers it. */
vb_status vb_searcher_open(const vb_view **out, vb_searcher *searcher, const vb_view_key *key,
                           const vb_plan *plan, vb_error *error);

/* The memory of one thread's searching, which is used again so that a query allocates little. */
typedef struct vb_workspace {
    vb_arena call;  /* reset when the workspace is given back */
    vb_arena query; /* reset by its user */
    const vb_ann_algorithm *algorithm;
    vb_ann_scratch *scratch; /* of that algorithm */
    vb_arena scratch_arena;
    struct vb_workspace *next;
} vb_workspace;

/* NULL if memory has run out. */
vb_workspace *vb_workspace_take(vb_searcher *searcher);

/* Accepts NULL. */
void vb_workspace_give_back(vb_searcher *searcher, vb_workspace *workspace);

/* NULL if memory has run out. */
vb_ann_scratch *vb_workspace_scratch(vb_workspace *workspace, const vb_ann_algorithm *algorithm);

#endif
