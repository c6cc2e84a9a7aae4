#include "avro/canonical.h"

#include <stdlib.h>

#include "avro/logical.h"

typedef struct form_writer {
    vb_buffer text;
    vb_buffer defined; /* a byte for each named type, by ordinal */
    vb_avro_form form;
    bool is_too_large;
} form_writer;

#define NAMES(...)                                                                                 \
    ((vb_names){(const char *const[]){__VA_ARGS__},                                                \
                sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)})

/* ---- JSON ---- */

static int compare_keys(const void *a, const void *b)
{
    const vb_avro_json *first = *(const vb_avro_json *const *)a;
    const vb_avro_json *second = *(const vb_avro_json *const *)b;
    int order = vb_bytes_compare(first->key, second->key);
    /* Keys lie in the order of the text, and of two that are equal the last counts. */
    return order ? order : (first->key.data > second->key.data ? 1 : -1);
}

/* The items or members, ending with NULL, for the caller to free. */
static const vb_avro_json **children_of(vb_buffer *out, const vb_avro_json *json, bool sorted)
{
    const vb_avro_json **children = calloc((size_t)json->count + 1, sizeof(vb_avro_json *));
    out->failed |= !children;
    size_t count = 0;
    for (const vb_avro_json *child = json->first; children && child; child = child->next)
        children[count++] = child;
    if (children && sorted && json->kind == VB_AVRO_JSON_OBJECT)
        qsort(children, count, sizeof(vb_avro_json *), compare_keys);
    return children;
}

static void write_member(vb_buffer *out, const vb_avro_json *member, bool sorted)
{
    vb_avro_json_write_string(out, member->key);
    vb_buffer_append_u8(out, ':');
    vb_avro_json_write(out, member, sorted);
}

void vb_avro_json_write(vb_buffer *out, const vb_avro_json *json, bool sorted)
{
    bool is_object = json->kind == VB_AVRO_JSON_OBJECT;
    if (json->kind == VB_AVRO_JSON_STRING) {
        vb_avro_json_write_string(out, json->text);
    } else if (!is_object && json->kind != VB_AVRO_JSON_ARRAY) {
        vb_buffer_append_bytes(out, json->text);
    } else {
        const vb_avro_json **children = children_of(out, json, sorted);
        vb_buffer_append_u8(out, is_object ? '{' : '[');
        for (size_t i = 0; children && children[i]; i++) {
            vb_buffer_append(out, ",", i > 0);
            (is_object ? write_member : vb_avro_json_write)(out, children[i], sorted);
        }
        vb_buffer_append_u8(out, is_object ? '}' : ']');
        free(children);
    }
}

/* ---- Attributes ---- */

static bool is_among(vb_bytes key, vb_names names)
{
    return vb_avro_find_name(names, key) < names.count;
}

/* Whether the form writes this member from the parsed type, and not from its JSON. `schema` is NULL
 * for a field. */
static bool is_parsed(vb_bytes key, const vb_avro_schema *schema)
{
    static const char *const contents[VB_AVRO_UNION + 1] = {
        [VB_AVRO_FIXED] = "size",  [VB_AVRO_ENUM] = "symbols", [VB_AVRO_RECORD] = "fields",
        [VB_AVRO_ARRAY] = "items", [VB_AVRO_MAP] = "values",
    };
    if (!schema)
        return is_among(key, NAMES("name", "type", "aliases"));
    return is_among(key, NAMES("type", contents[schema->type] ? contents[schema->type] : "type")) ||
           (schema->name && is_among(key, NAMES("name", "namespace", "aliases"))) ||
           (schema->logical && is_among(key, NAMES("logicalType"))) ||
           (schema->precision && is_among(key, NAMES("precision", "scale")));
}

static vb_avro_form flag_of(vb_bytes key)
{
    static const vb_avro_form flags[] = {VB_AVRO_KEEP_DOC, VB_AVRO_KEEP_DEFAULT, VB_AVRO_KEEP_ORDER,
                                         VB_AVRO_KEEP_OTHERS};
    return flags[vb_avro_find_name(NAMES("doc", "default", "order"), key)];
}

static void write_name(vb_buffer *out, const char *name)
{
    vb_avro_json_write_string(out, vb_bytes_of_text(name));
}

static void write_names(vb_buffer *out, const char *key, vb_names names)
{
    vb_buffer_append_text(out, key);
    vb_buffer_append_u8(out, '[');
    for (size_t i = 0; i < names.count; i++) {
        vb_buffer_append(out, ",", i > 0);
        write_name(out, names.items[i]);
    }
    vb_buffer_append_u8(out, ']');
}

static void write_attributes(form_writer *writer, const vb_avro_json *json, vb_names aliases,
                             const vb_avro_schema *schema)
{
    vb_buffer *out = &writer->text;
    if (!json || !(writer->form & VB_AVRO_KEEP_ALL))
        return;
    if (writer->form & VB_AVRO_KEEP_LOGICAL && schema && schema->logical) {
        vb_buffer_format(out, ",\"logicalType\":\"%s\"", vb_avro_logical_name(schema->logical));
        if (schema->precision)
            vb_buffer_format(out, ",\"precision\":%d,\"scale\":%d", schema->precision,
                             schema->scale);
    }
    if (writer->form & VB_AVRO_KEEP_ALIASES && aliases.count)
        write_names(out, ",\"aliases\":", aliases);
    const vb_avro_json **members = children_of(out, json, true);
    for (size_t i = 0; members && members[i]; i++) {
        if (!is_parsed(members[i]->key, schema) && writer->form & flag_of(members[i]->key)) {
            vb_buffer_append_u8(out, ',');
            write_member(out, members[i], true);
        }
    }
    free(members);
}

static void write_python_strays(vb_buffer *out, const vb_avro_json *field)
{
    const vb_names keys = NAMES("fields", "symbols", "items", "values", "size");
    for (size_t i = 0; i < keys.count; i++) {
        const vb_avro_json *member = vb_avro_json_member(field, keys.items[i]);
        vb_buffer_append(out, ",", member != NULL);
        if (member)
            write_member(out, member, false);
    }
}

static bool has_python_properties(const vb_avro_json *json)
{
    const vb_names reserved =
        NAMES("type", "name", "namespace", "fields", "items", "size", "symbols", "values", "doc");
    for (const vb_avro_json *member = json->first; member; member = member->next) {
        if (!is_among(member->key, reserved))
            return true;
    }
    return false;
}

/* ---- Types ---- */

static void write_type(form_writer *writer, const vb_avro_schema *schema, int depth);

static void write_primitive(form_writer *writer, const vb_avro_schema *schema)
{
    vb_buffer *out = &writer->text;
    size_t start = out->size;
    if (schema->json && writer->form) {
        vb_buffer_format(out, "{\"type\":\"%s\"", vb_avro_type_name(schema->type));
        size_t bare_end = out->size;
        write_attributes(writer, schema->json, (vb_names){0}, schema);
        if (out->size > bare_end ||
            (writer->form & VB_AVRO_AS_PYTHON && has_python_properties(schema->json))) {
            vb_buffer_append_u8(out, '}');
            return;
        }
    }
    out->size = start;
    write_name(out, vb_avro_type_name(schema->type));
}

static void write_fields(form_writer *writer, const vb_avro_schema *record, int depth)
{
    vb_buffer *out = &writer->text;
    vb_buffer_append_text(out, ",\"fields\":[");
    for (size_t i = 0; i < record->count; i++) {
        const vb_avro_field *field = &record->fields[i];
        vb_buffer_append(out, ",", i > 0);
        vb_buffer_append_text(out, "{\"name\":");
        write_name(out, field->name);
        vb_buffer_append_text(out, ",\"type\":");
        write_type(writer, field->schema, depth);
        if (writer->form & VB_AVRO_AS_PYTHON)
            write_python_strays(out, field->json);
        write_attributes(writer, field->json, field->aliases, NULL);
        vb_buffer_append_u8(out, '}');
    }
    vb_buffer_append_u8(out, ']');
}

static void write_definition(form_writer *writer, const vb_avro_schema *schema, int depth)
{
    vb_buffer *out = &writer->text;
    vb_buffer_append_u8(out, '{');
    if (schema->name) {
        vb_buffer_append_text(out, "\"name\":");
        write_name(out, schema->name);
        vb_buffer_append_u8(out, ',');
        if (writer->form & VB_AVRO_REREADABLE && depth > 1 && !strchr(schema->name, '.'))
            vb_buffer_append_text(out, "\"namespace\":\"\",");
    }
    vb_buffer_append_text(out, "\"type\":");
    if (writer->form & (VB_AVRO_AS_PYTHON | VB_AVRO_KEEP_OTHERS))
        vb_avro_json_write(out, vb_avro_json_member(schema->json, "type"), false);
    else
        write_name(out, vb_avro_type_name(schema->type));
    if (schema->type == VB_AVRO_RECORD) {
        write_fields(writer, schema, depth);
    } else if (schema->type == VB_AVRO_ENUM) {
        write_names(out, ",\"symbols\":", schema->symbols);
    } else if (schema->type == VB_AVRO_FIXED) {
        vb_buffer_format(out, ",\"size\":%zu", schema->count);
    } else {
        vb_buffer_append_text(out, schema->type == VB_AVRO_ARRAY ? ",\"items\":" : ",\"values\":");
        write_type(writer, schema->items, depth);
    }
    write_attributes(writer, schema->json, schema->aliases, schema);
    vb_buffer_append_u8(out, '}');
}

static bool is_first_use(form_writer *writer, const vb_avro_schema *schema)
{
    vb_buffer *defined = &writer->defined;
    if (!schema->name || (schema->type == VB_AVRO_FIXED && writer->form & VB_AVRO_AS_PYTHON))
        return true;
    if (schema->ordinal >= defined->size)
        vb_buffer_append_zeros(defined, schema->ordinal + 1 - defined->size);
    writer->text.failed |= defined->failed;
    if (defined->failed || defined->data[schema->ordinal])
        return false;
    defined->data[schema->ordinal] = true;
    return true;
}

static void write_type(form_writer *writer, const vb_avro_schema *schema, int depth)
{
    vb_buffer *out = &writer->text;
    /* References can nest more deeply than any one text may. */
    writer->is_too_large |= depth > VB_AVRO_MAX_DEPTH || out->size > VB_AVRO_MAX_FORM_SIZE;
    if (writer->is_too_large)
        return;
    if (schema->type <= VB_AVRO_STRING) {
        write_primitive(writer, schema);
    } else if (schema->type == VB_AVRO_UNION) {
        vb_buffer_append_u8(out, '[');
        for (size_t i = 0; i < schema->count; i++) {
            vb_buffer_append(out, ",", i > 0);
            write_type(writer, schema->branches[i], depth + 1);
        }
        vb_buffer_append_u8(out, ']');
    } else if (is_first_use(writer, schema)) {
        write_definition(writer, schema, depth + 1);
    } else {
        write_name(out, schema->name);
    }
}

vb_status vb_avro_canonical(vb_bytes *out, vb_arena *arena, const vb_avro_schema *schema,
                            vb_avro_form form, vb_error *error)
{
    form_writer writer = {.form = form};
    vb_buffer_reserve(&writer.text, 1000);
    write_type(&writer, schema, 0);
    vb_buffer_release(&writer.defined);
    if (writer.is_too_large) {
        vb_buffer_release(&writer.text);
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "written out, the schema is over the limit of %d bytes or %d levels",
                       VB_AVRO_MAX_FORM_SIZE, VB_AVRO_MAX_DEPTH);
    }
    out->size = writer.text.size;
    VB_TRY_ALLOC(out->data = vb_buffer_finish(&writer.text, arena), error);
    return VB_OK;
}
