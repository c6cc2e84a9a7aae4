/* What a REST catalog says of a table: its metadata, and how to reach its files. */
#ifndef VB_ICEBERG_CATALOG_REST_TABLE_REPLY_H
#define VB_ICEBERG_CATALOG_REST_TABLE_REPLY_H

#include "iceberg/spec/properties.h"

typedef struct vb_table_reply {
    const char *metadata_file; /* NULL for a staged table */
    vb_bytes metadata;         /* JSON text, borrowed from the reply */
    vb_properties config; /* its `config`, then the credentials that suit the table's location */
} vb_table_reply;

vb_status vb_table_reply_read(vb_table_reply *out, vb_arena *arena, vb_bytes text, vb_error *error);

#endif
