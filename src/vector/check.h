/* Refuses rows whose vectors a declared column must not hold. */
#ifndef VB_VECTOR_CHECK_H
#define VB_VECTOR_CHECK_H

#include "column/batch.h"
#include "vector/definition.h"

/* Every vector in `rows`, which are in the table's schema, must be null or have the declared number
 * of finite values. The error names `table`, and the row: by its key if `schema` has one, and
 * through `source` if that is not NULL and can locate it. */
vb_status vb_vectors_check(const vb_column *rows, const vb_vector_definitions *definitions,
                           const vb_schema *schema, const vb_stream *source, const char *table,
                           vb_error *error);

#endif
