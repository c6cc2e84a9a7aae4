/* The tables in which a SQL catalog keeps its rows. Older catalogs lack the column `iceberg_type`,
 * which tells tables from views; adding it is left to their owner. */
#ifndef VB_ICEBERG_CATALOG_SQL_LAYOUT_H
#define VB_ICEBERG_CATALOG_SQL_LAYOUT_H

#include "iceberg/catalog/catalog.h"
#include "sql/sql.h"

typedef enum vb_sql_layout {
    VB_LAYOUT_MISSING,
    VB_LAYOUT_UNTYPED,
    VB_LAYOUT_TYPED,
} vb_sql_layout;

/* The `state` of a SQL catalog. */
typedef struct vb_sql_catalog {
    vb_sql *sql;
    _Atomic vb_sql_layout layout;
} vb_sql_catalog;

static inline vb_sql *vb_catalog_database(const vb_iceberg_catalog *catalog)
{
    return ((const vb_sql_catalog *)catalog->state)->sql;
}

/* Asks the database only until the tables are there. */
vb_status vb_sql_layout_find(vb_sql_layout *out, vb_iceberg_catalog *catalog, vb_error *error);

/* Makes the tables if they are missing, and the folder of a SQLite file. */
vb_status vb_sql_layout_make(vb_iceberg_catalog *catalog, vb_arena *arena, vb_error *error);

/* Sets a property of the table's namespace to `true`, unless it is set. */
vb_status vb_sql_flag_namespace(vb_sql *transaction, const vb_iceberg_table *table, const char *key,
                                vb_error *error);

#endif
