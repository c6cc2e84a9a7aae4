/* The Avro schema under which a table consumes a subject. */
#ifndef VB_INGEST_KAFKA_READER_SCHEMA_H
#define VB_INGEST_KAFKA_READER_SCHEMA_H

#include "avro/schema.h"
#include "iceberg/spec/metadata.h"

/* Appends a schema that reads a new version only if the table could take it: it has every column,
 * those of dropped fields too, each as wide as it could be made, and optional unless it is a key.
 * `fields` is `record` as vb_fit_record matched it to `table`. */
void vb_reader_schema_write(vb_buffer *out, const vb_metadata *table, const vb_field *fields,
                            const vb_avro_schema *record);

#endif
