/* Branches, tags and rollback. */
#include "iceberg/maintain/refs.h"

#include <stdlib.h>

#include "api/alter.h"
#include "api/report.h"
#include "api/times.h"

typedef struct ref_change {
    vb_ref ref; /* its snapshot is found on each attempt */
    vb_snapshot_choice choice;
    bool is_forced;
    bool is_fast_forward;
} ref_change;

static bool is_chosen(const vb_snapshot_choice *choice)
{
    return choice->by_id || choice->by_time || choice->ref;
}

static vb_status find_target(ref_change *change, const vb_metadata *metadata, vb_error *error)
{
    const vb_snapshot *snapshot = NULL;
    const vb_schema *schema = NULL;
    VB_TRY(vb_metadata_resolve(&snapshot, &schema, metadata, &change->choice, error));
    if (!snapshot)
        return VB_FAIL(error, VB_INVALID_INPUT, "the table has no snapshot yet: write to it first");
    change->ref.snapshot_id = snapshot->id;
    return VB_OK;
}

static vb_status create_ref(void *context, json_t *updates, vb_arena *arena,
                            const vb_metadata *metadata, vb_error *error)
{
    ref_change *change = context;
    VB_TRY(find_target(change, metadata, error));
    if (change->is_fast_forward)
        VB_TRY(
            vb_refs_check_fast_forward(metadata, change->ref.name, change->ref.snapshot_id, error));
    vb_properties changes = {0};
    VB_TRY(vb_idempotency_forget(&changes, arena, metadata, change->ref.name, error));
    VB_TRY(vb_updates_add_properties(updates, metadata, &changes, error));
    return vb_refs_create(updates, metadata, &change->ref, change->is_forced, error);
}

static vb_status remove_ref(void *context, json_t *updates, vb_arena *arena,
                            const vb_metadata *metadata, vb_error *error)
{
    (void)arena;
    const vb_ref *ref = &((ref_change *)context)->ref;
    return vb_refs_remove(updates, metadata, ref->name, ref->is_tag, error);
}

static vb_status roll_back(void *context, json_t *updates, vb_arena *arena,
                           const vb_metadata *metadata, vb_error *error)
{
    (void)arena;
    ref_change *change = context;
    VB_TRY(find_target(change, metadata, error));
    return vb_refs_roll_back(updates, metadata, change->ref.name, change->ref.snapshot_id,
                             change->is_forced, error);
}

static vb_status commit_change(int64_t *snapshot_id, vb_table *table, vb_edit_fn edit,
                               ref_change *change, vb_error *error)
{
    if (!change->ref.name)
        return VB_FAIL(error, VB_INVALID_INPUT, "a branch or a tag needs a name");
    VB_TRY(vb_table_edit(table, edit, change, NULL, error));
    if (snapshot_id)
        *snapshot_id = change->ref.snapshot_id;
    return VB_OK;
}

static vb_status read_age(int64_t *out, const char *text, vb_error *error)
{
    if (!text)
        return VB_OK;
    VB_TRY(vb_parse_age(out, text, error));
    return *out ? VB_OK : VB_FAIL(error, VB_INVALID_INPUT, "the age of a ref must be more than 0");
}

/* What the caller has seen, though others may have committed since. */
static vb_status choose_own_snapshot(vb_snapshot_choice *out, vb_table *table, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin(&state, table, NULL, error));
    if (state.snapshot)
        *out = (vb_snapshot_choice){.by_id = true, .snapshot_id = state.snapshot->id};
    vb_metadata_release(state.metadata);
    return VB_OK;
}

vb_status vb_table_create_ref(int64_t *snapshot_id, vb_table *table, vb_ref_kind kind,
                              const char *name, const vb_ref_options *options, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    const vb_ref_options given = options ? *options : (vb_ref_options){0};
    ref_change change = {.ref = {.name = name,
                                 .is_tag = kind == VB_TAG,
                                 .min_snapshots_to_keep = given.min_snapshots_to_keep},
                         .is_forced = given.replace || given.fast_forward,
                         .is_fast_forward = given.fast_forward};
    VB_TRY(read_age(&change.ref.max_ref_age_ms, given.max_ref_age, error));
    VB_TRY(read_age(&change.ref.max_snapshot_age_ms, given.max_snapshot_age, error));
    VB_TRY(vb_choose_snapshot(&change.choice, &given.at, error));
    if (!is_chosen(&change.choice))
        VB_TRY(choose_own_snapshot(&change.choice, table, error));
    return commit_change(snapshot_id, table, create_ref, &change, error);
}

vb_status vb_table_remove_ref(vb_table *table, vb_ref_kind kind, const char *name, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    ref_change change = {.ref = {.name = name, .is_tag = kind == VB_TAG}};
    return commit_change(NULL, table, remove_ref, &change, error);
}

vb_status vb_table_rollback(int64_t *snapshot_id, vb_table *table,
                            const vb_rollback_options *options, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    const vb_rollback_options given = options ? *options : (vb_rollback_options){0};
    ref_change change = {.ref.name = vb_branch_or_main(given.branch), .is_forced = given.force};
    VB_TRY(vb_choose_snapshot(&change.choice, &given.to, error));
    if (!is_chosen(&change.choice))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "give a snapshot id, a ref or a time to go back to");
    if (change.choice.by_time && strcmp(change.ref.name, VB_MAIN_BRANCH) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "only the times of main are recorded: give a snapshot id for \"%s\"",
                       change.ref.name);
    return commit_change(snapshot_id, table, roll_back, &change, error);
}

static json_t *report_limit(int64_t limit)
{
    return vb_report_count(limit ? limit : -1);
}

static json_t *report_ref(const vb_metadata *metadata, const vb_ref *ref)
{
    /* clang-format off */
    return json_pack("{ss ss so so so so so}",
        "name", ref->name,
        "type", ref->is_tag ? "tag" : "branch",
        "snapshot_id", vb_report_snapshot_id(ref->snapshot_id),
        "committed_at", vb_report_time(vb_metadata_snapshot(metadata, ref->snapshot_id)->timestamp_ms),
        "max_ref_age_ms", report_limit(ref->max_ref_age_ms),
        "max_snapshot_age_ms", report_limit(ref->max_snapshot_age_ms),
        "min_snapshots_to_keep", report_limit(ref->min_snapshots_to_keep));
    /* clang-format on */
}

static int compare_refs(const void *a, const void *b)
{
    return strcmp(((const vb_ref *)a)->name, ((const vb_ref *)b)->name);
}

static vb_status report_refs(char **json, vb_arena *arena, vb_table *table, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, arena, table, NULL, error));
    size_t count = state.metadata->ref_count;
    vb_ref *refs = vb_arena_copy(arena, state.metadata->refs, count * sizeof *refs);
    VB_TRY_ALLOC(refs, error);
    qsort(refs, count, sizeof *refs, compare_refs);
    json_t *report = json_array();
    for (size_t i = 0; i < count; i++)
        report = vb_json_push(report, report_ref(state.metadata, &refs[i]));
    return vb_report_deliver(json, report, error);
}

vb_status vb_table_refs(char **json, vb_table *table, vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    vb_status status = report_refs(json, &arena, table, error);
    vb_arena_release(&arena);
    return status;
}
