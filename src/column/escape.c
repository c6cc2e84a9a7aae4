#include "column/escape.h"

#include "column/real.h"
#include "column/utf8.h"

enum {
    FIRST_AFTER_CONTROL_CODES = 0xa0
};

/* One character, or one stray byte. */
typedef struct character {
    vb_bytes bytes;
    uint32_t code;
    bool valid;
} character;

/* Copies the printable ASCII at the start of `text`, and takes the character that ends it. */
static bool take_special(character *out, vb_buffer *copy, vb_bytes *text)
{
    size_t plain = 0;
    while (plain < text->size && text->data[plain] >= ' ' && text->data[plain] <= '~' &&
           text->data[plain] != '"' && text->data[plain] != '\\')
        plain++;
    vb_buffer_append(copy, text->data, plain);
    if (plain == text->size)
        return false;
    vb_bytes rest = vb_bytes_of(text->data + plain, text->size - plain);
    size_t size = vb_utf8_decode(&out->code, rest);
    out->valid = size != 0;
    out->code = size ? out->code : rest.data[0];
    out->bytes = vb_bytes_of(rest.data, size ? size : 1);
    *text = vb_bytes_of(rest.data + out->bytes.size, rest.size - out->bytes.size);
    return true;
}

static bool spell_white_space(vb_buffer *out, uint32_t code)
{
    if (code != '\n' && code != '\r' && code != '\t')
        return false;
    vb_buffer_append_u8(out, '\\');
    vb_buffer_append_u8(out, code == '\n' ? 'n' : (code == '\r' ? 'r' : 't'));
    return true;
}

static void spell(vb_buffer *out, uint32_t code)
{
    if (!spell_white_space(out, code))
        vb_buffer_format(out, code <= UINT8_MAX ? "\\x%02x" : "\\u%04x", code);
}

void vb_escape_json(vb_buffer *out, vb_bytes text)
{
    vb_buffer_append_u8(out, '"');
    for (character next; take_special(&next, out, &text);) {
        if (!next.valid) {
            vb_buffer_append_text(out, "\\ufffd");
        } else if (!vb_character_is_control(next.code)) {
            vb_buffer_append(out, "\\", next.code == '"' || next.code == '\\');
            vb_buffer_append_bytes(out, next.bytes);
        } else if (!spell_white_space(out, next.code)) {
            vb_buffer_format(out, "\\u%04x", next.code);
        }
    }
    vb_buffer_append_u8(out, '"');
}

void vb_escape_for_terminal(vb_buffer *out, vb_bytes text)
{
    for (character next; take_special(&next, out, &text);) {
        if (next.valid && !vb_character_is_control(next.code))
            vb_buffer_append_bytes(out, next.bytes);
        else
            spell(out, next.code);
    }
}

static bool is_one_of(uint8_t byte, const char *choices)
{
    return byte && strchr(choices, byte);
}

static bool is_formula(vb_bytes text)
{
    size_t first = 0;
    while (first < text.size && is_one_of(text.data[first], " \t\r\n"))
        first++;
    if (first == text.size || !is_one_of(text.data[first], "=+-@"))
        return false;
    double number = 0;
    return vb_real_scan(&number, text) != text.size || text.data[text.size - 1] > '9';
}

/* Semicolons and tabs are quoted too: a spreadsheet that splits at them would start a new cell. */
static bool needs_quotes(vb_bytes text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ';' && is_one_of(text.data[i], ",;\"\t\r\n"))
            return true;
    return text.size == 0 || text.data[0] == ' ';
}

void vb_escape_csv(vb_buffer *out, vb_bytes text)
{
    bool quoted = needs_quotes(text);
    vb_buffer_append(out, "\"", quoted);
    vb_buffer_append(out, "'", is_formula(text));
    for (character next; take_special(&next, out, &text);) {
        bool spacing = next.code == '\t' || next.code == '\n' ||
                       (next.code == '\r' && text.size && text.data[0] == '\n');
        bool control = next.code < FIRST_AFTER_CONTROL_CODES && vb_character_is_control(next.code);
        vb_buffer_append(out, "\"", next.code == '"');
        if (next.valid && (spacing || !control))
            vb_buffer_append_bytes(out, next.bytes);
        else
            spell(out, next.code);
    }
    vb_buffer_append(out, "\"", quoted);
}
