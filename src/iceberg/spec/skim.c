#include "iceberg/spec/skim.h"

#include "base/arithmetic.h"

enum {
    DEEPEST = 512,
};

static bool fail(vb_skim *skim, const char *expected)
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
        return fail(skim, "a string");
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
    return fail(skim, "the end of a string");
}

static bool next_entry(vb_skim *skim, size_t *index, const char *brackets)
{
    if (*index == 0 && !take(skim, brackets[0]))
        return !take_null(skim) && fail(skim, brackets[0] == '{' ? "an object" : "a list");
    if (take(skim, brackets[1]))
        return false;
    return (*index)++ == 0 || take(skim, ',') || fail(skim, "a comma or a closing bracket");
}

bool vb_skim_member(vb_skim *skim, size_t *index, vb_bytes *name)
{
    return next_entry(skim, index, "{}") && pass_string(name, skim) &&
           (take(skim, ':') || fail(skim, "a colon"));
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

static void pass_value(vb_skim *skim, int depth)
{
    uint8_t first = peek(skim);
    vb_bytes unused = {0};
    size_t index = 0;
    if (depth > DEEPEST) {
        fail(skim, "less nesting");
    } else if (first == '"') {
        pass_string(&unused, skim);
    } else if (first == '{' || first == '[') {
        while (first == '{' ? vb_skim_member(skim, &index, &unused) : vb_skim_element(skim, &index))
            pass_value(skim, depth + 1);
    } else if (first == '-' || is_digit(first)) {
        pass_number(skim);
    } else if (!take_null(skim) && !vb_skim_exact(skim, vb_bytes_of_text("true")) &&
               !vb_skim_exact(skim, vb_bytes_of_text("false"))) {
        fail(skim, "a value");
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
            return fail(skim, "a number of at most 64 bits");
    }
    return skim->position > start ? value : fail(skim, "a whole number");
}

vb_status vb_skim_finish(vb_skim *skim, vb_error *error)
{
    peek(skim);
    if (skim->position < skim->text.size)
        fail(skim, "the end");
    if (skim->expected)
        return VB_FAIL(error, VB_CORRUPT, "invalid JSON at byte %zu of %zu: expected %s",
                       skim->position, skim->text.size, skim->expected);
    return VB_OK;
}

static char *terminated_copy(char *out, vb_bytes text)
{
    memcpy(out, text.data, text.size);
    out[text.size] = '\0';
    return out + text.size + 1;
}

char *vb_skim_unquote(char *out, vb_bytes value)
{
    if (value.data[0] != '"')
        return terminated_copy(out, value);
    if (!memchr(value.data, '\\', value.size))
        return terminated_copy(out, vb_bytes_of(value.data + 1, value.size - 2));
    json_t *string =
        json_loadb((const char *)value.data, value.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    out = string ? terminated_copy(out, vb_bytes_of_text(json_string_value(string))) : NULL;
    json_decref(string);
    return out;
}
