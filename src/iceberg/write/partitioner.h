/* Finds the partitions of rows, and numbers them in the order in which they first appear. */
#ifndef VB_ICEBERG_WRITE_PARTITIONER_H
#define VB_ICEBERG_WRITE_PARTITIONER_H

#include "base/map.h"
#include "column/column.h"
#include "iceberg/spec/partition.h"

typedef struct vb_partitioner {
    vb_arena *arena;
    const vb_partition_spec *spec;
    VB_LIST(const vb_value *) partitions; /* the values of each, by its number */
    vb_map numbers;
} vb_partitioner;

/* Refuses a spec whose partitions cannot be computed from rows in `schema`. */
vb_status vb_partitioner_init(vb_partitioner *out, vb_arena *arena, const vb_partition_spec *spec,
                              const vb_field *schema, vb_error *error);

/* Rows ordered by partition, and otherwise as they were. */
typedef struct vb_grouped_rows {
    vb_column rows;
    const size_t *starts; /* for each partition's number, and one past the last */
} vb_grouped_rows;

/* The result lives in `scratch`, and may borrow from `rows`. */
vb_status vb_partitioner_group(vb_grouped_rows *out, vb_arena *scratch, vb_partitioner *partitioner,
                               const vb_column *rows, vb_error *error);

#endif
