#include "parquet/shape.h"

void vb_shape_release(vb_shape *shape)
{
    vb_buffer_release(&shape->validity);
    vb_buffer_release(&shape->offsets);
}

/* New bits are set. */
static bool extend_validity(vb_buffer *validity, size_t bit_count)
{
    if (vb_bits_size(bit_count) <= validity->size)
        return true;
    size_t missing = vb_round_up(vb_bits_size(bit_count) - validity->size, 64);
    uint8_t *added = vb_buffer_extend(validity, missing);
    if (added)
        memset(added, 0xff, missing);
    return added != NULL;
}

void vb_shape_add_nulls(vb_shape *shape, vb_level_run run)
{
    shape->null_count += run.count;
    shape->has_own_null |=
        shape->node->is_optional && run.definition + 1 == shape->node->present_level;
    if (!extend_validity(&shape->validity, shape->length + run.count))
        return;
    if (run.count == 1)
        vb_bit_clear(shape->validity.data, shape->length);
    else
        vb_bits_fill(shape->validity.data, shape->length, run.count, false);
}

vb_status vb_shape_finish(vb_column *column, vb_arena *arena, vb_shape *shape, vb_error *error)
{
    if (shape->length != column->length)
        return VB_FAIL(error, VB_CORRUPT, "its fields differ in their number of values");
    if (shape->has_own_null && column->field->required)
        return VB_FAIL(error, VB_CORRUPT, "\"%s\" is required, but holds a null",
                       column->field->name);
    if (shape->null_count) {
        extend_validity(&shape->validity, shape->length);
        column->null_count = shape->null_count;
        VB_TRY_ALLOC(column->validity = vb_buffer_finish(&shape->validity, arena), error);
    }
    if (shape->is_list) {
        vb_buffer_append_u32(&shape->offsets, (uint32_t)shape->item_count);
        VB_TRY_ALLOC(column->offsets = vb_buffer_finish(&shape->offsets, arena), error);
    }
    shape->length = shape->null_count = shape->item_count = 0;
    shape->has_own_null = false;
    return VB_OK;
}
