/* Models and segments, opened from their blobs. Both are shared objects (base/shared.h) that borrow
 * nothing, so one serves every snapshot that names it. */
#ifndef VB_VECTOR_SEGMENT_H
#define VB_VECTOR_SEGMENT_H

#include "ann/algorithm.h"
#include "base/shared.h"
#include "vector/cache_budget.h"
#include "vector/file_list.h"
#include "vector/root.h"

typedef struct vb_model {
    vb_shared shared;
    const char *name;
    const vb_ann_algorithm *algorithm;
    const vb_ann_model *ann;
} vb_model;

/* An unknown type or version is VB_UNSUPPORTED. One that does not fit `definition` is VB_CORRUPT.
 */
vb_status vb_model_open(const vb_model **out, const vb_index_store *store,
                        const vb_model_entry *entry, const vb_vector_definition *definition,
                        vb_error *error);

typedef struct vb_segment {
    vb_shared shared;
    const char *name;
    vb_file_list files;
    uint32_t
        *first_ordinals;   /* of the files, and one past the last: close together, for searching */
    const vb_model *model; /* NULL, as is `ann`, until its codes are opened */
    const vb_ann_segment *ann;
    vb_index_store store;
    VB_LIST(vb_blob_ref) shards;
    _Atomic int64_t no_budget;
} vb_segment;

/* Reads the list of files only. */
vb_status vb_segment_open(vb_segment **out, const vb_index_store *store,
                          const vb_segment_entry *entry, int32_t field_id, vb_error *error);

/* Before the segment is shared. Retains `model` and `budget`; if that is NULL, nothing that is read
 * stays in memory. */
vb_status vb_segment_open_codes(vb_segment *segment, const vb_model *model, vb_cache_budget *budget,
                                vb_error *error);

/* The position of the file that holds `ordinal`, or of the last file. */
static inline size_t vb_segment_file_of(const vb_segment *segment, uint32_t ordinal)
{
    size_t first = 0;
    for (size_t count = segment->files.count; count > 1; count -= count / 2)
        first += segment->first_ordinals[first + count / 2] <= ordinal ? count / 2 : 0;
    return first;
}

/* Reads and checks all of its codes. */
vb_status vb_segment_verify(const vb_segment *segment, const vb_run *run, vb_error *error);

#endif
