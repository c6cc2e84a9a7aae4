/* What the two halves of the parser share: parse_condition.c has logic and comparisons, and
 * parse_value.c what they compare. Each function takes the tokens of what it parses. */
#ifndef VB_EXPR_PARSER_H
#define VB_EXPR_PARSER_H

#include "expr/syntax.h"

typedef struct vb_parser {
    vb_arena *arena;
    const vb_source *source;
    vb_map params;
    vb_token token; /* the next one */
    size_t depth;
    size_t value_count; /* in the lists that parameters gave */
    vb_error *error;
} vb_parser;

typedef VB_LIST(vb_syntax) vb_syntax_list;

vb_status vb_parser_start(vb_parser *out, vb_arena *arena, const vb_source *source,
                          vb_params params, vb_error *error);
vb_status vb_parser_advance(vb_parser *parser);

/* Whether the next token is that symbol, or that keyword in any letter case. */
bool vb_parser_sees(const vb_parser *parser, const char *text);

/* Takes such a token, if it is next. */
vb_status vb_parser_accept(bool *taken, vb_parser *parser, const char *text);
vb_status vb_parser_expect(vb_parser *parser, const char *text);

/* Fails at the next token, where `wanted` should have been. */
vb_status vb_parser_fail(const vb_parser *parser, const char *wanted);

/* Calls `parse` for what lies one level further in. */
typedef vb_status (*vb_parse_fn)(vb_syntax *out, vb_parser *parser);
vb_status vb_parser_descend(vb_syntax *out, vb_parser *parser, vb_parse_fn parse);

/* `node` with a copy of `children`, which may hold `*out`. */
vb_status vb_parser_join(vb_syntax *out, vb_parser *parser, vb_syntax node,
                         const vb_syntax *children, size_t count);

vb_status vb_parse_expression(vb_syntax *out, vb_parser *parser);
vb_status vb_parse_sum(vb_syntax *out, vb_parser *parser);
vb_status vb_parse_name(vb_syntax *out, vb_parser *parser);

/* A list, from the next token, which opens it, to `closer`. */
vb_status vb_parse_list(vb_syntax *out, vb_parser *parser, const char *closer);

#endif
