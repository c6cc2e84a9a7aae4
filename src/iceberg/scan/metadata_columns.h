/* The columns that every table has beside those of its schema. A projection may hold them. */
#ifndef VB_ICEBERG_SCAN_METADATA_COLUMNS_H
#define VB_ICEBERG_SCAN_METADATA_COLUMNS_H

#include "column/field.h"

enum {
    VB_FILE_COLUMN_ID = INT32_MAX - 1,           /* _file */
    VB_POSITION_COLUMN_ID = INT32_MAX - 2,       /* _pos */
    VB_ROW_ID_COLUMN_ID = INT32_MAX - 107,       /* _row_id; null before version 3 */
    VB_LAST_UPDATED_COLUMN_ID = INT32_MAX - 108, /* _last_updated_sequence_number; likewise */
};

/* A struct of them all. */
const vb_field *vb_metadata_columns(void);

#endif
