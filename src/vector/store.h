/* Where a table's index files lie, and how blobs in them are named, written and read. */
#ifndef VB_VECTOR_STORE_H
#define VB_VECTOR_STORE_H

#include <sys/types.h>

#include "iceberg/spec/metadata.h"
#include "puffin/writer.h"

#define VB_INDEX_LOCATION_PROPERTY "vector.index.location"
#define VB_INDEX_SHARD_SIZE_PROPERTY "vector.index.shard-size-bytes"
#define VB_INDEX_REPLICA_PROPERTY "vector.index.replica"

typedef struct vb_blob_ref {
    const char *file;   /* relative to the table's location, unless it lies elsewhere */
    uint64_t file_size; /* which saves asking an object store */
    uint64_t offset;
    uint64_t length;
    uint64_t checksum; /* 0 if the blob is read in parts that carry their own */
} vb_blob_ref;

typedef struct vb_index_store {
    vb_io *io;
    const char *table_uuid;
    const char *table_location;
    const char *folder;  /* of new files */
    const char *replica; /* a folder with copies of the files, or NULL */
    uint64_t shard_size;
} vb_index_store;

/* Borrows from `metadata`. */
vb_status vb_index_store_of(vb_index_store *out, vb_arena *arena, vb_io *io,
                            const vb_metadata *metadata, vb_error *error);

/* Borrows nothing but the `io`. */
vb_status vb_index_store_copy(vb_index_store *out, vb_arena *arena, const vb_index_store *store,
                              vb_error *error);

/* The folder unless a property names another; NULL if memory has run out. */
const char *vb_index_usual_folder(vb_arena *arena, const char *table_location);

/* The whole path of a file's name; NULL if memory has run out. */
const char *vb_index_store_path(vb_arena *arena, const vb_index_store *store, const char *file);

/* Calls `use` with the open file, and again with its replica if that fails. The error is that of
 * the first try. `size` is 0 if it is not known. */
typedef vb_status (*vb_index_file_fn)(void *context, vb_file *file, vb_error *error);
vb_status vb_index_store_use(const vb_index_store *store, const char *file, uint64_t size,
                             vb_index_file_fn use, void *context, vb_error *error);

/* Reads `size` bytes from `offset` within a blob. */
vb_status vb_blob_read(void *out, const vb_index_store *store, const vb_blob_ref *blob,
                       uint64_t offset, size_t size, vb_error *error);

/* Reads a whole blob and verifies its checksum. */
vb_status vb_blob_load(vb_bytes *out, vb_arena *arena, const vb_index_store *store,
                       const vb_blob_ref *blob, vb_error *error);

/* Whether trying again cannot mend a failure to read an index. */
static inline bool vb_blob_is_lost(vb_status status)
{
    return status == VB_NOT_FOUND || status == VB_CORRUPT;
}

/* Whether a failure ends the call, rather than only costing it a part of the index. */
static inline bool vb_failure_is_fatal(vb_status status)
{
    return status == VB_NO_MEMORY || status == VB_CANCELLED;
}

/* The index files that one job has written, which no snapshot names yet. */
typedef struct vb_new_files {
    const vb_index_store *store;
    vb_arena *arena;
    int64_t started_ms; /* a commit refuses files that are old enough to be taken for orphans */
    pid_t owner;        /* a forked child must not remove files that its parent is yet to commit */
    VB_LIST(const char *) paths;
} vb_new_files;

/* Borrows from `metadata`. Releasing `arena` removes the files, unless they are kept. */
vb_status vb_new_files_of(vb_new_files **out, vb_arena *arena, vb_io *io,
                          const vb_metadata *metadata, vb_error *error);

/* Starts a Puffin file, whose writer is released with `scratch`. */
vb_status vb_new_files_create(vb_puffin_writer **out, const char **name, vb_arena *scratch,
                              vb_new_files *files, vb_error *error);

void vb_new_files_keep(vb_new_files *files);
void vb_new_files_remove(vb_new_files *files);

#endif
