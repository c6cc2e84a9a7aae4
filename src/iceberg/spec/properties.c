#include "iceberg/spec/properties.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"
#include "column/literal.h"

static vb_setting *find(const vb_properties *properties, const char *key)
{
    for (size_t i = 0; properties && i < properties->count; i++)
        if (strcmp(properties->items[i].key, key) == 0)
            return &properties->items[i];
    return NULL;
}

const char *vb_properties_get(const vb_properties *properties, const char *key)
{
    const vb_setting *setting = find(properties, key);
    return setting ? setting->value : NULL;
}

/* Leaves `value` as it is if the key is missing. */
static vb_status parse_as(vb_value *value, vb_kind kind, const vb_properties *properties,
                          const char *key, vb_error *error)
{
    const char *text = vb_properties_get(properties, key);
    if (text && vb_literal_try(value, NULL, &(vb_field){.kind = kind}, vb_bytes_of_text(text)))
        return VB_FAIL(error, VB_INVALID_INPUT, "the property %s is \"%s\", but must be %s", key,
                       text, kind == VB_KIND_BOOLEAN ? "true or false" : "a whole number");
    return VB_OK;
}

vb_status vb_properties_integer(int64_t *out, const vb_properties *properties, const char *key,
                                int64_t fallback, vb_error *error)
{
    vb_value value = {.integer = fallback};
    VB_TRY(parse_as(&value, VB_KIND_LONG, properties, key, error));
    *out = value.integer;
    return VB_OK;
}

vb_status vb_properties_boolean(bool *out, const vb_properties *properties, const char *key,
                                bool fallback, vb_error *error)
{
    vb_value value = {.integer = fallback};
    VB_TRY(parse_as(&value, VB_KIND_BOOLEAN, properties, key, error));
    *out = value.integer != 0;
    return VB_OK;
}

static vb_kind kind_of_value(vb_bytes key)
{
    static const char *const owners[] = {"commit.", "gc.", "history.", "read.", "write."};
    static const char *const endings[] = {"-ms",      "-bytes",    "-retries", "-max",
                                          "-to-keep", "-to-merge", "-limit"};
    bool is_icebergs = false;
    for (size_t i = 0; i < VB_COUNT(owners); i++)
        is_icebergs |= vb_bytes_starts_with(key, vb_bytes_of_text(owners[i]));
    for (size_t i = 0; is_icebergs && i < VB_COUNT(endings); i++)
        if (vb_bytes_ends_with(key, vb_bytes_of_text(endings[i])))
            return VB_KIND_LONG;
    return is_icebergs && vb_bytes_ends_with(key, vb_bytes_of_text(".enabled")) ? VB_KIND_BOOLEAN
                                                                                : VB_KIND_STRING;
}

vb_status vb_properties_check(const vb_properties *properties, vb_error *error)
{
    for (size_t i = 0; i < properties->count; i++) {
        const char *key = properties->items[i].key;
        vb_kind kind = kind_of_value(vb_bytes_of_text(key));
        if (kind != VB_KIND_STRING)
            VB_TRY(parse_as(&(vb_value){0}, kind, properties, key, error));
    }
    return VB_OK;
}

vb_status vb_properties_set(vb_properties *properties, vb_arena *arena, const char *key,
                            const char *value, vb_error *error)
{
    vb_setting copy = {vb_arena_strdup(arena, key), value ? vb_arena_strdup(arena, value) : NULL};
    VB_TRY_ALLOC(copy.key && (copy.value || !value), error);
    vb_setting *existing = find(properties, key);
    if (existing)
        *existing = copy;
    else
        VB_TRY_ALLOC(VB_PUSH(arena, properties, copy), error);
    return VB_OK;
}

vb_status vb_properties_set_integer(vb_properties *properties, vb_arena *arena, const char *key,
                                    int64_t value, vb_error *error)
{
    char text[sizeof "-9223372036854775808"];
    snprintf(text, sizeof text, "%" PRId64, value);
    return vb_properties_set(properties, arena, key, text, error);
}

vb_status vb_properties_set_all(vb_properties *properties, vb_arena *arena,
                                const vb_properties *other, vb_error *error)
{
    for (size_t i = 0; other && i < other->count; i++) {
        const vb_setting *setting = &other->items[i];
        VB_TRY(vb_properties_set(properties, arena, setting->key, setting->value, error));
    }
    return VB_OK;
}

static const char *text_of(vb_arena *arena, const json_t *value)
{
    if (json_is_string(value))
        return json_string_value(value);
    vb_buffer text = {0};
    vb_json_write(&text, value);
    return vb_buffer_finish(&text, arena);
}

vb_status vb_properties_from_json(vb_properties *out, vb_arena *arena, const json_t *object,
                                  vb_error *error)
{
    *out = (vb_properties){0};
    if (object && !json_is_object(object) && !json_is_null(object))
        return VB_FAIL(error, VB_CORRUPT, "the properties are not an object");
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach((json_t *)object, key, value)
    {
        if (json_is_null(value))
            continue;
        vb_setting setting = {key, text_of(arena, value)};
        VB_TRY_ALLOC(setting.value && VB_PUSH(arena, out, setting), error);
    }
    return VB_OK;
}

vb_status vb_properties_to_json(json_t **out, vb_arena *arena, const vb_properties *properties,
                                vb_error *error)
{
    VB_TRY_ALLOC(*out = vb_json_own(arena, json_object()), error);
    for (size_t i = 0; properties && i < properties->count; i++) {
        const vb_setting *setting = &properties->items[i];
        if (!setting->value)
            continue;
        if (!vb_utf8_is_valid(vb_bytes_of_text(setting->key)) ||
            !vb_utf8_is_valid(vb_bytes_of_text(setting->value)))
            return VB_FAIL(error, VB_INVALID_INPUT, "the property %s is not valid UTF-8",
                           setting->key);
        VB_TRY_ALLOC(json_object_set_new(*out, setting->key, json_string(setting->value)) == 0,
                     error);
    }
    return VB_OK;
}
