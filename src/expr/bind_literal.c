#include "column/literal.h"
#include "column/utf8.h"
#include "expr/binder.h"

const char *vb_binder_describe(const vb_binder *binder, const vb_field *field)
{
    const char *type = vb_field_type_text(binder->arena, field);
    const char *text = *field->name
                           ? vb_arena_format(binder->arena, "\"%s\" (%s)", field->name, type)
                           : vb_arena_format(binder->arena, "a value of type %s", type);
    return text ? text : type;
}

static bool holds_exactly(const vb_field *type, vb_bytes text)
{
    vb_fit fit;
    vb_value value;
    return vb_number_fit(&fit, &value, type, text) && fit == VB_FIT_EXACT;
}

/* As in SQL, a number is exact unless it has an exponent. */
static void set_number_type(vb_field *type, const vb_syntax *literal)
{
    vb_bytes text = literal->text;
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t scale = point ? (size_t)(text.data + text.size - point) - 1 : 0;
    vb_field decimal = *type;
    decimal.kind = VB_KIND_DECIMAL;
    decimal.precision = VB_MAX_DECIMAL_PRECISION;
    decimal.scale = (int32_t)VB_MIN(scale, VB_MAX_DECIMAL_PRECISION);
    bool is_real = literal->detail || memchr(text.data, 'e', text.size) ||
                   memchr(text.data, 'E', text.size) || !holds_exactly(&decimal, text);
    type->kind = is_real ? VB_KIND_DOUBLE : VB_KIND_LONG;
    if (!is_real && (point || !holds_exactly(type, text)))
        *type = decimal;
}

vb_field vb_literal_type(const vb_syntax *literal, bool is_number)
{
    vb_field type = {.name = "", .id = VB_NO_FIELD_ID, .kind = VB_KIND_UNKNOWN};
    if (literal->kind == VB_SYNTAX_NUMBER || (literal->kind == VB_SYNTAX_TEXT && is_number))
        set_number_type(&type, literal);
    else if (literal->kind == VB_SYNTAX_TEXT)
        type.kind = VB_KIND_STRING;
    else if (literal->kind == VB_SYNTAX_BYTES)
        type.kind = VB_KIND_BINARY;
    else if (literal->kind == VB_SYNTAX_BOOLEAN)
        type.kind = VB_KIND_BOOLEAN;
    return type;
}

static bool suits(const vb_syntax *literal, const vb_field *type)
{
    vb_kind kind = type->kind;
    switch (literal->kind) {
    case VB_SYNTAX_BOOLEAN:
        return kind == VB_KIND_BOOLEAN;
    case VB_SYNTAX_NUMBER:
        return vb_kind_is_number(kind);
    case VB_SYNTAX_TEXT:
        return kind > VB_KIND_UNKNOWN && kind <= VB_KIND_FIXED;
    case VB_SYNTAX_BYTES:
        return kind == VB_KIND_BINARY || (kind != VB_KIND_STRING && vb_kind_is_bytes(kind) &&
                                          literal->text.size == vb_field_width(type));
    default:
        return false;
    }
}

static vb_status fail_unsuited(const vb_binder *binder, const vb_syntax *literal,
                               const vb_field *type)
{
    static const char *const nouns[] = {
        [VB_SYNTAX_BOOLEAN] = "a boolean does", [VB_SYNTAX_NUMBER] = "a number does",
        [VB_SYNTAX_TEXT] = "text does",         [VB_SYNTAX_BYTES] = "these bytes do",
        [VB_SYNTAX_LIST] = "a list does",
    };
    if (literal->kind > VB_SYNTAX_LIST)
        return VB_BIND_FAIL(binder, literal, "expected a literal or a parameter");
    bool lacks_quotes = literal->kind == VB_SYNTAX_NUMBER && type->kind <= VB_KIND_FIXED &&
                        type->kind > VB_KIND_DECIMAL;
    return VB_BIND_FAIL(binder, literal, "%s not go with %s%s", nouns[literal->kind],
                        vb_binder_describe(binder, type),
                        lacks_quotes ? "; text, dates and times go in single quotes" : "");
}

static vb_status fit_number(vb_value *out, vb_fit *fit, vb_binder *binder, const vb_syntax *literal,
                            const vb_field *type)
{
    vb_fit found = VB_FIT_EXACT;
    const char *reason = NULL;
    if (!vb_number_fit(&found, out, type, literal->text))
        reason = "is not a number";
    else if (fit)
        *fit = found;
    else if (found != VB_FIT_EXACT)
        reason =
            found == VB_FIT_BETWEEN ? "has too many digits after the point" : "is out of range";
    return reason ? vb_literal_refuse(binder->arena, type, literal->text, reason, binder->error)
                  : VB_OK;
}

vb_status vb_bind_literal(vb_value *out, vb_fit *fit, vb_binder *binder, const vb_syntax *literal,
                          const vb_field *type)
{
    *out = (vb_value){.is_null = literal->kind == VB_SYNTAX_NULL};
    if (fit)
        *fit = VB_FIT_EXACT;
    if (out->is_null)
        return VB_OK;
    if (!suits(literal, type))
        return fail_unsuited(binder, literal, type);
    if (literal->kind == VB_SYNTAX_BOOLEAN)
        out->integer = literal->detail;
    else if (literal->kind == VB_SYNTAX_BYTES)
        out->bytes = literal->text;
    else if (vb_kind_is_number(type->kind) && !vb_kind_is_real(type->kind))
        VB_BIND_TRY(fit_number(out, fit, binder, literal, type), binder, literal);
    else
        VB_BIND_TRY(vb_literal_parse(out, binder->arena, type, literal->text, binder->error),
                    binder, literal);
    VB_TRY_ALLOC(vb_value_keep(out, binder->arena, type->kind), binder->error);
    return VB_OK;
}
