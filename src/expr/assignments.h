/* The SET list of an update, such as `units = units + :n, note = NULL`. Like an expression, it is
 * immutable and borrows only from its schema. */
#ifndef VB_EXPR_ASSIGNMENTS_H
#define VB_EXPR_ASSIGNMENTS_H

#include "expr/expr.h"

typedef struct vb_assignments vb_assignments;

vb_status vb_assignments_compile(const vb_assignments **out, vb_arena *arena, const char *text,
                                 vb_params params, const vb_field *schema, vb_error *error);

/* Adds the ids of the fields that it reads, and of those that it sets. Either may be NULL. */
vb_status vb_assignments_add_field_ids(vb_field_ids *read, vb_field_ids *set, vb_arena *arena,
                                       const vb_assignments *assignments, vb_error *error);

/* `rows` with the assigned fields replaced; all values are computed from the old ones. Other
 * columns are borrowed. A result that overflows or does not fit its field is VB_INVALID_INPUT. */
vb_status vb_assignments_apply(vb_column *out, vb_arena *arena, const vb_assignments *assignments,
                               const vb_column *rows, vb_error *error);

#endif
