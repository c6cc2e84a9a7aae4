#include "base/skim.h"

#include "base/arithmetic.h"
#include "base/cursor.h"
#include "base/utf8.h"

enum {
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATES_END = 0xe000,
};

bool vb_skim_fail(vb_skim *skim, const char *expected)
{
    if (!skim->expected)
        skim->expected = expected;
    return false;
}

/* The next byte that is not white space; 0 at the end or after a fault. */
static uint8_t peek(vb_skim *skim)
{
    for (; !skim->expected && skim->position < skim->text.size; skim->position++) {
        uint8_t byte = skim->text.data[skim->position];
        if (byte != ' ' && byte != '\n' && byte != '\r' && byte != '\t')
            return byte;
    }
    return 0;
}

static bool take(vb_skim *skim, char byte)
{
    bool found = peek(skim) == (uint8_t)byte;
    skim->position += found;
    return found;
}

static vb_bytes since(const vb_skim *skim, size_t start)
{
    return vb_bytes_of(skim->text.data + start, skim->position - start);
}

bool vb_skim_exact(vb_skim *skim, vb_bytes text)
{
    if (!peek(skim))
        return false;
    vb_bytes rest = vb_bytes_of(skim->text.data + skim->position, skim->text.size - skim->position);
    bool found = rest.data[0] == text.data[0] && vb_bytes_starts_with(rest, text);
    skim->position += found ? text.size : 0;
    return found;
}

static bool take_null(vb_skim *skim)
{
    return vb_skim_exact(skim, vb_bytes_of_text("null"));
}

/* Gives what lies between the quotes. */
static bool pass_string(vb_bytes *out, vb_skim *skim)
{
    if (!take(skim, '"'))
        return vb_skim_fail(skim, "a string");
    const uint8_t *start = skim->text.data + skim->position;
    const uint8_t *end = skim->text.data + skim->text.size;
    for (const uint8_t *quote = start; (quote = memchr(quote, '"', (size_t)(end - quote)));
         quote++) {
        const uint8_t *escapes = quote;
        while (escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0) {
            *out = vb_bytes_of(start, (size_t)(quote - start));
            skim->position += out->size + 1;
            return true;
        }
    }
    return vb_skim_fail(skim, "the end of a string");
}

static bool next_entry(vb_skim *skim, size_t *index, const char *brackets)
{
    if (*index == 0 && !take(skim, brackets[0]))
        return !take_null(skim) && vb_skim_fail(skim, brackets[0] == '{' ? "an object" : "a list");
    if (take(skim, brackets[1]))
        return false;
    return (*index)++ == 0 || take(skim, ',') || vb_skim_fail(skim, "a comma or a closing bracket");
}

bool vb_skim_member(vb_skim *skim, size_t *index, vb_bytes *name)
{
    return next_entry(skim, index, "{}") && pass_string(name, skim) &&
           (take(skim, ':') || vb_skim_fail(skim, "a colon"));
}

bool vb_skim_element(vb_skim *skim, size_t *index)
{
    return next_entry(skim, index, "[]");
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static void pass_number(vb_skim *skim)
{
    for (; skim->position < skim->text.size; skim->position++) {
        uint8_t byte = skim->text.data[skim->position];
        if (!is_digit(byte) && byte != '-' && byte != '+' && byte != '.' && (byte | 0x20) != 'e')
            return;
    }
}

uint8_t vb_skim_start(vb_skim *skim, int depth)
{
    if (depth > VB_MAX_JSON_DEPTH)
        vb_skim_fail(skim, "at most 512 levels of nesting");
    return peek(skim);
}

static void pass_value(vb_skim *skim, int depth)
{
    uint8_t first = vb_skim_start(skim, depth);
    vb_bytes unused = {0};
    size_t index = 0;
    if (first == '"') {
        pass_string(&unused, skim);
    } else if (first == '{' || first == '[') {
        while (first == '{' ? vb_skim_member(skim, &index, &unused) : vb_skim_element(skim, &index))
            pass_value(skim, depth + 1);
    } else if (first == '-' || is_digit(first)) {
        pass_number(skim);
    } else if (!take_null(skim) && !vb_skim_exact(skim, vb_bytes_of_text("true")) &&
               !vb_skim_exact(skim, vb_bytes_of_text("false"))) {
        vb_skim_fail(skim, "a value");
    }
}

vb_bytes vb_skim_value(vb_skim *skim)
{
    peek(skim);
    size_t start = skim->position;
    pass_value(skim, 0);
    return skim->expected ? vb_bytes_of_text("null") : since(skim, start);
}

int64_t vb_skim_integer(vb_skim *skim, int64_t fallback)
{
    if (take_null(skim))
        return fallback;
    int sign = take(skim, '-') ? -1 : 1;
    size_t start = skim->position;
    int64_t value = 0;
    for (; skim->position < skim->text.size; skim->position++) {
        uint8_t byte = skim->text.data[skim->position];
        if (!is_digit(byte))
            break;
        if (!VB_CHECKED_MULTIPLY(&value, value, 10) ||
            !VB_CHECKED_ADD(&value, value, sign * (byte - '0')))
            return vb_skim_fail(skim, "a number of at most 64 bits");
    }
    return skim->position > start ? value : vb_skim_fail(skim, "a whole number");
}

vb_status vb_skim_finish(vb_skim *skim, vb_error *error)
{
    peek(skim);
    if (skim->position < skim->text.size)
        vb_skim_fail(skim, "the end");
    if (!skim->expected)
        return VB_OK;
    size_t line = 1;
    size_t line_start = 0;
    for (size_t i = 0; i < skim->position; i++) {
        line += skim->text.data[i] == '\n';
        line_start = skim->text.data[i] == '\n' ? i + 1 : line_start;
    }
    return VB_FAIL(error, VB_CORRUPT, "invalid JSON at line %zu, column %zu: expected %s", line,
                   skim->position - line_start + 1, skim->expected);
}

static uint32_t read_code_unit(vb_cursor *text)
{
    uint32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t byte = vb_cursor_u8(text);
        const uint32_t letter = (byte | 0x20) - 'a';
        if (!is_digit((uint8_t)byte) && letter > 5)
            vb_cursor_fail(text);
        unit = unit << 4 | (is_digit((uint8_t)byte) ? byte - '0' : letter + 10);
    }
    return unit;
}

/* Starts after the backslash. */
static uint32_t read_escape(vb_cursor *text)
{
    static const char names[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    const uint8_t letter = vb_cursor_u8(text);
    const char *name = memchr(names, letter, sizeof names - 1);
    if (name)
        return (uint8_t)meanings[name - names];
    const uint32_t unit = read_code_unit(text);
    if (letter == 'u' && (unit < HIGH_SURROGATES || unit >= SURROGATES_END))
        return unit;
    const bool has_second = vb_skim_is(vb_cursor_take(text, 2), "\\u");
    const uint32_t low = read_code_unit(text);
    if (letter != 'u' || unit >= LOW_SURROGATES || !has_second || low < LOW_SURROGATES ||
        low >= SURROGATES_END)
        vb_cursor_fail(text);
    return 0x10000 + ((unit - HIGH_SURROGATES) << 10) + (low - LOW_SURROGATES);
}

static bool is_plain(vb_bytes text)
{
    uint8_t unusual = 0;
    for (size_t i = 0; i < text.size; i++)
        unusual |= (text.data[i] < ' ') | (text.data[i] == '\\');
    return !unusual;
}

/* No character is longer than its escape. */
static char *unescape(char *out, vb_cursor text)
{
    while (text.left) {
        const uint8_t byte = vb_cursor_u8(&text);
        const uint32_t character = byte == '\\' ? read_escape(&text) : byte;
        if (byte < ' ' || text.failed)
            return NULL;
        if (byte == '\\')
            out += vb_utf8_encode((uint8_t *)out, character);
        else
            *out++ = (char)byte;
    }
    return out;
}

char *vb_skim_unquote(char *out, vb_bytes value)
{
    const bool is_string = value.data[0] == '"';
    const vb_bytes text = is_string ? vb_bytes_of(value.data + 1, value.size - 2) : value;
    if (!vb_utf8_is_valid(text))
        return NULL;
    out = !is_string || is_plain(text) ? mempcpy(out, text.data, text.size)
                                       : unescape(out, vb_cursor_over(text));
    if (out)
        *out++ = '\0';
    return out;
}
