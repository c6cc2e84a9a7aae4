/* A catalog behind Iceberg's REST protocol. The service writes the metadata files. */
#ifndef VB_ICEBERG_CATALOG_REST_REST_CATALOG_H
#define VB_ICEBERG_CATALOG_REST_REST_CATALOG_H

#include "iceberg/catalog/catalog.h"

/* Sets the functions and the state of a catalog that has its name and properties, and adds the
 * service's configuration to those. */
vb_status vb_rest_catalog_init(vb_iceberg_catalog *catalog, vb_error *error);

#endif
