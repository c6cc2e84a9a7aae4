#include "expr/parser.h"

#include "base/arithmetic.h"
#include "column/field.h"
#include "column/utf8.h"

vb_status vb_parser_start(vb_parser *out, vb_arena *arena, const vb_source *source,
                          vb_params params, vb_error *error)
{
    *out = (vb_parser){.arena = arena, .source = source, .error = error};
    if (source->text.size > VB_EXPR_MAX_TEXT_SIZE)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the %s is longer than %d bytes; pass long lists as parameters",
                       source->label, VB_EXPR_MAX_TEXT_SIZE);
    if (!vb_utf8_is_valid(source->text))
        return VB_FAIL(error, VB_INVALID_INPUT, "the %s is not UTF-8", source->label);
    VB_TRY(vb_params_index(&out->params, arena, params, error));
    VB_TRY(vb_parser_advance(out));
    if (out->token.kind == VB_TOKEN_END)
        return VB_FAIL(error, VB_INVALID_INPUT, "the %s is empty", source->label);
    return VB_OK;
}

vb_status vb_parser_advance(vb_parser *parser)
{
    return vb_token_read(&parser->token, parser->arena, parser->source, parser->token.end,
                         parser->error);
}

bool vb_parser_sees(const vb_parser *parser, const char *text)
{
    const vb_token *token = &parser->token;
    return (token->kind == VB_TOKEN_WORD || token->kind == VB_TOKEN_SYMBOL) &&
           vb_name_matches(token->text, vb_bytes_of_text(text));
}

vb_status vb_parser_accept(bool *taken, vb_parser *parser, const char *text)
{
    *taken = vb_parser_sees(parser, text);
    return *taken ? vb_parser_advance(parser) : VB_OK;
}

vb_status vb_parser_expect(vb_parser *parser, const char *text)
{
    return vb_parser_sees(parser, text) ? vb_parser_advance(parser) : vb_parser_fail(parser, text);
}

vb_status vb_parser_fail(const vb_parser *parser, const char *wanted)
{
    return VB_FAIL_IN(parser->error, parser->source, parser->token.at, "expected %s", wanted);
}

static vb_status fail_too_deep(const vb_parser *parser)
{
    return VB_FAIL_IN(parser->error, parser->source, parser->token.at,
                      "it nests more than %d levels deep", VB_EXPR_MAX_DEPTH);
}

vb_status vb_parser_descend(vb_syntax *out, vb_parser *parser, vb_parse_fn parse)
{
    if (++parser->depth > VB_EXPR_MAX_DEPTH)
        return fail_too_deep(parser);
    VB_TRY(parse(out, parser));
    parser->depth--;
    return VB_OK;
}

vb_status vb_parser_join(vb_syntax *out, vb_parser *parser, vb_syntax node,
                         const vb_syntax *children, size_t count)
{
    node.count = count;
    node.children = vb_arena_copy(parser->arena, children, count * sizeof *children);
    VB_TRY_ALLOC(node.children, parser->error);
    for (size_t i = 0; i < count; i++)
        node.height = VB_MAX(node.height, children[i].height + 1);
    *out = node;
    return node.height > VB_EXPR_MAX_DEPTH ? fail_too_deep(parser) : VB_OK;
}
