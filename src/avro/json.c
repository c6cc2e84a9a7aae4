#include "avro/json.h"

#include "base/arithmetic.h"
#include "column/utf8.h"

enum {
    NODES_AT_ONCE = 32,
    MIN_SKIMMED_SIZE = 200,
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
};

/* It works on a terminated copy of the text. No rule accepts a NUL, so none can run off the end,
 * and strings are unescaped where they lie. */
typedef struct json_parser {
    uint8_t *next;
    vb_arena *arena;
    vb_avro_json *spare_nodes;
    size_t spare_count;
    vb_buffer character;
    bool skims;
    const char *problem; /* NULL after a failure means that memory ran out */
} json_parser;

static bool refuse(json_parser *parser, const char *problem)
{
    parser->problem = problem;
    return false;
}

static uint8_t skip_space(json_parser *parser)
{
    uint8_t *next = parser->next;
    while (*next == ' ' || *next == '\n' || *next == '\r' || *next == '\t')
        next++;
    parser->next = next;
    return *next;
}

static bool accept(json_parser *parser, uint8_t expected)
{
    if (*parser->next != expected)
        return false;
    parser->next++;
    return true;
}

static bool accept_token(json_parser *parser, uint8_t expected)
{
    skip_space(parser);
    return accept(parser, expected);
}

static bool accept_word(json_parser *parser, const char *word)
{
    if (strncmp((const char *)parser->next, word, strlen(word)) != 0)
        return false;
    parser->next += strlen(word);
    return true;
}

static bool accept_digits(json_parser *parser)
{
    uint8_t *start = parser->next;
    uint8_t *next = start;
    while (*next >= '0' && *next <= '9')
        next++;
    parser->next = next;
    return next != start;
}

/* Java and Python write NaN and the infinities bare. */
static bool accept_number(json_parser *parser)
{
    if (!accept(parser, '-') && *parser->next == 'N')
        return accept_word(parser, "NaN");
    if (!accept(parser, '0') && !accept_digits(parser))
        return accept_word(parser, "Infinity");
    if (accept(parser, '.') && !accept_digits(parser))
        return false;
    if (!accept(parser, 'e') && !accept(parser, 'E'))
        return true;
    if (!accept(parser, '+'))
        accept(parser, '-');
    return accept_digits(parser);
}

static bool accept_code_unit(uint32_t *out, json_parser *parser)
{
    if (!accept_word(parser, "\\u"))
        return false;
    *out = 0;
    for (int i = 0; i < 4; i++, parser->next++) {
        uint32_t digit = *parser->next - (uint32_t)'0';
        uint32_t letter = (*parser->next | 0x20U) - 'a';
        if (digit > 9 && letter > 5)
            return false;
        *out = *out << 4 | (digit <= 9 ? digit : letter + 10);
    }
    return true;
}

static bool accept_escape(uint32_t *out, json_parser *parser)
{
    static const char names[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const char *name = memchr(names, parser->next[1], sizeof names - 1);
    if (name) {
        *out = (uint8_t)meanings[name - names];
        parser->next += 2;
        return true;
    }
    if (!accept_code_unit(out, parser))
        return false;
    if (*out < HIGH_SURROGATES || *out >= SURROGATES_END)
        return true;
    uint32_t low;
    if (*out >= LOW_SURROGATES || !accept_code_unit(&low, parser) || low < LOW_SURROGATES ||
        low >= SURROGATES_END)
        return false;
    *out = 0x10000 + ((*out - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
    return true;
}

/* No character is longer than its escape. */
static bool unescape(uint8_t **end, json_parser *parser)
{
    uint32_t code_point;
    if (!accept_escape(&code_point, parser))
        return refuse(parser, "a string holds a bad escape");
    parser->character.size = 0;
    vb_utf8_append(&parser->character, code_point);
    if (parser->character.failed)
        return false;
    *end = mempcpy(*end, parser->character.data, parser->character.size);
    return true;
}

static bool stands_for_itself(uint8_t byte)
{
    return byte >= ' ' && byte != '"' && byte != '\\';
}

/* Starts after the opening quote. */
static bool parse_string(vb_bytes *out, json_parser *parser)
{
    uint8_t *start = parser->next;
    uint8_t *end = start;
    while (stands_for_itself(*end))
        end++;
    for (parser->next = end; !accept(parser, '"');) {
        if (stands_for_itself(*parser->next))
            *end++ = *parser->next++;
        else if (*parser->next != '\\')
            return refuse(parser, "a string is not closed, or holds a control character");
        else if (!unescape(&end, parser))
            return false;
    }
    *end = '\0';
    *out = vb_bytes_of(start, (size_t)(end - start));
    return true;
}

static vb_avro_json *new_node(json_parser *parser)
{
    if (parser->spare_count == 0) {
        parser->spare_nodes = VB_NEW_ARRAY(parser->arena, vb_avro_json, NODES_AT_ONCE);
        if (!parser->spare_nodes)
            return NULL;
        parser->spare_count = NODES_AT_ONCE;
    }
    parser->spare_count--;
    return parser->spare_nodes++;
}

static bool parse_value(vb_avro_json *out, json_parser *parser, int depth);

static bool parse_key(vb_bytes *out, json_parser *parser)
{
    if (!accept_token(parser, '"'))
        return refuse(parser, "expected a key in double quotes");
    return parse_string(out, parser) && (accept_token(parser, ':') || refuse(parser, "expected :"));
}

static bool parse_children(vb_avro_json *out, json_parser *parser, uint8_t closer, int depth)
{
    bool has_keys = closer == '}';
    out->kind = has_keys ? VB_AVRO_JSON_OBJECT : VB_AVRO_JSON_ARRAY;
    if (depth == VB_AVRO_MAX_JSON_DEPTH)
        return refuse(parser, "it is nested too deeply, past 512 levels");
    if (accept_token(parser, closer))
        return true;
    const vb_avro_json **link = &out->first;
    do {
        vb_avro_json *child = new_node(parser);
        if (!child || (has_keys && !parse_key(&child->key, parser)) ||
            !parse_value(child, parser, depth + 1))
            return false;
        *link = child;
        link = &child->next;
        out->count++;
    } while (accept_token(parser, ','));
    return accept(parser, closer) ||
           refuse(parser, has_keys ? "expected , or }" : "expected , or ]");
}

static bool skim_numbers(vb_avro_json *out, json_parser *parser)
{
    size_t size = 1 + strspn((const char *)parser->next + 1, "0123456789.,-+eE \n\r");
    if (size < MIN_SKIMMED_SIZE || parser->next[size] != ']')
        return false;
    out->kind = VB_AVRO_JSON_ARRAY;
    out->text = vb_bytes_of(parser->next, size + 1);
    parser->next += size + 1;
    return true;
}

static bool parse_value(vb_avro_json *out, json_parser *parser, int depth)
{
    uint8_t first = skip_space(parser);
    const uint8_t *start = parser->next;
    if (accept(parser, '"')) {
        out->kind = VB_AVRO_JSON_STRING;
        return parse_string(&out->text, parser);
    }
    if (first == '[' && parser->skims && skim_numbers(out, parser))
        return true;
    if (accept(parser, '{') || accept(parser, '['))
        return parse_children(out, parser, first == '{' ? '}' : ']', depth);
    if (first == 'n' && accept_word(parser, "null"))
        out->kind = VB_AVRO_JSON_NULL;
    else if ((first == 't' || first == 'f') && accept_word(parser, first == 't' ? "true" : "false"))
        out->kind = VB_AVRO_JSON_BOOLEAN;
    else if (accept_number(parser))
        out->kind = VB_AVRO_JSON_NUMBER;
    else
        return refuse(parser, "expected a value");
    out->text = vb_bytes_of(start, (size_t)(parser->next - start));
    return true;
}

static vb_status fail_at(vb_bytes text, size_t offset, const char *problem, vb_error *error)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text.data[i] == '\n';
        column = text.data[i] == '\n' ? 1 : column + 1;
    }
    return VB_FAIL(error, VB_INVALID_INPUT, "invalid JSON at line %zu, column %zu: %s", line,
                   column, problem);
}

static vb_status parse(const vb_avro_json **out, vb_arena *arena, vb_bytes text, bool skims,
                       vb_error *error)
{
    if (text.size > UINT32_MAX || !vb_utf8_is_valid(text))
        return VB_FAIL(error, VB_INVALID_INPUT, "invalid JSON: it must be UTF-8, of under 4 GiB");
    uint8_t *copy = (uint8_t *)vb_arena_text(arena, text);
    json_parser parser = {.next = copy, .arena = arena, .skims = skims};
    vb_avro_json *root = new_node(&parser);
    VB_TRY_ALLOC(copy && root, error);
    bool parsed = parse_value(root, &parser, 0);
    vb_buffer_release(&parser.character);
    if (parsed) {
        skip_space(&parser);
        *out = root;
        if (parser.next == copy + text.size)
            return VB_OK;
        parser.problem = "there is more after the value";
    }
    VB_TRY_ALLOC(parser.problem, error);
    return fail_at(text, (size_t)(parser.next - copy), parser.problem, error);
}

vb_status vb_avro_json_parse(const vb_avro_json **out, vb_arena *arena, vb_bytes text,
                             vb_error *error)
{
    return parse(out, arena, text, false, error);
}

vb_status vb_avro_json_skim(const vb_avro_json **out, vb_arena *arena, vb_bytes text,
                            vb_error *error)
{
    return parse(out, arena, text, true, error);
}

const char *vb_avro_json_string(const vb_avro_json *json)
{
    if (!json || json->kind != VB_AVRO_JSON_STRING)
        return NULL;
    const char *text = (const char *)json->text.data;
    return strlen(text) == json->text.size ? text : NULL;
}

bool vb_avro_json_integer(int64_t *out, const vb_avro_json *json)
{
    if (!json || json->kind != VB_AVRO_JSON_NUMBER)
        return false;
    bool negative = json->text.data[0] == '-';
    int64_t value = 0;
    for (size_t i = negative; i < json->text.size; i++) {
        int digit = json->text.data[i] - '0';
        if (digit < 0 || digit > 9 || !VB_CHECKED_MULTIPLY(&value, value, 10) ||
            !VB_CHECKED_ADD(&value, value, negative ? -digit : digit))
            return false;
    }
    *out = value;
    return true;
}

void vb_avro_json_write_string(vb_buffer *out, vb_bytes text)
{
    vb_buffer_append_u8(out, '"');
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (stands_for_itself(byte))
            continue;
        vb_buffer_append(out, text.data + written, i - written);
        vb_buffer_format(out, byte < ' ' ? "\\u%04x" : "\\%c", byte);
        written = i + 1;
    }
    if (written < text.size)
        vb_buffer_append(out, text.data + written, text.size - written);
    vb_buffer_append_u8(out, '"');
}
