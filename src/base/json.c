#include "base/json.h"

#include <errno.h>
#include <stdarg.h>

static void release_json(void *json)
{
    json_decref(json);
}

json_t *vb_json_own(vb_arena *arena, json_t *json)
{
    return json && vb_arena_defer(arena, release_json, json) ? json : NULL;
}

json_t *vb_json_copy(const json_t *json)
{
    json_t *copy = json_copy((json_t *)json);
    if (json_object_size(copy) == json_object_size(json) &&
        json_array_size(copy) == json_array_size(json))
        return copy;
    json_decref(copy);
    return NULL;
}

json_t *vb_json_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = vb_json_push(array, json_string(texts[i]));
    return array;
}

json_t *vb_json_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

/* Never fails, as jansson would overlook that in a key. The buffer remembers instead. */
static int append_chunk(const char *chunk, size_t size, void *out)
{
    vb_buffer_append(out, chunk, size);
    return 0;
}

static void write_with(vb_buffer *out, const json_t *json, size_t flags)
{
    if (json_dump_callback(json, append_chunk, out, JSON_COMPACT | JSON_ENCODE_ANY | flags) != 0)
        vb_buffer_fail(out);
}

void vb_json_write(vb_buffer *out, const json_t *json)
{
    write_with(out, json, 0);
}

void vb_json_write_sorted(vb_buffer *out, const json_t *json)
{
    write_with(out, json, JSON_SORT_KEYS);
}

/* jansson leaves out an optional member that it could not allocate, and only errno tells. */
vb_status vb_json_vpack(json_t **out, vb_error *error, const char *format, va_list arguments)
{
    json_error_t cause;
    errno = 0;
    *out = json_vpack_ex(&cause, 0, format, arguments);
    if (!*out && json_error_code(&cause) == json_error_invalid_utf8)
        return VB_FAIL(error, VB_INVALID_INPUT, "a name or a value is not valid UTF-8");
    if (errno == ENOMEM && strchr(format, '*')) {
        json_decref(*out);
        *out = NULL;
    }
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

json_t *vb_json_new(const char *format, ...)
{
    json_t *json;
    va_list arguments;
    va_start(arguments, format);
    vb_json_vpack(&json, &(vb_error){0}, format, arguments);
    va_end(arguments);
    return json;
}

vb_status vb_json_pack(json_t **out, vb_arena *arena, vb_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vb_status status = vb_json_vpack(out, error, format, arguments);
    va_end(arguments);
    VB_TRY(status);
    VB_TRY_ALLOC(vb_json_own(arena, *out), error);
    return VB_OK;
}

vb_status vb_json_unpack(const json_t *json, vb_error *error, const char *format, ...)
{
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    int result = json_vunpack_ex((json_t *)json, &cause, 0, format, arguments);
    va_end(arguments);
    if (result == 0)
        return VB_OK;
    VB_TRY_ALLOC(json_error_code(&cause) != json_error_out_of_memory, error);
    return VB_FAIL(error, VB_CORRUPT, "%s", cause.text);
}
