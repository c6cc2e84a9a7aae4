/* Parses logic and comparisons, with SQL's precedence. `out` comes in holding the left operand of
 * the functions that begin at an operator. */
#include "expr/parser.h"

static vb_status join_one(vb_syntax *out, vb_parser *parser, vb_syntax_kind kind, uint32_t at)
{
    return vb_parser_join(out, parser, (vb_syntax){kind, .at = at}, out, 1);
}

static vb_status join_two(vb_syntax *out, vb_parser *parser, vb_syntax node, vb_syntax right)
{
    return vb_parser_join(out, parser, node, (vb_syntax[]){*out, right}, 2);
}

static vb_status compare(vb_syntax *out, vb_parser *parser, int orders, vb_syntax right)
{
    return join_two(out, parser, (vb_syntax){VB_SYNTAX_COMPARE, orders, .at = right.at}, right);
}

static int orders_seen(const vb_parser *parser)
{
    static const struct {
        const char *symbol;
        int orders;
    } comparisons[] = {
        {"=", VB_EQUAL},
        {"==", VB_EQUAL},
        {"!=", VB_LESS | VB_GREATER},
        {"<>", VB_LESS | VB_GREATER},
        {"<", VB_LESS},
        {"<=", VB_LESS | VB_EQUAL},
        {">", VB_GREATER},
        {">=", VB_GREATER | VB_EQUAL},
    };
    for (size_t i = 0; i < VB_COUNT(comparisons); i++)
        if (vb_parser_sees(parser, comparisons[i].symbol))
            return comparisons[i].orders;
    return 0;
}

static vb_status parse_comparison(vb_syntax *out, vb_parser *parser)
{
    vb_syntax node = {VB_SYNTAX_COMPARE, orders_seen(parser), .at = (uint32_t)parser->token.at};
    VB_TRY(vb_parser_advance(parser));
    if (node.detail == VB_EQUAL && vb_parser_sees(parser, "ANY")) {
        node.kind = VB_SYNTAX_IN;
        VB_TRY(vb_parser_advance(parser));
    }
    vb_syntax right;
    VB_TRY(vb_parse_sum(&right, parser));
    return join_two(out, parser, node, right);
}

static vb_status parse_between(vb_syntax *out, vb_parser *parser, uint32_t at)
{
    vb_syntax lower;
    vb_syntax upper;
    VB_TRY(vb_parse_sum(&lower, parser));
    VB_TRY(vb_parser_expect(parser, "AND"));
    VB_TRY(vb_parse_sum(&upper, parser));
    vb_syntax below = *out;
    VB_TRY(compare(out, parser, VB_GREATER | VB_EQUAL, lower));
    VB_TRY(compare(&below, parser, VB_LESS | VB_EQUAL, upper));
    return join_two(out, parser, (vb_syntax){VB_SYNTAX_AND, .at = at}, below);
}

static vb_status parse_in(vb_syntax *out, vb_parser *parser, uint32_t at)
{
    vb_syntax among;
    if (vb_parser_sees(parser, "("))
        VB_TRY(vb_parse_list(&among, parser, ")"));
    else
        VB_TRY(vb_parse_sum(&among, parser));
    if (among.kind == VB_SYNTAX_LIST && among.count == 1 &&
        among.children[0].kind == VB_SYNTAX_LIST)
        among = among.children[0];
    return join_two(out, parser, (vb_syntax){VB_SYNTAX_IN, .at = at}, among);
}

static vb_status parse_like(vb_syntax *out, vb_parser *parser, uint32_t at)
{
    vb_syntax operands[3] = {*out};
    bool has_escape;
    VB_TRY(vb_parse_sum(&operands[1], parser));
    VB_TRY(vb_parser_accept(&has_escape, parser, "ESCAPE"));
    if (has_escape)
        VB_TRY(vb_parse_sum(&operands[2], parser));
    return vb_parser_join(out, parser, (vb_syntax){VB_SYNTAX_LIKE, .at = at}, operands,
                          has_escape ? 3 : 2);
}

/* All but `IS NULL` mean: equal to that value, and false rather than null. */
static vb_status parse_is(vb_syntax *out, vb_parser *parser, uint32_t at)
{
    vb_syntax value = {VB_SYNTAX_BOOLEAN, vb_parser_sees(parser, "TRUE"), .at = at};
    vb_syntax present = *out;
    VB_TRY(join_one(&present, parser, VB_SYNTAX_IS_NULL, at));
    if (vb_parser_sees(parser, "NULL")) {
        *out = present;
        return vb_parser_advance(parser);
    }
    if (vb_parser_sees(parser, "NAN"))
        value = (vb_syntax){VB_SYNTAX_NUMBER, true, at, .text = vb_bytes_of_text("nan")};
    else if (!value.detail && !vb_parser_sees(parser, "FALSE"))
        return vb_parser_fail(parser, "NULL, TRUE, FALSE or NAN");
    VB_TRY(join_one(&present, parser, VB_SYNTAX_NOT, at));
    VB_TRY(compare(out, parser, VB_EQUAL, value));
    VB_TRY(join_two(out, parser, (vb_syntax){VB_SYNTAX_AND, .at = at}, present));
    return vb_parser_advance(parser);
}

static vb_status parse_keyword_test(vb_syntax *out, vb_parser *parser, uint32_t at)
{
    vb_status (*parse)(vb_syntax *, vb_parser *, uint32_t) =
        vb_parser_sees(parser, "BETWEEN") ? parse_between
        : vb_parser_sees(parser, "IN")    ? parse_in
        : vb_parser_sees(parser, "LIKE")  ? parse_like
                                          : NULL;
    if (!parse)
        return vb_parser_fail(parser, "BETWEEN, IN or LIKE");
    VB_TRY(vb_parser_advance(parser));
    return parse(out, parser, at);
}

static vb_status parse_test(vb_syntax *out, vb_parser *parser)
{
    VB_TRY(vb_parse_sum(out, parser));
    if (orders_seen(parser))
        return parse_comparison(out, parser);
    uint32_t at = (uint32_t)parser->token.at;
    bool is;
    bool negated;
    VB_TRY(vb_parser_accept(&is, parser, "IS"));
    VB_TRY(vb_parser_accept(&negated, parser, "NOT"));
    if (is)
        VB_TRY(parse_is(out, parser, at));
    else if (negated || vb_parser_sees(parser, "BETWEEN") || vb_parser_sees(parser, "IN") ||
             vb_parser_sees(parser, "LIKE"))
        VB_TRY(parse_keyword_test(out, parser, at));
    return negated ? join_one(out, parser, VB_SYNTAX_NOT, at) : VB_OK;
}

static vb_status parse_negation(vb_syntax *out, vb_parser *parser)
{
    if (!vb_parser_sees(parser, "NOT"))
        return parse_test(out, parser);
    uint32_t at = (uint32_t)parser->token.at;
    VB_TRY(vb_parser_advance(parser));
    VB_TRY(vb_parser_descend(out, parser, parse_negation));
    return join_one(out, parser, VB_SYNTAX_NOT, at);
}

static vb_status parse_series(vb_syntax *out, vb_parser *parser, vb_syntax_kind kind,
                              vb_parse_fn parse_operand)
{
    const char *word = kind == VB_SYNTAX_AND ? "AND" : "OR";
    VB_TRY(parse_operand(out, parser));
    if (!vb_parser_sees(parser, word))
        return VB_OK;
    vb_syntax node = {kind, .at = (uint32_t)parser->token.at};
    vb_syntax_list operands = {0};
    for (;;) {
        VB_TRY_ALLOC(VB_PUSH(parser->arena, &operands, *out), parser->error);
        if (!vb_parser_sees(parser, word))
            return vb_parser_join(out, parser, node, operands.items, operands.count);
        VB_TRY(vb_parser_advance(parser));
        VB_TRY(parse_operand(out, parser));
    }
}

static vb_status parse_conjunction(vb_syntax *out, vb_parser *parser)
{
    return parse_series(out, parser, VB_SYNTAX_AND, parse_negation);
}

vb_status vb_parse_expression(vb_syntax *out, vb_parser *parser)
{
    return parse_series(out, parser, VB_SYNTAX_OR, parse_conjunction);
}

vb_status vb_parse_condition(vb_syntax *out, vb_arena *arena, const vb_source *source,
                             vb_params params, vb_error *error)
{
    vb_parser parser;
    VB_TRY(vb_parser_start(&parser, arena, source, params, error));
    VB_TRY(vb_parse_expression(out, &parser));
    if (parser.token.kind != VB_TOKEN_END)
        return vb_parser_fail(&parser, "an operator, AND, OR or the end");
    return VB_OK;
}

vb_status vb_parse_assignments(vb_syntax *out, vb_arena *arena, const vb_source *source,
                               vb_params params, vb_error *error)
{
    vb_parser parser;
    vb_syntax_list parts = {0};
    VB_TRY(vb_parser_start(&parser, arena, source, params, error));
    for (bool more = true; more;) {
        vb_syntax name;
        vb_syntax value;
        VB_TRY(vb_parse_name(&name, &parser));
        VB_TRY(vb_parser_expect(&parser, "="));
        VB_TRY(vb_parse_expression(&value, &parser));
        VB_TRY_ALLOC(VB_PUSH(arena, &parts, name) && VB_PUSH(arena, &parts, value), error);
        VB_TRY(vb_parser_accept(&more, &parser, ","));
    }
    if (parser.token.kind != VB_TOKEN_END)
        return vb_parser_fail(&parser, "an operator, a comma or the end");
    *out = (vb_syntax){VB_SYNTAX_LIST, .children = parts.items, .count = parts.count};
    return VB_OK;
}
