/* What expiry, orphan removal and purging share: they join the garbage of `iceberg/` to that of the
 * index. */
#ifndef VB_API_CLEANUP_H
#define VB_API_CLEANUP_H

#include "api/handle.h"
#include "iceberg/maintain/garbage.h"
#include "vector/sweep.h"

/* A commit refuses files older than one day, so older orphans are no running writer's. */
#define VB_ORPHAN_AGE_MS (INT64_C(3) * 24 * 60 * 60 * 1000)

/* Refuses a table opened from its metadata file, which may be out of date. */
vb_status vb_cleanup_check_current(const vb_iceberg_table *table, vb_error *error);

/* Refuses a table that its catalog also has under another name. */
vb_status vb_cleanup_check_one_name(const vb_iceberg_table *table, const vb_metadata *metadata,
                                    const vb_run *run, vb_error *error);

/* Passes each index file that `metadata` does not reach to vb_garbage_add or vb_garbage_spare. */
vb_status vb_cleanup_visit_index(vb_garbage *garbage, const vb_metadata *metadata, vb_list_fn visit,
                                 vb_error *error);

/* An array of the paths. */
json_t *vb_cleanup_report(const vb_garbage *garbage);

/* A path as JSON, with `?` for bytes that are not UTF-8. */
json_t *vb_cleanup_report_path(const char *path);

/* Deletes the index files that nothing reaches and that are old enough, unless it is a dry run, and
 * gives them. With `gc.enabled` false, or another table or name in the same folders, there are
 * none. Not within a write. */
vb_status vb_cleanup_sweep_index(vb_index_files *out, vb_arena *arena, vb_table *table,
                                 bool dry_run, const vb_run *run, vb_error *error);

#endif
