/* A file's schema as a tree with one node for each field, whichever layout its lists have. */
#ifndef VB_PARQUET_SCHEMA_H
#define VB_PARQUET_SCHEMA_H

#include "parquet/element.h"

typedef struct vb_parquet_node {
    vb_field *field;
    vb_element element; /* of a leaf: how its values are stored */
    const struct vb_parquet_node *parent;
    struct vb_parquet_node *children;
    size_t first_leaf;
    vb_bytes encoded; /* of a struct's child: its elements, as the footer has them */
    bool is_optional;
    uint8_t depth;         /* the lists and maps around it: its highest repetition level */
    uint8_t slot_level;    /* the definition level from which it has a value or a null */
    uint8_t present_level; /* from which it is not null; one more, and a list has an item */
} vb_parquet_node;

typedef struct vb_parquet_tree {
    vb_parquet_node root;
    VB_LIST(const vb_parquet_node *) leaves;
} vb_parquet_tree;

/* Reads the elements of `column_count` top-level columns, which the tree borrows. `out` must not
 * move afterwards. */
vb_status vb_parquet_tree_read(vb_parquet_tree *out, vb_arena *arena, vb_cursor *cursor,
                               size_t column_count, vb_error *error);

/* Whether any field at or below `node` has an id. */
bool vb_parquet_node_has_ids(const vb_parquet_node *node);

/* The child of a struct that `field` stands for, or NULL. The search starts at child `guess`. */
const vb_parquet_node *vb_parquet_node_match(const vb_parquet_node *parent, const vb_field *field,
                                             bool by_id, size_t guess);

/* The name of the top-level column that holds `node`. */
const char *vb_parquet_column_name(const vb_parquet_node *node);

#endif
