/* The data files of a segment. Their rows are numbered on from file to file, and the segment's
 * codes name rows by those ordinals. */
#ifndef VB_VECTOR_FILE_LIST_H
#define VB_VECTOR_FILE_LIST_H

#include "iceberg/scan/plan.h"
#include "vector/definition.h"

#define VB_FILE_LIST_BLOB_TYPE "vecberg-index-files"

enum {
    VB_FILE_LIST_VERSION = 1,
    VB_MAX_SEGMENT_ROWS = INT32_MAX,
};

/* A path can be used again for other content, so it does not identify a file by itself. */
typedef struct vb_file_identity {
    const char *path;
    int64_t size;
    int64_t rows;
    int64_t snapshot_id; /* that added it */
} vb_file_identity;

static inline vb_file_identity vb_file_identity_of(const vb_data_file *data, int64_t snapshot_id)
{
    return (vb_file_identity){data->path, data->size, data->record_count, snapshot_id};
}

bool vb_file_identity_equal(const vb_file_identity *a, const vb_file_identity *b);

typedef struct vb_stored_page_map {
    int32_t field_id;
    vb_bytes bytes;
} vb_stored_page_map;

typedef struct vb_listed_file {
    vb_file_identity identity;
    uint32_t first_ordinal;
    int64_t skipped;                       /* rows whose vector is neither null nor usable */
    VB_LIST(vb_stored_page_map) page_maps; /* so that reading a row needs no footer */
} vb_listed_file;

typedef VB_LIST(vb_listed_file) vb_file_list;

/* One past the last ordinal. */
uint32_t vb_file_list_rows(const vb_file_list *list);

void vb_file_list_encode(vb_buffer *out, const vb_file_list *list, const char *table_uuid,
                         int32_t field_id);

/* Borrows from `bytes`. The list of another table or column is VB_CORRUPT. */
vb_status vb_file_list_decode(vb_file_list *out, vb_arena *arena, vb_bytes bytes,
                              const char *table_uuid, int32_t field_id, vb_error *error);

#endif
