/* Changes how a table's new files are partitioned. Earlier files keep their spec. */
#ifndef VB_ICEBERG_MAINTAIN_SPEC_EDIT_H
#define VB_ICEBERG_MAINTAIN_SPEC_EDIT_H

#include <vecberg/common.h>

#include "iceberg/maintain/schema_edit.h"

/* The table's spec without the fields `removed`, each given by its name or as it is typed, and with
 * those `added`. Columns are sought in the edited schema. */
vb_status vb_spec_evolve(vb_partition_spec *out, const vb_schema_edit *edit, vb_names removed,
                         vb_names added, vb_error *error);

/* Appends the updates that make `spec` the table's, if it is not. */
vb_status vb_updates_add_spec(json_t *updates, const vb_metadata *metadata,
                              const vb_partition_spec *spec, vb_error *error);

#endif
