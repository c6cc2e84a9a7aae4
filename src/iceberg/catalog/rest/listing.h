#ifndef VB_ICEBERG_CATALOG_REST_LISTING_H
#define VB_ICEBERG_CATALOG_REST_LISTING_H

#include "iceberg/catalog/catalog.h"

/* The `list` and `list_others` of a catalog whose state is a vb_rest_service. */
vb_status vb_rest_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                       const char *space, vb_error *error);

vb_status vb_rest_list_others(vb_pair_list *out, vb_arena *arena, const vb_iceberg_table *table,
                              const vb_run *run, vb_error *error);

#endif
