/* The root of a snapshot's indexes: a small Puffin file that lists their models and segments. */
#ifndef VB_VECTOR_ROOT_H
#define VB_VECTOR_ROOT_H

#include "vector/store.h"

typedef struct vb_model_entry {
    const char *type; /* of the blob, which names the algorithm; NULL if there is no model */
    int version;
    vb_blob_ref blob;
    int64_t trained_rows;
} vb_model_entry;

typedef struct vb_segment_entry {
    vb_model_entry model;
    vb_blob_ref file_list;
    VB_LIST(vb_blob_ref) shards; /* which, end to end, are the algorithm's segment */
    int64_t rows;                /* of all its files */
    int64_t vectors;             /* the rows that had a usable vector */
    double drift;
    const char *partition; /* of all its files, in an index by partition; else NULL */
    const char *stale;     /* why searches do not use it, or NULL */
    /* What it served when the root was written. Other engines may have removed files since. */
    int64_t served_files;
    int64_t served_rows;
} vb_segment_entry;

typedef VB_LIST(vb_segment_entry) vb_segment_entries;

typedef struct vb_index_entry {
    int32_t field_id;
    const char *generation;
    vb_model_entry model; /* for new segments */
    vb_segment_entries segments;
} vb_index_entry;

typedef VB_LIST(vb_index_entry) vb_root;

static inline const char *vb_segment_name(const vb_segment_entry *segment)
{
    return segment->file_list.file;
}

static inline bool vb_model_is(const vb_model_entry *a, const vb_model_entry *b)
{
    return a->type && b->type && strcmp(a->blob.file, b->blob.file) == 0;
}

/* A later format is VB_UNSUPPORTED. */
vb_status vb_root_load(vb_root *out, vb_arena *arena, const vb_index_store *store, const char *name,
                       vb_error *error);

/* The index of that field and generation, or NULL. */
const vb_index_entry *vb_root_find(const vb_root *root, int32_t field_id, const char *generation);

vb_status vb_roots_differ(bool *out, const vb_root *a, const vb_root *b, vb_error *error);

/* Writes a root as a new file, reads it back, and gives its name. */
vb_status vb_root_store(const char **name, vb_new_files *files, const vb_root *root,
                        int64_t snapshot_id, int64_t sequence_number, vb_error *error);

#endif
