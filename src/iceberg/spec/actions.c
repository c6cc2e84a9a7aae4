/* What each update of the REST protocol does to a draft. */
#include <inttypes.h>

#include "iceberg/spec/draft.h"

static vb_status raise_to(vb_draft *draft, const char *name, int64_t least, vb_error *error)
{
    int64_t present = vb_draft_integer(draft, name);
    return vb_draft_set(draft, name, error, "I", (json_int_t)VB_MAX(present, least));
}

static vb_status upgrade_format_version(vb_draft *draft, const json_t *update, vb_error *error)
{
    int version = 0;
    VB_TRY(vb_json_unpack(update, error, "{si}", "format-version", &version));
    int64_t present = vb_draft_integer(draft, "format-version");
    if (version < present || version > VB_NEWEST_FORMAT_VERSION)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the format version is %" PRId64 ", and can only rise, up to %d", present,
                       VB_NEWEST_FORMAT_VERSION);
    if (version >= 2)
        VB_TRY(raise_to(draft, "last-sequence-number", 0, error));
    if (version >= 3)
        VB_TRY(raise_to(draft, "next-row-id", 0, error));
    return raise_to(draft, "format-version", version, error);
}

/* Adds a schema or a spec to `list`, unless the very same is there. */
static vb_status add_numbered(int32_t *id, vb_draft *draft, const char *list, const char *key,
                              json_t *entry, vb_error *error)
{
    VB_TRY(vb_json_unpack(entry, error, "{si}", key, id));
    const json_t *existing = vb_draft_find(draft, list, key, *id);
    if (existing && !json_equal(existing, entry))
        return VB_FAIL(error, VB_INVALID_INPUT, "the %s %d is taken", key, *id);
    if (!existing)
        VB_TRY_ALLOC(json_array_append(vb_draft_edit(draft, list, JSON_ARRAY), entry) == 0, error);
    return VB_OK;
}

/* Reads the id of a schema or a spec, in which -1 stands for the one added last. */
static vb_status choose_numbered(int32_t *id, const vb_draft *draft, const char *list,
                                 const char *key, const json_t *update, vb_error *error)
{
    int32_t chosen = 0;
    VB_TRY(vb_json_unpack(update, error, "{si}", key, &chosen));
    *id = chosen == -1 ? *id : chosen;
    if (!vb_draft_find(draft, list, key, *id))
        return VB_FAIL(error, VB_INVALID_INPUT, "the %s %d does not exist", key, *id);
    return VB_OK;
}

static vb_status add_schema(vb_draft *draft, const json_t *update, vb_error *error)
{
    json_t *json = json_object_get(update, "schema");
    vb_schema schema;
    VB_TRY(vb_schema_from_json(&schema, draft->arena, json, error));
    VB_TRY(vb_schema_check_version(&schema.root, (int)vb_draft_integer(draft, "format-version"),
                                   error));
    VB_TRY(add_numbered(&draft->schema_id, draft, "schemas", "schema-id", json, error));
    return raise_to(draft, "last-column-id", vb_schema_last_id(&schema.root), error);
}

static vb_status set_current_schema(vb_draft *draft, const json_t *update, vb_error *error)
{
    int32_t id = draft->schema_id;
    VB_TRY(choose_numbered(&id, draft, "schemas", "schema-id", update, error));
    return vb_draft_set(draft, "current-schema-id", error, "i", id);
}

static vb_status add_spec(vb_draft *draft, const json_t *update, vb_error *error)
{
    json_t *spec = json_object_get(update, "spec");
    VB_TRY(add_numbered(&draft->spec_id, draft, "partition-specs", "spec-id", spec, error));
    const json_t *fields = json_object_get(spec, "fields");
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *id = json_object_get(json_array_get(fields, i), "field-id");
        VB_TRY(raise_to(draft, "last-partition-id", json_integer_value(id), error));
    }
    return VB_OK;
}

static vb_status set_default_spec(vb_draft *draft, const json_t *update, vb_error *error)
{
    int32_t id = draft->spec_id;
    VB_TRY(choose_numbered(&id, draft, "partition-specs", "spec-id", update, error));
    return vb_draft_set(draft, "default-spec-id", error, "i", id);
}

static vb_status advance_counters(vb_draft *draft, const vb_snapshot *snapshot, const json_t *json,
                                  vb_error *error)
{
    int64_t version = vb_draft_integer(draft, "format-version");
    if (version == 1)
        return VB_OK;
    if (snapshot->sequence_number <= vb_draft_integer(draft, "last-sequence-number"))
        return VB_FAIL(error, VB_INVALID_INPUT, "a new snapshot needs a new sequence number");
    VB_TRY(raise_to(draft, "last-sequence-number", snapshot->sequence_number, error));
    if (version == 2)
        return VB_OK;
    const json_t *added = json_object_get(json, "added-rows");
    int64_t next_row_id = 0;
    if (snapshot->first_row_id < vb_draft_integer(draft, "next-row-id") ||
        !json_is_integer(added) ||
        !VB_CHECKED_ADD(&next_row_id, snapshot->first_row_id, json_integer_value(added)))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "a new snapshot needs added-rows and an unused first-row-id");
    return raise_to(draft, "next-row-id", next_row_id, error);
}

static void release_snapshot(void *snapshot)
{
    vb_snapshot_release(snapshot);
}

static vb_status add_snapshot(vb_draft *draft, const json_t *update, vb_error *error)
{
    json_t *json = NULL;
    VB_TRY(vb_json_unpack(update, error, "{so}", "snapshot", &json));
    vb_buffer *text = vb_buffer_new(draft->arena);
    VB_TRY_ALLOC(text, error);
    vb_json_write(text, json);
    VB_TRY(vb_buffer_check(text, error));
    const vb_snapshot *snapshot = NULL;
    VB_TRY(vb_snapshot_parse(&snapshot, vb_buffer_view(text), error));
    VB_TRY_ALLOC(vb_arena_defer(draft->arena, release_snapshot, (void *)snapshot), error);
    if (vb_draft_snapshot(draft, snapshot->id))
        return VB_FAIL(error, VB_INVALID_INPUT, "snapshot %" PRId64 " already exists",
                       snapshot->id);
    VB_TRY_ALLOC(VB_PUSH(draft->arena, &draft->added, snapshot), error);
    draft->now_ms = VB_MAX(draft->now_ms, snapshot->timestamp_ms);
    return advance_counters(draft, snapshot, json, error);
}

static vb_status set_snapshot_ref(vb_draft *draft, const json_t *update, vb_error *error)
{
    const char *name = NULL;
    const char *type = NULL;
    json_int_t id = 0;
    VB_TRY(vb_json_unpack(update, error, "{ss ss sI}", "ref-name", &name, "type", &type,
                          "snapshot-id", &id));
    if (!vb_draft_snapshot(draft, id))
        return VB_FAIL(error, VB_NOT_FOUND, "there is no snapshot %lld; it may have expired", id);
    if (strcmp(name, VB_MAIN_BRANCH) == 0) {
        if (strcmp(type, "branch") != 0)
            return VB_FAIL(error, VB_INVALID_INPUT, "main is a branch, and cannot be a tag");
        VB_TRY(vb_draft_set(draft, "current-snapshot-id", error, "I", id));
    }
    json_t *refs = vb_draft_edit(draft, "refs", JSON_OBJECT);
    json_t *ref = vb_json_copy(update);
    json_object_del(ref, "action");
    json_object_del(ref, "ref-name");
    VB_TRY_ALLOC(json_object_set_new(refs, name, ref) == 0, error);
    return VB_OK;
}

static vb_status remove_ref(vb_draft *draft, const char *name, vb_error *error)
{
    if (strcmp(name, VB_MAIN_BRANCH) == 0)
        VB_TRY(vb_draft_set(draft, "current-snapshot-id", error, "n"));
    json_t *refs = vb_draft_edit(draft, "refs", JSON_OBJECT);
    VB_TRY_ALLOC(refs, error);
    json_object_del(refs, name);
    return VB_OK;
}

static vb_status remove_snapshot_ref(vb_draft *draft, const json_t *update, vb_error *error)
{
    const char *name = NULL;
    VB_TRY(vb_json_unpack(update, error, "{ss}", "ref-name", &name));
    return remove_ref(draft, name, error);
}

static bool has_lost_snapshot(const vb_draft *draft, const json_t *entry)
{
    return !vb_draft_snapshot(draft, json_integer_value(json_object_get(entry, "snapshot-id")));
}

static vb_status remove_statistics(vb_draft *draft, const char *name, vb_error *error)
{
    if (!json_array_size(vb_draft_get(draft, name)))
        return VB_OK;
    json_t *files = vb_draft_edit(draft, name, JSON_ARRAY);
    VB_TRY_ALLOC(files, error);
    for (size_t i = json_array_size(files); i-- > 0;)
        if (has_lost_snapshot(draft, json_array_get(files, i)))
            json_array_remove(files, i);
    return VB_OK;
}

static vb_status remove_snapshots(vb_draft *draft, const json_t *update, vb_error *error)
{
    const json_t *ids = json_object_get(update, "snapshot-ids");
    for (size_t i = 0; i < json_array_size(ids); i++) {
        int64_t id = json_integer_value(json_array_get(ids, i));
        VB_TRY_ALLOC(vb_map_entry_for(&draft->removed, draft->arena, vb_bytes_of(&id, sizeof id)),
                     error);
    }
    json_t *refs = vb_draft_edit(draft, "refs", JSON_OBJECT);
    VB_TRY_ALLOC(refs, error);
    const char *name = NULL;
    json_t *ref = NULL;
    void *next = NULL;
    json_object_foreach_safe(refs, next, name, ref)
    {
        if (has_lost_snapshot(draft, ref))
            VB_TRY(remove_ref(draft, name, error));
    }
    VB_TRY(remove_statistics(draft, "statistics", error));
    return remove_statistics(draft, "partition-statistics", error);
}

static vb_status set_properties(vb_draft *draft, const json_t *update, vb_error *error)
{
    json_t *values = NULL;
    VB_TRY(vb_json_unpack(update, error, "{so}", "updates", &values));
    VB_TRY_ALLOC(!json_object_update(vb_draft_edit(draft, "properties", JSON_OBJECT), values),
                 error);
    return VB_OK;
}

static vb_status remove_properties(vb_draft *draft, const json_t *update, vb_error *error)
{
    const json_t *keys = json_object_get(update, "removals");
    json_t *properties = vb_draft_edit(draft, "properties", JSON_OBJECT);
    VB_TRY_ALLOC(properties, error);
    for (size_t i = 0; i < json_array_size(keys); i++)
        json_object_del(properties, json_string_value(json_array_get(keys, i)));
    return VB_OK;
}

static const struct {
    const char *name;
    vb_status (*apply)(vb_draft *draft, const json_t *update, vb_error *error);
} actions[] = {
    {"upgrade-format-version", upgrade_format_version},
    {"add-schema", add_schema},
    {"set-current-schema", set_current_schema},
    {"add-spec", add_spec},
    {"set-default-spec", set_default_spec},
    {"add-snapshot", add_snapshot},
    {"set-snapshot-ref", set_snapshot_ref},
    {"remove-snapshot-ref", remove_snapshot_ref},
    {"remove-snapshots", remove_snapshots},
    {"set-properties", set_properties},
    {"remove-properties", remove_properties},
};

vb_status vb_draft_apply(vb_draft *draft, const json_t *update, vb_error *error)
{
    const char *action = NULL;
    VB_TRY(vb_json_unpack(update, error, "{ss}", "action", &action));
    for (size_t i = 0; i < VB_COUNT(actions); i++)
        if (strcmp(actions[i].name, action) == 0)
            return actions[i].apply(draft, update, error);
    return VB_FAIL(error, VB_UNSUPPORTED, "the metadata update \"%s\" is not supported", action);
}
