#include "iceberg/write/conflict.h"

#include <inttypes.h>

#include "base/map.h"
#include "iceberg/write/region.h"

/* Two snapshots with only other writers' commits between them. */
typedef struct gap {
    int64_t from;
    int64_t to;
} gap;

typedef VB_LIST(gap) gap_list;

typedef struct checker {
    vb_arena arena;
    vb_arena plans; /* those that are needed only for a moment */
    const vb_guard *guard;
    const vb_plan *head;
    int64_t head_id;
    vb_bases *handle;
    const vb_run *run;
    vb_side written;
    vb_region **regions; /* one for each base, found when first needed */
    vb_map sides;        /* from a gap to its two vb_side */
    vb_error *error;
} checker;

static bool is_retained(const checker *check, int64_t id)
{
    return id == VB_NO_SNAPSHOT || vb_metadata_snapshot(check->head->metadata, id);
}

static vb_status plan_at(const vb_plan **out, vb_arena *arena, checker *check, int64_t id,
                         const vb_expr *filter)
{
    const vb_plan *head = check->head;
    *out = head;
    if (id == check->head_id)
        return VB_OK;
    const vb_plan_request request = {.io = head->io,
                                     .metadata = head->metadata,
                                     .snapshot = vb_metadata_snapshot(head->metadata, id),
                                     .schema = head->schema,
                                     .filter = filter,
                                     .previous = head,
                                     .run = check->run};
    return vb_plan_new_in(out, arena, &request, check->error);
}

/* Splits the way from `base` to the head at the handle's own commits. If there is no such way, as
 * after a rollback, the whole is one gap. */
static vb_status find_gaps(gap_list *out, checker *check, int64_t base)
{
    int64_t end = check->head_id;
    int64_t at = end;
    while (at != base) {
        const vb_snapshot *snapshot = vb_metadata_snapshot(check->head->metadata, at);
        int64_t parent = snapshot ? snapshot->parent_id : VB_NO_SNAPSHOT;
        const bool keeps_rows =
            parent != VB_NO_SNAPSHOT && at == end && strcmp(snapshot->operation, "replace") == 0;
        if (vb_bases_own_commit(&parent, check->handle, at) || keeps_rows) {
            if (at != end)
                VB_TRY_ALLOC(VB_PUSH(&check->arena, out, (gap){at, end}), check->error);
            end = parent;
        } else if (!snapshot) {
            out->count = 0;
            end = check->head_id;
            break;
        }
        at = parent;
    }
    if (base != end)
        VB_TRY_ALLOC(VB_PUSH(&check->arena, out, (gap){base, end}), check->error);
    return VB_OK;
}

static vb_status region_of(const vb_region **out, checker *check, size_t index)
{
    *out = check->regions[index];
    if (*out)
        return VB_OK;
    const vb_guard *guard = check->guard;
    vb_region_request request = {&guard->bases.items[index], .within = guard->filter,
                                 .keys = guard->keys, .run = check->run};
    bool needs_rows;
    VB_TRY(vb_region_needs_rows(&needs_rows, &check->arena, &request, check->error));
    if (needs_rows && is_retained(check, request.base->read_at))
        VB_TRY(plan_at(&request.scanned, &check->plans, check, request.base->read_at, NULL));
    *out = check->regions[index] = VB_NEW(&check->arena, vb_region);
    VB_TRY_ALLOC(*out, check->error);
    VB_TRY(vb_region_find(check->regions[index], &check->arena, &request, check->error));
    vb_arena_release(&check->plans);
    return VB_OK;
}

/* The rows of `side` that lie in `region`, if one is given, and have no later base than the one at
 * `index`. */
static vb_status narrow(vb_side *out, checker *check, const vb_side *side, const vb_region *region,
                        size_t index)
{
    VB_TRY(vb_side_copy(out, &check->arena, side, check->error));
    if (region)
        VB_TRY(vb_region_keep(out, &check->arena, region, check->run, check->error));
    for (size_t i = 0; i < index && out->picks.count; i++) {
        const vb_region *later;
        VB_TRY(region_of(&later, check, i));
        if (later->is_exact)
            VB_TRY(vb_region_drop(out, &check->arena, later, check->run, check->error));
    }
    return VB_OK;
}

static vb_status find_sides(vb_side sides[2], checker *check, gap between)
{
    const vb_expr *filter = check->guard->filter;
    const vb_plan *plans[2];
    VB_TRY(plan_at(&plans[0], &check->plans, check, between.from, filter));
    VB_TRY(plan_at(&plans[1], &check->plans, check, between.to, filter));
    for (size_t i = 0; i < 2; i++)
        VB_TRY(vb_side_of(&sides[i], &check->arena, plans[i], plans[1 - i], filter, check->run,
                          check->error));
    if (sides[0].picks.count || sides[1].picks.count)
        vb_arena_absorb(&check->arena, &check->plans);
    vb_arena_release(&check->plans);
    return VB_OK;
}

/* The write's rows that only one end of the gap has: before it, then after it. If there are none,
 * the sides' plans are gone. */
static vb_status sides_of(const vb_side **out, checker *check, gap between)
{
    vb_map_entry *entry =
        vb_map_entry_for(&check->sides, &check->arena, vb_bytes_of(&between, sizeof between));
    VB_TRY_ALLOC(entry, check->error);
    *out = entry->pointer;
    if (*out)
        return VB_OK;
    *out = entry->pointer = VB_NEW_ARRAY(&check->arena, vb_side, 2);
    VB_TRY_ALLOC(*out, check->error);
    return find_sides(entry->pointer, check, between);
}

static vb_status refuse_changed(checker *check, gap between, vb_difference difference)
{
    char base[64] = "the empty table";
    if (between.from != VB_NO_SNAPSHOT)
        (void)snprintf(base, sizeof base, "snapshot %" PRId64, between.from);
    const int64_t count = VB_MAX(difference.gone, difference.fresh);
    const char *verb = !difference.gone ? "added" : difference.fresh ? "changed" : "deleted";
    return VB_FAIL(check->error, VB_CONFLICT,
                   "another writer has %s %" PRId64 " of its rows since %s, which it is based on; "
                   "retrying cannot help: read the rows again and recompute",
                   verb, count, base);
}

static vb_status check_gap(checker *check, size_t index, gap between)
{
    const vb_side *sides;
    VB_TRY(sides_of(&sides, check, between));
    if (sides[0].picks.count == 0 && sides[1].picks.count == 0)
        return VB_OK;
    const vb_region *read;
    vb_side before;
    vb_side after;
    vb_difference difference;
    VB_TRY(region_of(&read, check, index));
    VB_TRY(narrow(&before, check, &sides[0], read, index));
    VB_TRY(narrow(&after, check, &sides[1], read, index));
    VB_TRY(vb_sides_compare(&difference, &before, &after, check->run, check->error));
    if (difference.gone || (difference.fresh && check->guard->serializable))
        return refuse_changed(check, between, difference);
    return VB_OK;
}

/* There is nothing to compare with, so the write may go on only if none of its rows, old or new,
 * can have this base. */
static vb_status check_expired(checker *check, size_t index, int64_t expired_id)
{
    const vb_region *read;
    VB_TRY(region_of(&read, check, index));
    const vb_region *sure = read->is_by_keys ? read : NULL;
    vb_side present;
    vb_side old_rows;
    vb_side new_rows;
    VB_TRY(vb_side_matching(&present, &check->arena, check->head, check->guard->filter, check->run,
                            check->error));
    VB_TRY(narrow(&old_rows, check, &present, sure, index));
    VB_TRY(narrow(&new_rows, check, &check->written, sure, index));
    if (old_rows.picks.count == 0 && new_rows.picks.count == 0)
        return VB_OK;
    return VB_FAIL(check->error, VB_CONFLICT,
                   "it is based on snapshot %" PRId64 ", which has expired or is not of this "
                   "table; retrying cannot help: read the rows again and recompute",
                   expired_id);
}

static vb_status check_base(checker *check, size_t index, const gap_list *gaps)
{
    /* One comparison mostly settles many gaps. */
    const gap whole = {check->guard->bases.items[index].snapshot_id, check->head_id};
    if (gaps->count > 1 && is_retained(check, whole.from)) {
        const vb_status status = check_gap(check, index, whole);
        if (status != VB_CONFLICT)
            return status;
    }
    for (size_t i = 0; i < gaps->count; i++) {
        const gap between = gaps->items[i];
        const int64_t needed = is_retained(check, between.from) ? between.to : between.from;
        if (!is_retained(check, needed))
            return check_expired(check, index, needed);
        VB_TRY(check_gap(check, index, between));
    }
    return VB_OK;
}

/* Whether the latest scan is the base of every key, as in a loop of reads and upserts. The many
 * earlier ones then need no look. */
static vb_status latest_covers_all(bool *out, checker *check)
{
    const vb_region *latest;
    VB_TRY(region_of(&latest, check, 0));
    const vb_region returned = {.returned = latest->returned, .is_cut = true};
    vb_side left;
    VB_TRY(vb_side_copy(&left, &check->arena, &check->written, check->error));
    VB_TRY(vb_region_drop(&left, &check->arena, latest->is_by_keys ? latest : &returned, check->run,
                          check->error));
    *out = latest->is_exact && left.picks.count == 0;
    return VB_OK;
}

/* Whether a scan by keys asked for none of those of an upsert. */
static vb_status is_for_other_keys(bool *out, checker *check, const vb_base *base)
{
    const vb_guard *guard = check->guard;
    vb_field_ids ids = {0};
    VB_TRY(vb_expr_add_field_ids(&ids, &check->arena, base->filter, check->error));
    *out = guard->by_keys && base->extent != VB_READ_UNKNOWN &&
           vb_field_ids_within(&ids, guard->keys.items, guard->keys.count);
    for (size_t i = 0; *out && i < check->written.picks.count; i++) {
        const vb_planned_file *file = check->written.picks.items[i].file;
        *out = vb_judge_file(file->data, file->spec, base->filter) == VB_MATCHES_NONE;
    }
    return VB_OK;
}

static vb_status check_bases(checker *check, const vb_metadata *written_for)
{
    const vb_guard *guard = check->guard;
    check->regions = VB_NEW_ARRAY(&check->arena, vb_region *, guard->bases.count);
    VB_TRY_ALLOC(check->regions, check->error);
    VB_TRY(vb_picks_add_written(&check->written.picks, &check->arena, written_for, &guard->files,
                                check->error));

    gap_list gaps = {0};
    int64_t gaps_from = check->head_id;
    bool may_be_covered = guard->by_keys;
    for (size_t i = 0; i < guard->bases.count; i++) {
        const vb_base *base = &guard->bases.items[i];
        bool is_unrelated;
        VB_TRY(is_for_other_keys(&is_unrelated, check, base));
        if (is_unrelated)
            continue;
        if (base->snapshot_id != gaps_from) {
            gaps.count = 0;
            gaps_from = base->snapshot_id;
            VB_TRY(find_gaps(&gaps, check, gaps_from));
        }
        if (i > 0 && gaps.count && may_be_covered) {
            VB_TRY(latest_covers_all(&may_be_covered, check));
            if (may_be_covered)
                break;
        }
        VB_TRY(check_base(check, i, &gaps));
    }
    return VB_OK;
}

vb_status vb_guard_check(const vb_guard *guard, const vb_plan *head, const vb_metadata *written_for,
                         vb_bases *handle, const vb_run *run, vb_error *error)
{
    checker check = {.guard = guard,
                     .head = head,
                     .head_id = head->snapshot ? head->snapshot->id : VB_NO_SNAPSHOT,
                     .handle = handle,
                     .run = run,
                     .written = {.plan = head},
                     .error = error};
    const vb_status status = check_bases(&check, written_for);
    vb_arena_release(&check.plans);
    vb_arena_release(&check.arena);
    return status;
}
