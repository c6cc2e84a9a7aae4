/* Passes over the vectors of data files, for training and for encoding. */
#ifndef VB_VECTOR_VECTOR_PASS_H
#define VB_VECTOR_VECTOR_PASS_H

#include "ann/algorithm.h"
#include "vector/file_cache.h"

typedef struct vb_vector_pass {
    const vb_plan *plan;
    const vb_vector_definition *definition;
    const vb_planned_file *const *files;
    size_t file_count;
    const vb_run *run;
    const char *stage; /* for reports of progress */
    double share;      /* of the rows, drawn evenly and alike in every pass; 0: all */
    /* Both are called in the order of the rows, on the caller's thread. `vectors` are usable. */
    vb_status (*visit)(void *context, const vb_vectors *vectors, int64_t first_row,
                       vb_error *error);
    vb_status (*end_file)(void *context, const vb_cached_file *file,
                          vb_error *error); /* optional */
    void *context;
} vb_vector_pass;

/* Reads ahead with the run's threads, a few megabytes each. */
vb_status vb_vector_pass_run(const vb_vector_pass *pass, vb_error *error);

/* Draws up to `wanted` usable vectors from all files of `plan`, into `arena`. */
vb_status vb_vectors_sample(vb_ann_sample *out, vb_arena *arena, const vb_plan *plan,
                            const vb_vector_definition *definition, size_t wanted,
                            const vb_run *run, vb_error *error);

#endif
