#include "iceberg/spec/draft.h"

#include <inttypes.h>
#include <stdarg.h>

#include "base/clock.h"
#include "base/random.h"

enum {
    USUAL_PREVIOUS_VERSIONS = 100,
    ROOM_FOR_CHANGES = 8192,
};

const json_t *vb_draft_get(const vb_draft *draft, const char *name)
{
    const json_t *changed = json_object_get(draft->changed, name);
    if (!changed)
        return vb_metadata_member(draft->base, name);
    return json_is_null(changed) ? NULL : changed;
}

int64_t vb_draft_integer(const vb_draft *draft, const char *name)
{
    return json_integer_value(vb_draft_get(draft, name));
}

vb_status vb_draft_set(vb_draft *draft, const char *name, vb_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *value = json_vpack_ex(NULL, 0, format, arguments);
    va_end(arguments);
    VB_TRY_ALLOC(json_object_set_new(draft->changed, name, value) == 0, error);
    return VB_OK;
}

json_t *vb_draft_edit(vb_draft *draft, const char *name, json_type type)
{
    json_t *own = json_object_get(draft->changed, name);
    if (own)
        return own;
    const json_t *stored = vb_metadata_member(draft->base, name);
    if (stored && json_typeof(stored) == type)
        own = vb_json_copy(stored);
    else
        own = type == JSON_OBJECT ? json_object() : json_array();
    return json_object_set_new(draft->changed, name, own) == 0 ? own : NULL;
}

const json_t *vb_draft_find(const vb_draft *draft, const char *name, const char *key, int64_t id)
{
    const json_t *list = vb_draft_get(draft, name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (json_integer_value(json_object_get(json_array_get(list, i), key)) == id)
            return json_array_get(list, i);
    return NULL;
}

static bool is_removed(const vb_draft *draft, int64_t id)
{
    return vb_map_find(&draft->removed, vb_bytes_of(&id, sizeof id)) != NULL;
}

const vb_snapshot *vb_draft_snapshot(const vb_draft *draft, int64_t id)
{
    if (is_removed(draft, id))
        return NULL;
    for (size_t i = 0; i < draft->added.count; i++)
        if (draft->added.items[i]->id == id)
            return draft->added.items[i];
    return vb_metadata_snapshot(draft->base, id);
}

/* Version 1 may leave out much that later versions need, and that updates refer to. */
static vb_status spell_out_version_1(vb_draft *draft, vb_error *error)
{
    const vb_metadata *base = draft->base;
    if (!*base->uuid) {
        char uuid[VB_UUID_TEXT_SIZE];
        VB_TRY(vb_random_uuid(uuid, error));
        VB_TRY(vb_draft_set(draft, "table-uuid", error, "s", uuid));
    }
    if (!vb_draft_get(draft, "schemas")) {
        json_t *schema = vb_json_own(draft->arena, vb_json_copy(base->schema->json));
        VB_TRY_ALLOC(!json_object_set_new(schema, "schema-id", json_integer(base->schema->id)),
                     error);
        VB_TRY(vb_draft_set(draft, "schemas", error, "[O]", schema));
    }
    if (!vb_draft_get(draft, "partition-specs"))
        VB_TRY(vb_draft_set(draft, "partition-specs", error, "[{si sO}]", "spec-id", base->spec->id,
                            "fields", base->spec->json));
    if (!vb_draft_get(draft, "sort-orders")) {
        VB_TRY(vb_draft_set(draft, "sort-orders", error, "[{si s[]}]", "order-id", 0, "fields"));
        VB_TRY(vb_draft_set(draft, "default-sort-order-id", error, "i", 0));
    }
    VB_TRY(vb_draft_set(draft, "current-schema-id", error, "i", base->schema->id));
    VB_TRY(vb_draft_set(draft, "default-spec-id", error, "i", base->spec->id));
    return vb_draft_set(draft, "last-partition-id", error, "i", base->last_partition_id);
}

static int64_t last_time(const vb_log_entries *log)
{
    return log->count ? log->items[log->count - 1].timestamp_ms : 0;
}

vb_status vb_draft_begin(vb_draft *draft, vb_arena *arena, const vb_metadata *base, vb_error *error)
{
    int64_t now_ms = vb_clock_now_ms();
    int64_t logged_ms = VB_MAX(last_time(&base->snapshot_log), last_time(&base->metadata_log));
    *draft = (vb_draft){
        .arena = arena,
        .base = base,
        .now_ms = VB_MAX(now_ms, VB_MAX(logged_ms, base->last_updated_ms)),
        .changed = vb_json_own(arena, json_object()),
        .schema_id = -1,
        .spec_id = -1,
    };
    VB_TRY_ALLOC(draft->changed, error);
    if (base->current && !json_object_get(vb_draft_get(draft, "refs"), VB_MAIN_BRANCH)) {
        json_t *refs = vb_draft_edit(draft, "refs", JSON_OBJECT);
        json_t *ref =
            json_pack("{sI ss}", "snapshot-id", (json_int_t)base->current->id, "type", "branch");
        VB_TRY_ALLOC(json_object_set_new(refs, VB_MAIN_BRANCH, ref) == 0, error);
    }
    return base->format_version == 1 ? spell_out_version_1(draft, error) : VB_OK;
}

/* Version 1 repeats the current schema and spec in members of their own. */
static vb_status repeat_for_version_1(vb_draft *draft, vb_error *error)
{
    if (vb_draft_integer(draft, "format-version") > 1) {
        VB_TRY(vb_draft_set(draft, "schema", error, "n"));
        return vb_draft_set(draft, "partition-spec", error, "n");
    }
    const json_t *schema =
        vb_draft_find(draft, "schemas", "schema-id", vb_draft_integer(draft, "current-schema-id"));
    const json_t *spec = vb_draft_find(draft, "partition-specs", "spec-id",
                                       vb_draft_integer(draft, "default-spec-id"));
    VB_TRY(vb_draft_set(draft, "schema", error, "O", schema));
    return vb_draft_set(draft, "partition-spec", error, "O", json_object_get(spec, "fields"));
}

/* Each member and each entry is followed by a comma; this takes back the last. */
static void close_list(vb_buffer *out, const char *ending)
{
    if (!out->failed && out->data[out->size - 1] == ',')
        out->size--;
    vb_buffer_append_text(out, ending);
}

static void write_entry(vb_buffer *out, vb_bytes text)
{
    vb_buffer_append_bytes(out, text);
    vb_buffer_append_u8(out, ',');
}

static void write_members(vb_buffer *out, const vb_draft *draft)
{
    const vb_document *base = vb_document_of(draft->base);
    for (size_t i = 0; i < base->members.count; i++) {
        const vb_member *member = &base->members.items[i];
        if (!json_object_get(draft->changed, member->name)) {
            vb_buffer_format(out, "\"%s\":", member->name);
            write_entry(out, member->text);
        }
    }
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(draft->changed, name, value)
    {
        if (!json_is_null(value)) {
            vb_buffer_format(out, "\"%s\":", name);
            vb_json_write(out, value);
            vb_buffer_append_u8(out, ',');
        }
    }
}

static void write_snapshots(vb_buffer *out, const vb_draft *draft,
                            const vb_snapshot *const *snapshots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_removed(draft, snapshots[i]->id))
            write_entry(out, snapshots[i]->text);
}

static void write_snapshot_log(vb_buffer *out, const vb_draft *draft)
{
    /* An expired entry takes the earlier ones with it, or its time would seem to be theirs. */
    const vb_log_entries *log = &draft->base->snapshot_log;
    size_t first = draft->removed.entries.count ? log->count : 0;
    while (first && vb_draft_snapshot(draft, log->items[first - 1].snapshot_id))
        first--;
    for (size_t i = first; i < log->count; i++)
        write_entry(out, log->items[i].text);

    const json_t *id = json_object_get(draft->changed, "current-snapshot-id");
    const vb_snapshot *head =
        json_is_integer(id) ? vb_draft_snapshot(draft, json_integer_value(id)) : NULL;
    if (!head || head == draft->base->current)
        return;
    bool is_new = !vb_metadata_snapshot(draft->base, head->id);
    vb_buffer_format(out, "{\"timestamp-ms\":%" PRId64 ",\"snapshot-id\":%" PRId64 "}",
                     is_new ? VB_MAX(head->timestamp_ms, last_time(log)) : draft->now_ms, head->id);
}

static vb_status write_metadata_log(vb_buffer *out, const vb_draft *draft, vb_error *error)
{
    const vb_metadata *base = draft->base;
    const vb_log_entries *log = &base->metadata_log;
    vb_properties properties = {0};
    int64_t most = 0;
    VB_TRY(vb_properties_from_json(&properties, draft->arena, vb_draft_get(draft, "properties"),
                                   error));
    VB_TRY(vb_properties_integer(&most, &properties, "write.metadata.previous-versions-max",
                                 USUAL_PREVIOUS_VERSIONS, error));
    size_t kept = VB_MIN(log->count, (size_t)VB_MAX(most, 1) - 1);
    for (size_t i = log->count - kept; i < log->count; i++)
        write_entry(out, log->items[i].text);
    json_t *entry = NULL;
    VB_TRY(vb_json_pack(&entry, draft->arena, error, "{sI ss}", "timestamp-ms",
                        (json_int_t)VB_MAX(base->last_updated_ms, last_time(log)), "metadata-file",
                        base->file));
    vb_json_write(out, entry);
    return VB_OK;
}

vb_status vb_draft_write(vb_buffer *out, vb_draft *draft, vb_error *error)
{
    VB_TRY(repeat_for_version_1(draft, error));
    VB_TRY(vb_draft_set(draft, "last-updated-ms", error, "I", (json_int_t)draft->now_ms));
    vb_buffer_reserve(out, vb_metadata_text(draft->base).size + ROOM_FOR_CHANGES);
    vb_buffer_append_u8(out, '{');
    write_members(out, draft);
    vb_buffer_append_text(out, "\"snapshots\":[");
    write_snapshots(out, draft, draft->base->snapshots, draft->base->snapshot_count);
    write_snapshots(out, draft, draft->added.items, draft->added.count);
    close_list(out, "],\"snapshot-log\":[");
    write_snapshot_log(out, draft);
    close_list(out, "],\"metadata-log\":[");
    VB_TRY(write_metadata_log(out, draft, error));
    vb_buffer_append_text(out, "]}");
    return vb_buffer_check(out, error);
}
