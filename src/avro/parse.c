/* From the text of a schema to its graph, with the checks of the specification. */
#include "avro/encode.h"
#include "avro/logical.h"
#include "base/map.h"

enum {
    FEW_NAMES = 16, /* up to here, comparing each pair is quicker than hashing */
};

typedef struct schema_parser {
    vb_arena *arena;
    bool lenient;
    vb_map named_types;
    int depth;
    bool placed; /* the error already says where it is */
} schema_parser;

#define REFUSE(error, ...) VB_FAIL(error, VB_INVALID_INPUT, __VA_ARGS__)

static const vb_avro_schema primitives[] = {
    {.type = VB_AVRO_NULL, .is_empty = true},
    {.type = VB_AVRO_BOOLEAN},
    {.type = VB_AVRO_INT},
    {.type = VB_AVRO_LONG},
    {.type = VB_AVRO_FLOAT},
    {.type = VB_AVRO_DOUBLE},
    {.type = VB_AVRO_BYTES},
    {.type = VB_AVRO_STRING},
};

/* ---- Names ---- */

static bool same_name(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static vb_status check_name(const schema_parser *parser, const char *name, bool dotted,
                            vb_error *error)
{
    if (parser->lenient || vb_avro_name_is_valid(name, dotted))
        return VB_OK;
    return REFUSE(
        error, "\"%s\" is not a valid name: use letters, digits and _, not starting with a digit",
        name);
}

static vb_bytes namespace_of(const char *name)
{
    size_t size = (size_t)(vb_avro_simple_name(name) - name);
    return vb_bytes_of(name, size ? size - 1 : 0);
}

/* A leading dot stands for the null namespace. NULL if memory has run out. */
static const char *qualify(vb_arena *arena, vb_bytes space, const char *name)
{
    if (space.size == 0 || strchr(name, '.'))
        return name + (name[0] == '.');
    size_t size = strlen(name) + 1;
    char *full = vb_arena_alloc(arena, space.size + 1 + size, 1);
    if (full) {
        memcpy(full, space.data, space.size);
        full[space.size] = '.';
        memcpy(full + space.size + 1, name, size);
    }
    return full;
}

static vb_status check_distinct(vb_arena *arena, vb_names names, const char *what, vb_error *error)
{
    vb_map seen = {0};
    for (size_t i = 0; i < names.count; i++) {
        bool repeated = false;
        if (names.count > FEW_NAMES) {
            VB_TRY_ALLOC(vb_map_entry_for(&seen, arena, vb_bytes_of_text(names.items[i])), error);
            repeated = seen.entries.count == i;
        } else {
            for (size_t j = 0; j < i; j++)
                repeated |= same_name(names.items[i], names.items[j]);
        }
        if (repeated)
            return REFUSE(error, "the %s \"%s\" appears twice", what, names.items[i]);
    }
    return VB_OK;
}

/* An array of strings, which is empty if the member is absent. */
static vb_status parse_names(vb_names *out, vb_arena *arena, const vb_avro_json *array,
                             vb_bytes space, vb_error *error)
{
    if (!array)
        return VB_OK;
    const char **names = vb_arena_alloc(arena, array->count, sizeof *names);
    VB_TRY_ALLOC(names, error);
    *out = (vb_names){names, 0};
    for (const vb_avro_json *item = array->first; vb_avro_json_string(item); item = item->next)
        VB_TRY_ALLOC(names[out->count++] = qualify(arena, space, vb_avro_json_string(item)), error);
    if (array->kind != VB_AVRO_JSON_ARRAY || out->count != array->count)
        return REFUSE(error, "\"%.*s\" must be an array of strings", VB_BYTES_ARGS(array->key));
    return VB_OK;
}

static vb_status define_name(vb_avro_schema *schema, schema_parser *parser, vb_bytes space,
                             vb_error *error)
{
    const char *name = vb_avro_json_string(vb_avro_json_member(schema->json, "name"));
    if (!name)
        return REFUSE(error, "the %s needs a \"name\"", vb_avro_type_name(schema->type));
    const vb_avro_json *own_space = vb_avro_json_member(schema->json, "namespace");
    if (vb_avro_json_string(own_space))
        space = own_space->text;
    else if (own_space && own_space->kind != VB_AVRO_JSON_NULL)
        return REFUSE(error, "the namespace of \"%s\" must be a string", name);
    VB_TRY_ALLOC(schema->name = qualify(parser->arena, space, name), error);
    if (strlen(schema->name) > VB_AVRO_MAX_NAME_SIZE)
        return REFUSE(error, "a full name is longer than the limit of %d bytes",
                      VB_AVRO_MAX_NAME_SIZE);
    VB_TRY(check_name(parser, schema->name, true, error));
    if (vb_avro_type_named(schema->name) <= VB_AVRO_STRING)
        return REFUSE(error, "\"%s\" is a primitive type, and cannot be defined", name);

    schema->ordinal = parser->named_types.entries.count;
    vb_map_entry *entry =
        vb_map_entry_for(&parser->named_types, parser->arena, vb_bytes_of_text(schema->name));
    VB_TRY_ALLOC(entry, error);
    if (entry->pointer)
        return REFUSE(error, "\"%s\" is defined twice; refer to it by name", schema->name);
    entry->pointer = schema;
    return parse_names(&schema->aliases, parser->arena,
                       vb_avro_json_member(schema->json, "aliases"), namespace_of(schema->name),
                       error);
}

/* As in Java, a simple name that its namespace lacks may be one of the null namespace. */
static vb_status look_up(const vb_avro_schema **out, schema_parser *parser, const char *name,
                         vb_bytes space, vb_error *error)
{
    const char *full = qualify(parser->arena, space, name);
    VB_TRY_ALLOC(full, error);
    const vb_map_entry *entry = vb_map_find(&parser->named_types, vb_bytes_of_text(full));
    if (!entry)
        entry = vb_map_find(&parser->named_types, vb_bytes_of_text(name));
    if (!entry)
        return REFUSE(error, "\"%s\" is neither a primitive type nor a name defined earlier", name);
    *out = entry->pointer;
    return VB_OK;
}

/* ---- Types ---- */

static vb_status parse_schema(const vb_avro_schema **out, schema_parser *parser,
                              const vb_avro_json *json, vb_bytes space, vb_error *error);

static vb_status parse_member(const vb_avro_schema **out, schema_parser *parser,
                              const vb_avro_json *json, const char *key, vb_bytes space,
                              vb_error *error)
{
    const vb_avro_json *member = vb_avro_json_member(json, key);
    if (!member)
        return REFUSE(error, "\"%s\" is missing", key);
    return parse_schema(out, parser, member, space, error);
}

static vb_status check_order(const vb_avro_json *order, vb_error *error)
{
    static const char *const orders[] = {"ascending", "descending", "ignore"};
    for (size_t i = 0; order && i < VB_COUNT(orders); i++) {
        if (vb_name_matches(order->text, vb_bytes_of_text(orders[i])))
            return VB_OK;
    }
    return order ? REFUSE(error, "\"order\" must be ascending, descending or ignore") : VB_OK;
}

static vb_status parse_field(vb_avro_field *field, schema_parser *parser, vb_bytes space,
                             vb_error *error)
{
    const vb_avro_json *json = field->json;
    field->id = vb_avro_number_attribute(json, "field-id");
    field->default_value = vb_avro_json_member(json, "default");
    VB_TRY(check_name(parser, field->name, false, error));
    VB_TRY(check_order(vb_avro_json_member(json, "order"), error));
    VB_TRY(parse_names(&field->aliases, parser->arena, vb_avro_json_member(json, "aliases"),
                       (vb_bytes){0}, error));
    return parse_member(&field->schema, parser, json, "type", space, error);
}

static vb_status parse_record(vb_avro_schema *record, schema_parser *parser, vb_error *error)
{
    const vb_avro_json *array = vb_avro_json_member(record->json, "fields");
    if (!array || array->kind != VB_AVRO_JSON_ARRAY)
        return REFUSE(error, "a record needs an array of \"fields\"");
    vb_avro_field *fields = VB_NEW_ARRAY(parser->arena, vb_avro_field, array->count);
    const char **names = vb_arena_alloc(parser->arena, array->count, sizeof *names);
    VB_TRY_ALLOC(fields && names, error);
    record->fields = fields;
    vb_bytes space = namespace_of(record->name);
    bool is_empty = true;
    for (const vb_avro_json *json = array->first; json; json = json->next) {
        vb_avro_field *field = &fields[record->count];
        field->json = json;
        field->name = vb_avro_json_string(vb_avro_json_member(json, "name"));
        names[record->count++] = field->name;
        if (!field->name)
            return REFUSE(error, "field %zu needs a \"name\"", record->count);
        if (parse_field(field, parser, space, error) != VB_OK) {
            if (!parser->placed)
                vb_error_prefix(error, "%s.%s", record->name, field->name);
            parser->placed = true;
            return vb_failure(error);
        }
        is_empty &= field->schema->is_empty;
    }
    record->is_empty = is_empty;
    return check_distinct(parser->arena, (vb_names){names, record->count}, "field", error);
}

static vb_status parse_enum(vb_avro_schema *schema, schema_parser *parser, vb_error *error)
{
    const vb_avro_json *symbols = vb_avro_json_member(schema->json, "symbols");
    if (!symbols)
        return REFUSE(error, "an enum needs an array of \"symbols\"");
    VB_TRY(parse_names(&schema->symbols, parser->arena, symbols, (vb_bytes){0}, error));
    for (const vb_avro_json *symbol = symbols->first; symbol; symbol = symbol->next)
        VB_TRY(check_name(parser, vb_avro_json_string(symbol), false, error));
    VB_TRY(check_distinct(parser->arena, schema->symbols, "symbol", error));

    const vb_avro_json *fallback = vb_avro_json_member(schema->json, "default");
    if (!fallback || fallback->kind == VB_AVRO_JSON_NULL)
        return VB_OK;
    if (vb_avro_find_name(schema->symbols, fallback->text) < schema->symbols.count)
        schema->default_symbol = vb_avro_json_string(fallback);
    if (!schema->default_symbol && !parser->lenient)
        return REFUSE(error, "the default must be one of the symbols");
    return VB_OK;
}

static vb_status parse_fixed(vb_avro_schema *schema, vb_error *error)
{
    int32_t size = vb_avro_number_attribute(schema->json, "size");
    if (size < 0)
        return REFUSE(error, "a fixed needs a \"size\" from 0 to %d", INT32_MAX);
    schema->count = (size_t)size;
    schema->is_empty = size == 0;
    return VB_OK;
}

static vb_status parse_named(vb_avro_schema *schema, schema_parser *parser, vb_bytes space,
                             vb_error *error)
{
    VB_TRY(define_name(schema, parser, space, error));
    vb_status status = schema->type == VB_AVRO_RECORD ? parse_record(schema, parser, error)
                       : schema->type == VB_AVRO_ENUM ? parse_enum(schema, parser, error)
                                                      : parse_fixed(schema, error);
    if (status != VB_OK && !parser->placed) {
        vb_error_prefix(error, "%s", schema->name);
        parser->placed = true;
    }
    return status;
}

static vb_status parse_union(vb_avro_schema *schema, schema_parser *parser, vb_bytes space,
                             vb_error *error)
{
    const vb_avro_schema **branches =
        vb_arena_alloc(parser->arena, schema->json->count, sizeof(vb_avro_schema *));
    const char **names = vb_arena_alloc(parser->arena, schema->json->count, sizeof *names);
    VB_TRY_ALLOC(branches && names, error);
    schema->branches = branches;
    for (const vb_avro_json *json = schema->json->first; json; json = json->next) {
        if (json->kind == VB_AVRO_JSON_ARRAY)
            return REFUSE(error, "a union cannot hold another union directly");
        VB_TRY(parse_schema(&branches[schema->count], parser, json, space, error));
        names[schema->count] = vb_avro_schema_name(branches[schema->count]);
        schema->count++;
    }
    return check_distinct(parser->arena, (vb_names){names, schema->count}, "union's branch", error);
}

static vb_status parse_definition(vb_avro_schema *schema, schema_parser *parser, vb_bytes space,
                                  vb_error *error)
{
    switch (schema->type) {
    case VB_AVRO_FIXED:
    case VB_AVRO_ENUM:
    case VB_AVRO_RECORD:
        return parse_named(schema, parser, space, error);
    case VB_AVRO_ARRAY:
        return parse_member(&schema->items, parser, schema->json, "items", space, error);
    case VB_AVRO_MAP:
        return parse_member(&schema->items, parser, schema->json, "values", space, error);
    case VB_AVRO_UNION:
        return parse_union(schema, parser, space, error);
    default:
        schema->is_empty = schema->type == VB_AVRO_NULL;
        return VB_OK;
    }
}

static vb_status parse_schema(const vb_avro_schema **out, schema_parser *parser,
                              const vb_avro_json *json, vb_bytes space, vb_error *error)
{
    vb_avro_type type = VB_AVRO_UNION;
    if (json->kind != VB_AVRO_JSON_ARRAY) {
        bool is_object = json->kind == VB_AVRO_JSON_OBJECT;
        const char *name =
            vb_avro_json_string(is_object ? vb_avro_json_member(json, "type") : json);
        if (!name)
            return REFUSE(error, "a type must be a name, an array of branches, or an object "
                                 "whose \"type\" is a name");
        type = is_object && same_name(name, "error") ? VB_AVRO_RECORD : vb_avro_type_named(name);
        if (type == VB_AVRO_UNION || (!is_object && type > VB_AVRO_STRING))
            return look_up(out, parser, name, space, error);
        if (!is_object) {
            *out = &primitives[type];
            return VB_OK;
        }
    }
    if (++parser->depth > VB_AVRO_MAX_DEPTH)
        return REFUSE(error, "types are nested more than %d deep", VB_AVRO_MAX_DEPTH);
    vb_avro_schema *schema = VB_NEW(parser->arena, vb_avro_schema);
    VB_TRY_ALLOC(*out = schema, error);
    schema->type = type;
    schema->json = json;
    VB_TRY(parse_definition(schema, parser, space, error));
    vb_avro_find_logical(schema);
    parser->depth--;
    return VB_OK;
}

/* Comes last, because a default may be of a record that was unfinished where it stands. */
static vb_status check_defaults(const schema_parser *parser, size_t text_size, vb_error *error)
{
    vb_avro_encoder encoder = vb_avro_encoder_for(VB_AVRO_DEFAULTS, text_size);
    vb_buffer *scratch = vb_buffer_new(parser->arena);
    VB_TRY_ALLOC(scratch, error);
    for (size_t i = 0; i < parser->named_types.entries.count; i++) {
        const vb_avro_schema *record = parser->named_types.entries.items[i].pointer;
        for (size_t j = 0; record->type == VB_AVRO_RECORD && j < record->count; j++) {
            const vb_avro_field *field = &record->fields[j];
            scratch->size = 0;
            if (field->default_value)
                VB_TRY_AT(
                    vb_avro_encode(scratch, &encoder, field->schema, field->default_value, error),
                    error, "%s.%s: invalid default", record->name, field->name);
        }
    }
    return VB_OK;
}

static vb_status parse_text(const vb_avro_schema **out, size_t *total_size, schema_parser *parser,
                            vb_bytes text, vb_error *error)
{
    *total_size += text.size;
    if (*total_size > VB_AVRO_MAX_SCHEMA_SIZE)
        return REFUSE(error, "the schema is larger than the limit of %d bytes",
                      VB_AVRO_MAX_SCHEMA_SIZE);
    const vb_avro_json *json;
    VB_TRY(vb_avro_json_parse(&json, parser->arena, text, error));
    return parse_schema(out, parser, json, (vb_bytes){0}, error);
}

vb_status vb_avro_schema_parse(const vb_avro_schema **out, vb_arena *arena, vb_bytes text,
                               const vb_avro_parse_options *options, vb_error *error)
{
    schema_parser parser = {.arena = arena, .lenient = options && options->lenient};
    size_t size = 0;
    for (size_t i = 0; options && i < options->reference_count; i++)
        VB_TRY_AT(parse_text(out, &size, &parser, options->references[i], error), error,
                  "reference %zu", i + 1);
    VB_TRY(parse_text(out, &size, &parser, text, error));
    return parser.lenient ? VB_OK : check_defaults(&parser, size, error);
}
