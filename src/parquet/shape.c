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

static void add_list_starts(vb_shape *shape, vb_level_block block)
{
    uint8_t depth = shape->node->depth;
    uint8_t slot_level = shape->node->slot_level;
    uint8_t present_level = shape->node->present_level;
    int32_t starts[VB_MAX_LEVEL_BLOCK];
    size_t count = 0;
    size_t items = shape->item_count;
    for (size_t i = 0; i < block.count; i++) {
        uint8_t repetition = block.repetitions[i];
        uint8_t definition = block.definitions[i];
        starts[count] = (int32_t)items;
        count += (repetition <= depth) & (definition >= slot_level);
        items += (repetition <= depth + 1) & (definition > present_level);
    }
    vb_buffer_append(&shape->offsets, starts, count * sizeof *starts);
    shape->item_count = items;
}

/* `count` of the block's entries start a value of the field, or a null. */
static void add_validity(vb_shape *shape, vb_level_block block, size_t count)
{
    vb_parquet_node node = *shape->node;
    uint8_t flags[VB_MAX_LEVEL_BLOCK];
    uint8_t bits[VB_MAX_LEVEL_BLOCK / 8];
    for (size_t i = 0; i < block.count; i++)
        flags[i] = block.definitions[i] >= node.present_level;
    for (size_t i = 0, kept = 0; count < block.count && i < block.count; i++) {
        flags[kept] = flags[i];
        kept += (block.repetitions[i] <= node.depth) & (block.definitions[i] >= node.slot_level);
    }
    vb_bits_pack(bits, flags, count);
    if (extend_validity(&shape->validity, shape->length + count))
        vb_bits_copy(shape->validity.data, shape->length, bits, 0, count);
}

/* The loops have no branches, so that most become vector instructions. */
void vb_shape_add_block(vb_shape *shape, vb_level_block block)
{
    const vb_parquet_node *node = shape->node;
    uint8_t own_null_level = (uint8_t)(node->present_level - 1);
    uint16_t count = 0;
    uint16_t null_count = 0;
    uint8_t has_own_null = 0;
    for (size_t i = 0; i < block.count; i++) {
        uint8_t definition = block.definitions[i];
        uint8_t is_slot = (block.repetitions[i] <= node->depth) & (definition >= node->slot_level);
        count += is_slot;
        null_count += (uint8_t)(is_slot & (definition < node->present_level));
        has_own_null |= is_slot & (definition == own_null_level);
    }
    if (null_count)
        add_validity(shape, block, count);
    if (shape->is_list)
        add_list_starts(shape, block);
    shape->length += count;
    shape->null_count += null_count;
    shape->has_own_null |= node->is_optional && has_own_null;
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
