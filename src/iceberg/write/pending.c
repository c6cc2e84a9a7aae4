#include "iceberg/write/pending.h"

#include <unistd.h>

#include "iceberg/write/removal.h"

/* What one step has found. Both map a path to a vb_pick. */
typedef struct findings {
    vb_map matched; /* the live rows that match its filter */
    vb_map removed; /* those of them that no earlier step had removed */
} findings;

/* The steps, played on one snapshot. */
typedef struct replay {
    vb_arena arena;
    const vb_plan *plan;
    VB_LIST(findings) steps;
    vb_picks added; /* all rows of the steps' files */
    vb_removals removals;
    int64_t removed_rows;
} replay;

struct vb_pending {
    vb_arena *arena;
    vb_data_writer_options options;
    VB_LIST(vb_step) steps;
    vb_data_files written; /* every file, also those that a replay has made useless */
    vb_map settled;        /* the paths that the latest result adds */
    bool kept;
    pid_t owner; /* a forked child must not remove files that its parent is yet to commit */
    replay current;
};

static void release(void *resource)
{
    vb_pending *pending = resource;
    vb_error ignored;
    const bool is_owner = getpid() == pending->owner;
    for (size_t i = 0; is_owner && i < pending->written.count; i++) {
        const char *path = pending->written.items[i].path;
        if (!pending->kept || !vb_map_find(&pending->settled, vb_bytes_of_text(path)))
            vb_io_remove(pending->options.io, path, &ignored);
    }
    vb_arena_release(&pending->current.arena);
}

vb_status vb_pending_new(vb_pending **out, vb_arena *arena, const vb_data_writer_options *options,
                         vb_error *error)
{
    vb_pending *pending = VB_NEW(arena, vb_pending);
    VB_TRY_ALLOC(pending, error);
    *pending = (vb_pending){.arena = arena, .options = *options, .owner = getpid()};
    VB_TRY_ALLOC(vb_arena_defer(arena, release, pending), error);
    *out = pending;
    return VB_OK;
}

vb_status vb_pending_write(vb_data_files *out, vb_pending *pending, vb_stream *rows,
                           vb_error *error)
{
    const size_t first = pending->written.count;
    VB_TRY(vb_data_files_write(&pending->written, pending->arena, &pending->options, rows, error));
    *out = vb_data_files_from(&pending->written, first);
    return VB_OK;
}

const vb_plan *vb_pending_plan(const vb_pending *pending)
{
    return pending->current.plan;
}

const vb_picks *vb_pending_new_rows(const vb_pending *pending)
{
    return &pending->current.added;
}

static const vb_pick *recall(const vb_map *picks, const vb_planned_file *file)
{
    const vb_map_entry *entry = vb_map_find(picks, vb_bytes_of_text(file->data->path));
    return entry ? entry->pointer : NULL;
}

static vb_status remember(vb_map *map, vb_arena *arena, const vb_picks *picks, vb_error *error)
{
    for (size_t i = 0; i < picks->count; i++) {
        vb_pick *pick = &picks->items[i];
        vb_map_entry *entry =
            vb_map_entry_for(map, arena, vb_bytes_of_text(pick->file->data->path));
        VB_TRY_ALLOC(entry, error);
        entry->pointer = pick;
    }
    return VB_OK;
}

/* Moves to `known` the files of `unknown` that the earlier replay saw as they are now. */
static vb_status reuse_matches(vb_picks *known, vb_picks *unknown, vb_arena *arena,
                               const replay *earlier, const findings *found, vb_error *error)
{
    size_t left = 0;
    for (size_t i = 0; i < unknown->count; i++) {
        const vb_planned_file *file = unknown->items[i].file;
        const vb_planned_file *then = vb_plan_find_same(earlier->plan, file);
        const vb_pick *matched = recall(&found->matched, file);
        if (!then || !vb_same_deletes(then, file)) {
            unknown->items[left++] = unknown->items[i];
        } else if (matched) {
            vb_pick pick = {file, matched->rows};
            VB_TRY(vb_pick_move(&pick, arena, error));
            VB_TRY(vb_picks_add(known, arena, pick, error));
        }
    }
    unknown->count = left;
    return VB_OK;
}

static vb_status find_matches(vb_picks *out, vb_pending *pending, const vb_step *step,
                              const replay *earlier, const findings *found, vb_error *error)
{
    replay *now = &pending->current;
    vb_picks unknown = {0};
    VB_TRY(vb_picks_add_candidates(&unknown, &now->arena, now->plan, step->filter, error));
    if (found)
        VB_TRY(reuse_matches(out, &unknown, &now->arena, earlier, found, error));
    for (size_t i = 0; i < now->added.count; i++)
        VB_TRY(vb_picks_add(&unknown, &now->arena, now->added.items[i], error));
    VB_TRY(vb_picks_keep_matching(&unknown, &now->arena, now->plan, step->filter,
                                  pending->options.run, error));
    for (size_t i = 0; i < unknown.count; i++)
        VB_TRY(vb_picks_add(out, &now->arena, unknown.items[i], error));
    return VB_OK;
}

static vb_status remove_matches(vb_picks *out, replay *now, const vb_picks *matched, bool rewrites,
                                vb_error *error)
{
    for (size_t i = 0; i < matched->count; i++) {
        vb_pick pick = matched->items[i];
        const vb_removal *before = vb_removals_find(&now->removals, pick.file->data);
        if (before)
            VB_TRY(vb_pick_keep(&pick, &now->arena, before->remaining.rows, error));
        if (pick.rows.count == 0)
            continue;
        VB_TRY(vb_removals_add(&now->removals, &now->arena, now->plan, &pick, rewrites, error));
        VB_TRY(vb_picks_add(out, &now->arena, pick, error));
        now->removed_rows += pick.rows.count;
    }
    return VB_OK;
}

static bool removed_the_same(const findings *found, const vb_picks *removed)
{
    bool same = found && found->removed.entries.count == removed->count;
    for (size_t i = 0; same && i < removed->count; i++) {
        const vb_pick *then = recall(&found->removed, removed->items[i].file);
        same = then && vb_pick_equal(then, &removed->items[i]);
    }
    return same;
}

static vb_status replace_rows(vb_pending *pending, vb_step *step, const vb_picks *removed,
                              vb_error *error)
{
    step->files = (vb_data_files){0};
    if (removed->count == 0)
        return VB_OK;
    vb_stream *old_rows;
    vb_stream *new_rows;
    VB_TRY(vb_picks_open(&old_rows, pending->current.plan, removed, step->replace_columns, error));
    VB_TRY(step->replace(&new_rows, step->context, old_rows, error));
    return vb_pending_write(&step->files, pending, new_rows, error);
}

/* Plays the next step. `earlier` is the replay before this one, or NULL if the step is new. */
static vb_status play_step(vb_pending *pending, const replay *earlier, vb_error *error)
{
    replay *now = &pending->current;
    vb_step *step = &pending->steps.items[now->steps.count];
    const findings *then = earlier ? &earlier->steps.items[now->steps.count] : NULL;
    findings found = {0};
    if (step->removes) {
        vb_picks matched = {0};
        vb_picks removed = {0};
        VB_TRY(find_matches(&matched, pending, step, earlier, then, error));
        VB_TRY(remove_matches(&removed, now, &matched, step->rewrites, error));
        VB_TRY(remember(&found.matched, &now->arena, &matched, error));
        VB_TRY(remember(&found.removed, &now->arena, &removed, error));
        if (step->replace && !removed_the_same(then, &removed))
            VB_TRY(replace_rows(pending, step, &removed, error));
    }
    VB_TRY_ALLOC(VB_PUSH(&now->arena, &now->steps, found), error);
    return vb_picks_add_written(&now->added, &now->arena, pending->options.metadata, &step->files,
                                error);
}

vb_status vb_pending_add(vb_pending *pending, const vb_step *step, vb_error *error)
{
    VB_TRY_ALLOC(VB_PUSH(pending->arena, &pending->steps, *step), error);
    return play_step(pending, NULL, error);
}

static vb_status play_again(vb_pending *pending, const replay *earlier, vb_error *error)
{
    VB_TRY_ALLOC(vb_plan_hold(&pending->current.arena, pending->current.plan), error);
    for (size_t i = 0; i < pending->steps.count; i++)
        VB_TRY(play_step(pending, earlier, error));
    vb_removals_reuse(&pending->current.removals, &earlier->removals);
    return VB_OK;
}

vb_status vb_pending_rebase(vb_pending *pending, const vb_plan *plan, vb_error *error)
{
    replay earlier = pending->current;
    pending->current = (replay){.plan = plan};
    const vb_status status = play_again(pending, &earlier, error);
    vb_arena_release(&earlier.arena);
    return status;
}

vb_status vb_pending_settle(vb_pending_result *out, vb_pending *pending, vb_error *error)
{
    replay *now = &pending->current;
    *out = (vb_pending_result){.added_rows = vb_picks_rows(&now->added),
                               .removed_rows = now->removed_rows};
    VB_TRY(vb_removals_write(&now->removals, &pending->written, pending->arena, now->plan,
                             &pending->options, error));
    for (size_t i = 0; i < now->added.count; i++) {
        const vb_data_file *file = now->added.items[i].file->data;
        const vb_removal *removal = vb_removals_find(&now->removals, file);
        if (!removal || !vb_removal_drops_file(removal))
            VB_TRY_ALLOC(VB_PUSH(&now->arena, &out->added, *file), error);
    }
    VB_TRY(vb_removals_list(&out->added, &out->removed, &now->arena, &now->removals, error));

    pending->settled = (vb_map){0};
    for (size_t i = 0; i < out->added.count; i++) {
        const vb_bytes path = vb_bytes_of_text(out->added.items[i].path);
        VB_TRY_ALLOC(vb_map_entry_for(&pending->settled, &now->arena, path), error);
    }
    return VB_OK;
}

void vb_pending_keep(vb_pending *pending)
{
    pending->kept = true;
}
