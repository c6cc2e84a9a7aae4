/* Changes a table's columns in the ways that leave its files readable. The stored JSON is edited,
 * so what is not known here survives. Columns are named by dotted paths, in which `element` and
 * `value` step into lists and maps. */
#ifndef VB_ICEBERG_MAINTAIN_SCHEMA_EDIT_H
#define VB_ICEBERG_MAINTAIN_SCHEMA_EDIT_H

#include "iceberg/spec/metadata.h"

typedef struct vb_schema_edit {
    vb_arena *arena;
    const vb_metadata *metadata;
    int format_version; /* raise it if the same commit does */
    int32_t last_id;
    json_t *json;
    vb_schema schema; /* as it now is; each change moves its fields */
} vb_schema_edit;

vb_status vb_schema_edit_begin(vb_schema_edit *edit, vb_arena *arena, const vb_metadata *metadata,
                               vb_error *error);

/* The field at `path` below `parent`, or NULL. */
const vb_field *vb_schema_edit_find(const vb_field *parent, vb_bytes path);

/* Adds an optional column of the type of `type`. */
vb_status vb_schema_edit_add(vb_schema_edit *edit, const char *path, const vb_field *type,
                             vb_error *error);

/* Adds, as optional, the columns and struct members of `incoming` that the table lacks. Names match
 * in any letter case. Those of unknown type, which hold only nulls, need format version 3. */
vb_status vb_schema_edit_add_missing(vb_schema_edit *edit, const vb_field *incoming,
                                     vb_error *error);

vb_status vb_schema_edit_drop(vb_schema_edit *edit, const char *path, vb_error *error);
vb_status vb_schema_edit_rename(vb_schema_edit *edit, const char *path, const char *name,
                                vb_error *error);

/* To a wider primitive type, or a list of one. */
vb_status vb_schema_edit_widen(vb_schema_edit *edit, const char *path, const vb_field *type,
                               vb_error *error);
vb_status vb_schema_edit_make_optional(vb_schema_edit *edit, const char *path, vb_error *error);

/* An empty `doc` removes it. */
vb_status vb_schema_edit_set_doc(vb_schema_edit *edit, const char *path, const char *doc,
                                 vb_error *error);

/* The value for rows written without the column; and for the earlier rows too, if this edit has
 * added it. Needs format version 3. */
vb_status vb_schema_edit_set_default(vb_schema_edit *edit, const char *path, const char *literal,
                                     vb_error *error);

/* Replaces the key. Its columns must be required already. */
vb_status vb_schema_edit_set_key(vb_schema_edit *edit, const char *const *paths, size_t count,
                                 vb_error *error);

/* Adds to the `changes` of the table's properties what keeps up those that name columns: its name
 * mapping, and the settings of single columns. */
vb_status vb_schema_edit_properties(const vb_schema_edit *edit, vb_properties *changes,
                                    vb_error *error);

/* Gives `edit->schema` its id, and appends the updates that make it current, if it differs. It must
 * keep what the table is sorted or partitioned by, and leave `spec`, the table's next, its names.
 */
vb_status vb_schema_edit_finish(vb_schema_edit *edit, json_t *updates,
                                const vb_partition_spec *spec, vb_error *error);

#endif
