/* Remembers the tables that were registered from outside the warehouse, and so probably still have
 * another catalog. The mark is a property of the namespace: one of the table itself would take a
 * commit to a folder that is someone else's. It goes by location, and so survives renames. */
#ifndef VB_ICEBERG_CATALOG_SQL_BORROWED_H
#define VB_ICEBERG_CATALOG_SQL_BORROWED_H

#include "iceberg/catalog/sql_layout.h"

/* For a table that is being registered. Does nothing to one within the warehouse. */
vb_status vb_sql_mark_borrowed(vb_sql *transaction, vb_iceberg_table *table, vb_error *error);

/* The `is_borrowed` of a SQL catalog. */
vb_status vb_sql_is_borrowed(bool *out, const vb_iceberg_table *table, const vb_metadata *metadata,
                             vb_error *error);

#endif
