/* Builds jansson's values from text. Its own parser is not used, because a failed allocation makes
 * that drop a character without a word, blame the text, or abort. */
#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/skim.h"

/* A value of NULL with no fault in `skim` means that memory has run out. */
typedef struct json_parser {
    vb_skim skim;
    vb_buffer texts; /* the keys above the current value, and then its own text */
    bool allows_nul;
} json_parser;

static json_t *refuse(json_parser *parser, vb_bytes token, const char *expected)
{
    if (!parser->skim.expected)
        parser->skim.position = (size_t)(token.data - parser->skim.text.data);
    vb_skim_fail(&parser->skim, expected);
    return NULL;
}

/* Gives the terminated text of a token, past the end of `texts`, or no data. */
static vb_bytes unquote(json_parser *parser, vb_bytes token, bool allows_nul)
{
    if (parser->skim.expected || !vb_buffer_reserve(&parser->texts, token.size))
        return (vb_bytes){0};
    char *text = (char *)parser->texts.data + parser->texts.size;
    const char *end = vb_skim_unquote(text, token);
    if (end && (allows_nul || text + strlen(text) + 1 == end))
        return vb_bytes_of(text, (size_t)(end - 1 - text));
    refuse(parser, token, end ? "a string with no NUL" : "a string of UTF-8 with valid escapes");
    return (vb_bytes){0};
}

static json_t *parse_number(json_parser *parser, vb_bytes token, const char *text)
{
    char *end;
    if (!strpbrk(text, ".eE")) {
        errno = 0;
        const json_int_t integer = strtoll(text, &end, 10);
        return errno || *end ? refuse(parser, token, "a number of at most 64 bits")
                             : json_integer(integer);
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return NULL;
    const double real = strtod_l(text, &end, plain);
    freelocale(plain);
    return *end || !isfinite(real) ? refuse(parser, token, "a finite number") : json_real(real);
}

static json_t *parse_scalar(json_parser *parser)
{
    const vb_bytes token = vb_skim_value(&parser->skim);
    const vb_bytes text = unquote(parser, token, parser->allows_nul);
    switch (text.data ? token.data[0] : 0) {
    case 0:
        return NULL;
    case '"':
        return json_stringn_nocheck((const char *)text.data, text.size);
    case 'n':
        return json_null();
    case 't':
        return json_true();
    case 'f':
        return json_false();
    default:
        return parse_number(parser, token, (const char *)text.data);
    }
}

static json_t *parse_value(json_parser *parser, int depth);

static bool add_member(json_t *object, json_parser *parser, vb_bytes name, int depth)
{
    const vb_bytes key = unquote(parser, vb_bytes_of(name.data - 1, name.size + 2), false);
    if (!key.data)
        return false;
    const size_t start = parser->texts.size;
    parser->texts.size += key.size + 1;
    json_t *value = parse_value(parser, depth);
    parser->texts.size = start;
    return json_object_set_new_nocheck(object, (const char *)parser->texts.data + start, value) ==
           0;
}

static json_t *parse_object(json_parser *parser, int depth)
{
    json_t *object = json_object();
    vb_bytes name;
    for (size_t index = 0; object && vb_skim_member(&parser->skim, &index, &name);) {
        if (!add_member(object, parser, name, depth + 1)) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *parse_value(json_parser *parser, int depth)
{
    const uint8_t first = vb_skim_start(&parser->skim, depth);
    if (first != '[')
        return first == '{' ? parse_object(parser, depth) : parse_scalar(parser);
    json_t *array = json_array();
    for (size_t index = 0; array && vb_skim_element(&parser->skim, &index);)
        array = vb_json_push(array, parse_value(parser, depth + 1));
    return array;
}

static vb_status parse(json_t **out, vb_arena *arena, json_parser parser, vb_error *error)
{
    json_t *json = vb_json_own(arena, parse_value(&parser, 0));
    vb_buffer_release(&parser.texts);
    VB_TRY_ALLOC(json || parser.skim.expected, error);
    VB_TRY(vb_skim_finish(&parser.skim, error));
    *out = json;
    return VB_OK;
}

vb_status vb_json_parse(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    return parse(out, arena, (json_parser){.skim.text = text, .allows_nul = true}, error);
}

vb_status vb_json_parse_without_nul(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    return parse(out, arena, (json_parser){.skim.text = text}, error);
}
