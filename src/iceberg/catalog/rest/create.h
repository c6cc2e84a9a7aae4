/* How a table comes into a REST catalog: `create`, `stage` and `adopt` of vb_catalog_functions. */
#ifndef VB_ICEBERG_CATALOG_REST_CREATE_H
#define VB_ICEBERG_CATALOG_REST_CREATE_H

#include "iceberg/catalog/catalog.h"

vb_status vb_rest_create(vb_iceberg_table *table, const vb_table_definition *definition,
                         vb_error *error);

/* The table is created at once if the service cannot stage it. */
vb_status vb_rest_stage(vb_iceberg_table *table, const vb_table_definition *definition,
                        vb_error *error);

vb_status vb_rest_adopt(vb_iceberg_table *table, const char *metadata_file, vb_error *error);

/* The first commit of a staged table. */
vb_status vb_rest_enter_staged(vb_iceberg_table *table, vb_arena *arena, const json_t *updates,
                               vb_error *error);

#endif
