#include "api/compact.h"

#include "api/report.h"

typedef struct job {
    vb_arena arena;
    vb_table *table;
    const vb_compact_request *request;
    vb_indexed_change indexed;
    vb_compaction compaction;
    int64_t snapshot_id;
    bool kept;
} job;

static vb_status plan(job *self, vb_error *error)
{
    const vb_compact_request *request = self->request;
    const vb_plan *files;
    vb_table_begin_write(self->table);
    const vb_status status = vb_table_plan_latest(&files, &self->arena, self->table,
                                                  request->branch, request->run, error);
    vb_table_end_write(self->table);
    VB_TRY(status);
    VB_TRY(vb_indexed_change_begin(&self->indexed, &self->arena, files->io, files->metadata,
                                   request->branch, request->run, error));
    vb_compaction_options options = {.purge_deletes = request->purge_deletes,
                                     .vector_ids = self->indexed.writing.vector_ids,
                                     .vector_id_count = self->indexed.writing.vector_id_count,
                                     .run = request->run};
    VB_TRY(vb_expr_compile(&options.filter, &self->arena, &request->filter, &files->schema->root,
                           error));
    return vb_compaction_plan(&self->compaction, &self->arena, files, &options, error);
}

vb_status vb_compaction_commit(vb_commit_outcome *out, bool *kept, vb_table *table,
                               vb_indexed_change *change, vb_compaction *compaction,
                               vb_error *error)
{
    const vb_participant participant = vb_compaction_stage(&change->change, compaction);
    return vb_indexed_change_commit(out, kept, change, table->iceberg, participant, error);
}

static vb_status commit(job *self, vb_error *error)
{
    vb_commit_outcome outcome;
    vb_table_begin_write(self->table);
    const vb_status status = vb_compaction_commit(&outcome, &self->kept, self->table,
                                                  &self->indexed, &self->compaction, error);
    vb_table_end_write(self->table);
    if (status == VB_OK)
        self->snapshot_id = outcome.snapshot_id;
    return status;
}

static json_t *report_of(const job *self)
{
    const vb_compaction *done = &self->compaction;
    json_int_t inputs = 0;
    int64_t outputs = self->request->dry_run ? -1 : 0;
    int64_t output_bytes = outputs;
    for (size_t i = 0; i < done->tasks.count; i++) {
        const vb_compaction_task *task = &done->tasks.items[i];
        inputs += (json_int_t)task->paths.count;
        outputs += (int64_t)task->outputs.count;
        for (size_t j = 0; j < task->outputs.count; j++)
            output_bytes += task->outputs.items[j].size;
    }
    /* clang-format off */
    return json_pack("{so sI sI sI sI sI sI sI so so}",
        "snapshot_id", vb_report_snapshot_id(self->snapshot_id),
        "rewritten_files", inputs,
        "files_with_deletes", (json_int_t)done->files_by_reason[VB_COMPACT_DELETES],
        "files_with_slow_vectors", (json_int_t)done->files_by_reason[VB_COMPACT_VECTOR_PAGES],
        "small_files", (json_int_t)done->files_by_reason[VB_COMPACT_SMALL],
        "rewritten_bytes", (json_int_t)done->input_bytes,
        "purged_rows", (json_int_t)done->deleted_rows,
        "removed_delete_files", (json_int_t)done->stale_deletes.count,
        "added_files", vb_report_count(outputs),
        "added_bytes", vb_report_count(output_bytes));
    /* clang-format on */
}

static vb_status compact(json_t **report, job *self, vb_error *error)
{
    vb_compaction *compaction = &self->compaction;
    VB_TRY(plan(self, error));
    if (!self->request->dry_run && (compaction->tasks.count || compaction->stale_deletes.count)) {
        VB_TRY(vb_compaction_run_all(compaction, &self->arena, &self->indexed.writing, error));
        VB_TRY(commit(self, error));
    }
    *report = report_of(self);
    VB_TRY_ALLOC(*report, error);
    return VB_OK;
}

vb_status vb_compact(json_t **report, vb_table *table, const vb_compact_request *request,
                     vb_error *error)
{
    job self = {.table = table, .request = request, .snapshot_id = VB_NO_SNAPSHOT};
    const vb_status status = compact(report, &self, error);
    if (!self.kept)
        vb_compaction_discard(&self.compaction);
    vb_arena_release(&self.arena);
    return status;
}
