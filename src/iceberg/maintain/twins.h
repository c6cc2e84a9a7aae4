/* Notices that a table has a second entry in a catalog, as after it was registered again. Each
 * entry then commits by itself, and neither knows which files the other needs. */
#ifndef VB_ICEBERG_MAINTAIN_TWINS_H
#define VB_ICEBERG_MAINTAIN_TWINS_H

#include "iceberg/catalog/catalog.h"
#include "iceberg/maintain/garbage.h"

/* Gives the other name that the table has in its own catalog, or NULL. Uses only what never changes
 * in `table`. */
vb_status vb_twin_find(const char **out, vb_arena *arena, const vb_iceberg_table *table,
                       const vb_metadata *own, const vb_run *run, vb_error *error);

/* Gives a metadata file among those of `garbage` that seems to be the commit of an entry in any
 * catalog but this one, or NULL. One that builds on `own` itself counts only if it is older than
 * `cutoff_ms`, as a running writer's looks the same. */
vb_status vb_twin_find_commit(const char **out, const vb_garbage *garbage, const vb_metadata *own,
                              int64_t cutoff_ms, vb_error *error);

#endif
