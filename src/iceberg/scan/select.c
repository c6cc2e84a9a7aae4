#include "iceberg/scan/select.h"

vb_status vb_select_rows(vb_selection *out, vb_arena *arena, const vb_plan *plan,
                         const vb_planned_file *file, const vb_expr *filter, vb_error *error)
{
    (void)arena;
    (void)plan;
    if (filter)
        return VB_FAIL(error, VB_UNSUPPORTED, "filters are not supported");
    *out = (vb_selection){.count = file->data->record_count};
    return VB_OK;
}
