/* Pairs each row of one scope with its nearest rows in another, or in the same. */
#ifndef VB_VECTOR_JOIN_H
#define VB_VECTOR_JOIN_H

#include "vector/search.h"

typedef struct vb_join_request {
    const vb_view *left_view;
    const vb_scope *left_scope;
    vb_question right;     /* without queries. A `k` of SIZE_MAX finds all within the distance */
    bool is_same_table;    /* both sides number their rows alike, and no row matches itself */
    bool gives_pairs_once; /* a pair is given only from its earlier row */
    size_t part;           /* of the left rows, which are cut into equal runs */
    size_t part_count;
} vb_join_request;

/* Each left row has its pairs together, nearest first. */
typedef struct vb_pairs_found {
    VB_LIST(vb_neighbour) left;
    VB_LIST(vb_neighbour) right;
    bool is_end;
} vb_pairs_found;

typedef struct vb_join vb_join;

/* Borrows what `request` points to. NULL if memory has run out. */
vb_join *vb_join_new(vb_arena *arena, const vb_join_request *request);

/* Searches for some more left rows, which may find no pair, so that no call takes long. */
vb_status vb_join_next(vb_pairs_found *out, vb_arena *arena, vb_join *join, vb_error *error);

#endif
