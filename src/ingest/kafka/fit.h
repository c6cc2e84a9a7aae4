/* Matches the fields of an Avro record to a table's columns, and changes the columns to suit.
 *
 * A field goes to the column of its name; else to one that has had its name, as events of an older
 * version may come at any time; else to the one that an alias of it names, which is renamed. The
 * earlier names are table properties. The branches of a union are matched by their types' names. */
#ifndef VB_INGEST_KAFKA_FIT_H
#define VB_INGEST_KAFKA_FIT_H

#include "avro/schema.h"
#include "iceberg/maintain/schema_edit.h"

/* `fields` is what vb_avro_to_field made of `record`; those that have a column get its name.
 * Columns are renamed, widened or made optional as need be, and none is added. The changes of the
 * table's properties are added to `changes`. A record that lacks a key column, or shares no field
 * with the table, is VB_INVALID_INPUT. */
vb_status vb_fit_record(vb_field *fields, vb_schema_edit *edit, vb_properties *changes,
                        const vb_avro_schema *record, vb_error *error);

/* A column's earlier names, each with a space after it. */
const char *vb_fit_aliases(const vb_properties *properties, const vb_field *column);

/* What a field's values are, leaving null aside: a union only if it has several members. */
const vb_avro_schema *vb_fit_without_null(const vb_avro_schema *schema);

/* The schema of child `index` of the field that was made of `schema`, which has no null to leave.
 */
const vb_avro_schema *vb_fit_child(const vb_avro_schema *schema, size_t index);

#endif
