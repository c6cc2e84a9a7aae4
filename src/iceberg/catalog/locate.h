/* Finds a table's metadata file without a catalog. */
#ifndef VB_ICEBERG_CATALOG_LOCATE_H
#define VB_ICEBERG_CATALOG_LOCATE_H

#include "iceberg/spec/metadata.h"

/* `location` is a metadata file, or the folder of a table that has a version hint, as Hadoop's
 * catalog leaves them. The result does not depend on the working directory. */
vb_status vb_locate_metadata(const char **out, vb_arena *arena, vb_io *io, const char *location,
                             vb_error *error);

#endif
