#include "avro/columns.h"

#include "avro/logical.h"

enum {
    MAX_FIELDS = 100000, /* a few named types, each used twice by the next, make any number */
};

typedef struct mapping {
    vb_arena *arena;
    const vb_avro_schema *path[VB_MAX_NESTING];
    size_t depth;
    size_t field_count;
} mapping;

static vb_status map_field(vb_field *out, mapping *map, const char *name,
                           const vb_avro_schema *schema, vb_error *error);

static vb_status nest(vb_field *field, mapping *map, vb_kind kind, size_t count, vb_error *error)
{
    field->kind = kind;
    field->child_count = count;
    map->field_count += count;
    if (map->field_count > MAX_FIELDS)
        return VB_FAIL(error, VB_UNSUPPORTED, "the schema has over %d fields", MAX_FIELDS);
    VB_TRY_ALLOC(field->children = VB_NEW_ARRAY(map->arena, vb_field, count), error);
    return VB_OK;
}

static vb_status map_record(vb_field *out, mapping *map, const vb_avro_schema *record,
                            vb_error *error)
{
    VB_TRY(nest(out, map, VB_KIND_STRUCT, record->count, error));
    for (size_t i = 0; i < record->count; i++) {
        const vb_avro_field *field = &record->fields[i];
        VB_TRY(map_field(&out->children[i], map, field->name, field->schema, error));
        out->children[i].doc = vb_avro_json_string(vb_avro_json_member(field->json, "doc"));
    }
    return VB_OK;
}

static vb_status map_union(vb_field *out, mapping *map, const vb_avro_schema *choice,
                           vb_error *error)
{
    size_t members = vb_avro_count_members(choice, choice->count);
    if (members > 1)
        VB_TRY(nest(out, map, VB_KIND_STRUCT, members, error));
    for (size_t i = 0, member = 0; i < choice->count; i++) {
        if (choice->branches[i]->type == VB_AVRO_NULL)
            continue;
        vb_field *field = members > 1 ? &out->children[member] : out;
        const char *name =
            members > 1 ? vb_arena_format(map->arena, "member%zu", member++) : out->name;
        VB_TRY_ALLOC(name, error);
        VB_TRY(map_field(field, map, name, choice->branches[i], error));
        field->required = false;
    }
    out->required = members && members == choice->count;
    return VB_OK;
}

static vb_status map_type(vb_field *out, mapping *map, const vb_avro_schema *schema,
                          vb_error *error)
{
    switch (schema->type) {
    case VB_AVRO_RECORD:
        return map_record(out, map, schema, error);
    case VB_AVRO_UNION:
        return map_union(out, map, schema, error);
    case VB_AVRO_ARRAY:
        VB_TRY(nest(out, map, VB_KIND_LIST, 1, error));
        return map_field(out->children, map, "element", schema->items, error);
    case VB_AVRO_MAP:
        VB_TRY(nest(out, map, VB_KIND_MAP, 2, error));
        out->children[0] = (vb_field){"key", VB_NO_FIELD_ID, true, .kind = VB_KIND_STRING};
        return map_field(&out->children[1], map, "value", schema->items, error);
    default:
        vb_avro_scalar_type(out, schema);
        if (out->kind == VB_KIND_UNSUPPORTED)
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "\"%s\" is of Avro's type %s, which no column has", out->name,
                           vb_avro_logical_name(schema->logical));
        return VB_OK;
    }
}

static vb_status map_field(vb_field *out, mapping *map, const char *name,
                           const vb_avro_schema *schema, vb_error *error)
{
    for (size_t i = 0; i < map->depth; i++)
        if (map->path[i] == schema)
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "the record %s contains itself, which no column can",
                           vb_avro_schema_name(schema));
    if (map->depth == VB_MAX_NESTING)
        return VB_FAIL(error, VB_UNSUPPORTED, "types are nested over %d deep", VB_MAX_NESTING);
    *out = (vb_field){name, VB_NO_FIELD_ID, .required = schema->type != VB_AVRO_NULL};
    map->path[map->depth++] = schema;
    VB_TRY(map_type(out, map, schema, error));
    map->depth--;
    return VB_OK;
}

vb_status vb_avro_to_field(vb_field *out, vb_arena *arena, const char *name,
                           const vb_avro_schema *schema, vb_error *error)
{
    return map_field(out, &(mapping){.arena = arena}, name, schema, error);
}

static vb_status check_not_hollow(const vb_field *field, vb_error *error)
{
    bool is_hollow = field->kind == VB_KIND_STRUCT;
    for (size_t i = 0; i < field->child_count; i++) {
        VB_TRY(check_not_hollow(&field->children[i], error));
        is_hollow &= field->children[i].kind == VB_KIND_UNKNOWN;
    }
    if (is_hollow)
        return VB_FAIL(error, VB_UNSUPPORTED, "the record in \"%s\" has no field that has a type",
                       field->name);
    return VB_OK;
}

vb_status vb_avro_to_columns(vb_field *out, vb_arena *arena, const vb_avro_schema *schema,
                             vb_error *error)
{
    if (schema->type != VB_AVRO_RECORD)
        return VB_FAIL(error, VB_UNSUPPORTED, "it is no record");
    VB_TRY(vb_avro_to_field(out, arena, "", schema, error));
    return check_not_hollow(out, error);
}
