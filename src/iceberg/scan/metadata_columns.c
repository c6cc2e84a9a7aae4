#include "iceberg/scan/metadata_columns.h"

const vb_field *vb_metadata_columns(void)
{
    static vb_field columns[] = {
        {.name = "_file", .id = VB_FILE_COLUMN_ID, .required = true, .kind = VB_KIND_STRING},
        {.name = "_pos", .id = VB_POSITION_COLUMN_ID, .required = true, .kind = VB_KIND_LONG},
        {.name = "_row_id", .id = VB_ROW_ID_COLUMN_ID, .kind = VB_KIND_LONG},
        {.name = "_last_updated_sequence_number",
         .id = VB_LAST_UPDATED_COLUMN_ID,
         .kind = VB_KIND_LONG},
    };
    static const vb_field all = {.name = "",
                                 .id = VB_NO_FIELD_ID,
                                 .required = true,
                                 .kind = VB_KIND_STRUCT,
                                 .children = columns,
                                 .child_count = VB_COUNT(columns)};
    return &all;
}
