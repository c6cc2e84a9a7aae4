/* Which columns hold vectors, and which of them have an index. Definitions are table properties
 * keyed by field id, so that neither a rename nor the loss of a file changes them. */
#ifndef VB_VECTOR_DEFINITION_H
#define VB_VECTOR_DEFINITION_H

#include "ann/metric.h"
#include "iceberg/spec/metadata.h"

typedef struct vb_vector_definition {
    const vb_field *field; /* a top-level list of floats or doubles */
    size_t dimension;      /* 0 if the column is not declared */
    vb_metric metric;
    const char *generation; /* names the column's index; NULL if it has none */
    bool by_partition;      /* no segment of the index spans partitions */
} vb_vector_definition;

typedef VB_LIST(vb_vector_definition) vb_vector_definitions;

/* The declared columns of `schema`, in its order. Borrows from `properties` and `schema`. */
vb_status vb_vector_definitions_read(vb_vector_definitions *out, vb_arena *arena,
                                     const vb_properties *properties, const vb_schema *schema,
                                     vb_error *error);

/* Leaves out those that have no index. */
void vb_vector_definitions_keep_indexed(vb_vector_definitions *definitions);

/* NULL if that field is not declared. */
const vb_vector_definition *vb_vector_definition_of(const vb_vector_definitions *definitions,
                                                    int32_t field_id);

/* The column that a user means by `name`, or by NULL if only one can be meant. It may be a list of
 * floats that is not declared. */
vb_status vb_vector_definition_choose(vb_vector_definition *out,
                                      const vb_vector_definitions *definitions,
                                      const vb_schema *schema, const char *name, vb_error *error);

/* Adds to `changes` the properties that store `definition`; with a dimension of 0, their removal.
 */
vb_status vb_vector_definition_write(vb_properties *changes, vb_arena *arena,
                                     const vb_vector_definition *definition, vb_error *error);

/* Whether only Vecberg may write this table property or summary key. */
bool vb_vector_key_is_reserved(const char *key);

#endif
