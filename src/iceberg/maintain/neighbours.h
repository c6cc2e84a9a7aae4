/* Notices another table in a table's folders, whose files would all look like orphans. That happens
 * when a table is renamed, or dropped without its files, and a new one takes its name. */
#ifndef VB_ICEBERG_MAINTAIN_NEIGHBOURS_H
#define VB_ICEBERG_MAINTAIN_NEIGHBOURS_H

#include "iceberg/catalog/catalog.h"
#include "iceberg/maintain/garbage.h"

typedef struct vb_other_table {
    const char *file; /* a metadata file of another table, or NULL */
    const char *name; /* of such a table in the catalog, or NULL */
} vb_other_table;

/* Looks among the files of `garbage`. The catalog's tables are loaded only if one is found. */
vb_status vb_other_table_find(vb_other_table *out, const vb_garbage *garbage,
                              vb_iceberg_catalog *catalog, const vb_metadata *own, vb_error *error);

#endif
