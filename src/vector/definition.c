#include "vector/definition.h"

#include <inttypes.h>
#include <stdio.h>

#define COLUMN_PREFIX "vector.column."
#define INDEX_PREFIX "vector.index."

typedef struct property_key {
    char text[64];
} property_key;

static property_key key_of(const vb_field *field, const char *setting)
{
    property_key key;
    snprintf(key.text, sizeof key.text, COLUMN_PREFIX "%" PRId32 ".%s", field->id, setting);
    return key;
}

static vb_status read_definition(vb_vector_definition *out, const vb_properties *properties,
                                 const vb_field *field, vb_error *error)
{
    *out = (vb_vector_definition){.field = field};
    const property_key dimension_key = key_of(field, "dimension");
    int64_t dimension;
    VB_TRY(vb_properties_integer(&dimension, properties, dimension_key.text, 0, error));
    if (dimension < 0 || dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_CORRUPT, "the property %s must be between 1 and %d",
                       dimension_key.text, VB_MAX_DIMENSION);
    out->dimension = (size_t)dimension;

    const property_key metric_key = key_of(field, "metric");
    const char *metric = vb_properties_get(properties, metric_key.text);
    if (metric)
        VB_TRY_AT(vb_metric_parse(&out->metric, metric, error), error, "the property %s",
                  metric_key.text);
    const property_key generation_key = key_of(field, "index.generation");
    const property_key partition_key = key_of(field, "index.by-partition");
    out->generation = vb_properties_get(properties, generation_key.text);
    return vb_properties_boolean(&out->by_partition, properties, partition_key.text, false, error);
}

vb_status vb_vector_definitions_read(vb_vector_definitions *out, vb_arena *arena,
                                     const vb_properties *properties, const vb_schema *schema,
                                     vb_error *error)
{
    *out = (vb_vector_definitions){0};
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const vb_field *field = &schema->root.children[i];
        if (!vb_field_is_float_list(field))
            continue;
        vb_vector_definition definition;
        VB_TRY(read_definition(&definition, properties, field, error));
        if (definition.dimension)
            VB_TRY_ALLOC(VB_PUSH(arena, out, definition), error);
    }
    return VB_OK;
}

void vb_vector_definitions_keep_indexed(vb_vector_definitions *definitions)
{
    size_t kept = 0;
    for (size_t i = 0; i < definitions->count; i++) {
        if (definitions->items[i].generation)
            definitions->items[kept++] = definitions->items[i];
    }
    definitions->count = kept;
}

const vb_vector_definition *vb_vector_definition_of(const vb_vector_definitions *definitions,
                                                    int32_t field_id)
{
    for (size_t i = 0; i < definitions->count; i++) {
        if (definitions->items[i].field->id == field_id)
            return &definitions->items[i];
    }
    return NULL;
}

/* The only declared column or, if none is declared, the only list of floats. */
static vb_status choose_only(const vb_field **out, const vb_vector_definitions *definitions,
                             const vb_schema *schema, vb_error *error)
{
    *out = NULL;
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const vb_field *field = &schema->root.children[i];
        if (definitions->count ? !vb_vector_definition_of(definitions, field->id)
                               : !vb_field_is_float_list(field))
            continue;
        if (*out)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "both \"%s\" and \"%s\" hold vectors; name the column", (*out)->name,
                           field->name);
        *out = field;
    }
    return *out ? VB_OK
                : VB_FAIL(error, VB_INVALID_INPUT, "no column holds vectors (lists of floats)");
}

vb_status vb_vector_definition_choose(vb_vector_definition *out,
                                      const vb_vector_definitions *definitions,
                                      const vb_schema *schema, const char *name, vb_error *error)
{
    const vb_field *field;
    VB_TRY(name ? vb_field_resolve(&field, &schema->root, name, error)
                : choose_only(&field, definitions, schema, error));
    if (!vb_field_is_float_list(field))
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is not a list of floats", field->name);
    if (vb_field_child(&schema->root, vb_bytes_of_text(field->name)) != field)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%s\" lies within a struct; only top-level columns can be searched", name);
    const vb_vector_definition *declared = vb_vector_definition_of(definitions, field->id);
    *out = declared ? *declared : (vb_vector_definition){.field = field};
    return VB_OK;
}

static vb_status set(vb_properties *changes, vb_arena *arena, const vb_field *field,
                     const char *setting, const char *value, vb_error *error)
{
    const property_key key = key_of(field, setting);
    return vb_properties_set(changes, arena, key.text, value, error);
}

vb_status vb_vector_definition_write(vb_properties *changes, vb_arena *arena,
                                     const vb_vector_definition *definition, vb_error *error)
{
    const vb_field *field = definition->field;
    bool declared = definition->dimension != 0;
    if (definition->dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" has %zu dimensions; the limit is %d",
                       field->name, definition->dimension, VB_MAX_DIMENSION);
    char dimension[24];
    snprintf(dimension, sizeof dimension, "%zu", definition->dimension);
    VB_TRY(set(changes, arena, field, "dimension", declared ? dimension : NULL, error));
    VB_TRY(set(changes, arena, field, "metric",
               declared ? vb_metric_name(definition->metric) : NULL, error));
    VB_TRY(set(changes, arena, field, "index.generation", definition->generation, error));
    return set(changes, arena, field, "index.by-partition",
               definition->generation && definition->by_partition ? "true" : NULL, error);
}

bool vb_vector_key_is_reserved(const char *key)
{
    static const char *const names[] = {INDEX_PREFIX "version", INDEX_PREFIX "puffin",
                                        INDEX_PREFIX "covers"};
    for (size_t i = 0; i < VB_COUNT(names); i++) {
        if (strcmp(key, names[i]) == 0)
            return true;
    }
    return vb_bytes_starts_with(vb_bytes_of_text(key), vb_bytes_of_text(COLUMN_PREFIX));
}
