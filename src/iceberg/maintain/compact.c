/* Outputs keep the sequence number of the snapshot that was read. Equality deletes committed since
 * then so apply to them too, and earlier ones, which they have absorbed, do not. */
#include "iceberg/maintain/compact.h"

#include "base/map.h"
#include "base/run_arena.h"
#include "iceberg/write/picks.h"

static vb_status find_input(const vb_planned_file **out, const vb_plan *plan, const char *path,
                            vb_error *error)
{
    *out = vb_plan_find(plan, path);
    if (!*out)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is not in the snapshot that is compacted",
                       path);
    return VB_OK;
}

static vb_status rewrite(vb_compaction_task *task, vb_arena *arena, vb_arena *scratch,
                         const vb_plan *plan, const vb_data_writer_options *writing,
                         vb_error *error)
{
    vb_picks live = {0};
    for (size_t i = 0; i < task->paths.count; i++) {
        const vb_planned_file *file;
        VB_TRY(find_input(&file, plan, task->paths.items[i], error));
        VB_TRY(vb_picks_add(&live, scratch, vb_pick_all(file), error));
    }
    VB_TRY(vb_picks_keep_matching(&live, scratch, plan, NULL, writing->run, error));
    const vb_field *columns;
    vb_stream *rows;
    VB_TRY(vb_carried_columns(&columns, scratch, writing->metadata, error));
    VB_TRY(vb_picks_open(&rows, plan, &live, columns, error));
    return vb_data_files_write(&task->outputs, arena, writing, rows, error);
}

vb_status vb_compaction_run(vb_compaction_task *task, vb_arena *arena, const vb_plan *plan,
                            const vb_data_writer_options *writing, vb_error *error)
{
    vb_arena scratch = {0};
    const vb_status status = rewrite(task, arena, &scratch, plan, writing, error);
    vb_arena_release(&scratch);
    return status;
}

typedef struct crew {
    vb_compaction *compaction;
    const vb_data_writer_options *writing;
    size_t size;
} crew;

static vb_status run_task(void *context, size_t task, size_t worker, vb_arena *arena,
                          vb_error *error)
{
    const crew *self = context;
    const vb_run *whole = self->writing->run;
    /* Only the calling thread may report progress. */
    vb_run share = whole && worker == 0 ? *whole : (vb_run){0};
    share.threads = (int)(vb_run_threads(whole) / self->size);
    share.memory_limit = vb_run_memory_limit(whole) / self->size + 1;
    vb_data_writer_options writing = *self->writing;
    writing.run = &share;
    return vb_compaction_run(&self->compaction->tasks.items[task], arena, self->compaction->plan,
                             &writing, error);
}

vb_status vb_compaction_run_all(vb_compaction *compaction, vb_arena *arena,
                                const vb_data_writer_options *writing, vb_error *error)
{
    const size_t count = compaction->tasks.count;
    const vb_run run = vb_data_writer_crew(writing, count);
    crew self = {compaction, writing, .size = (size_t)run.threads};
    return vb_run_tasks_into(arena, &run, "compacting", count, run_task, &self, error);
}

void vb_compaction_discard(const vb_compaction *compaction)
{
    for (size_t i = 0; i < compaction->tasks.count; i++)
        vb_data_files_remove(compaction->plan->io, &compaction->tasks.items[i].outputs);
}

static int64_t starting_sequence_number(const vb_compaction *compaction)
{
    return compaction->plan->snapshot ? compaction->plan->snapshot->sequence_number : 0;
}

static vb_bytes identity_of(const vb_delete_file *const *deletes)
{
    return vb_bytes_of((const void *)deletes, sizeof(const vb_delete_file *));
}

vb_status vb_compaction_stale_deletes(vb_data_files *out, vb_arena *arena,
                                      const vb_compaction *compaction, const vb_plan *plan,
                                      vb_error *error)
{
    vb_map inputs = {0};
    for (size_t i = 0; i < compaction->tasks.count; i++) {
        const vb_name_list *paths = &compaction->tasks.items[i].paths;
        for (size_t j = 0; j < paths->count; j++)
            VB_TRY_ALLOC(vb_map_entry_for(&inputs, arena, vb_bytes_of_text(paths->items[j])),
                         error);
    }
    vb_map needed = {0};
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_planned_file *file = &plan->files[i];
        if (vb_map_find(&inputs, vb_bytes_of_text(file->data->path)))
            continue;
        for (size_t j = 0; j < file->delete_count; j++) {
            const vb_delete_file *deletes = file->deletes[j];
            VB_TRY_ALLOC(vb_map_entry_for(&needed, arena, identity_of(&deletes)), error);
        }
    }
    for (size_t i = 0; i < plan->delete_count; i++) {
        const vb_delete_file *deletes = plan->deletes[i];
        const bool reaches_outputs =
            deletes->data->content == VB_CONTENT_EQUALITY_DELETES &&
            deletes->sequence_number > starting_sequence_number(compaction);
        if (!reaches_outputs && !vb_map_find(&needed, identity_of(&deletes)))
            VB_TRY_ALLOC(VB_PUSH(arena, out, *deletes->data), error);
    }
    return VB_OK;
}

/* Whether deletes that the compaction did not see will remove the same rows from its outputs. */
static bool follows_rows(const vb_compaction *compaction, const vb_delete_file *deletes)
{
    return deletes->data->content == VB_CONTENT_EQUALITY_DELETES &&
           deletes->sequence_number > starting_sequence_number(compaction) &&
           (deletes->spec->field_count == 0 ||
            deletes->spec->id == compaction->plan->metadata->spec->id);
}

static bool has_same_rows(const vb_compaction *compaction, const vb_planned_file *then,
                          const vb_planned_file *now)
{
    size_t seen = 0;
    for (size_t i = 0; i < now->delete_count; i++) {
        if (vb_has_deletes(then, now->deletes[i], i))
            seen++;
        else if (!follows_rows(compaction, now->deletes[i]))
            return false;
    }
    return seen == then->delete_count;
}

static vb_status replace_inputs(vb_attempt *attempt, const vb_compaction *compaction,
                                const vb_compaction_task *task, const vb_plan *head,
                                vb_error *error)
{
    vb_change *change = attempt->change;
    for (size_t i = 0; i < task->paths.count; i++) {
        const vb_planned_file *then;
        VB_TRY(find_input(&then, compaction->plan, task->paths.items[i], error));
        const vb_planned_file *now = vb_plan_find_same(head, then);
        if (!now || !has_same_rows(compaction, then, now))
            return VB_FAIL(error, VB_CONFLICT,
                           "the compaction conflicts: another writer has %s %s; nothing was "
                           "committed, so compact again",
                           now ? "deleted rows of" : "removed", then->data->path);
        VB_TRY_ALLOC(VB_PUSH(attempt->arena, &change->removed, *now->data), error);
    }
    for (size_t i = 0; i < task->outputs.count; i++)
        VB_TRY_ALLOC(VB_PUSH(attempt->arena, &change->added, task->outputs.items[i]), error);
    return VB_OK;
}

static vb_status prepare(void *context, vb_attempt *attempt, vb_error *error)
{
    const vb_compaction *compaction = context;
    const vb_plan_request request = {.io = attempt->io,
                                     .metadata = attempt->metadata,
                                     .snapshot = attempt->parent,
                                     .previous = compaction->plan,
                                     .run = attempt->change->run};
    const vb_plan *head;
    VB_TRY(vb_plan_new_in(&head, attempt->arena, &request, error));
    attempt->change->added = attempt->change->removed = (vb_data_files){0};
    for (size_t i = 0; i < compaction->tasks.count; i++)
        VB_TRY(replace_inputs(attempt, compaction, &compaction->tasks.items[i], head, error));
    return vb_compaction_stale_deletes(&attempt->change->removed, attempt->arena, compaction, head,
                                       error);
}

vb_participant vb_compaction_stage(vb_change *change, vb_compaction *compaction)
{
    change->is_replace = true;
    change->data_sequence_number = starting_sequence_number(compaction);
    return (vb_participant){.prepare = prepare, .context = compaction};
}
