/* One vector column of one snapshot, ready to be searched. All that is not particular to a query is
 * worked out once, here, so that a warm query parses nothing and makes no system call. */
#ifndef VB_VECTOR_VIEW_H
#define VB_VECTOR_VIEW_H

#include "iceberg/scan/select.h"
#include "vector/file_cache.h"
#include "vector/recent.h"
#include "vector/survey.h"

/* What a search asks for, as the caller gave it. */
typedef struct vb_view_key {
    const vb_metadata *metadata;
    const vb_snapshot *snapshot;
    const vb_schema *schema;
    const char *column; /* or NULL */
    const char *metric; /* or NULL */
    size_t dimension;   /* of the queries */
    bool is_exact;
} vb_view_key;

bool vb_view_key_equal(const vb_view_key *a, const vb_view_key *b);

/* A shared object, for any number of threads. */
typedef struct vb_view {
    vb_shared shared;
    vb_view_key key;
    const vb_plan *plan;
    vb_vector_definition definition; /* with the metric and the dimension of the search */
    vb_field plain_columns;          /* a struct of all but the vector columns */
    vb_survey survey;
    vb_cached_file *files;                           /* one for each of the plan's */
    _Atomic(const struct vb_live_rows *) *live_rows; /* likewise; NULL until first needed */
    vb_recent *scopes;
    bool is_remote;
} vb_view;

/* Retains `plan`, which is that of `key`. Takes over what `earlier` views of the table have read.
 */
vb_status vb_view_open(const vb_view **out, const vb_view_key *key, const vb_plan *plan,
                       vb_cache_budget *budget, const vb_view *const *earlier, size_t earlier_count,
                       vb_error *error);

/* The rows of a file that no delete has removed, which are worked out once. Borrows from `view`. */
vb_status vb_view_live_rows(vb_selection *out, const vb_view *view, size_t file, vb_error *error);

enum {
    VB_REMOTE_THREADS = 16, /* they wait on the network more than they compute */
};

/* The threads for work that reads the view's files. */
size_t vb_view_threads(const vb_view *view, const vb_run *run);

/* `run` with those threads, but for local files no more than `worthwhile`: each takes time to
 * start. */
vb_run vb_view_run(const vb_view *view, const vb_run *run, double worthwhile);

/* A row of a view, in one number whose order breaks ties between equal distances. */
enum {
    VB_ROW_BITS = 40,
};

static inline uint64_t vb_row_id(size_t file, int64_t row)
{
    return (uint64_t)file << VB_ROW_BITS | (uint64_t)row;
}

static inline size_t vb_row_id_file(uint64_t id)
{
    return id >> VB_ROW_BITS;
}

static inline int64_t vb_row_id_row(uint64_t id)
{
    return (int64_t)(id & ((UINT64_C(1) << VB_ROW_BITS) - 1));
}

#endif
