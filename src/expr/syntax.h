/* The tree that text is parsed into, before names and types mean anything. Parameters have become
 * literals in it, and the forms that SQL defines by others, such as BETWEEN, are spelled out. */
#ifndef VB_EXPR_SYNTAX_H
#define VB_EXPR_SYNTAX_H

#include <vecberg/filter.h>

#include "base/map.h"
#include "expr/lexer.h"

enum {
    VB_EXPR_MAX_TEXT_SIZE = 4 << 20,
    VB_EXPR_MAX_DEPTH = 128,
    VB_EXPR_MAX_PARTS = 10000,    /* columns, operators and conditions */
    VB_EXPR_MAX_VALUES = 1000000, /* in all lists together */
    VB_EXPR_MAX_PATTERN_SIZE = 1024,
};

/* A comparison is the set of the orders that satisfy it. */
enum {
    VB_LESS = 1,
    VB_EQUAL = 2,
    VB_GREATER = 4,
    VB_ANY_ORDER = VB_LESS | VB_EQUAL | VB_GREATER,
};

typedef enum vb_syntax_kind {
    VB_SYNTAX_NULL,
    VB_SYNTAX_BOOLEAN,    /* `detail` */
    VB_SYNTAX_NUMBER,     /* `text`; `detail` is set if it was given as floating point */
    VB_SYNTAX_TEXT,       /* `text` */
    VB_SYNTAX_BYTES,      /* `text` */
    VB_SYNTAX_LIST,       /* the items */
    VB_SYNTAX_NAME,       /* `text`, with `detail` set if quoted; any struct that it lies in */
    VB_SYNTAX_LOOKUP,     /* a map and a key */
    VB_SYNTAX_ARITHMETIC, /* two operands; `detail` is one of + - * / %, or d for DIV */
    VB_SYNTAX_COALESCE,   /* the choices */
    VB_SYNTAX_COMPARE,    /* two operands; `detail` has the orders */
    VB_SYNTAX_IN,         /* what is sought, and where */
    VB_SYNTAX_LIKE,       /* text, a pattern and any escape */
    VB_SYNTAX_IS_NULL,
    VB_SYNTAX_NOT,
    VB_SYNTAX_AND,
    VB_SYNTAX_OR,
} vb_syntax_kind;

typedef struct vb_syntax {
    vb_syntax_kind kind;
    int detail;
    uint32_t at; /* a byte of the source */
    uint32_t height;
    vb_bytes text;
    const struct vb_syntax *children;
    size_t count;
} vb_syntax;

static inline bool vb_syntax_is_literal(const vb_syntax *syntax)
{
    return syntax->kind < VB_SYNTAX_LIST;
}

/* Each borrows from `source` and `params`. A SET list gives a list of names and values in turn. */
vb_status vb_parse_condition(vb_syntax *out, vb_arena *arena, const vb_source *source,
                             vb_params params, vb_error *error);
vb_status vb_parse_assignments(vb_syntax *out, vb_arena *arena, const vb_source *source,
                               vb_params params, vb_error *error);

/* Maps each name to its vb_param. */
vb_status vb_params_index(vb_map *out, vb_arena *arena, vb_params params, vb_error *error);

/* The literal, or the list of them, that a parameter stands for at the byte `at`. */
vb_status vb_param_syntax(vb_syntax *out, vb_arena *arena, const vb_param *param, uint32_t at,
                          vb_error *error);

#endif
