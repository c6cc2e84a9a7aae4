/* Follows `write.metadata.delete-after-commit.enabled`, for a catalog with no service to do so. */
#ifndef VB_ICEBERG_CATALOG_OLD_METADATA_H
#define VB_ICEBERG_CATALOG_OLD_METADATA_H

#include "iceberg/spec/metadata.h"

/* Removes the files that a commit has dropped off the start of the metadata log, as far as it can.
 */
void vb_remove_old_metadata(vb_io *io, const vb_metadata *before, const vb_metadata *after);

#endif
