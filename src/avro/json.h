/* The JSON of schemas and values, read into an arena. It is not jansson's, which allocates each
 * node and would take most of the time of parsing a schema or opening a manifest. Numbers keep
 * their digits, so that only the schema decides how they are read. */
#ifndef VB_AVRO_JSON_H
#define VB_AVRO_JSON_H

#include "base/buffer.h"

enum {
    VB_AVRO_MAX_JSON_DEPTH = 512,
};

typedef enum vb_avro_json_kind {
    VB_AVRO_JSON_NULL,
    VB_AVRO_JSON_BOOLEAN,
    VB_AVRO_JSON_NUMBER,
    VB_AVRO_JSON_STRING,
    VB_AVRO_JSON_ARRAY,
    VB_AVRO_JSON_OBJECT,
} vb_avro_json_kind;

typedef struct vb_avro_json {
    vb_avro_json_kind kind;
    uint32_t count; /* of items or members */
    vb_bytes key;   /* of a member; terminated */
    vb_bytes text;  /* of a string, unescaped and terminated; of other scalars, as written */
    const struct vb_avro_json *first; /* item or member */
    const struct vb_avro_json *next;
} vb_avro_json;

/* Bad text is VB_INVALID_INPUT, with line and column. Borrows nothing from `text`. */
vb_status vb_avro_json_parse(const vb_avro_json **out, vb_arena *arena, vb_bytes text,
                             vb_error *error);

/* The same, but a long array that seems to hold only numbers is left unchecked, with its `text` in
 * place of items. Vectors are read faster from that. */
vb_status vb_avro_json_skim(const vb_avro_json **out, vb_arena *arena, vb_bytes text,
                            vb_error *error);

static inline bool vb_avro_json_is_skimmed(const vb_avro_json *json)
{
    return json->kind == VB_AVRO_JSON_ARRAY && json->text.size;
}

/* The member with that key (the last, as in other readers), or NULL, also if `json` is no object.
 */
static inline const vb_avro_json *vb_avro_json_find(const vb_avro_json *json, vb_bytes key)
{
    const vb_avro_json *found = NULL;
    if (json->kind == VB_AVRO_JSON_OBJECT) {
        for (const vb_avro_json *member = json->first; member; member = member->next) {
            if (member->key.size == key.size && memcmp(member->key.data, key.data, key.size) == 0)
                found = member;
        }
    }
    return found;
}

static inline const vb_avro_json *vb_avro_json_member(const vb_avro_json *json, const char *key)
{
    return vb_avro_json_find(json, vb_bytes_of_text(key));
}

/* The text of a string with no NUL in it, else NULL. Accepts NULL. */
const char *vb_avro_json_string(const vb_avro_json *json);

/* False unless `json`, which may be NULL, is an integer that fits. */
bool vb_avro_json_integer(int64_t *out, const vb_avro_json *json);

/* Appends UTF-8 text as a JSON string. */
void vb_avro_json_write_string(vb_buffer *out, vb_bytes text);

#endif
