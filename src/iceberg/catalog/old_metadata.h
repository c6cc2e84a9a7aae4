/* Follows `write.metadata.delete-after-commit.enabled`, for a catalog with no service to do so. */
#ifndef VB_ICEBERG_CATALOG_OLD_METADATA_H
#define VB_ICEBERG_CATALOG_OLD_METADATA_H

#include "iceberg/catalog/catalog.h"

/* Removes the files that `after`, the table's next version, has dropped off the start of the
 * metadata log, as far as it can.
 */
void vb_remove_old_metadata(const vb_iceberg_table *table, const vb_metadata *after);

#endif
