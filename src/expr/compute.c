/* Computes terms. A column is borrowed as it is; all else is built row by row. */
#include "column/builder.h"
#include "expr/node.h"
#include "expr/number.h"

typedef struct computation {
    vb_arena *arena;
    const vb_term *term;
    const vb_column *rows;
    const uint8_t *mask;
    vb_builder *result;
    vb_error *error;
} computation;

static vb_status compute_operand(vb_column *out, const computation *work, size_t index,
                                 const uint8_t *mask)
{
    return vb_term_compute(out, work->arena, &work->term->operands[index], work->rows, mask,
                           work->error);
}

static vb_status fail(const computation *work, const char *reason)
{
    return VB_FAIL(work->error, VB_INVALID_INPUT, "%s: %s", work->term->place, reason);
}

static vb_status compute_arithmetic(const computation *work)
{
    vb_column left;
    vb_column right;
    VB_TRY(compute_operand(&left, work, 0, work->mask));
    VB_TRY(compute_operand(&right, work, 1, work->mask));
    for (size_t i = 0; i < left.length; i++) {
        vb_operand a = {left.field, vb_column_value(&left, i)};
        vb_operand b = {right.field, vb_column_value(&right, i)};
        vb_value value = VB_NULL_VALUE;
        if (work->mask[i] && !a.value.is_null && !b.value.is_null) {
            const char *reason =
                vb_number_compute(&value, work->term->field, work->term->symbol, a, b);
            if (reason)
                return fail(work, reason);
        }
        vb_builder_append_value(work->result, value);
    }
    return VB_OK;
}

/* Fills in the values that are still missing, as far as the operand has them. */
static vb_status choose_from(vb_value *values, uint8_t *missing, const computation *work,
                             size_t index)
{
    const vb_field *type = work->term->field;
    vb_column choice;
    VB_TRY(compute_operand(&choice, work, index, missing));
    bool needs_cast = !vb_field_same_type(choice.field, type);
    for (size_t i = 0; i < choice.length; i++) {
        vb_value value = missing[i] ? vb_column_value(&choice, i) : VB_NULL_VALUE;
        if (value.is_null)
            continue;
        missing[i] = 0;
        values[i] = value;
        const char *reason =
            needs_cast ? vb_number_cast(&values[i], type, (vb_operand){choice.field, value}) : NULL;
        if (reason)
            return fail(work, reason);
    }
    return VB_OK;
}

static vb_status compute_coalesce(const computation *work)
{
    size_t length = work->rows->length;
    vb_value *values = vb_arena_alloc(work->arena, length, sizeof *values);
    uint8_t *missing = vb_arena_copy(work->arena, work->mask, length);
    VB_TRY_ALLOC(values && missing, work->error);
    for (size_t i = 0; i < length; i++)
        values[i] = VB_NULL_VALUE;
    for (size_t i = 0; i < work->term->operand_count && memchr(missing, 1, length); i++)
        VB_TRY(choose_from(values, missing, work, i));
    for (size_t i = 0; i < length; i++)
        vb_builder_append_value(work->result, values[i]);
    return VB_OK;
}

static vb_status compute_lookup(const computation *work)
{
    vb_column maps;
    VB_TRY(compute_operand(&maps, work, 0, work->mask));
    const vb_column *keys = &maps.children[0];
    for (size_t i = 0; i < maps.length; i++) {
        size_t entry = (size_t)maps.offsets[i];
        size_t end =
            work->mask[i] && !vb_column_is_null(&maps, i) ? (size_t)maps.offsets[i + 1] : 0;
        while (entry < end && (work->term->value.is_null ||
                               vb_value_compare(keys->field->kind, vb_column_value(keys, entry),
                                                work->term->value) != 0))
            entry++;
        if (entry < end)
            vb_builder_append_rows(work->result, &maps.children[1], entry, 1);
        else
            vb_builder_append_null(work->result);
    }
    return VB_OK;
}

static vb_status compute_condition(const computation *work)
{
    size_t length = work->rows->length;
    uint8_t *is_true = vb_arena_copy(work->arena, work->mask, length);
    uint8_t *is_false = vb_arena_copy(work->arena, work->mask, length);
    VB_TRY_ALLOC(is_true && is_false, work->error);
    VB_TRY(vb_mask_narrow(is_true, work->term->when_true, work->rows, work->error));
    VB_TRY(vb_mask_narrow(is_false, work->term->when_false, work->rows, work->error));
    for (size_t i = 0; i < length; i++)
        vb_builder_append_value(work->result, (vb_value){.is_null = !is_true[i] && !is_false[i],
                                                         .integer = is_true[i]});
    return VB_OK;
}

vb_status vb_term_compute(vb_column *out, vb_arena *arena, const vb_term *term,
                          const vb_column *rows, const uint8_t *mask, vb_error *error)
{
    static vb_status (*const builders[])(const computation *) = {
        [VB_TERM_LOOKUP] = compute_lookup,
        [VB_TERM_ARITHMETIC] = compute_arithmetic,
        [VB_TERM_COALESCE] = compute_coalesce,
        [VB_TERM_CONDITION] = compute_condition,
    };
    if (term->kind == VB_TERM_ITEM) {
        *out = *rows;
        return VB_OK;
    }
    if (term->kind == VB_TERM_COLUMN)
        return vb_column_by_id(out, arena, rows, term->field->id, error);
    if (term->kind == VB_TERM_CONSTANT)
        return vb_column_repeat(out, arena, term->field, term->value, rows->length, error);
    computation work = {arena, term, rows, mask, NULL, error};
    VB_TRY(vb_builder_new(&work.result, arena, term->field, error));
    VB_TRY(builders[term->kind](&work));
    return vb_builder_finish(out, arena, work.result, error);
}
