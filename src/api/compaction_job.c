#include "api/compact.h"
#include "api/job_kinds.h"

/* Every machine writes for the same snapshot id, by which segments identify the new files. */
static vb_status begin(vb_indexed_change *out, const vb_job_context *job, vb_error *error)
{
    const vb_plan *plan = job->plan;
    VB_TRY(vb_indexed_change_begin(out, job->arena, plan->io, plan->metadata, job->branch, job->run,
                                   error));
    if (!job->details)
        return VB_OK;
    json_int_t snapshot_id;
    VB_TRY(vb_json_unpack(job->details, error, "{sI}", "new-snapshot-id", &snapshot_id));
    out->change.snapshot_id = snapshot_id;
    out->change.started_ms = job->started_ms;
    out->change.schema = plan->schema;
    return VB_OK;
}

static vb_status plan(json_t *tasks, vb_job_context *job, const vb_job_options *options,
                      vb_error *error)
{
    vb_indexed_change *change = VB_NEW(job->arena, vb_indexed_change);
    VB_TRY_ALLOC(change, error);
    VB_TRY(begin(change, job, error));
    const vb_compaction_options wanted = {.purge_deletes = options->purge_deleted,
                                          .vector_ids = change->writing.vector_ids,
                                          .vector_id_count = change->writing.vector_id_count,
                                          .run = job->run};
    vb_compaction compaction;
    VB_TRY(vb_compaction_plan(&compaction, job->arena, job->plan, &wanted, error));
    for (size_t i = 0; i < compaction.tasks.count; i++) {
        json_t *task;
        VB_TRY(vb_compaction_task_to_json(&task, job->arena, &compaction.tasks.items[i], job->plan,
                                          error));
        VB_TRY_ALLOC(json_array_append(tasks, task) == 0, error);
    }
    if (!compaction.tasks.count && !compaction.stale_deletes.count)
        return VB_OK;
    return vb_json_pack(&job->details, job->arena, error, "{sI}", "new-snapshot-id",
                        (json_int_t)change->change.snapshot_id);
}

static vb_status describe(json_t **result, const vb_job_context *job,
                          const vb_compaction_task *task, vb_index_writer *index, vb_error *error)
{
    json_t *files;
    json_t *segments;
    VB_TRY(vb_compaction_task_to_json(&files, job->arena, task, job->plan, error));
    VB_TRY(vb_index_writer_export(&segments, index, error));
    VB_TRY(
        vb_json_pack(result, job->arena, error, "{sO sO}", "files", files, "segments", segments));
    vb_index_writer_keep(index);
    return VB_OK;
}

static vb_status run(json_t **result, const vb_job_context *job, const json_t *task_json,
                     vb_error *error)
{
    if (job->plan->schema != job->plan->metadata->schema)
        return VB_FAIL(error, VB_CONFLICT, "the schema has changed since the job was planned");
    vb_indexed_change *change = VB_NEW(job->arena, vb_indexed_change);
    VB_TRY_ALLOC(change, error);
    vb_compaction_task task;
    VB_TRY(begin(change, job, error));
    VB_TRY(vb_compaction_task_from_json(&task, job->arena, task_json, job->plan, error));
    VB_TRY(vb_compaction_run(&task, job->arena, job->plan, &change->writing, error));
    vb_status status = describe(result, job, &task, change->index, error);
    if (status != VB_OK)
        vb_data_files_remove(job->plan->io, &task.outputs);
    return status;
}

static vb_status commit(vb_commit_outcome *out, const vb_job_context *job, const json_t *results,
                        vb_error *error)
{
    vb_indexed_change *change = VB_NEW(job->arena, vb_indexed_change);
    VB_TRY_ALLOC(change, error);
    VB_TRY(begin(change, job, error));
    if (vb_metadata_snapshot(job->plan->metadata, change->change.snapshot_id)) {
        *out = (vb_commit_outcome){.snapshot_id = change->change.snapshot_id, .is_repeat = true};
        return VB_OK;
    }
    vb_compaction compaction = {.plan = job->plan};
    for (size_t i = 0; i < json_array_size(results); i++) {
        json_t *files;
        json_t *segments;
        vb_compaction_task task;
        VB_TRY(vb_json_unpack(json_array_get(results, i), error, "{so so}", "files", &files,
                              "segments", &segments));
        VB_TRY(vb_compaction_task_from_json(&task, job->arena, files, job->plan, error));
        VB_TRY_ALLOC(VB_PUSH(job->arena, &compaction.tasks, task), error);
        VB_TRY(vb_index_writer_import(change->index, segments, error));
    }
    bool is_kept;
    return vb_compaction_commit(out, &is_kept, job->table, change, &compaction, error);
}

const vb_job_functions vb_compaction_job_functions = {"compaction", plan, run, commit};
