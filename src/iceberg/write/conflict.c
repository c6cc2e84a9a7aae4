#include "iceberg/write/conflict.h"

#include <inttypes.h>

#include "base/map.h"
#include "expr/keys.h"
#include "iceberg/scan/scan.h"
#include "iceberg/write/difference.h"

/* Two snapshots with only other writers' commits between them. */
typedef struct gap {
    int64_t from;
    int64_t to;
} gap;

typedef VB_LIST(gap) gap_list;

/* The rows that one base is for. */
typedef struct region {
    bool is_found;
    bool is_exact;       /* otherwise they are among `rows` */
    const vb_expr *rows; /* NULL: all */
    bool is_by_keys;     /* no change of a row moves it in or out */
} region;

typedef struct checker {
    vb_arena arena;
    const vb_guard *guard;
    const vb_plan *head;
    int64_t head_id;
    vb_bases *handle;
    const vb_run *run;
    vb_side written;
    region *regions; /* one for each base, found when first needed */
    vb_map sides;    /* from a gap to its two vb_side */
    vb_error *error;
} checker;

static bool is_retained(const checker *check, int64_t id)
{
    return id == VB_NO_SNAPSHOT || vb_metadata_snapshot(check->head->metadata, id);
}

static vb_status plan_at(const vb_plan **out, checker *check, int64_t id, const vb_expr *filter)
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
    return vb_plan_new_in(out, &check->arena, &request, check->error);
}

static vb_status matching_rows(vb_side *out, checker *check, int64_t id, const vb_expr *filter)
{
    *out = (vb_side){0};
    VB_TRY(plan_at(&out->plan, check, id, filter));
    VB_TRY(vb_picks_add_candidates(&out->picks, &check->arena, out->plan, filter, check->error));
    return vb_picks_keep_matching(&out->picks, &check->arena, out->plan, filter, check->run,
                                  check->error);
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

static bool are_keys(const vb_field_ids *ids, const vb_field_ids *keys)
{
    size_t found = 0;
    for (size_t i = 0; i < ids->count; i++) {
        for (size_t j = 0; j < keys->count; j++)
            found += ids->items[i] == keys->items[j];
    }
    return found == ids->count;
}

/* Without keys, a row is known by all its primitive columns. */
static vb_status identifying_fields(vb_field_ids *out, checker *check)
{
    const vb_field *schema = &check->head->schema->root;
    *out = check->guard->keys;
    for (size_t i = 0; check->guard->keys.count == 0 && i < schema->child_count; i++) {
        const vb_field *column = &schema->children[i];
        if (column->kind != VB_KIND_UNKNOWN && column->kind < VB_KIND_STRUCT)
            VB_TRY_ALLOC(VB_PUSH(&check->arena, out, column->id), check->error);
    }
    return VB_OK;
}

/* Adds the first `count` rows of `rows`, and tells whether any follow. */
static vb_status add_first_rows(bool *more, vb_key_set *keys, vb_stream *rows, int64_t count,
                                vb_error *error)
{
    for (*more = false; !*more;) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            break;
        const size_t wanted = VB_MIN(batch->rows.length, (size_t)count);
        *more = wanted < batch->rows.length;
        count -= (int64_t)wanted;
        vb_column first;
        vb_status status = vb_column_slice(&first, &batch->arena, &batch->rows, 0, wanted, error);
        if (status == VB_OK)
            status = vb_key_set_add(NULL, keys, &first, 0, error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
    return VB_OK;
}

/* Repeats a scan that was cut short, to learn which rows it gave. */
static vb_status find_first_rows(region *out, checker *check, const vb_base *base)
{
    vb_arena *arena = &check->arena;
    vb_error *error = check->error;
    vb_field_ids ids;
    VB_TRY(identifying_fields(&ids, check));
    if (ids.count == 0 || !is_retained(check, base->read_at))
        return VB_OK;

    const vb_field *schema = &check->head->schema->root;
    vb_field *projection = VB_NEW(arena, vb_field);
    VB_TRY_ALLOC(projection, error);
    vb_side scanned;
    vb_stream *rows;
    vb_key_set *keys;
    bool more;
    VB_TRY(vb_projection_of_ids(projection, arena, schema, ids.items, ids.count, error));
    VB_TRY(matching_rows(&scanned, check, base->read_at, base->filter));
    VB_TRY(vb_picks_open(&rows, scanned.plan, &scanned.picks, projection, error));
    VB_TRY_ALLOC(vb_stream_give(arena, rows), error);
    VB_TRY(vb_key_set_new(&keys, arena, schema, ids.items, ids.count, error));
    VB_TRY(add_first_rows(&more, keys, rows, base->row_count, error));
    out->is_exact = true;
    if (!more)
        return VB_OK;
    out->is_by_keys = check->guard->keys.count > 0;
    return vb_expr_of_keys(&out->rows, arena, keys, error);
}

static vb_status region_of(const region **out, checker *check, size_t index)
{
    const vb_base *base = &check->guard->bases.items[index];
    region *found = &check->regions[index];
    *out = found;
    if (found->is_found)
        return VB_OK;
    *found = (region){.is_found = true, .is_exact = base->extent == VB_READ_ALL};
    if (base->extent == VB_READ_UNKNOWN)
        return VB_OK;
    vb_field_ids ids = {0};
    VB_TRY(vb_expr_add_field_ids(&ids, &check->arena, base->filter, check->error));
    found->rows = base->filter;
    found->is_by_keys = are_keys(&ids, &check->guard->keys);
    return base->extent == VB_READ_FIRST ? find_first_rows(found, check, base) : VB_OK;
}

/* The rows of `side` that match `filter` and have no later base than the one at `index`. */
static vb_status narrow(vb_side *out, checker *check, const vb_side *side, const vb_expr *filter,
                        size_t index)
{
    vb_arena *arena = &check->arena;
    vb_picks *picks = &out->picks;
    *out = (vb_side){.plan = side->plan};
    for (size_t i = 0; i < side->picks.count; i++)
        VB_TRY(vb_picks_add(picks, arena, side->picks.items[i], check->error));
    if (filter)
        VB_TRY(vb_picks_keep_matching(picks, arena, side->plan, filter, check->run, check->error));
    for (size_t i = 0; i < index && picks->count; i++) {
        const region *later;
        VB_TRY(region_of(&later, check, i));
        if (later->is_exact)
            VB_TRY(vb_picks_drop_matching(picks, arena, side->plan, later->rows, check->run,
                                          check->error));
    }
    return VB_OK;
}

/* The write's rows that only one end of the gap has: before it, then after it. */
static vb_status sides_of(const vb_side **out, checker *check, gap between)
{
    vb_arena *arena = &check->arena;
    vb_map_entry *entry =
        vb_map_entry_for(&check->sides, arena, vb_bytes_of(&between, sizeof between));
    VB_TRY_ALLOC(entry, check->error);
    if (!entry->pointer) {
        const vb_expr *filter = check->guard->filter;
        const vb_plan *before;
        const vb_plan *after;
        vb_side *sides = entry->pointer = VB_NEW_ARRAY(arena, vb_side, 2);
        VB_TRY_ALLOC(sides, check->error);
        VB_TRY(plan_at(&before, check, between.from, filter));
        VB_TRY(plan_at(&after, check, between.to, filter));
        VB_TRY(vb_side_of(&sides[0], arena, before, after, filter, check->run, check->error));
        VB_TRY(vb_side_of(&sides[1], arena, after, before, filter, check->run, check->error));
    }
    *out = entry->pointer;
    return VB_OK;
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
    const region *read;
    vb_side before;
    vb_side after;
    vb_difference difference;
    VB_TRY(region_of(&read, check, index));
    VB_TRY(narrow(&before, check, &sides[0], read->rows, index));
    VB_TRY(narrow(&after, check, &sides[1], read->rows, index));
    VB_TRY(vb_sides_compare(&difference, &before, &after, check->run, check->error));
    if (difference.gone || (difference.fresh && check->guard->serializable))
        return refuse_changed(check, between, difference);
    return VB_OK;
}

/* There is nothing to compare with, so the write may go on only if none of its rows, old or new,
 * can have this base. */
static vb_status check_expired(checker *check, size_t index, int64_t expired_id)
{
    const region *read;
    VB_TRY(region_of(&read, check, index));
    const vb_expr *filter = read->is_by_keys ? read->rows : NULL;
    vb_side present;
    vb_side old_rows;
    vb_side new_rows;
    VB_TRY(matching_rows(&present, check, check->head_id, check->guard->filter));
    VB_TRY(narrow(&old_rows, check, &present, filter, index));
    VB_TRY(narrow(&new_rows, check, &check->written, filter, index));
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

/* Whether a write by keys has no row whose base is older than the one at `index`. */
static vb_status covers_all_keys(bool *out, checker *check, size_t index)
{
    const region *read;
    VB_TRY(region_of(&read, check, index));
    *out = read->is_exact && read->is_by_keys;
    vb_side covered;
    if (*out) {
        VB_TRY(narrow(&covered, check, &check->written, read->rows, 0));
        *out = vb_picks_rows(&covered.picks) == vb_picks_rows(&check->written.picks);
    }
    return VB_OK;
}

static vb_status check_bases(checker *check, const vb_metadata *written_for)
{
    const vb_guard *guard = check->guard;
    check->regions = VB_NEW_ARRAY(&check->arena, region, guard->bases.count);
    VB_TRY_ALLOC(check->regions, check->error);
    VB_TRY(vb_picks_add_written(&check->written.picks, &check->arena, written_for, &guard->files,
                                check->error));

    gap_list gaps = {0};
    for (size_t i = 0; i < guard->bases.count; i++) {
        const vb_base *base = &guard->bases.items[i];
        if (i == 0 || base->snapshot_id != base[-1].snapshot_id) {
            gaps.count = 0;
            VB_TRY(find_gaps(&gaps, check, base->snapshot_id));
        }
        /* A loop of reads and upserts leaves many bases, of which the latest is enough. */
        bool is_covered = false;
        if (i > 0 && gaps.count && guard->by_keys)
            VB_TRY(covers_all_keys(&is_covered, check, 0));
        if (is_covered)
            break;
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
    vb_arena_release(&check.arena);
    return status;
}
