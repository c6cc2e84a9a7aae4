/* Cuts the text of a filter or a SET list into tokens. */
#ifndef VB_EXPR_LEXER_H
#define VB_EXPR_LEXER_H

#include "base/arena.h"

/* Text that a user wrote, and what messages call it. */
typedef struct vb_source {
    const char *label;
    vb_bytes text;
} vb_source;

enum {
    VB_PLACE_SIZE = 128
};

typedef struct vb_place {
    char text[VB_PLACE_SIZE];
} vb_place;

/* Such as `filter, character 9, at "= 5"`, for the byte `at`. */
vb_place vb_source_place(const vb_source *source, size_t at);

/* Fails as invalid input at that place. */
#define VB_FAIL_IN(error, source, at, ...)                                                         \
    (vb_error_set(error, VB_INVALID_INPUT, __VA_ARGS__),                                           \
     vb_error_prefix(error, "%s", vb_source_place(source, at).text), VB_INVALID_INPUT)

typedef enum vb_token_kind {
    VB_TOKEN_END,
    VB_TOKEN_WORD,
    VB_TOKEN_QUOTED_NAME,
    VB_TOKEN_NUMBER,
    VB_TOKEN_TEXT,
    VB_TOKEN_HEX,
    VB_TOKEN_PARAMETER,
    VB_TOKEN_SYMBOL,
} vb_token_kind;

typedef struct vb_token {
    vb_token_kind kind;
    vb_bytes text; /* without quotes or a colon; borrows from the source or the arena */
    size_t at;
    size_t end;
} vb_token;

/* The first token from the byte `from` on. */
vb_status vb_token_read(vb_token *out, vb_arena *arena, const vb_source *source, size_t from,
                        vb_error *error);

#endif
