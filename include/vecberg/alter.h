/* Changing what a table is, rather than its rows. Each call is one commit of metadata alone, made
 * on the table's latest version, to which it moves the handle. */
#ifndef VECBERG_ALTER_H
#define VECBERG_ALTER_H

#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The changes are made in the order of the members, so later ones use the new names. A column is a
 * dotted path, in which `element` and `value` step into lists and maps. A type is spelled as
 * vb_table_describe spells it. */
typedef struct vb_alter_options {
    vb_pairs set_properties; /* `format-version` upgrades the table */
    vb_names remove_properties;

    vb_names drop_columns;                   /* a vector column takes its index with it */
    vb_pairs rename_columns;                 /* a column and its new name */
    vb_pairs add_columns;                    /* a new, optional column and its type */
    const struct ArrowSchema *union_by_name; /* borrowed; adds the columns that the table lacks */
    /* Declares these lists of floats as vector columns, and adds those that do not exist. */
    const vb_vector_column *vectors;
    size_t vector_count;
    vb_pairs types; /* a column and a wider type */
    bool has_key;
    vb_names key; /* replaces the key; its columns must be required */
    vb_names make_optional;
    vb_pairs docs;
    /* Format version 3: a column and the literal for rows that are written without it. A column
     * that this call adds has it in the earlier rows too. */
    vb_pairs defaults;

    /* As in vb_create_options, or by a field's name. Earlier files stay as they are. */
    vb_names drop_partitions;
    vb_names add_partitions;
    vb_run run;
} vb_alter_options;

/* Makes all of the changes or none. If nothing would differ, nothing is committed. */
VB_API vb_status vb_table_alter(vb_table *table, const vb_alter_options *options, vb_error *error);

typedef enum vb_ref_kind {
    VB_BRANCH,
    VB_TAG,
} vb_ref_kind;

/* Ages are a number and a unit, which is one of ms, s, m, h, d and w: `30d`. Each limit that is
 * not set is left to the table's `history.expire.*` properties. */
typedef struct vb_ref_options {
    vb_read_at at;
    bool replace;                  /* moves an existing ref, which keeps its other limits */
    bool fast_forward;             /* moves a branch, but is VB_CONFLICT if it would lose commits */
    const char *max_ref_age;       /* expiry removes the ref once its snapshot is older */
    const char *max_snapshot_age;  /* of a branch: expiry keeps its younger snapshots */
    int64_t min_snapshots_to_keep; /* of a branch: and this many, however old */
} vb_ref_options;

/* `snapshot_id`, which may be NULL, is set to the ref's. `options` may be NULL. */
VB_API vb_status vb_table_create_ref(int64_t *snapshot_id, vb_table *table, vb_ref_kind kind,
                                     const char *name, const vb_ref_options *options,
                                     vb_error *error);

/* Its snapshots stay until they expire. */
VB_API vb_status vb_table_remove_ref(vb_table *table, vb_ref_kind kind, const char *name,
                                     vb_error *error);

/* A JSON array of the branches and tags, by name: name, type ("branch" or "tag"), snapshot_id,
 * committed_at, max_ref_age_ms, max_snapshot_age_ms and min_snapshots_to_keep, of which the last
 * three may be null. Free it with vb_free. */
VB_API vb_status vb_table_refs(char **json, vb_table *table, vb_error *error);

typedef struct vb_rollback_options {
    vb_read_at to;      /* one member must be set; a time serves only for main */
    const char *branch; /* NULL: main */
    bool force;         /* allows a snapshot that is not an ancestor, as to undo a rollback */
} vb_rollback_options;

/* Moves a branch back to an earlier snapshot. The columns stay as they are, and the later snapshots
 * until they expire. `snapshot_id`, which may be NULL, is set to the new head. */
VB_API vb_status vb_table_rollback(int64_t *snapshot_id, vb_table *table,
                                   const vb_rollback_options *options, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
