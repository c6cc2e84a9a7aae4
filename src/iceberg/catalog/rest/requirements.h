#ifndef VB_ICEBERG_CATALOG_REST_REQUIREMENTS_H
#define VB_ICEBERG_CATALOG_REST_REQUIREMENTS_H

#include "iceberg/spec/update.h"

/* Appends to the JSON array `out` what must still be true of `base` for `updates` to be right. */
vb_status vb_rest_requirements(json_t *out, const vb_metadata *base, const json_t *updates,
                               vb_error *error);

#endif
