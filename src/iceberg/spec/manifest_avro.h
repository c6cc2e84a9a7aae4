/* What the readers and writers of manifests and manifest lists share: Iceberg's use of Avro. */
#ifndef VB_ICEBERG_SPEC_MANIFEST_AVRO_H
#define VB_ICEBERG_SPEC_MANIFEST_AVRO_H

#include "avro/container.h"
#include "iceberg/spec/manifest.h"

/* Pieces of schema text. */
#define VB_AVRO_REQUIRED(id, name, type)                                                           \
    "{\"name\":\"" name "\",\"field-id\":" #id ",\"type\":" type "}"
#define VB_AVRO_OPTIONAL(id, name, type)                                                           \
    VB_AVRO_REQUIRED(id, name, "[\"null\"," type "],\"default\":null")
#define VB_AVRO_RECORD_START(name) "{\"type\":\"record\",\"name\":\"" name "\",\"fields\":["
#define VB_AVRO_RECORD_END "]}"
#define VB_AVRO_LIST_OF(id, type) "{\"type\":\"array\",\"element-id\":" #id ",\"items\":" type "}"
#define VB_AVRO_TYPE(name) "\"" #name "\""

/* Writes which branch of an optional follows, and returns `present`. */
static inline bool vb_manifest_write_presence(vb_buffer *out, bool present)
{
    vb_buffer_append_zigzag(out, present);
    return present;
}

static inline void vb_manifest_write_optional_number(vb_buffer *out, int64_t number)
{
    if (vb_manifest_write_presence(out, number != VB_ABSENT))
        vb_buffer_append_zigzag(out, number);
}

static inline void vb_manifest_write_optional_bytes(vb_buffer *out, vb_bytes bytes)
{
    if (vb_manifest_write_presence(out, bytes.data != NULL))
        vb_avro_write_bytes(out, bytes);
}

/* Each reader takes the schema that the file gives a field. It accepts an optional or a required
 * one, and fails the cursor if the type is wrong. */

/* A boolean, an int or a long; VB_ABSENT for null. */
static inline int64_t vb_manifest_read_number(vb_cursor *cursor, const vb_avro_schema *schema)
{
    vb_avro_type type = vb_avro_read_branch(cursor, schema)->type;
    if (type == VB_AVRO_LONG || type == VB_AVRO_INT)
        return vb_cursor_zigzag(cursor);
    if (type == VB_AVRO_BOOLEAN)
        return vb_cursor_u8(cursor) != 0;
    if (type != VB_AVRO_NULL)
        vb_cursor_fail(cursor);
    return VB_ABSENT;
}

/* The same, from VB_ABSENT to `highest`. */
static inline int32_t vb_manifest_read_up_to(vb_cursor *cursor, const vb_avro_schema *schema,
                                             int32_t highest)
{
    int64_t number = vb_manifest_read_number(cursor, schema);
    if (number < VB_ABSENT || number > highest)
        vb_cursor_fail(cursor);
    return (int32_t)number;
}

/* Bytes or a string; `data` is NULL for null. */
static inline vb_bytes vb_manifest_read_bytes(vb_cursor *cursor, const vb_avro_schema *schema)
{
    vb_avro_type type = vb_avro_read_branch(cursor, schema)->type;
    if (type == VB_AVRO_BYTES || type == VB_AVRO_STRING)
        return vb_avro_read_bytes(cursor);
    if (type != VB_AVRO_NULL)
        vb_cursor_fail(cursor);
    return (vb_bytes){0};
}

/* The record or the array, as `type` says, that follows; else NULL. An array's items take bytes. */
static inline const vb_avro_schema *
vb_manifest_enter(vb_cursor *cursor, const vb_avro_schema *schema, vb_avro_type type)
{
    schema = vb_avro_read_branch(cursor, schema);
    if (schema->type == type && !(schema->items && schema->items->is_empty))
        return schema;
    if (schema->type != VB_AVRO_NULL)
        vb_cursor_fail(cursor);
    return NULL;
}

/* Points `bytes`, unless absent, at a terminated copy. False if memory has run out. */
static inline bool vb_manifest_keep(vb_bytes *bytes, vb_arena *arena)
{
    if (!bytes->data)
        return true;
    bytes->data = (const uint8_t *)vb_arena_text(arena, *bytes);
    return bytes->data != NULL;
}

/* A terminated copy of a path, or NULL for null. False if memory has run out. */
static inline bool vb_manifest_read_path(const char **out, vb_arena *arena, vb_cursor *cursor,
                                         const vb_avro_schema *schema)
{
    vb_bytes path = vb_manifest_read_bytes(cursor, schema);
    if (path.size && memchr(path.data, '\0', path.size))
        vb_cursor_fail(cursor);
    bool kept = vb_manifest_keep(&path, arena);
    *out = (const char *)path.data;
    return kept;
}

static inline bool vb_manifest_is_counted(const vb_manifest *manifest)
{
    return manifest->added_files >= 0 && manifest->existing_files >= 0 &&
           manifest->deleted_files >= 0 && manifest->added_rows >= 0 &&
           manifest->existing_rows >= 0 && manifest->deleted_rows >= 0;
}

/* Adds an entry to the counts of files and rows. */
vb_status vb_manifest_tally(vb_manifest *manifest, const vb_manifest_entry *entry, vb_error *error);

/* Loads a file of records into `arena`. `size` may be NULL. */
vb_status vb_manifest_open_avro(vb_avro_reader **out, int64_t *size, vb_arena *arena, vb_io *io,
                                const char *path, vb_error *error);

/* Appends the schema of a manifest's entries. */
void vb_manifest_write_schema(vb_buffer *out, int version, const vb_field *partition_type);

vb_status vb_manifest_check_version(int format_version, vb_error *error);

#endif
