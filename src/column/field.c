#include "column/field.h"

#include <stdlib.h>

#include "base/arithmetic.h"

static const struct {
    const char *name;
    size_t width;
} kinds[] = {
    [VB_KIND_UNKNOWN] = {"unknown", 0},
    [VB_KIND_BOOLEAN] = {"boolean", 0},
    [VB_KIND_INT] = {"int", 4},
    [VB_KIND_LONG] = {"long", 8},
    [VB_KIND_FLOAT] = {"float", 4},
    [VB_KIND_DOUBLE] = {"double", 8},
    [VB_KIND_DECIMAL] = {"decimal", 16},
    [VB_KIND_DATE] = {"date", 4},
    [VB_KIND_TIME] = {"time", 8},
    [VB_KIND_TIMESTAMP] = {"timestamp", 8},
    [VB_KIND_TIMESTAMPTZ] = {"timestamptz", 8},
    [VB_KIND_TIMESTAMP_NS] = {"timestamp_ns", 8},
    [VB_KIND_TIMESTAMPTZ_NS] = {"timestamptz_ns", 8},
    [VB_KIND_STRING] = {"string", 0},
    [VB_KIND_BINARY] = {"binary", 0},
    [VB_KIND_UUID] = {"uuid", 16},
    [VB_KIND_FIXED] = {"fixed", 0},
    [VB_KIND_STRUCT] = {"struct", 0},
    [VB_KIND_LIST] = {"list", 0},
    [VB_KIND_MAP] = {"map", 0},
    [VB_KIND_UNSUPPORTED] = {"unsupported", 0},
};

size_t vb_field_width(const vb_field *field)
{
    return field->kind == VB_KIND_FIXED ? (size_t)field->length : kinds[field->kind].width;
}

bool vb_field_is_float_list(const vb_field *field)
{
    return field->kind == VB_KIND_LIST && vb_kind_is_real(field->children[0].kind);
}

bool vb_field_same_type(const vb_field *a, const vb_field *b)
{
    if (a->kind != b->kind || a->child_count != b->child_count)
        return false;
    if (a->kind == VB_KIND_FIXED)
        return a->length == b->length;
    if (a->kind == VB_KIND_DECIMAL)
        return a->precision == b->precision && a->scale == b->scale;
    if (a->kind == VB_KIND_UNSUPPORTED)
        return strcmp(a->type_name, b->type_name) == 0;
    for (size_t i = 0; i < a->child_count; i++)
        if (!vb_field_same_type(&a->children[i], &b->children[i]))
            return false;
    return true;
}

static bool keep_text(const char **text, vb_arena *arena)
{
    if (!*text)
        return true;
    *text = vb_arena_strdup(arena, *text);
    return *text != NULL;
}

vb_status vb_field_copy(vb_field *out, vb_arena *arena, const vb_field *field, vb_error *error)
{
    vb_field copy = *field;
    copy.children = VB_NEW_ARRAY(arena, vb_field, field->child_count);
    VB_TRY_ALLOC(copy.children && keep_text(&copy.name, arena) && keep_text(&copy.doc, arena) &&
                     keep_text(&copy.type_name, arena),
                 error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(vb_field_copy(&copy.children[i], arena, &field->children[i], error));
    *out = copy;
    return VB_OK;
}

const vb_field *vb_field_child(const vb_field *parent, vb_bytes name)
{
    const vb_field *similar = NULL;
    size_t similar_count = 0;
    for (size_t i = 0; i < parent->child_count; i++) {
        const vb_field *child = &parent->children[i];
        vb_bytes child_name = vb_bytes_of_text(child->name);
        if (vb_bytes_equal(child_name, name))
            return child;
        if (vb_name_matches(child_name, name)) {
            similar = child;
            similar_count++;
        }
    }
    return similar_count == 1 ? similar : NULL;
}

const vb_field *vb_field_by_id(const vb_field *schema, int32_t id)
{
    for (size_t i = 0; i < schema->child_count; i++) {
        const vb_field *child = &schema->children[i];
        const vb_field *found = child->id == id ? child : vb_field_by_id(child, id);
        if (found)
            return found;
    }
    return NULL;
}

const vb_field *vb_field_nearest(const vb_field *parent, vb_bytes name)
{
    const vb_field *nearest = NULL;
    vb_spelling spelling = {.typed = name};
    for (size_t i = 0; i < parent->child_count; i++) {
        if (vb_spelling_offer(&spelling, parent->children[i].name))
            nearest = &parent->children[i];
    }
    return nearest;
}

/* A name may itself hold dots, so the whole is tried first and then each split. */
static const vb_field *find_path(const vb_field *parent, const char *path)
{
    const vb_field *found = vb_field_child(parent, vb_bytes_of_text(path));
    for (const char *dot = strchr(path, '.'); dot && !found; dot = strchr(dot + 1, '.')) {
        const vb_field *child = vb_field_child(parent, vb_bytes_of(path, (size_t)(dot - path)));
        if (child && child->kind == VB_KIND_STRUCT)
            found = find_path(child, dot + 1);
    }
    return found;
}

vb_status vb_field_resolve(const vb_field **out, const vb_field *schema, const char *name,
                           vb_error *error)
{
    *out = find_path(schema, name);
    if (*out)
        return VB_OK;
    const vb_field *nearest = vb_field_nearest(schema, vb_bytes_of_text(name));
    if (nearest)
        return VB_FAIL(error, VB_INVALID_INPUT, "there is no column \"%s\"; did you mean \"%s\"?",
                       name, nearest->name);
    vb_buffer names = {0};
    for (size_t i = 0; i < schema->child_count; i++)
        vb_buffer_format(&names, "%s%s", i ? ", " : "; the columns are ", schema->children[i].name);
    const char *listed = vb_buffer_text(&names);
    vb_error_set(error, VB_INVALID_INPUT, "there is no column \"%s\"%s", name,
                 listed ? listed : "");
    vb_buffer_release(&names);
    return VB_INVALID_INPUT;
}

void vb_field_write_type(vb_buffer *out, const vb_field *field)
{
    bool unsupported = field->kind == VB_KIND_UNSUPPORTED;
    vb_buffer_append_text(out, unsupported ? field->type_name : kinds[field->kind].name);
    if (field->kind == VB_KIND_DECIMAL)
        vb_buffer_format(out, "(%d, %d)", field->precision, field->scale);
    if (field->kind == VB_KIND_FIXED)
        vb_buffer_format(out, "[%d]", field->length);
    if (!vb_kind_is_nested(field->kind))
        return;
    vb_buffer_append_u8(out, '<');
    for (size_t i = 0; i < field->child_count; i++) {
        vb_buffer_append_text(out, i ? ", " : "");
        if (field->kind == VB_KIND_STRUCT)
            vb_buffer_format(out, "%s: ", field->children[i].name);
        vb_field_write_type(out, &field->children[i]);
    }
    vb_buffer_append_u8(out, '>');
}

const char *vb_field_type_text(vb_arena *arena, const vb_field *field)
{
    vb_buffer text = {0};
    vb_field_write_type(&text, field);
    const char *finished = vb_buffer_finish(&text, arena);
    return finished ? finished : kinds[field->kind].name;
}

/* Reads `opener` and a number, with any spaces around them, and moves `text` past. */
static bool parse_parameter(int32_t *out, const char **text, char opener)
{
    const char *next = *text + strspn(*text, " ");
    if (*next != opener)
        return false;
    char *end = NULL;
    long long number = strtoll(next + 1, &end, 10);
    if (end == next + 1 || number < 0 || number > INT32_MAX)
        return false;
    *out = (int32_t)number;
    *text = end + strspn(end, " ");
    return true;
}

static bool parse_parameters(vb_field *field, const char *text)
{
    if (field->kind == VB_KIND_FIXED)
        return parse_parameter(&field->length, &text, '[') && strcmp(text, "]") == 0;
    if (field->kind == VB_KIND_DECIMAL)
        return parse_parameter(&field->precision, &text, '(') &&
               parse_parameter(&field->scale, &text, ',') && strcmp(text, ")") == 0 &&
               field->precision >= 1 && field->precision <= VB_MAX_DECIMAL_PRECISION &&
               field->scale <= VB_MAX_DECIMAL_PRECISION;
    return *text == '\0';
}

bool vb_field_parse_type(vb_field *field, const char *text)
{
    vb_bytes name = vb_bytes_of(text, strcspn(text, " (["));
    for (vb_kind kind = VB_KIND_UNKNOWN; kind <= VB_KIND_FIXED; kind++) {
        vb_field parsed = *field;
        parsed.kind = kind;
        parsed.length = parsed.precision = parsed.scale = 0;
        if (vb_name_matches(name, vb_bytes_of_text(kinds[kind].name)) &&
            parse_parameters(&parsed, text + name.size)) {
            *field = parsed;
            return true;
        }
    }
    return false;
}
