#include "iceberg/spec/update.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/compression.h"
#include "base/random.h"
#include "iceberg/spec/draft.h"

#define FORMAT_VERSION "format-version"
#define GZIP_ENDING ".gz.metadata.json"

enum {
    USUAL_FORMAT_VERSION = 2,
};

vb_status vb_updates_add(json_t *updates, vb_error *error, const char *format, ...)
{
    json_t *update = NULL;
    va_list arguments;
    va_start(arguments, format);
    vb_status status = vb_json_vpack(&update, error, format, arguments);
    va_end(arguments);
    VB_TRY(status);
    VB_TRY_ALLOC(json_array_append_new(updates, update) == 0, error);
    return VB_OK;
}

vb_status vb_format_version_of(int *out, const vb_properties *properties, int fallback,
                               vb_error *error)
{
    int64_t version = 0;
    VB_TRY(vb_properties_integer(&version, properties, FORMAT_VERSION, fallback, error));
    if (version < 1 || version > VB_NEWEST_FORMAT_VERSION)
        return VB_FAIL(error, VB_INVALID_INPUT, FORMAT_VERSION " must be from 1 to %d",
                       VB_NEWEST_FORMAT_VERSION);
    *out = (int)version;
    return VB_OK;
}

static vb_status add_properties(json_t *updates, vb_arena *arena, const vb_metadata *base,
                                const vb_properties *changes, vb_error *error)
{
    int version = 0;
    VB_TRY(vb_format_version_of(&version, changes, base->format_version, error));
    if (version != base->format_version)
        VB_TRY(vb_updates_add(updates, error, "{ss si}", "action", "upgrade-format-version",
                              FORMAT_VERSION, version));
    vb_properties differing = {0};
    json_t *removals = vb_json_own(arena, json_array());
    for (size_t i = 0; changes && i < changes->count; i++) {
        vb_setting change = changes->items[i];
        const char *present = vb_properties_get(&base->properties, change.key);
        if (!change.value && present)
            VB_TRY_ALLOC(json_array_append_new(removals, json_string(change.key)) == 0, error);
        if (change.value && !(present && strcmp(present, change.value) == 0) &&
            strcmp(change.key, FORMAT_VERSION) != 0)
            VB_TRY_ALLOC(VB_PUSH(arena, &differing, change), error);
    }
    json_t *values = NULL;
    VB_TRY(vb_properties_to_json(&values, arena, &differing, error));
    if (differing.count)
        VB_TRY(vb_updates_add(updates, error, "{ss sO}", "action", "set-properties", "updates",
                              values));
    if (json_array_size(removals))
        VB_TRY(vb_updates_add(updates, error, "{ss sO}", "action", "remove-properties", "removals",
                              removals));
    return VB_OK;
}

vb_status vb_updates_add_properties(json_t *updates, const vb_metadata *base,
                                    const vb_properties *changes, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = add_properties(updates, &arena, base, changes, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_updates_add_ref(json_t *updates, const vb_ref *ref, vb_error *error)
{
    VB_TRY(vb_updates_add(updates, error, "{ss ss sI ss}", "action", "set-snapshot-ref", "ref-name",
                          ref->name, "snapshot-id", (json_int_t)ref->snapshot_id, "type",
                          ref->is_tag ? "tag" : "branch"));
    json_t *update = json_array_get(updates, json_array_size(updates) - 1);
    const struct {
        const char *name;
        int64_t value;
    } limits[] = {
        {"min-snapshots-to-keep", ref->min_snapshots_to_keep},
        {"max-snapshot-age-ms", ref->max_snapshot_age_ms},
        {"max-ref-age-ms", ref->max_ref_age_ms},
    };
    for (size_t i = 0; i < VB_COUNT(limits); i++)
        if (limits[i].value)
            VB_TRY_ALLOC(
                !json_object_set_new(update, limits[i].name, json_integer(limits[i].value)), error);
    return VB_OK;
}

static unsigned long version_after(const vb_metadata *base)
{
    uint64_t version = vb_metadata_file_version(base->file);
    return version < INT32_MAX ? version + 1 : 0;
}

/* Reads `text` as the version after `base`, which may be NULL, and names its file. */
static vb_status finish(const vb_metadata **out, vb_buffer *text, const vb_metadata *base,
                        vb_error *error)
{
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    const vb_metadata *metadata = NULL;
    VB_TRY(vb_metadata_parse(&metadata, text, "the new metadata", base, error));
    vb_document *document = (vb_document *)metadata;
    const char *codec =
        vb_properties_get(&metadata->properties, "write.metadata.compression-codec");
    bool is_gzip = codec && vb_name_matches(vb_bytes_of_text(codec), vb_bytes_of_text("gzip"));
    const char *folder = vb_metadata_folder(&document->arena, metadata);
    document->metadata.file = folder ? vb_arena_format(&document->arena, "%s/%05lu-%s%s", folder,
                                                       base ? version_after(base) : 0, uuid,
                                                       is_gzip ? GZIP_ENDING : ".metadata.json")
                                     : NULL;
    if (!metadata->file) {
        vb_metadata_release(metadata);
        return VB_FAIL_MEMORY(error);
    }
    *out = metadata;
    return VB_OK;
}

static vb_status apply(const vb_metadata **out, vb_arena *arena, const vb_metadata *base,
                       const json_t *updates, vb_error *error)
{
    vb_draft draft;
    VB_TRY(vb_draft_begin(&draft, arena, base, error));
    for (size_t i = 0; i < json_array_size(updates); i++)
        VB_TRY(vb_draft_apply(&draft, json_array_get(updates, i), error));
    vb_buffer *text = vb_buffer_new(arena);
    VB_TRY_ALLOC(text, error);
    VB_TRY(vb_draft_write(text, &draft, error));
    return finish(out, text, base, error);
}

vb_status vb_metadata_apply(const vb_metadata **out, const vb_metadata *base, const json_t *updates,
                            vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = apply(out, &arena, base, updates, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status create(const vb_metadata **out, vb_arena *arena,
                        const vb_table_definition *definition, vb_error *error)
{
    const vb_schema *schema = definition->schema;
    const vb_partition_spec *spec = definition->spec;
    int version = 0;
    VB_TRY(vb_format_version_of(&version, definition->properties, USUAL_FORMAT_VERSION, error));
    VB_TRY(vb_schema_check_version(&schema->root, version, error));
    json_t *properties = NULL;
    VB_TRY(vb_properties_to_json(&properties, arena, definition->properties, error));
    json_object_del(properties, FORMAT_VERSION);
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    const json_t *fields = spec ? spec->json : vb_json_own(arena, json_array());
    json_t *zero = vb_json_own(arena, json_integer(0));
    VB_TRY_ALLOC(fields && zero, error);
    json_t *json = NULL;
    /* clang-format off */
    VB_TRY(vb_json_pack(
        &json, arena, error,
        "{si ss ss sO* sO* sI si sO* s[O] si sO* s[{si sO}] si si s[{si s[]}] si sO s{} s[] s[] s[]}",
        FORMAT_VERSION, version,
        "table-uuid", uuid,
        "location", vb_folder_trimmed(arena, definition->location),
        "last-sequence-number", version >= 2 ? zero : NULL,
        "next-row-id", version >= 3 ? zero : NULL,
        "last-updated-ms", (json_int_t)vb_clock_now_ms(),
        "last-column-id", vb_schema_last_id(&schema->root),
        "schema", version == 1 ? schema->json : NULL,
        "schemas", schema->json,
        "current-schema-id", schema->id,
        "partition-spec", version == 1 ? fields : NULL,
        "partition-specs", "spec-id", 0, "fields", fields,
        "default-spec-id", 0,
        "last-partition-id", VB_FIRST_PARTITION_FIELD_ID - 1 + (int)json_array_size(fields),
        "sort-orders", "order-id", 0, "fields",
        "default-sort-order-id", 0,
        "properties", properties,
        "refs", "snapshots", "snapshot-log", "metadata-log"));
    /* clang-format on */
    vb_buffer *text = vb_buffer_new(arena);
    VB_TRY_ALLOC(text, error);
    vb_json_write(text, json);
    return finish(out, text, NULL, error);
}

vb_status vb_metadata_new(const vb_metadata **out, const vb_table_definition *definition,
                          vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = create(out, &arena, definition, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_metadata_store(const vb_metadata *metadata, vb_io *io, vb_error *error)
{
    if (!vb_bytes_ends_with(vb_bytes_of_text(metadata->file), vb_bytes_of_text(GZIP_ENDING)))
        return vb_io_store(io, metadata->file, vb_metadata_text(metadata), error);
    vb_buffer packed = {0};
    vb_status status = vb_compress(&packed, VB_CODEC_GZIP, vb_metadata_text(metadata), error);
    if (status == VB_OK)
        status = vb_io_store(io, metadata->file, vb_buffer_view(&packed), error);
    vb_buffer_release(&packed);
    return status;
}
