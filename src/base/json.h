/* jansson, joined to arenas, buffers and errors. Its own json_load*, json_dump*, json_copy and
 * optional members of json_pack lose data when an allocation fails, so the library uses these
 * instead. */
#ifndef VB_BASE_JSON_H
#define VB_BASE_JSON_H

#include <jansson.h>

#include "base/buffer.h"

/* Parses any JSON value, which `arena` then owns. Bad text is VB_CORRUPT, with line and column. */
vb_status vb_json_parse(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error);

/* The same, but no string may hold a NUL, at which a reader of C strings would stop. */
vb_status vb_json_parse_without_nul(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error);

/* Gives one reference to `arena`. Returns `json`, or NULL if that is NULL or memory has run out. */
json_t *vb_json_own(vb_arena *arena, json_t *json);

/* A copy that shares the members or items. NULL if memory has run out. */
json_t *vb_json_copy(const json_t *json);

/* `array` with `item` at its end. Takes both, and is NULL if either is or memory has run out. */
json_t *vb_json_push(json_t *array, json_t *item);

/* A new array of strings; NULL if memory has run out. */
json_t *vb_json_texts(const char *const *texts, size_t count);

/* Appends compact JSON. */
void vb_json_write(vb_buffer *out, const json_t *json);
void vb_json_write_sorted(vb_buffer *out, const json_t *json);

/* json_pack, into a value that `arena` owns. Text that is not UTF-8 is VB_INVALID_INPUT. */
vb_status vb_json_pack(json_t **out, vb_arena *arena, vb_error *error, const char *format, ...);

/* The same, giving the caller one reference. */
vb_status vb_json_vpack(json_t **out, vb_error *error, const char *format, va_list arguments);

/* The same, or NULL. */
json_t *vb_json_new(const char *format, ...);

/* json_unpack, with a mismatch as VB_CORRUPT. Strings and values are borrowed from `json`. */
vb_status vb_json_unpack(const json_t *json, vb_error *error, const char *format, ...);

#endif
