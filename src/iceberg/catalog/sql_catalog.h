/* The catalog in SQLite or PostgreSQL that Java's JdbcCatalog and PyIceberg's SqlCatalog share. */
#ifndef VB_ICEBERG_CATALOG_SQL_CATALOG_H
#define VB_ICEBERG_CATALOG_SQL_CATALOG_H

#include "iceberg/catalog/catalog.h"

/* Sets the functions and the state of a catalog that has its name and properties. */
vb_status vb_sql_catalog_init(vb_iceberg_catalog *catalog, vb_error *error);

#endif
