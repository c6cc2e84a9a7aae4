#include "iceberg/maintain/retention.h"

#include <inttypes.h>

#include "base/map.h"
#include "iceberg/commit/idempotency.h"
#include "iceberg/spec/update.h"

enum {
    USUAL_SNAPSHOT_AGE_MS = 5 * 24 * 60 * 60 * 1000,
};

/* Of a snapshot; a later verdict overrides an earlier one only if it is higher. */
enum {
    UNJUDGED,
    EXPIRES,
    STAYS,
};

typedef struct judgement {
    vb_arena *arena;
    const vb_metadata *metadata;
    vb_retention limits;
    int64_t max_ref_age_ms;
    vb_map verdicts; /* by snapshot id */
} judgement;

static int64_t verdict_on(const judgement *self, const vb_snapshot *snapshot)
{
    const vb_map_entry *entry =
        vb_map_find(&self->verdicts, vb_bytes_of(&snapshot->id, sizeof snapshot->id));
    return entry ? entry->number : UNJUDGED;
}

static bool expires(void *self, const vb_snapshot *snapshot)
{
    return verdict_on(self, snapshot) == EXPIRES;
}

static vb_status judge(judgement *self, int64_t id, bool stays, vb_error *error)
{
    vb_map_entry *entry =
        vb_map_entry_for(&self->verdicts, self->arena, vb_bytes_of(&id, sizeof id));
    VB_TRY_ALLOC(entry, error);
    entry->number = VB_MAX(entry->number, stays ? STAYS : EXPIRES);
    return VB_OK;
}

static int64_t cutoff_for(const judgement *self, int64_t age_ms)
{
    return self->limits.now_ms - age_ms;
}

/* Someone who writes -1 means "never", and would lose everything. */
static vb_status read_age(int64_t *out, const vb_properties *properties, const char *key,
                          int64_t fallback, vb_error *error)
{
    VB_TRY(vb_properties_integer(out, properties, key, fallback, error));
    if (*out < 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the property %s must not be negative", key);
    return VB_OK;
}

static vb_status read_limits(judgement *self, vb_error *error)
{
    const vb_properties *properties = &self->metadata->properties;
    if (!self->limits.has_cutoff) {
        int64_t age_ms = 0;
        VB_TRY(read_age(&age_ms, properties, "history.expire.max-snapshot-age-ms",
                        USUAL_SNAPSHOT_AGE_MS, error));
        self->limits.cutoff_ms = cutoff_for(self, age_ms);
    }
    if (!self->limits.retain_last)
        VB_TRY(vb_properties_integer(&self->limits.retain_last, properties,
                                     "history.expire.min-snapshots-to-keep", 1, error));
    return read_age(&self->max_ref_age_ms, properties, "history.expire.max-ref-age-ms", INT64_MAX,
                    error);
}

static vb_status judge_branch(judgement *self, const vb_ref *branch, const vb_snapshot *snapshot,
                              vb_error *error)
{
    int64_t cutoff_ms = branch->max_snapshot_age_ms ? cutoff_for(self, branch->max_snapshot_age_ms)
                                                    : self->limits.cutoff_ms;
    int64_t least =
        branch->min_snapshots_to_keep ? branch->min_snapshots_to_keep : self->limits.retain_last;
    bool stays = true;
    for (int64_t newer = 0; snapshot; snapshot = vb_metadata_parent(self->metadata, snapshot)) {
        stays = stays && (newer++ < least || snapshot->timestamp_ms >= cutoff_ms);
        VB_TRY(judge(self, snapshot->id, stays, error));
    }
    return VB_OK;
}

static vb_status judge_ref(judgement *self, json_t *updates, const vb_ref *ref, vb_error *error)
{
    if (ref->max_ref_age_ms < 0 || ref->max_snapshot_age_ms < 0)
        return VB_FAIL(error, VB_CORRUPT, "the ref \"%s\" has a negative age", ref->name);
    const vb_snapshot *head = vb_metadata_snapshot(self->metadata, ref->snapshot_id);
    int64_t age_ms = ref->max_ref_age_ms ? ref->max_ref_age_ms : self->max_ref_age_ms;
    if (head->timestamp_ms < cutoff_for(self, age_ms) && strcmp(ref->name, VB_MAIN_BRANCH) != 0)
        return vb_updates_add(updates, error, "{ss ss}", "action", "remove-snapshot-ref",
                              "ref-name", ref->name);
    VB_TRY(judge(self, head->id, true, error));
    return ref->is_tag ? VB_OK : judge_branch(self, ref, head, error);
}

static vb_status judge_by_age(judgement *self, json_t *updates, vb_error *error)
{
    const vb_metadata *metadata = self->metadata;
    VB_TRY(read_limits(self, error));
    for (size_t i = 0; i < metadata->ref_count; i++)
        VB_TRY(judge_ref(self, updates, &metadata->refs[i], error));
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        const vb_snapshot *snapshot = metadata->snapshots[i];
        if (verdict_on(self, snapshot) == UNJUDGED)
            VB_TRY(
                judge(self, snapshot->id, snapshot->timestamp_ms >= self->limits.cutoff_ms, error));
    }
    return VB_OK;
}

static vb_status judge_by_id(judgement *self, vb_error *error)
{
    const vb_metadata *metadata = self->metadata;
    for (size_t i = 0; i < self->limits.snapshot_id_count; i++) {
        int64_t id = self->limits.snapshot_ids[i];
        if (!vb_metadata_snapshot(metadata, id))
            return VB_FAIL(error, VB_NOT_FOUND, "there is no snapshot %" PRId64, id);
        VB_TRY(judge(self, id, false, error));
    }
    for (const vb_ref *ref = metadata->refs; ref < metadata->refs + metadata->ref_count; ref++)
        if (expires(self, vb_metadata_snapshot(metadata, ref->snapshot_id)))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "snapshot %" PRId64 " cannot expire: the %s \"%s\" is at it",
                           ref->snapshot_id, ref->is_tag ? "tag" : "branch", ref->name);
    return VB_OK;
}

vb_status vb_retention_apply(json_t *updates, vb_arena *arena, const vb_metadata *metadata,
                             const vb_retention *retention, vb_error *error)
{
    judgement self = {.arena = arena, .metadata = metadata, .limits = *retention};
    VB_TRY(retention->snapshot_id_count ? judge_by_id(&self, error)
                                        : judge_by_age(&self, updates, error));
    json_t *ids = vb_json_own(arena, json_array());
    for (size_t i = 0; i < metadata->snapshot_count; i++)
        if (expires(&self, metadata->snapshots[i]))
            VB_TRY_ALLOC(!json_array_append_new(ids, json_integer(metadata->snapshots[i]->id)),
                         error);
    if (json_array_size(ids))
        VB_TRY(vb_updates_add(updates, error, "{ss sO}", "action", "remove-snapshots",
                              "snapshot-ids", ids));
    vb_properties changes = {0};
    VB_TRY(vb_idempotency_preserve(&changes, arena, metadata, expires, &self, error));
    return vb_updates_add_properties(updates, metadata, &changes, error);
}
