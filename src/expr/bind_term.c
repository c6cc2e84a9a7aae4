#include "column/utf8.h"
#include "expr/binder.h"

static vb_status bind_into(vb_term *out, vb_binder *binder, const vb_syntax *syntax);

static vb_status fail_no_column(const vb_binder *binder, const vb_syntax *name,
                                const vb_field *parent)
{
    const vb_field *nearest = vb_field_nearest(parent, name->text);
    vb_excerpt shown = vb_excerpt_of(name->text);
    if (nearest)
        return VB_BIND_FAIL(binder, name, "there is no column \"%s\"; did you mean \"%s\"?",
                            shown.text, nearest->name);
    return VB_BIND_FAIL(binder, name, "there is no column \"%s\"%s", shown.text,
                        name->count ? "" : "; text goes in single quotes");
}

vb_status vb_bind_name(const vb_field **out, vb_binder *binder, const vb_syntax *name)
{
    const vb_field *parent = binder->schema;
    if (name->count)
        VB_TRY(vb_bind_name(&parent, binder, name->children));
    if (parent->kind != VB_KIND_STRUCT)
        return VB_BIND_FAIL(binder, name, "%s is not a struct%s",
                            vb_binder_describe(binder, parent),
                            parent->kind == VB_KIND_MAP ? "; write map['key']" : "");
    *out = vb_field_child(parent, name->text);
    if (!*out)
        return fail_no_column(binder, name, parent);
    if ((*out)->kind != VB_KIND_UNSUPPORTED)
        return VB_OK;
    return VB_FAIL(binder->error, VB_UNSUPPORTED, "column \"%s\": the type %s is not supported",
                   (*out)->name, (*out)->type_name);
}

static vb_status set_type(vb_term *term, vb_binder *binder, vb_field type)
{
    type.name = "";
    type.required = false;
    term->field = vb_arena_copy(binder->arena, &type, sizeof type);
    VB_TRY_ALLOC(term->field, binder->error);
    return VB_OK;
}

static vb_status bind_constant(vb_term *out, vb_binder *binder, const vb_syntax *literal,
                               vb_field type)
{
    *out = (vb_term){.kind = VB_TERM_CONSTANT};
    VB_TRY(set_type(out, binder, type));
    return vb_bind_literal(&out->value, NULL, binder, literal, out->field);
}

static vb_status add_operands(vb_term **out, vb_term *term, vb_binder *binder, size_t count)
{
    term->operands = *out = VB_NEW_ARRAY(binder->arena, vb_term, count);
    term->operand_count = count;
    VB_TRY_ALLOC(*out, binder->error);
    return VB_OK;
}

static vb_status keep_place(vb_term *term, vb_binder *binder, const vb_syntax *syntax)
{
    /* Counting characters for each of many operators in a long text would be quadratic. */
    vb_bytes text = binder->source.text;
    vb_excerpt rest = vb_excerpt_of(vb_bytes_of(text.data + syntax->at, text.size - syntax->at));
    term->place = vb_arena_format(binder->arena, "%s, at \"%s\"", binder->source.label, rest.text);
    VB_TRY_ALLOC(term->place, binder->error);
    return VB_OK;
}

static vb_status bind_arithmetic(vb_term *out, vb_binder *binder, const vb_syntax *syntax)
{
    *out = (vb_term){.kind = VB_TERM_ARITHMETIC, .symbol = syntax->detail};
    vb_term *operands;
    VB_TRY(add_operands(&operands, out, binder, 2));
    for (size_t i = 0; i < 2; i++) {
        const vb_syntax *operand = &syntax->children[i];
        if (vb_syntax_is_literal(operand))
            VB_TRY(bind_constant(&operands[i], binder, operand, vb_literal_type(operand, true)));
        else
            VB_TRY(bind_into(&operands[i], binder, operand));
        const vb_field *field = operands[i].field;
        if (!vb_kind_is_number(field->kind) && field->kind != VB_KIND_UNKNOWN)
            return VB_BIND_FAIL(binder, operand, "arithmetic takes numbers, not %s",
                                vb_binder_describe(binder, field));
    }
    vb_field type;
    if (!vb_number_type(&type, out->symbol, operands[0].field, operands[1].field))
        return VB_BIND_FAIL(binder, syntax, "the result would have over %d digits after the point",
                            VB_MAX_DECIMAL_PRECISION);
    VB_TRY(set_type(out, binder, type));
    return keep_place(out, binder, syntax);
}

/* Makes `type` one that also holds the values of `other`. */
static vb_status widen(vb_field *type, vb_binder *binder, const vb_syntax *syntax,
                       const vb_field *other)
{
    vb_field known = *type;
    if (other->kind == VB_KIND_UNKNOWN)
        return VB_OK;
    if (vb_kind_is_nested(other->kind))
        return VB_BIND_FAIL(binder, syntax, "coalesce does not take %s",
                            vb_binder_describe(binder, other));
    if (known.kind == VB_KIND_UNKNOWN || vb_field_same_type(&known, other))
        *type = *other;
    else if (vb_kind_is_number(known.kind) && vb_kind_is_number(other->kind))
        vb_number_type(type, '+', &known, other);
    else
        return VB_BIND_FAIL(binder, syntax, "%s does not go with %s",
                            vb_binder_describe(binder, other), vb_binder_describe(binder, &known));
    return VB_OK;
}

/* The literals come last, as they take their type from the others. */
static vb_status bind_coalesce(vb_term *out, vb_binder *binder, const vb_syntax *syntax)
{
    *out = (vb_term){.kind = VB_TERM_COALESCE};
    vb_term *operands;
    vb_field type = {.name = "", .kind = VB_KIND_UNKNOWN};
    VB_TRY(add_operands(&operands, out, binder, syntax->count));
    for (size_t i = 0; i < syntax->count; i++) {
        if (vb_syntax_is_literal(&syntax->children[i]))
            continue;
        VB_TRY(bind_into(&operands[i], binder, &syntax->children[i]));
        VB_TRY(widen(&type, binder, &syntax->children[i], operands[i].field));
    }
    for (size_t i = 0; i < syntax->count; i++) {
        const vb_syntax *literal = &syntax->children[i];
        if (!vb_syntax_is_literal(literal))
            continue;
        bool is_number = vb_kind_is_number(type.kind);
        bool has_own = type.kind == VB_KIND_UNKNOWN || (is_number && !vb_kind_is_real(type.kind));
        VB_TRY(vb_binder_count(binder, literal, 0));
        VB_TRY(bind_constant(&operands[i], binder, literal,
                             has_own ? vb_literal_type(literal, is_number) : type));
        VB_TRY(widen(&type, binder, literal, operands[i].field));
    }
    VB_TRY(set_type(out, binder, type));
    return keep_place(out, binder, syntax);
}

static vb_status bind_lookup(vb_term *out, vb_binder *binder, const vb_syntax *syntax)
{
    *out = (vb_term){.kind = VB_TERM_LOOKUP};
    vb_term *map;
    VB_TRY(add_operands(&map, out, binder, 1));
    VB_TRY(bind_into(map, binder, &syntax->children[0]));
    if (map->field->kind != VB_KIND_MAP)
        return VB_BIND_FAIL(binder, syntax, "%s is not a map",
                            vb_binder_describe(binder, map->field));
    VB_TRY(set_type(out, binder, map->field->children[1]));
    return vb_bind_literal(&out->value, NULL, binder, &syntax->children[1],
                           &map->field->children[0]);
}

static vb_status bind_truth(vb_term *out, vb_binder *binder, const vb_syntax *syntax)
{
    vb_expr *sides = VB_NEW_ARRAY(binder->arena, vb_expr, 2);
    VB_TRY_ALLOC(sides, binder->error);
    *out = (vb_term){VB_TERM_CONDITION, .when_true = &sides[0], .when_false = &sides[1]};
    VB_TRY(vb_bind_condition(&sides[0], binder, syntax, false));
    VB_TRY(vb_bind_condition(&sides[1], binder, syntax, true));
    return set_type(out, binder, (vb_field){.id = VB_NO_FIELD_ID, .kind = VB_KIND_BOOLEAN});
}

static vb_status bind_into(vb_term *out, vb_binder *binder, const vb_syntax *syntax)
{
    VB_TRY(vb_binder_count(binder, syntax, 0));
    if (vb_syntax_is_literal(syntax))
        return bind_constant(out, binder, syntax, vb_literal_type(syntax, false));
    switch (syntax->kind) {
    case VB_SYNTAX_LIST:
        return VB_BIND_FAIL(binder, syntax, "a list cannot be used here; it goes after IN");
    case VB_SYNTAX_NAME:
        *out = (vb_term){.kind = VB_TERM_COLUMN, .is_in_struct = syntax->count > 0};
        return vb_bind_name(&out->field, binder, syntax);
    case VB_SYNTAX_LOOKUP:
        return bind_lookup(out, binder, syntax);
    case VB_SYNTAX_ARITHMETIC:
        return bind_arithmetic(out, binder, syntax);
    case VB_SYNTAX_COALESCE:
        return bind_coalesce(out, binder, syntax);
    default:
        return bind_truth(out, binder, syntax);
    }
}

vb_status vb_bind_term(const vb_term **out, vb_binder *binder, const vb_syntax *syntax)
{
    vb_term *term = VB_NEW(binder->arena, vb_term);
    VB_TRY_ALLOC(term, binder->error);
    *out = term;
    return bind_into(term, binder, syntax);
}
