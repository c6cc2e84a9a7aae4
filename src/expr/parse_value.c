/* Parses values: literals, names, calls and arithmetic. */
#include "column/literal.h"
#include "column/utf8.h"
#include "expr/parser.h"

static vb_syntax node_here(const vb_parser *parser, vb_syntax_kind kind, int detail)
{
    return (vb_syntax){kind, detail, (uint32_t)parser->token.at, .text = parser->token.text};
}

static vb_status take_node(vb_syntax *out, vb_parser *parser, vb_syntax_kind kind, int detail)
{
    *out = node_here(parser, kind, detail);
    return vb_parser_advance(parser);
}

static bool sees_any(const vb_parser *parser, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (vb_parser_sees(parser, words[i]))
            return true;
    return false;
}

vb_status vb_parse_list(vb_syntax *out, vb_parser *parser, const char *closer)
{
    vb_syntax list;
    vb_syntax_list items = {0};
    VB_TRY(take_node(&list, parser, VB_SYNTAX_LIST, 0));
    for (bool more = !vb_parser_sees(parser, closer); more;) {
        vb_syntax item;
        VB_TRY(vb_parser_descend(&item, parser, vb_parse_expression));
        VB_TRY_ALLOC(VB_PUSH(parser->arena, &items, item), parser->error);
        VB_TRY(vb_parser_accept(&more, parser, ","));
    }
    VB_TRY(vb_parser_expect(parser, closer));
    return vb_parser_join(out, parser, list, items.items, items.count);
}

static vb_status parse_parameter(vb_syntax *out, vb_parser *parser)
{
    vb_token token = parser->token;
    const vb_map_entry *entry = vb_map_find(&parser->params, token.text);
    if (!entry)
        return VB_FAIL_IN(parser->error, parser->source, token.at, "no value was given for :%s",
                          vb_excerpt_of(token.text).text);
    const vb_param *param = entry->pointer;
    size_t count = param->type == VB_PARAM_LIST ? param->size : 0;
    if (count > VB_EXPR_MAX_VALUES - parser->value_count)
        return VB_FAIL_IN(parser->error, parser->source, token.at,
                          "the lists have more than %d values", VB_EXPR_MAX_VALUES);
    parser->value_count += count;
    VB_TRY_AT(vb_param_syntax(out, parser->arena, param, (uint32_t)token.at, parser->error),
              parser->error, "%s", vb_source_place(parser->source, token.at).text);
    return vb_parser_advance(parser);
}

static vb_status parse_hex(vb_syntax *out, vb_parser *parser)
{
    vb_value value;
    VB_TRY_AT(vb_literal_parse(&value, parser->arena, &(vb_field){.kind = VB_KIND_BINARY},
                               parser->token.text, parser->error),
              parser->error, "%s", vb_source_place(parser->source, parser->token.at).text);
    parser->token.text = value.bytes;
    return take_node(out, parser, VB_SYNTAX_BYTES, 0);
}

static bool is_named(const vb_syntax *name, const char *text)
{
    return vb_name_matches(name->text, vb_bytes_of_text(text));
}

static vb_status parse_call(vb_syntax *out, vb_parser *parser, vb_syntax name)
{
    bool is_coalesce = is_named(&name, "coalesce");
    if (!is_coalesce && !is_named(&name, "array_contains") && !is_named(&name, "array_has_any"))
        return VB_FAIL_IN(parser->error, parser->source, name.at,
                          "there is no function \"%s\"; there are coalesce, array_contains and "
                          "array_has_any",
                          vb_excerpt_of(name.text).text);
    VB_TRY(vb_parse_list(out, parser, ")"));
    if (is_coalesce ? out->count < 2 : out->count != 2)
        return VB_FAIL_IN(parser->error, parser->source, name.at, "%.*s takes two arguments%s",
                          VB_BYTES_ARGS(name.text), is_coalesce ? " or more" : "");
    name.kind = is_coalesce ? VB_SYNTAX_COALESCE : VB_SYNTAX_IN;
    if (is_coalesce)
        return vb_parser_join(out, parser, name, out->children, out->count);
    return vb_parser_join(out, parser, name, (vb_syntax[]){out->children[1], out->children[0]}, 2);
}

static vb_status parse_name_part(vb_syntax *out, vb_parser *parser)
{
    if (parser->token.kind != VB_TOKEN_WORD && parser->token.kind != VB_TOKEN_QUOTED_NAME)
        return vb_parser_fail(parser, "a name");
    return take_node(out, parser, VB_SYNTAX_NAME, parser->token.kind == VB_TOKEN_QUOTED_NAME);
}

vb_status vb_parse_name(vb_syntax *out, vb_parser *parser)
{
    VB_TRY(parse_name_part(out, parser));
    while (vb_parser_sees(parser, ".")) {
        vb_syntax part = {0};
        VB_TRY(vb_parser_advance(parser));
        VB_TRY(parse_name_part(&part, parser));
        VB_TRY(vb_parser_join(out, parser, part, out, 1));
    }
    return VB_OK;
}

/* A name, or what begins like one: a call, `DATE '2026-01-01'` or `ARRAY[1, 2]`. */
static vb_status parse_word(vb_syntax *out, vb_parser *parser)
{
    static const char *const reserved[] = {"AND", "OR", "NOT", "IN", "IS", "LIKE", "BETWEEN"};
    static const char *const types[] = {"DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "UUID"};
    if (vb_parser_sees(parser, "NULL"))
        return take_node(out, parser, VB_SYNTAX_NULL, 0);
    if (vb_parser_sees(parser, "TRUE") || vb_parser_sees(parser, "FALSE"))
        return take_node(out, parser, VB_SYNTAX_BOOLEAN, vb_parser_sees(parser, "TRUE"));
    if (sees_any(parser, reserved, VB_COUNT(reserved)))
        return vb_parser_fail(parser, "a value");
    bool is_type = sees_any(parser, types, VB_COUNT(types));
    bool is_array = vb_parser_sees(parser, "ARRAY");
    VB_TRY(vb_parse_name(out, parser));
    if (out->count || out->detail)
        return VB_OK;
    if (is_type && parser->token.kind == VB_TOKEN_TEXT)
        return take_node(out, parser, VB_SYNTAX_TEXT, 0);
    if (is_array && vb_parser_sees(parser, "["))
        return vb_parse_list(out, parser, "]");
    return vb_parser_sees(parser, "(") ? parse_call(out, parser, *out) : VB_OK;
}

static vb_status parse_enclosed(vb_syntax *out, vb_parser *parser, const char *closer)
{
    VB_TRY(vb_parser_advance(parser));
    VB_TRY(vb_parser_descend(out, parser, vb_parse_expression));
    return vb_parser_expect(parser, closer);
}

static vb_status parse_primary(vb_syntax *out, vb_parser *parser)
{
    switch (parser->token.kind) {
    case VB_TOKEN_NUMBER:
        return take_node(out, parser, VB_SYNTAX_NUMBER, 0);
    case VB_TOKEN_TEXT:
        return take_node(out, parser, VB_SYNTAX_TEXT, 0);
    case VB_TOKEN_HEX:
        return parse_hex(out, parser);
    case VB_TOKEN_PARAMETER:
        return parse_parameter(out, parser);
    case VB_TOKEN_WORD:
    case VB_TOKEN_QUOTED_NAME:
        return parse_word(out, parser);
    default:
        if (vb_parser_sees(parser, "("))
            return parse_enclosed(out, parser, ")");
        if (vb_parser_sees(parser, "["))
            return vb_parse_list(out, parser, "]");
        return vb_parser_fail(parser, "a value");
    }
}

static vb_status parse_lookups(vb_syntax *out, vb_parser *parser)
{
    VB_TRY(parse_primary(out, parser));
    while (vb_parser_sees(parser, "[")) {
        vb_syntax node = node_here(parser, VB_SYNTAX_LOOKUP, 0);
        vb_syntax operands[2] = {*out};
        VB_TRY(parse_enclosed(&operands[1], parser, "]"));
        VB_TRY(vb_parser_join(out, parser, node, operands, 2));
    }
    return VB_OK;
}

/* A sign joins a number that follows it, since the lowest long has no positive twin. */
static vb_status parse_signed(vb_syntax *out, vb_parser *parser)
{
    if (!vb_parser_sees(parser, "-") && !vb_parser_sees(parser, "+"))
        return parse_lookups(out, parser);
    vb_syntax sign;
    VB_TRY(take_node(&sign, parser, VB_SYNTAX_ARITHMETIC, *parser->token.text.data));
    if (parser->token.kind == VB_TOKEN_NUMBER) {
        const char *text = vb_arena_format(parser->arena, "%c%.*s", sign.detail,
                                           VB_BYTES_ARGS(parser->token.text));
        VB_TRY_ALLOC(text, parser->error);
        *out = (vb_syntax){VB_SYNTAX_NUMBER, .at = sign.at, .text = vb_bytes_of_text(text)};
        return vb_parser_advance(parser);
    }
    vb_syntax operands[2] = {{VB_SYNTAX_NUMBER, .at = sign.at, .text = vb_bytes_of_text("0")}};
    VB_TRY(vb_parser_descend(&operands[1], parser, parse_signed));
    return vb_parser_join(out, parser, sign, operands, 2);
}

static vb_status parse_chain(vb_syntax *out, vb_parser *parser, const char *const *operators,
                             size_t count, vb_parse_fn parse_operand)
{
    VB_TRY(parse_operand(out, parser));
    while (sees_any(parser, operators, count)) {
        int symbol = parser->token.kind == VB_TOKEN_WORD ? 'd' : *parser->token.text.data;
        vb_syntax node;
        vb_syntax operands[2] = {*out};
        VB_TRY(take_node(&node, parser, VB_SYNTAX_ARITHMETIC, symbol));
        VB_TRY(parse_operand(&operands[1], parser));
        VB_TRY(vb_parser_join(out, parser, node, operands, 2));
    }
    return VB_OK;
}

static vb_status parse_product(vb_syntax *out, vb_parser *parser)
{
    static const char *const operators[] = {"*", "/", "%", "DIV"};
    return parse_chain(out, parser, operators, VB_COUNT(operators), parse_signed);
}

vb_status vb_parse_sum(vb_syntax *out, vb_parser *parser)
{
    static const char *const operators[] = {"+", "-"};
    return parse_chain(out, parser, operators, VB_COUNT(operators), parse_product);
}
