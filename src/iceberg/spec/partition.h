/* Partition specs: how a table's rows are divided among files. */
#ifndef VB_ICEBERG_SPEC_PARTITION_H
#define VB_ICEBERG_SPEC_PARTITION_H

#include "iceberg/spec/schema.h"
#include "iceberg/spec/transform.h"

enum {
    VB_FIRST_PARTITION_FIELD_ID = 1000,
};

typedef struct vb_partition_field {
    const char *name;
    int32_t id;
    int32_t source_id;
    const vb_field *source; /* in the newest schema that has it; of unknown kind if none does */
    vb_transform transform;
} vb_partition_field;

typedef struct vb_partition_spec {
    int32_t id;
    const vb_partition_field *fields;
    size_t field_count;
    vb_field type;      /* the struct of a partition's values: one optional child for each field */
    const json_t *json; /* the array of fields, as a manifest's header holds it */
} vb_partition_spec;

/* Reads an array of fields, which it borrows. Sources are sought in `schemas`, last first. */
vb_status vb_partition_spec_from_json(vb_partition_spec *out, vb_arena *arena, int32_t id,
                                      const json_t *fields, const vb_schema *schemas,
                                      size_t schema_count, vb_error *error);

/* Reads what a user types, such as `tenant`, `day(ts)` or `bucket(16, id)`. It gets the usual name
 * and no id. */
vb_status vb_partition_field_parse(vb_partition_field *out, vb_arena *arena, const char *text,
                                   const vb_schema *schema, vb_error *error);

/* Appends the text that vb_partition_field_parse reads. */
void vb_partition_field_write(vb_buffer *out, const vb_partition_field *field,
                              const vb_schema *schema);

/* Whether they have one source and one transform. */
bool vb_partition_field_same(const vb_partition_field *a, const vb_partition_field *b);

/* Refuses a field that has the name of a column whose values it does not hold. */
vb_status vb_partition_field_check_name(const vb_partition_field *field, const vb_schema *schema,
                                        vb_error *error);

/* A spec of the given fields. Refuses those that repeat one another or take a column's name. */
vb_status vb_partition_spec_of(vb_partition_spec *out, vb_arena *arena, int32_t id,
                               const vb_partition_field *fields, size_t count,
                               const vb_schema *schema, vb_error *error);

/* The first spec of a table, from what a user types. Borrows from `schema`. */
vb_status vb_partition_spec_new(vb_partition_spec *out, vb_arena *arena, const char *const *texts,
                                size_t count, const vb_schema *schema, vb_error *error);

/* Whether all rows fall in one partition: it has no fields, or only void ones. */
bool vb_partition_spec_is_empty(const vb_partition_spec *spec);

/* A field whose values read as null because their type is not known, or NULL if there is none. */
const vb_partition_field *vb_partition_spec_opaque_field(const vb_partition_spec *spec);

/* Refuses a spec that has such a field, for what must tell partitions apart or write them. */
vb_status vb_partition_spec_check_known(const vb_partition_spec *spec, vb_error *error);

/* Appends the folders of a partition, such as `ts_day=2026-03-01/tenant=a%2Fb`, with no slash at
 * either end. Each is escaped, and cut to a length that file systems allow. */
void vb_partition_write_path(vb_buffer *out, const vb_partition_spec *spec, const vb_value *values);

/* Appends bytes that are equal only for the same partition of the same spec. */
void vb_partition_write_key(vb_buffer *out, const vb_partition_spec *spec, const vb_value *values);

/* As vb_value_compare, but -0.0 comes before 0.0: they are different partitions. */
int vb_partition_value_compare(vb_kind kind, vb_value a, vb_value b);

#endif
