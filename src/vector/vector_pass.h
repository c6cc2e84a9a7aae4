/* A pass over the vectors of data files: threads read spans, and the caller takes them in order. */
#ifndef VB_VECTOR_VECTOR_PASS_H
#define VB_VECTOR_VECTOR_PASS_H

#include "vector/file_cache.h"

typedef struct vb_pass_span {
    const vb_cached_file *file;
    size_t number; /* in the file */
    vb_page_run extent;
    int64_t position; /* of its first row among all of the pass */
    vb_arena arena;   /* empty at first, and kept until the span is taken */
    void *result;
} vb_pass_span;

typedef struct vb_vector_pass {
    const vb_plan *plan;
    const vb_vector_definition *definition;
    const vb_planned_file *const *files;
    size_t file_count;
    const vb_run *run;
    const char *stage; /* for reports of progress */
    size_t span_rows;  /* that a span should have, memory allowing */
    vb_status (*read)(void *context, vb_pass_span *span, size_t worker, vb_error *error);
    /* These two are called in the order of the rows, on the caller's thread. */
    vb_status (*take)(void *context, const vb_pass_span *span, vb_error *error);
    vb_status (*end_file)(void *context, const vb_cached_file *file,
                          vb_error *error); /* optional */
    void *context;
} vb_vector_pass;

/* Each of the run's threads reads a few megabytes ahead. */
vb_status vb_vector_pass_run(const vb_vector_pass *pass, vb_error *error);

#endif
