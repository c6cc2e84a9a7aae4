#include "iceberg/maintain/refs.h"

#include <inttypes.h>

#include "iceberg/spec/update.h"

enum {
    LONGEST_NAME = 255,
};

static const char *kind_name(bool is_tag)
{
    return is_tag ? "tag" : "branch";
}

static vb_status find_ref(const vb_ref **out, const vb_metadata *metadata, const char *name,
                          bool is_tag, vb_error *error)
{
    *out = vb_metadata_ref(metadata, name);
    if (!*out)
        return VB_FAIL(error, VB_NOT_FOUND, "there is no %s \"%s\"", kind_name(is_tag), name);
    if ((*out)->is_tag != is_tag)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is a %s, not a %s", name,
                       kind_name(!is_tag), kind_name(is_tag));
    return VB_OK;
}

static vb_status check_new(const vb_ref *ref, vb_error *error)
{
    if (!*ref->name || strlen(ref->name) > LONGEST_NAME)
        return VB_FAIL(error, VB_INVALID_INPUT, "the name of a %s has 1 to %d bytes",
                       kind_name(ref->is_tag), LONGEST_NAME);
    if (ref->is_tag && (ref->min_snapshots_to_keep || ref->max_snapshot_age_ms))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "a tag keeps one snapshot, and has only its own age");
    if (ref->min_snapshots_to_keep < 0 || ref->min_snapshots_to_keep > INT32_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "a branch can keep from 1 to %d snapshots",
                       INT32_MAX);
    return VB_OK;
}

static int64_t either(int64_t given, int64_t earlier)
{
    return given ? given : earlier;
}

vb_status vb_refs_create(json_t *updates, const vb_metadata *metadata, const vb_ref *ref,
                         bool replace, vb_error *error)
{
    VB_TRY(check_new(ref, error));
    const vb_ref *earlier = vb_metadata_ref(metadata, ref->name);
    if (!earlier)
        return vb_updates_add_ref(updates, ref, error);
    if (!replace)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "there is already a %s \"%s\"; use replace to move it",
                       kind_name(earlier->is_tag), ref->name);
    VB_TRY(find_ref(&earlier, metadata, ref->name, ref->is_tag, error));
    vb_ref moved = *ref;
    moved.min_snapshots_to_keep =
        either(ref->min_snapshots_to_keep, earlier->min_snapshots_to_keep);
    moved.max_snapshot_age_ms = either(ref->max_snapshot_age_ms, earlier->max_snapshot_age_ms);
    moved.max_ref_age_ms = either(ref->max_ref_age_ms, earlier->max_ref_age_ms);
    return vb_updates_add_ref(updates, &moved, error);
}

vb_status vb_refs_remove(json_t *updates, const vb_metadata *metadata, const char *name,
                         bool is_tag, vb_error *error)
{
    if (strcmp(name, VB_MAIN_BRANCH) == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the branch main cannot be removed");
    const vb_ref *ref = NULL;
    VB_TRY(find_ref(&ref, metadata, name, is_tag, error));
    return vb_updates_add(updates, error, "{ss ss}", "action", "remove-snapshot-ref", "ref-name",
                          name);
}

vb_status vb_refs_check_fast_forward(const vb_metadata *metadata, const char *branch,
                                     int64_t snapshot_id, vb_error *error)
{
    const vb_ref *ref = NULL;
    VB_TRY(find_ref(&ref, metadata, branch, false, error));
    if (!vb_metadata_descends(metadata, vb_metadata_snapshot(metadata, snapshot_id),
                              ref->snapshot_id))
        return VB_FAIL(error, VB_CONFLICT,
                       "%s has commits that snapshot %" PRId64
                       " lacks, so it cannot be fast-forwarded; replacing it would discard them",
                       branch, snapshot_id);
    return VB_OK;
}

vb_status vb_refs_roll_back(json_t *updates, const vb_metadata *metadata, const char *branch,
                            int64_t snapshot_id, bool anywhere, vb_error *error)
{
    const vb_ref *ref = NULL;
    VB_TRY(find_ref(&ref, metadata, branch, false, error));
    if (ref->snapshot_id == snapshot_id)
        return VB_OK;
    if (!anywhere &&
        !vb_metadata_descends(metadata, vb_metadata_head(metadata, branch), snapshot_id))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "snapshot %" PRId64 " is not among the retained ancestors of %s; use force "
                       "to move there all the same",
                       snapshot_id, branch);
    vb_ref moved = *ref;
    moved.snapshot_id = snapshot_id;
    return vb_updates_add_ref(updates, &moved, error);
}
