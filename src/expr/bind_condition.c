/* Binds logic, moving each NOT down to the tests by De Morgan's laws, which hold with nulls too. */
#include "expr/binder.h"

vb_status vb_binder_count(vb_binder *binder, const vb_syntax *syntax, size_t value_count)
{
    binder->value_count += value_count;
    if (binder->value_count > VB_EXPR_MAX_VALUES)
        return VB_BIND_FAIL(binder, syntax, "the lists have more than %d values",
                            VB_EXPR_MAX_VALUES);
    if (++binder->part_count > VB_EXPR_MAX_PARTS)
        return VB_BIND_FAIL(binder, syntax,
                            "it has more than %d parts; use IN to test for many values",
                            VB_EXPR_MAX_PARTS);
    return VB_OK;
}

static vb_status bind_series(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated)
{
    VB_LIST(vb_expr) operands = {0};
    for (size_t i = 0; i < syntax->count; i++) {
        VB_TRY(vb_bind_condition(out, binder, &syntax->children[i], negated));
        VB_TRY_ALLOC(VB_PUSH(binder->arena, &operands, *out), binder->error);
    }
    bool is_and = (syntax->kind == VB_SYNTAX_AND) != negated;
    *out = vb_expr_join(is_and ? VB_EXPR_AND : VB_EXPR_OR, operands.items, operands.count);
    return VB_OK;
}

/* A value by itself must be a boolean. */
static vb_status bind_flag(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated)
{
    if (!vb_syntax_is_literal(syntax) || syntax->kind == VB_SYNTAX_NUMBER) {
        const vb_term *term;
        VB_TRY(vb_bind_term(&term, binder, syntax));
        if (term->field->kind > VB_KIND_BOOLEAN)
            return VB_BIND_FAIL(binder, syntax, "expected a condition, not %s",
                                vb_binder_describe(binder, term->field));
    }
    vb_syntax operands[] = {*syntax, {VB_SYNTAX_BOOLEAN, !negated, .at = syntax->at}};
    vb_syntax equal = {VB_SYNTAX_COMPARE, VB_EQUAL, syntax->at, .children = operands, .count = 2};
    return vb_bind_test(out, binder, &equal, false);
}

vb_status vb_bind_condition(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated)
{
    VB_TRY(vb_binder_count(binder, syntax, 0));
    if (syntax->kind == VB_SYNTAX_NOT)
        return vb_bind_condition(out, binder, syntax->children, !negated);
    if (syntax->kind > VB_SYNTAX_NOT)
        return bind_series(out, binder, syntax, negated);
    if (syntax->kind >= VB_SYNTAX_COMPARE)
        return vb_bind_test(out, binder, syntax, negated);
    return bind_flag(out, binder, syntax, negated);
}

vb_status vb_expr_compile(const vb_expr **out, vb_arena *arena, const vb_filter *filter,
                          const vb_field *schema, vb_error *error)
{
    *out = NULL;
    if (!filter || !filter->text)
        return VB_OK;
    vb_expr *expr = VB_NEW(arena, vb_expr);
    VB_TRY_ALLOC(expr, error);
    vb_binder binder = {arena, schema, {"filter", vb_bytes_of_text(filter->text)}, .error = error};
    vb_arena scratch = {0};
    vb_syntax syntax;
    vb_status status = vb_parse_condition(&syntax, &scratch, &binder.source, filter->params, error);
    if (status == VB_OK)
        status = vb_bind_condition(expr, &binder, &syntax, false);
    vb_arena_release(&scratch);
    VB_TRY(status);
    *out = expr;
    return VB_OK;
}
