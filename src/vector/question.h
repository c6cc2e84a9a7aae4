/* A search as this layer takes it, and what it finds. */
#ifndef VB_VECTOR_QUESTION_H
#define VB_VECTOR_QUESTION_H

#include "ann/exact.h"
#include "vector/scope.h"
#include "vector/searcher.h"

typedef struct vb_question {
    vb_searcher *searcher;
    const vb_view *view;
    const vb_scope *scope;
    const float *queries; /* usable under the view's metric */
    size_t query_count;
    size_t k;
    double recall;
    double max_distance; /* or infinity */
    bool refuses_fallback;
    bool is_timed;
    const vb_run *run;
} vb_question;

/* The nearest rows so far: up to `k` for each query, in order, named by vb_row_id. */
typedef struct vb_nearest {
    vb_neighbour *neighbours;
    size_t *counts;
    size_t k;
} vb_nearest;

/* Summed over queries and threads. Times are taken only on request. */
typedef struct vb_search_work {
    int64_t cells_probed;
    int64_t codes_scanned;
    int64_t rows_refined;
    int64_t rows_verified;
    int64_t probe_ns;
    int64_t verify_ns;
    int64_t scan_ns;
} vb_search_work;

#endif
