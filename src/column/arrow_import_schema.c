#include <stdlib.h>

#include "column/arrow_layout.h"
#include "column/literal.h"

enum {
    UINT64_DIGITS = 20
};

/* A format that ends in a colon takes parameters. */
static const struct format {
    const char *text;
    vb_kind kind;
    vb_arrow_form form;
    size_t width;
    int64_t unit;
} formats[] = {
    {"n", VB_KIND_UNKNOWN, VB_ARROW_NULL, 0, 0},
    {"b", VB_KIND_BOOLEAN, VB_ARROW_BITS, 0, 0},
    {"c", VB_KIND_INT, VB_ARROW_SIGNED, 1, 0},
    {"C", VB_KIND_INT, VB_ARROW_UNSIGNED, 1, 0},
    {"s", VB_KIND_INT, VB_ARROW_SIGNED, 2, 0},
    {"S", VB_KIND_INT, VB_ARROW_UNSIGNED, 2, 0},
    {"i", VB_KIND_INT, VB_ARROW_SIGNED, 4, 0},
    {"I", VB_KIND_LONG, VB_ARROW_UNSIGNED, 4, 0},
    {"l", VB_KIND_LONG, VB_ARROW_SIGNED, 8, 0},
    {"L", VB_KIND_DECIMAL, VB_ARROW_UNSIGNED, 8, 0},
    {"e", VB_KIND_FLOAT, VB_ARROW_HALF, 2, 0},
    {"f", VB_KIND_FLOAT, VB_ARROW_PLAIN, 4, 0},
    {"g", VB_KIND_DOUBLE, VB_ARROW_PLAIN, 8, 0},
    {"d:", VB_KIND_DECIMAL, VB_ARROW_SIGNED, 16, 0},
    {"w:", VB_KIND_FIXED, VB_ARROW_PLAIN, 0, 0},
    {"z", VB_KIND_BINARY, VB_ARROW_BYTES, 4, 0},
    {"Z", VB_KIND_BINARY, VB_ARROW_BYTES, 8, 0},
    {"vz", VB_KIND_BINARY, VB_ARROW_BYTES_VIEW, 16, 0},
    {"u", VB_KIND_STRING, VB_ARROW_BYTES, 4, 0},
    {"U", VB_KIND_STRING, VB_ARROW_BYTES, 8, 0},
    {"vu", VB_KIND_STRING, VB_ARROW_BYTES_VIEW, 16, 0},
    {"tdD", VB_KIND_DATE, VB_ARROW_PLAIN, 4, 0},
    {"tdm", VB_KIND_DATE, VB_ARROW_SIGNED, 8, 1000000},
    {"tts", VB_KIND_TIME, VB_ARROW_SIGNED, 4, 1000000000},
    {"ttm", VB_KIND_TIME, VB_ARROW_SIGNED, 4, 1000000},
    {"ttu", VB_KIND_TIME, VB_ARROW_PLAIN, 8, 0},
    {"ttn", VB_KIND_TIME, VB_ARROW_SIGNED, 8, 1},
    {"tss:", VB_KIND_TIMESTAMP, VB_ARROW_SIGNED, 8, 1000000000},
    {"tsm:", VB_KIND_TIMESTAMP, VB_ARROW_SIGNED, 8, 1000000},
    {"tsu:", VB_KIND_TIMESTAMP, VB_ARROW_PLAIN, 8, 0},
    {"tsn:", VB_KIND_TIMESTAMP_NS, VB_ARROW_PLAIN, 8, 0},
    {"+l", VB_KIND_LIST, VB_ARROW_LIST, 4, 0},
    {"+L", VB_KIND_LIST, VB_ARROW_LIST, 8, 0},
    {"+vl", VB_KIND_LIST, VB_ARROW_LIST_VIEW, 4, 0},
    {"+vL", VB_KIND_LIST, VB_ARROW_LIST_VIEW, 8, 0},
    {"+w:", VB_KIND_LIST, VB_ARROW_FIXED_LIST, 0, 0},
    {"+m", VB_KIND_MAP, VB_ARROW_LIST, 4, 0},
    {"+s", VB_KIND_STRUCT, VB_ARROW_STRUCT, 0, 0},
};

static vb_status refuse_format(const vb_field *field, const char *format, vb_error *error)
{
    static const char *const names[][2] = {
        {"tD", "duration"},
        {"ti", "interval"},
        {"+u", "union"},
        {"+r", "run-end encoded"},
        {"d:", "decimal of over 38 digits or of negative scale"},
    };
    const char *name = format;
    for (size_t i = 0; i < VB_COUNT(names); i++)
        if (strncmp(format, names[i][0], 2) == 0)
            name = names[i][1];
    return VB_FAIL(error, VB_UNSUPPORTED,
                   "column \"%s\" has the Arrow type \"%s\", which Iceberg lacks; cast it first",
                   field->name, name);
}

/* Reads a number and any comma after it; -1 if there is none. */
static int32_t take_parameter(const char **text)
{
    char *end = NULL;
    long long number = strtoll(*text, &end, 10);
    bool valid = end != *text && number >= 0 && number <= INT32_MAX;
    *text = end + (*end == ',');
    return valid ? (int32_t)number : -1;
}

static bool apply_parameters(vb_arrow_layout *layout, vb_field *field, const char *text)
{
    if (field->kind == VB_KIND_DECIMAL) {
        field->precision = take_parameter(&text);
        field->scale = take_parameter(&text);
        int32_t bits = *text ? take_parameter(&text) : 128;
        layout->width = (size_t)bits / 8;
        return (bits == 32 || bits == 64 || bits == 128 || bits == 256) && field->scale >= 0 &&
               field->precision > 0 &&
               VB_MAX(field->precision, field->scale) <= VB_MAX_DECIMAL_PRECISION;
    }
    if (field->kind == VB_KIND_FIXED || field->kind == VB_KIND_LIST) {
        field->length = take_parameter(&text);
        layout->width = vb_field_width(field);
        return field->length >= 0;
    }
    if (*text) /* a zone only says how to show the instant */
        field->kind =
            field->kind == VB_KIND_TIMESTAMP ? VB_KIND_TIMESTAMPTZ : VB_KIND_TIMESTAMPTZ_NS;
    return true;
}

static bool parse_format(vb_arrow_layout *layout, vb_field *field, const char *text)
{
    const char *colon = strchr(text, ':');
    vb_bytes name = vb_bytes_of(text, colon ? (size_t)(colon + 1 - text) : strlen(text));
    for (const struct format *format = formats; format < formats + VB_COUNT(formats); format++) {
        if (!vb_bytes_equal(name, vb_bytes_of_text(format->text)))
            continue;
        *layout = (vb_arrow_layout){field, format->form, format->width, .unit = format->unit};
        field->kind = format->kind;
        field->precision = format->kind == VB_KIND_DECIMAL ? UINT64_DIGITS : 0;
        field->is_uint64 = format->kind == VB_KIND_DECIMAL && !colon;
        return !colon || apply_parameters(layout, field, colon + 1);
    }
    return false;
}

static vb_bytes take_metadata_text(const char **metadata)
{
    int32_t size = 0;
    memcpy(&size, *metadata, sizeof size);
    vb_bytes text = vb_bytes_of(*metadata + sizeof size, (size_t)VB_MAX(size, 0));
    *metadata += sizeof size + text.size;
    return text;
}

static vb_bytes find_metadata(const struct ArrowSchema *schema, const char *wanted)
{
    int32_t count = 0;
    const char *next = schema->metadata;
    if (next) {
        memcpy(&count, next, sizeof count);
        next += sizeof count;
    }
    for (; count > 0; count--) {
        vb_bytes key = take_metadata_text(&next);
        vb_bytes value = take_metadata_text(&next);
        if (vb_bytes_equal(key, vb_bytes_of_text(wanted)))
            return value;
    }
    return (vb_bytes){0};
}

static vb_status import_field(vb_arrow_layout *layout, vb_field *field, vb_arena *arena,
                              const struct ArrowSchema *schema, int depth, vb_error *error);

static vb_status import_children(vb_arrow_layout *layout, vb_field *field, vb_arena *arena,
                                 const struct ArrowSchema *schema, int depth, vb_error *error)
{
    bool is_map = field->kind == VB_KIND_MAP;
    if (schema->n_children < 0 || (field->kind != VB_KIND_STRUCT && schema->n_children != 1) ||
        (is_map && schema->children[0]->n_children != 2))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the Arrow schema of \"%s\" has the wrong number of children", field->name);
    if (is_map)
        schema = schema->children[0];
    field->child_count = (size_t)schema->n_children;
    field->children = VB_NEW_ARRAY(arena, vb_field, field->child_count);
    layout->children = VB_NEW_ARRAY(arena, vb_arrow_layout, field->child_count);
    VB_TRY_ALLOC(field->children && layout->children, error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(import_field(&layout->children[i], &field->children[i], arena, schema->children[i],
                            depth + 1, error));
    if (field->kind == VB_KIND_LIST)
        field->children[0].name = "element";
    if (is_map) {
        field->children[0].name = "key";
        field->children[0].required = true;
        field->children[1].name = "value";
    }
    return VB_OK;
}

static vb_status import_type(vb_arrow_layout *layout, vb_field *field, vb_arena *arena,
                             const struct ArrowSchema *schema, int depth, vb_error *error)
{
    if (depth > VB_MAX_NESTING)
        return VB_FAIL(error, VB_UNSUPPORTED, "\"%s\" is nested more than %d deep", field->name,
                       VB_MAX_NESTING);
    if (!parse_format(layout, field, schema->format))
        return refuse_format(field, schema->format, error);
    if (schema->dictionary) {
        layout->dictionary = VB_NEW(arena, vb_arrow_layout);
        VB_TRY_ALLOC(layout->dictionary, error);
        if (layout->form != VB_ARROW_SIGNED && layout->form != VB_ARROW_UNSIGNED)
            return refuse_format(field, schema->format, error);
        return import_type(layout->dictionary, field, arena, schema->dictionary, depth + 1, error);
    }
    if (vb_kind_is_nested(field->kind))
        return import_children(layout, field, arena, schema, depth, error);
    if (field->kind == VB_KIND_FIXED && field->length == 16 &&
        vb_bytes_equal(find_metadata(schema, VB_ARROW_EXTENSION_KEY),
                       vb_bytes_of_text(VB_ARROW_UUID_EXTENSION))) {
        field->kind = VB_KIND_UUID;
        field->length = 0;
    }
    return VB_OK;
}

static vb_status import_field(vb_arrow_layout *layout, vb_field *field, vb_arena *arena,
                              const struct ArrowSchema *schema, int depth, vb_error *error)
{
    vb_value id;
    bool has_id = !vb_literal_try(&id, NULL, &(vb_field){.kind = VB_KIND_INT},
                                  find_metadata(schema, VB_ARROW_FIELD_ID_KEY));
    vb_bytes doc = find_metadata(schema, VB_ARROW_DOC_KEY);
    *field = (vb_field){.name = vb_arena_strdup(arena, schema->name ? schema->name : ""),
                        .id = has_id && id.integer >= 0 ? (int32_t)id.integer : VB_NO_FIELD_ID,
                        .doc = doc.size ? vb_arena_text(arena, doc) : NULL};
    VB_TRY_ALLOC(field->name && (field->doc || !doc.size), error);
    VB_TRY(import_type(layout, field, arena, schema, depth, error));
    field->required = !(schema->flags & ARROW_FLAG_NULLABLE) && field->kind != VB_KIND_UNKNOWN;
    return VB_OK;
}

vb_status vb_arrow_import_layout(vb_arrow_layout *out, vb_field *field, vb_arena *arena,
                                 const struct ArrowSchema *schema, vb_error *error)
{
    if (!schema->release)
        return VB_FAIL(error, VB_INVALID_INPUT, "the Arrow schema was already released");
    VB_TRY(import_field(out, field, arena, schema, 0, error));
    if (field->kind != VB_KIND_STRUCT)
        return VB_FAIL(error, VB_INVALID_INPUT, "expected named columns, but got values of type %s",
                       vb_field_type_text(arena, field));
    field->name = "";
    field->required = true;
    return VB_OK;
}

vb_status vb_arrow_import_schema(vb_field *out, vb_arena *arena, const struct ArrowSchema *schema,
                                 vb_error *error)
{
    vb_arrow_layout layout;
    return vb_arrow_import_layout(&layout, out, arena, schema, error);
}
