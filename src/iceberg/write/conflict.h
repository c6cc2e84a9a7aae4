/* A write conflicts when the rows that it replaces differ between their base and the head, other
 * than by the handle's own commits. */
#ifndef VB_ICEBERG_WRITE_CONFLICT_H
#define VB_ICEBERG_WRITE_CONFLICT_H

#include "iceberg/write/bases.h"
#include "iceberg/write/picks.h"

/* What a write depends on. */
typedef struct vb_guard {
    const vb_expr *filter; /* the rows that it replaces */
    vb_base_list bases;    /* latest first: a row has the first that covers it, or none */
    vb_data_files files;   /* that hold the new rows */
    vb_field_ids keys;     /* the fields that name a row, if any do */
    bool by_keys;          /* `filter` matches the keys of the new rows */
    bool serializable;     /* otherwise rows that were only added since are no conflict */
} vb_guard;

/* Fails with VB_CONFLICT unless the write may go on `head`, a plan of all files. `written_for` is
 * the metadata that the guard's files were written for. */
vb_status vb_guard_check(const vb_guard *guard, const vb_plan *head, const vb_metadata *written_for,
                         vb_bases *handle, const vb_run *run, vb_error *error);

#endif
