/* What is found out about an array before any of it is imported. */
#include "column/arrow_access.h"

enum {
    GUESSED_VALUE_SIZE = 256, /* of what is reached through a dictionary or a list view */
};

static int64_t buffers_needed(vb_arrow_form form)
{
    if (form == VB_ARROW_BYTES || form == VB_ARROW_BYTES_VIEW || form == VB_ARROW_LIST_VIEW)
        return 3;
    if (form == VB_ARROW_STRUCT || form == VB_ARROW_FIXED_LIST)
        return 1;
    return form == VB_ARROW_NULL ? 0 : 2;
}

vb_status vb_arrow_check_array(const vb_arrow_layout *layout, const struct ArrowArray *array,
                               vb_error *error)
{
    const char *mismatch = "does not match its schema";
    if (!array || array->length < 0 || array->offset < 0 ||
        array->n_buffers < buffers_needed(layout->form) ||
        (layout->width && array->length && !array->buffers[VALUES_BUFFER]))
        return refuse(layout, mismatch, error);
    if (layout->dictionary)
        return vb_arrow_check_array(layout->dictionary, array->dictionary, error);
    if (layout->field->kind == VB_KIND_MAP && array->n_children != 1)
        return refuse(layout, mismatch, error);
    array = parent_of_children(layout, array);
    if ((size_t)array->n_children != layout->field->child_count)
        return refuse(layout, mismatch, error);
    for (size_t i = 0; i < layout->field->child_count; i++)
        VB_TRY(vb_arrow_check_array(&layout->children[i], array->children[i], error));
    return VB_OK;
}

size_t vb_arrow_byte_size(vb_arrow_rows rows)
{
    const vb_arrow_layout *layout = rows.layout;
    if (rows.count == 0 || !is_within_array(rows))
        return 0;
    if (layout->dictionary || layout->form == VB_ARROW_LIST_VIEW)
        return rows.count * GUESSED_VALUE_SIZE;
    size_t size = rows.count * VB_MAX(layout->width, vb_field_width(layout->field));
    for (size_t row = 0; layout->form == VB_ARROW_BYTES_VIEW && row < rows.count; row++)
        size += LOAD(uint32_t, item_at(rows, VALUES_BUFFER, row));
    if (layout->form != VB_ARROW_BYTES && !layout->children)
        return size;
    span items = {span_at(rows, 0).begin, span_at(rows, rows.count - 1).end};
    for (size_t i = 0; layout->children && i < layout->field->child_count; i++)
        size += vb_arrow_byte_size(child_rows(rows, i, items));
    return size + (layout->form == VB_ARROW_BYTES ? span_size(items) : 0);
}
