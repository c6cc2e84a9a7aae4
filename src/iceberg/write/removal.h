/* The rows that a commit takes out of files, and the files that make it so. */
#ifndef VB_ICEBERG_WRITE_REMOVAL_H
#define VB_ICEBERG_WRITE_REMOVAL_H

#include "base/map.h"
#include "iceberg/write/picks.h"

typedef struct vb_removal {
    vb_pick remaining; /* the live rows that stay */
    bool rewrites;     /* they move to new files; otherwise a delete file names the others */
    bool is_written;
    vb_data_files written;
} vb_removal;

/* All zero is empty. */
typedef struct vb_removals {
    vb_map by_path; /* of vb_removal */
} vb_removals;

/* NULL if no row leaves that file. */
const vb_removal *vb_removals_find(const vb_removals *removals, const vb_data_file *file);

/* Takes out `rows`, which are live and not taken out yet. The file is rewritten if any of the calls
 * for it says so. */
vb_status vb_removals_add(vb_removals *removals, vb_arena *arena, const vb_plan *plan,
                          const vb_pick *rows, bool rewrites, vb_error *error);

/* Takes over what `earlier`, made on another snapshot, has written and is still right. */
void vb_removals_reuse(vb_removals *removals, const vb_removals *earlier);

/* Writes the files that are still missing, in `arena`, and appends them to `written`. */
vb_status vb_removals_write(vb_removals *removals, vb_data_files *written, vb_arena *arena,
                            const vb_plan *plan, const vb_data_writer_options *options,
                            vb_error *error);

/* Whether the data file itself leaves the table. */
bool vb_removal_drops_file(const vb_removal *removal);

/* Appends the files that the commit adds, and the committed files that it removes. */
vb_status vb_removals_list(vb_data_files *added, vb_data_files *removed, vb_arena *arena,
                           const vb_removals *removals, vb_error *error);

#endif
