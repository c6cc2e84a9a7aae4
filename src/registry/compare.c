#include "registry/compare.h"

#include "avro/columns.h"
#include "avro/resolve.h"
#include "base/json.h"

enum {
    MANY_MEMBERS = 64,
};

static vb_status forms_differ(bool *out, vb_arena *arena, const vb_avsc *before,
                              const vb_avsc *after, vb_avro_form form, vb_error *error)
{
    vb_bytes first, second;
    VB_TRY(vb_avro_canonical(&first, arena, before->root, form, error));
    VB_TRY(vb_avro_canonical(&second, arena, after->root, form, error));
    *out = !vb_bytes_equal(first, second);
    return VB_OK;
}

/* {"type": "long"} as "long". */
static const vb_avro_json *shortened(const vb_avro_json *json)
{
    const vb_avro_json *type = json->count == 1 ? vb_avro_json_member(json, "type") : NULL;
    return type ? type : json;
}

/* The schemas are known to be the same, so a large object can differ only in its order. */
static bool json_matches(const vb_avro_json *a, const vb_avro_json *b, bool any_order,
                         bool shortens)
{
    a = shortens ? shortened(a) : a;
    b = shortens ? shortened(b) : b;
    if (a->kind != b->kind || a->count != b->count || !vb_bytes_equal(a->text, b->text))
        return false;
    if (any_order && a->kind == VB_AVRO_JSON_OBJECT && a->count > MANY_MEMBERS)
        return true;
    const vb_avro_json *beside = b->first;
    for (const vb_avro_json *item = a->first; item; item = item->next, beside = beside->next) {
        const vb_avro_json *other = beside;
        if (!vb_bytes_equal(item->key, other->key))
            other = any_order ? vb_avro_json_find(b, item->key) : NULL;
        if (!other || !json_matches(item, other, any_order, shortens))
            return false;
    }
    return true;
}

static vb_status find_respelling(const char **out, vb_arena *arena, const vb_avsc *before,
                                 const vb_avsc *after, vb_error *error)
{
    const vb_avro_json *a, *b;
    VB_TRY(vb_avro_json_parse(&a, arena, vb_bytes_of_text(before->text), error));
    VB_TRY(vb_avro_json_parse(&b, arena, vb_bytes_of_text(after->text), error));
    *out = json_matches(a, b, false, false)  ? "whitespace"
           : json_matches(a, b, true, false) ? "key_order"
           : json_matches(a, b, true, true)  ? "shorthand"
                                             : "namespace";
    return VB_OK;
}

vb_status vb_compare_changes(json_t **out, vb_arena *arena, const vb_avsc *before,
                             const vb_avsc *after, vb_error *error)
{
    static const struct {
        vb_avro_form form;
        const char *name;
    } kinds[] = {
        {VB_AVRO_KEEP_LOGICAL, "logical_type"}, {VB_AVRO_KEEP_DOC, "doc"},
        {VB_AVRO_KEEP_DEFAULT, "default"},      {VB_AVRO_KEEP_ALIASES, "aliases"},
        {VB_AVRO_KEEP_ORDER, "order"},          {VB_AVRO_KEEP_OTHERS, "attributes"},
    };
    if (!vb_bytes_equal(before->canonical, after->canonical))
        return vb_json_pack(out, arena, error, "[s]", "structure");
    VB_TRY(vb_json_pack(out, arena, error, "[]"));
    for (size_t i = 0; i < VB_COUNT(kinds); i++) {
        bool differs;
        VB_TRY(forms_differ(&differs, arena, before, after, kinds[i].form, error));
        if (differs)
            VB_TRY_ALLOC(json_array_append_new(*out, json_string(kinds[i].name)) == 0, error);
    }
    if (json_array_size(*out) || strcmp(before->text, after->text) == 0)
        return VB_OK;
    const char *respelling;
    VB_TRY(find_respelling(&respelling, arena, before, after, error));
    return vb_json_pack(out, arena, error, "[s]", respelling);
}

/* `column` is the table's for `field`, or NULL. */
static vb_status check_typed(const vb_field *field, const vb_field *column, vb_error *error)
{
    if (field->kind == VB_KIND_UNKNOWN && !column)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%s\" is always null, which a column can be only in format version 3",
                       field->name);
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_bytes name = vb_bytes_of_text(field->children[i].name);
        VB_TRY(
            check_typed(&field->children[i], column ? vb_field_child(column, name) : NULL, error));
    }
    return VB_OK;
}

/* A reader passes over the fields that it lacks, but a table gets columns for them. */
static vb_status check_has_columns(vb_avro_breaks *breaks, vb_arena *arena, const vb_avsc *writer,
                                   const vb_avsc *table, int32_t format_version, vb_error *error)
{
    vb_field fields, columns;
    vb_status status = vb_avro_to_columns(&fields, arena, writer->root, error);
    if (status == VB_OK && format_version < 3)
        status = vb_avro_to_field(&columns, arena, "", table->root, error);
    if (status == VB_OK && format_version < 3)
        status = check_typed(&fields, &columns, error);
    if (status != VB_UNSUPPORTED)
        return status;
    const vb_avro_break found = {"", "column", vb_arena_strdup(arena, error->message)};
    VB_TRY_ALLOC(found.message && VB_PUSH(arena, breaks, found), error);
    return VB_OK;
}

vb_status vb_compare_breaks(json_t **out, vb_arena *arena, const vb_avsc *writer,
                            const vb_avsc *reader, bool ignore_logical, vb_error *error)
{
    vb_avro_plan plan;
    vb_avro_breaks breaks;
    const int32_t format_version = vb_avro_number_attribute(reader->root->json, VB_AVRO_TABLE_MARK);
    const bool is_table = format_version > 0;
    const vb_avro_rules rules =
        (ignore_logical ? VB_AVRO_IGNORE_LOGICAL : 0) | (is_table ? VB_AVRO_AS_TABLE : 0);
    VB_TRY(vb_avro_resolve(&plan, arena, writer->root, reader->root, rules, error));
    VB_TRY(vb_avro_find_breaks(&breaks, arena, &plan, error));
    if (is_table)
        VB_TRY(check_has_columns(&breaks, arena, writer, reader, format_version, error));
    VB_TRY(vb_json_pack(out, arena, error, "[]"));
    for (const vb_avro_break *found = breaks.items; json_array_size(*out) < breaks.count; found++) {
        json_t *item = json_pack("{ss ss ss}", "path", found->path, "kind", found->kind, "message",
                                 found->message);
        VB_TRY_ALLOC(json_array_append_new(*out, item) == 0, error);
    }
    return VB_OK;
}
