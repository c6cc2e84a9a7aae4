/* Making nodes, and walking them. */
#include "expr/node.h"

#include <stdlib.h>

static bool is_constant(const vb_expr *expr)
{
    return expr->kind <= VB_EXPR_OR && expr->count == 0;
}

vb_expr vb_expr_join(vb_expr_kind kind, vb_expr *children, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_constant(&children[i]))
            children[kept++] = children[i];
        else if (children[i].kind != kind)
            return children[i];
    }
    return kept == 1 ? children[0] : (vb_expr){.kind = kind, .children = children, .count = kept};
}

vb_status vb_expr_join_two(vb_expr *out, vb_arena *arena, vb_expr_kind kind, vb_expr first,
                           vb_expr second, vb_error *error)
{
    vb_expr *children = vb_arena_copy(arena, (vb_expr[]){first, second}, 2 * sizeof *children);
    VB_TRY_ALLOC(children, error);
    *out = vb_expr_join(kind, children, 2);
    return VB_OK;
}

vb_status vb_expr_and(const vb_expr **out, vb_arena *arena, const vb_expr *first,
                      const vb_expr *second, vb_error *error)
{
    *out = first ? first : second;
    if (!first || !second)
        return VB_OK;
    vb_expr *both = VB_NEW(arena, vb_expr);
    VB_TRY_ALLOC(both, error);
    *out = both;
    return vb_expr_join_two(both, arena, VB_EXPR_AND, *first, *second, error);
}

static int compare_values(const void *a, const void *b, void *kind)
{
    return vb_value_compare(*(const vb_kind *)kind, *(const vb_value *)a, *(const vb_value *)b);
}

vb_expr vb_expr_in(const vb_term *term, vb_value *values, size_t count)
{
    vb_kind kind = term->field->kind;
    if (count > 1)
        qsort_r(values, count, sizeof *values, compare_values, &kind);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || vb_value_compare(kind, values[kept - 1], values[i]) != 0)
            values[kept++] = values[i];
    return (vb_expr){.kind = VB_EXPR_IN, .term = term, .values = values, .count = kept};
}

const vb_term *vb_term_of_field(vb_arena *arena, const vb_field *schema, const vb_field *field)
{
    vb_term term = {.kind = VB_TERM_COLUMN, .field = field, .is_in_struct = true};
    for (size_t i = 0; i < schema->child_count; i++)
        term.is_in_struct &= schema->children[i].id != field->id;
    return vb_arena_copy(arena, &term, sizeof term);
}

vb_status vb_term_add_field_ids(vb_field_ids *ids, vb_arena *arena, const vb_term *term,
                                vb_error *error)
{
    if (!term)
        return VB_OK;
    for (size_t i = 0; i < term->operand_count; i++)
        VB_TRY(vb_term_add_field_ids(ids, arena, &term->operands[i], error));
    VB_TRY(vb_expr_add_field_ids(ids, arena, term->when_true, error));
    VB_TRY(vb_expr_add_field_ids(ids, arena, term->when_false, error));
    if (term->kind != VB_TERM_COLUMN)
        return VB_OK;
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == term->field->id)
            return VB_OK;
    VB_TRY_ALLOC(VB_PUSH(arena, ids, term->field->id), error);
    return VB_OK;
}

vb_status vb_expr_add_field_ids(vb_field_ids *ids, vb_arena *arena, const vb_expr *expr,
                                vb_error *error)
{
    if (!expr)
        return VB_OK;
    for (size_t i = 0; expr->children && i < expr->count; i++)
        VB_TRY(vb_expr_add_field_ids(ids, arena, &expr->children[i], error));
    size_t key_count = 0;
    const vb_term *keys = expr->keys ? vb_key_set_terms(&key_count, expr->keys) : NULL;
    for (size_t i = 0; i < key_count; i++)
        VB_TRY(vb_term_add_field_ids(ids, arena, &keys[i], error));
    VB_TRY(vb_term_add_field_ids(ids, arena, expr->term, error));
    return vb_term_add_field_ids(ids, arena, expr->other, error);
}

bool vb_field_ids_within(const vb_field_ids *ids, const int32_t *others, size_t count)
{
    for (size_t i = 0; i < ids->count; i++) {
        size_t at = 0;
        while (at < count && others[at] != ids->items[i])
            at++;
        if (at == count)
            return false;
    }
    return true;
}
