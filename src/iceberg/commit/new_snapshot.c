#include "iceberg/commit/new_snapshot.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/random.h"

static vb_status write_list(int64_t *added_rows, vb_new_snapshot *snapshot, vb_io *io,
                            const vb_attempt *attempt, int64_t number, vb_error *error)
{
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    const char *folder = vb_metadata_folder(attempt->arena, attempt->metadata);
    VB_TRY_ALLOC(folder, error);
    snapshot->manifest_list =
        vb_arena_format(attempt->arena, "%s/snap-%" PRId64 "-%" PRId64 "-%s.avro", folder,
                        attempt->change->snapshot_id, number, uuid);
    VB_TRY_ALLOC(snapshot->manifest_list, error);
    const vb_manifest_list_header header = {
        .format_version = attempt->metadata->format_version,
        .snapshot_id = attempt->change->snapshot_id,
        .parent_snapshot_id = attempt->parent ? attempt->parent->id : VB_ABSENT,
        .sequence_number = attempt->sequence_number,
        .first_row_id = attempt->metadata->next_row_id,
    };
    return vb_manifest_list_write(added_rows, io, snapshot->manifest_list, &header,
                                  snapshot->manifests.items, snapshot->manifests.count, error);
}

static bool set_number(json_t *object, const char *key, int64_t value)
{
    return json_object_set_new(object, key, json_integer(value)) == 0;
}

static vb_status describe(json_t **out, const vb_attempt *attempt, const char *manifest_list,
                          const vb_properties *summary, int64_t added_rows, vb_error *error)
{
    const vb_metadata *metadata = attempt->metadata;
    const int64_t now = vb_clock_now_ms();
    json_t *summary_json;
    VB_TRY(vb_properties_to_json(&summary_json, attempt->arena, summary, error));
    VB_TRY(vb_json_pack(out, attempt->arena, error, "{sI sI ss sO si}", "snapshot-id",
                        (json_int_t)attempt->change->snapshot_id, "timestamp-ms",
                        (json_int_t)VB_MAX(now, metadata->last_updated_ms), "manifest-list",
                        manifest_list, "summary", summary_json, "schema-id",
                        (int)metadata->schema->id));
    if (attempt->parent)
        VB_TRY_ALLOC(set_number(*out, "parent-snapshot-id", attempt->parent->id), error);
    if (metadata->format_version >= 2)
        VB_TRY_ALLOC(set_number(*out, "sequence-number", attempt->sequence_number), error);
    if (metadata->format_version >= 3)
        VB_TRY_ALLOC(set_number(*out, "first-row-id", metadata->next_row_id) &&
                         set_number(*out, "added-rows", added_rows),
                     error);
    return VB_OK;
}

/* The branch keeps its limits. */
static vb_status move_branch(json_t *updates, const vb_attempt *attempt, vb_error *error)
{
    const char *branch = vb_branch_or_main(attempt->change->branch);
    const vb_ref *existing = vb_metadata_ref(attempt->metadata, branch);
    vb_ref ref = existing ? *existing : (vb_ref){.name = branch};
    ref.snapshot_id = attempt->change->snapshot_id;
    return vb_updates_add_ref(updates, &ref, error);
}

vb_status vb_new_snapshot_write(vb_new_snapshot *out, json_t *updates, vb_manifest_draft *draft,
                                const vb_attempt *attempt, int64_t number, vb_error *error)
{
    vb_change_tally tally = {0};
    vb_properties summary = {0};
    int64_t added_rows;
    json_t *json;
    VB_TRY(vb_manifest_draft_build(&out->manifests, &tally, draft, attempt, error));
    VB_TRY(vb_summary_make(&summary, attempt, &tally, error));
    VB_TRY(write_list(&added_rows, out, &draft->output.files->io, attempt, number, error));
    VB_TRY(describe(&json, attempt, out->manifest_list, &summary, added_rows, error));
    VB_TRY(vb_updates_add(updates, error, "{ss sO}", "action", "add-snapshot", "snapshot", json));
    return move_branch(updates, attempt, error);
}
