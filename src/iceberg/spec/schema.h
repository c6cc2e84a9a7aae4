/* A table's schema, and its form in JSON. */
#ifndef VB_ICEBERG_SPEC_SCHEMA_H
#define VB_ICEBERG_SPEC_SCHEMA_H

#include "base/json.h"
#include "column/value.h"

typedef struct vb_schema {
    int32_t id;
    vb_field root; /* every field below it has an id */
    const int32_t *identifier_ids;
    size_t identifier_count;
    const json_t *json; /* as stored, with defaults and members that are not known here */
} vb_schema;

/* Borrows from `json`. A type that is not known becomes VB_KIND_UNSUPPORTED. */
vb_status vb_schema_from_json(vb_schema *out, vb_arena *arena, const json_t *json, vb_error *error);

/* The first schema of a table: `fields` with fresh ids from 1, numbered as other engines do, and
 * with the columns named in `keys` made required and its identifier. Borrows nothing. */
vb_status vb_schema_new(vb_schema *out, vb_arena *arena, const vb_field *fields,
                        const char *const *keys, size_t key_count, vb_error *error);

/* `field` as a member of a struct, with fresh ids after `*last_id`, which it advances. */
vb_status vb_schema_field_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                                  int32_t *last_id, vb_error *error);

/* Finds the column `name`, refuses it unless it may be part of a key, and appends its id to the
 * JSON array `ids`. */
vb_status vb_schema_add_key(const vb_field **out, json_t *ids, const vb_field *root,
                            const char *name, vb_error *error);

/* Whether `field` is a key column, or has one within it. */
bool vb_schema_holds_key(const vb_schema *schema, const vb_field *field);

/* The highest id at or below `field`. */
int32_t vb_schema_last_id(const vb_field *field);

/* Refuses a type, at or below `field`, that tables of that format version cannot have. */
vb_status vb_schema_check_version(const vb_field *field, int format_version, vb_error *error);

typedef enum vb_default_kind {
    VB_INITIAL_DEFAULT, /* for rows written before the field was added */
    VB_WRITE_DEFAULT,   /* for rows that a writer gives without it */
} vb_default_kind;

/* The default of a primitive field; null if it has none. That of a nested one is refused. */
vb_status vb_schema_default(vb_value *out, vb_arena *arena, const vb_schema *schema,
                            int32_t field_id, vb_default_kind kind, vb_error *error);

/* A literal of the primitive `field`, in the form that a default is stored in. */
vb_status vb_schema_default_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                                    const char *literal, vb_error *error);

/* The object in the JSON of a struct `type` that describes the struct member with that id, at any
 * depth, or NULL. */
json_t *vb_schema_find_member(const json_t *type, int32_t field_id);

/* Appends the dotted path of the field with that id below `parent`; nothing if there is none. */
void vb_schema_write_path(vb_buffer *out, const vb_field *parent, int32_t id);

/* The direct child with that id, or NULL. */
const vb_field *vb_schema_child(const vb_field *parent, int32_t id);

/* The members that describe one child of a list or a map in JSON. */
typedef struct vb_schema_part {
    const char *name;
    const char *id;
    const char *required; /* NULL for a map's key, which always is */
} vb_schema_part;

const vb_schema_part *vb_schema_part_of(vb_kind kind, size_t child);

/* Whether values stored as the primitive `from` can be read as `to`: the same type, or wider. */
bool vb_schema_promotes(const vb_field *from, const vb_field *to);

/* Fails with VB_CONFLICT unless files written in `written` are valid rows of `current`. */
vb_status vb_schema_accepts(const vb_schema *current, const vb_schema *written, vb_error *error);

#endif
