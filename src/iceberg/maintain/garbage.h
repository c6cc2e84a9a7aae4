/* Finds the files that a table no longer needs. Whatever cannot be read
 * stops the search.
 *
 * A path has many spellings: `file:/p` and `/p`, `s3a:` and `s3:`, links, mounts. Engines give
 * their files unique names, so a file is kept if any reachable file has its name, in whatever
 * folder. At worst that spares a dead namesake. */
#ifndef VB_ICEBERG_MAINTAIN_GARBAGE_H
#define VB_ICEBERG_MAINTAIN_GARBAGE_H

#include "base/map.h"
#include "iceberg/spec/metadata.h"

#include <vecberg/run.h>

/* Set the first three members. Sizes and times are known only for files that were listed. */
typedef struct vb_garbage {
    vb_arena *arena;
    vb_io *io;
    const vb_run *run;
    VB_LIST(vb_file_info) files;
    vb_map paths; /* of all that were added, in one spelling */
    vb_map names; /* of the same; 1 for those to be spared */
} vb_garbage;

/* Each is a vb_list_fn over a vb_garbage. Sparing takes effect in vb_garbage_settle. */
vb_status vb_garbage_add(void *garbage, const vb_file_info *file, vb_error *error);
vb_status vb_garbage_spare(void *garbage, const vb_file_info *file, vb_error *error);

/* Takes the spared files out of `files`, and sorts the rest by path. */
void vb_garbage_settle(vb_garbage *garbage);

/* Adds the files below the table's data and metadata folders, if those are within its location, but
 * for hidden paths: those with a part that starts with `_` or `.`. */
vb_status vb_garbage_add_listed(vb_garbage *garbage, const vb_metadata *metadata, vb_error *error);

/* Adds all that `metadata` reaches within the table's own folders. */
vb_status vb_garbage_add_reached(vb_garbage *garbage, const vb_metadata *metadata, vb_error *error);

/* Spares all that `metadata` reaches, and the version hint. */
vb_status vb_garbage_spare_reached(vb_garbage *garbage, const vb_metadata *metadata,
                                   vb_error *error);

/* Adds what, within the table's own folders, only the snapshots that `after` lacks have reached. */
vb_status vb_garbage_add_expired(vb_garbage *garbage, const vb_metadata *before,
                                 const vb_metadata *after, vb_error *error);

/* Deletes the files that were last changed before `cutoff_ms`. */
vb_status vb_garbage_delete(const vb_garbage *garbage, int64_t cutoff_ms, vb_error *error);

#endif
