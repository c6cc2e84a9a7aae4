/* Finds a catalog's settings where PyIceberg does. */
#ifndef VB_ICEBERG_CATALOG_CONFIG_H
#define VB_ICEBERG_CATALOG_CONFIG_H

#include "iceberg/spec/properties.h"

typedef struct vb_catalog_config {
    const char *name;
    vb_properties properties; /* always with `type` and `uri`; a local `warehouse` is absolute */
} vb_catalog_config;

/* `name` and `given` may be NULL. */
vb_status vb_catalog_config_load(vb_catalog_config *out, vb_arena *arena, const char *name,
                                 const vb_properties *given, vb_error *error);

#endif
