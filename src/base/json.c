#include "base/json.h"

#include <stdarg.h>

static void release_json(void *json)
{
    json_decref(json);
}

json_t *vb_json_own(vb_arena *arena, json_t *json)
{
    return json && vb_arena_defer(arena, release_json, json) ? json : NULL;
}

vb_status vb_json_parse(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    json_error_t cause;
    json_t *json = json_loadb(text.size ? (const char *)text.data : "", text.size,
                              JSON_DECODE_ANY | JSON_ALLOW_NUL, &cause);
    if (!json && json_error_code(&cause) != json_error_out_of_memory)
        return VB_FAIL(error, VB_CORRUPT, "invalid JSON at line %d, column %d: %s", cause.line,
                       cause.column, cause.text);
    VB_TRY_ALLOC(*out = vb_json_own(arena, json), error);
    return VB_OK;
}

static int append_chunk(const char *chunk, size_t size, void *out)
{
    vb_buffer_append(out, chunk, size);
    return 0;
}

json_t *vb_json_texts(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = vb_json_push(array, json_string(texts[i]));
    return array;
}

void vb_json_write(vb_buffer *out, const json_t *json)
{
    if (json_dump_callback(json, append_chunk, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        out->failed = true;
}

vb_status vb_json_vpack(json_t **out, vb_error *error, const char *format, va_list arguments)
{
    json_error_t cause;
    *out = json_vpack_ex(&cause, 0, format, arguments);
    if (!*out && json_error_code(&cause) == json_error_invalid_utf8)
        return VB_FAIL(error, VB_INVALID_INPUT, "a name or a value is not valid UTF-8");
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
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
    return result == 0 ? VB_OK : VB_FAIL(error, VB_CORRUPT, "%s", cause.text);
}

json_t *vb_json_push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}
