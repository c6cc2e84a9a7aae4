#include "column/type_text.h"

#include "column/utf8.h"

typedef struct type_reader {
    vb_arena *arena;
    const char *next;
    bool out_of_memory;
    bool is_too_deep;
} type_reader;

static bool take(type_reader *reader, char symbol)
{
    reader->next += strspn(reader->next, " ");
    bool found = *reader->next == symbol;
    reader->next += found;
    return found;
}

/* The text up to one of `stops` that is outside parentheses, without spaces at its ends. */
static const char *take_word(type_reader *reader, const char *stops)
{
    const char *start = reader->next + strspn(reader->next, " ");
    const char *end = start;
    while (*end && !strchr(stops, *end))
        end += *end == '(' ? strcspn(end, ")") : 1;
    reader->next = end;
    while (end > start && end[-1] == ' ')
        end--;
    const char *word = vb_arena_text(reader->arena, vb_bytes_of(start, (size_t)(end - start)));
    reader->out_of_memory |= !word;
    return word ? word : "";
}

static bool read_type(vb_field *out, type_reader *reader, int depth);

static bool read_children(vb_field *field, type_reader *reader, int depth)
{
    VB_LIST(vb_field) children = {0};
    do {
        const char *name = field->kind == VB_KIND_LIST ? "element"
                           : children.count            ? "value"
                                                       : "key";
        if (field->kind == VB_KIND_STRUCT &&
            !(*(name = take_word(reader, ":")) && take(reader, ':')))
            return false;
        vb_field child;
        if (!read_type(&child, reader, depth + 1))
            return false;
        child.name = name;
        child.required = field->kind == VB_KIND_MAP && children.count == 0;
        reader->out_of_memory |= !VB_PUSH(reader->arena, &children, child);
    } while (!reader->out_of_memory && take(reader, ','));
    field->children = children.items;
    field->child_count = children.count;
    return take(reader, '>') && (field->kind == VB_KIND_STRUCT ||
                                 children.count == (field->kind == VB_KIND_MAP ? 2 : 1));
}

static bool read_type(vb_field *out, type_reader *reader, int depth)
{
    static const char *const nested[] = {"struct", "list", "map"};
    *out = (vb_field){.name = "", .id = VB_NO_FIELD_ID};
    const char *word = take_word(reader, "<,>");
    if (!take(reader, '<'))
        return vb_field_parse_type(out, word);
    for (size_t i = 0; i < VB_COUNT(nested); i++)
        if (vb_name_matches(vb_bytes_of_text(word), vb_bytes_of_text(nested[i])))
            out->kind = (vb_kind)(VB_KIND_STRUCT + i);
    reader->is_too_deep = depth >= VB_MAX_NESTING;
    return vb_kind_is_nested(out->kind) && !reader->is_too_deep &&
           read_children(out, reader, depth);
}

vb_status vb_type_from_text(vb_field *out, vb_arena *arena, const char *text, vb_error *error)
{
    type_reader reader = {.arena = arena, .next = text};
    bool is_type = read_type(out, &reader, 1) && take(&reader, '\0');
    VB_TRY_ALLOC(!reader.out_of_memory, error);
    if (reader.is_too_deep)
        return VB_FAIL(error, VB_INVALID_INPUT, "a type is nested over %d deep", VB_MAX_NESTING);
    if (!is_type)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" is no type; use one of Iceberg's, such as int, long, double, "
                       "decimal(9, 2), string, date, timestamptz or list<string>",
                       vb_excerpt_of(vb_bytes_of_text(text)).text);
    return VB_OK;
}
