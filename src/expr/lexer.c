#include "expr/lexer.h"

#include <stdio.h>

#include "column/utf8.h"

enum {
    SHOWN_BYTES = 24
};

static bool continues_character(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

/* 0 past the end. */
static uint8_t byte_at(const vb_source *source, size_t at)
{
    return at < source->text.size ? source->text.data[at] : 0;
}

static vb_bytes span(const vb_source *source, size_t from, size_t to)
{
    return vb_bytes_of(source->text.data + from, to - from);
}

vb_place vb_source_place(const vb_source *source, size_t at)
{
    vb_place place;
    if (at >= source->text.size) {
        (void)snprintf(place.text, sizeof place.text, "%s, at its end", source->label);
        return place;
    }
    size_t character = 1;
    for (size_t i = 0; i < at; i++)
        character += !continues_character(source->text.data[i]);
    size_t end = at + SHOWN_BYTES < source->text.size ? at + SHOWN_BYTES : source->text.size;
    while (end > at && continues_character(byte_at(source, end)))
        end--;
    (void)snprintf(place.text, sizeof place.text, "%s, character %zu, at \"%s%s\"", source->label,
                   character, vb_excerpt_of(span(source, at, end)).text,
                   end < source->text.size ? "..." : "");
    return place;
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_name_byte(uint8_t byte)
{
    return is_digit(byte) || byte == '_' || byte >= 0x80 ||
           ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static bool is_space(uint8_t byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static size_t skip(const vb_source *source, size_t at, bool (*belongs)(uint8_t))
{
    while (belongs(byte_at(source, at)))
        at++;
    return at;
}

static bool lies_at(const vb_source *source, size_t at, const char *text)
{
    return vb_bytes_starts_with(span(source, at, source->text.size), vb_bytes_of_text(text));
}

/* Within the quotes, two of them stand for one. */
static vb_status read_quoted(vb_token *token, vb_arena *arena, const vb_source *source,
                             size_t opening, vb_error *error)
{
    uint8_t quote = byte_at(source, opening);
    size_t at = opening + 1;
    size_t size = 0;
    for (; byte_at(source, at) != quote || byte_at(source, at + 1) == quote; size++) {
        if (at >= source->text.size)
            return VB_FAIL_IN(error, source, opening, "this quote is never closed");
        at += byte_at(source, at) == quote ? 2 : 1;
    }
    token->end = at + 1;
    uint8_t *text = vb_arena_alloc(arena, size, 1);
    VB_TRY_ALLOC(text, error);
    at = opening + 1;
    for (size_t i = 0; i < size; i++) {
        text[i] = byte_at(source, at);
        at += text[i] == quote ? 2 : 1;
    }
    token->text = vb_bytes_of(text, size);
    return VB_OK;
}

static vb_status read_number(vb_token *token, const vb_source *source, vb_error *error)
{
    size_t at = skip(source, token->at, is_digit);
    if (byte_at(source, at) == '.')
        at = skip(source, at + 1, is_digit);
    if ((byte_at(source, at) | 0x20) == 'e') {
        size_t digits = at + 1 + (lies_at(source, at + 1, "-") || lies_at(source, at + 1, "+"));
        if (is_digit(byte_at(source, digits)))
            at = skip(source, digits, is_digit);
    }
    if (is_name_byte(byte_at(source, at)) || byte_at(source, at) == '.')
        return VB_FAIL_IN(error, source, token->at,
                          "this is not a number; text and dates go in single quotes");
    *token = (vb_token){VB_TOKEN_NUMBER, span(source, token->at, at), token->at, at};
    return VB_OK;
}

static vb_status read_symbol(vb_token *token, const vb_source *source, vb_error *error)
{
    static const char *const symbols[] = {"<=", ">=", "<>", "!=", "==", "<", ">", "=", "(", ")",
                                          "[",  "]",  ",",  ".",  "+",  "-", "*", "/", "%"};
    /* Taken as two minus signs, SQL's comment could change the meaning of what it follows. */
    if (lies_at(source, token->at, "--") || lies_at(source, token->at, "/*"))
        return VB_FAIL_IN(error, source, token->at, "comments are not supported");
    for (size_t i = 0; i < VB_COUNT(symbols); i++) {
        if (lies_at(source, token->at, symbols[i])) {
            token->kind = VB_TOKEN_SYMBOL;
            token->text = vb_bytes_of_text(symbols[i]);
            token->end = token->at + token->text.size;
            return VB_OK;
        }
    }
    return VB_FAIL_IN(error, source, token->at, "this character has no meaning here");
}

vb_status vb_token_read(vb_token *out, vb_arena *arena, const vb_source *source, size_t from,
                        vb_error *error)
{
    size_t at = skip(source, from, is_space);
    uint8_t first = byte_at(source, at);
    uint8_t second = byte_at(source, at + 1);
    *out = (vb_token){.kind = VB_TOKEN_END, .at = at, .end = at};
    if (at == source->text.size)
        return VB_OK;
    if (first == '\'' || first == '"' || first == '`') {
        out->kind = first == '\'' ? VB_TOKEN_TEXT : VB_TOKEN_QUOTED_NAME;
        return read_quoted(out, arena, source, at, error);
    }
    if ((first | 0x20) == 'x' && second == '\'') {
        out->kind = VB_TOKEN_HEX;
        return read_quoted(out, arena, source, at + 1, error);
    }
    if (is_digit(first) || (first == '.' && is_digit(second)))
        return read_number(out, source, error);
    size_t name = at + (first == ':');
    if (!is_name_byte(byte_at(source, name)))
        return read_symbol(out, source, error);
    out->kind = first == ':' ? VB_TOKEN_PARAMETER : VB_TOKEN_WORD;
    out->end = skip(source, name, is_name_byte);
    out->text = span(source, name, out->end);
    return VB_OK;
}
