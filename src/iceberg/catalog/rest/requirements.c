#include "iceberg/catalog/rest/requirements.h"

static bool has_action(const json_t *updates, const char *action)
{
    for (size_t i = 0; i < json_array_size(updates); i++) {
        const char *own = json_string_value(json_object_get(json_array_get(updates, i), "action"));
        if (own && strcmp(own, action) == 0)
            return true;
    }
    return false;
}

static vb_status require_number(json_t *out, const char *key, int64_t value, vb_error *error)
{
    return vb_updates_add(out, error, "{ss+ sI}", "type", "assert-", key, key, (json_int_t)value);
}

/* A null snapshot id asserts that the ref does not exist. */
static vb_status require_ref(json_t *out, const vb_metadata *base, const char *name,
                             vb_error *error)
{
    const vb_ref *ref = vb_metadata_ref(base, name);
    if (!ref)
        return vb_updates_add(out, error, "{ss ss sn}", "type", "assert-ref-snapshot-id", "ref",
                              name, "snapshot-id");
    return vb_updates_add(out, error, "{ss ss sI}", "type", "assert-ref-snapshot-id", "ref", name,
                          "snapshot-id", (json_int_t)ref->snapshot_id);
}

/* A new snapshot depends on its branch alone. Any other change may depend on every ref. */
static vb_status require_refs(json_t *out, const vb_metadata *base, const json_t *updates,
                              vb_error *error)
{
    bool needs_all = !has_action(updates, "add-snapshot");
    for (size_t i = 0; needs_all && i < base->ref_count; i++)
        VB_TRY(require_ref(out, base, base->refs[i].name, error));
    for (size_t i = 0; i < json_array_size(updates); i++) {
        const char *name =
            json_string_value(json_object_get(json_array_get(updates, i), "ref-name"));
        if (name && !(needs_all && vb_metadata_ref(base, name)))
            VB_TRY(require_ref(out, base, name, error));
    }
    return VB_OK;
}

vb_status vb_rest_requirements(json_t *out, const vb_metadata *base, const json_t *updates,
                               vb_error *error)
{
    if (*base->uuid)
        VB_TRY(
            vb_updates_add(out, error, "{ss ss}", "type", "assert-table-uuid", "uuid", base->uuid));
    VB_TRY(require_number(out, "current-schema-id", base->schema->id, error));
    if (has_action(updates, "add-schema"))
        VB_TRY(require_number(out, "last-assigned-field-id", base->last_column_id, error));
    if (has_action(updates, "add-spec"))
        VB_TRY(require_number(out, "last-assigned-partition-id", base->last_partition_id, error));
    if (has_action(updates, "add-schema") || has_action(updates, "set-default-spec"))
        VB_TRY(require_number(out, "default-spec-id", base->spec->id, error));
    return require_refs(out, base, updates, error);
}
