#include "api/index_job.h"

#include "api/job_kinds.h"
#include "api/question.h"
#include "vector/job_json.h"
#include "vector/policy.h"
#include "vector/root_json.h"

vb_status vb_index_job_to_create(vb_index_job_options *out, vb_arena *arena, const vb_plan *plan,
                                 const vb_index_options *options, vb_error *error)
{
    *out =
        (vb_index_job_options){.creates = true, .allowance = VB_ANY_EFFORT, .run = &options->run};
    VB_TRY(vb_vector_column_find(&out->definition, arena, plan, options->column, error));
    out->definition.by_partition = options->by_partition;
    return options->metric ? vb_metric_parse(&out->definition.metric, options->metric, error)
                           : VB_OK;
}

vb_index_job_options vb_index_job_to_mend(const vb_vector_definition *index, bool purge_deleted,
                                          const vb_run *run)
{
    return (vb_index_job_options){.definition = *index,
                                  .retrain = purge_deleted ? "deleted rows are purged" : NULL,
                                  .allowance = VB_ANY_EFFORT,
                                  .run = run};
}

static vb_status read_options(vb_index_job_options *out, const vb_job_context *job,
                              const vb_job_options *options, vb_error *error)
{
    if (options->kind == VB_JOB_CREATE_INDEX)
        return vb_index_job_to_create(out, job->arena, job->plan, &options->index, error);
    vb_vector_definition index;
    VB_TRY(vb_vector_column_find(&index, job->arena, job->plan, options->index.column, error));
    if (!index.generation)
        return VB_FAIL(error, VB_NOT_FOUND, "\"%s\" has no index", index.field->name);
    *out = vb_index_job_to_mend(&index, options->purge_deleted, job->run);
    return VB_OK;
}

static vb_status plan(json_t *tasks, vb_job_context *job, const vb_job_options *options,
                      vb_error *error)
{
    vb_index_job_options wanted;
    vb_index_job planned;
    VB_TRY(read_options(&wanted, job, options, error));
    wanted.task_rows = (int64_t)VB_MIN(options->task_rows, (uint64_t)INT64_MAX);
    VB_TRY(vb_index_job_plan(&planned, job->arena, job->plan, &wanted, error));
    if (vb_index_job_is_empty(&planned))
        return VB_OK;
    VB_TRY(vb_index_job_train(&planned, error));
    for (size_t i = 0; i < planned.tasks.count; i++)
        VB_TRY_ALLOC(json_array_append_new(tasks, vb_index_task_to_json(&planned.tasks.items[i])) ==
                         0,
                     error);
    job->details = vb_json_own(job->arena, vb_index_edit_to_json(&planned.edit));
    VB_TRY_ALLOC(job->details, error);
    vb_new_files_keep(planned.files);
    return VB_OK;
}

static vb_status open_edit(vb_index_edit *edit, vb_new_files **files, const vb_job_context *job,
                           vb_error *error)
{
    VB_TRY(vb_new_files_of(files, job->arena, job->plan->io, job->plan->metadata, error));
    (*files)->started_ms = job->started_ms;
    return vb_index_edit_from_json(edit, job->arena, job->details, job->plan->schema, error);
}

static vb_status run(json_t **result, const vb_job_context *job, const json_t *task_json,
                     vb_error *error)
{
    vb_index_edit edit;
    vb_new_files *files;
    vb_index_task task;
    vb_segment_entry segment;
    VB_TRY(open_edit(&edit, &files, job, error));
    VB_TRY(vb_index_task_from_json(&task, job->arena, task_json, error));
    VB_TRY(vb_index_task_run(&segment, &task, NULL, job->plan, &edit.definition, files, job->run,
                             error));
    *result = vb_json_own(job->arena, vb_segment_entry_to_json(&segment));
    VB_TRY_ALLOC(*result, error);
    vb_new_files_keep(files);
    return VB_OK;
}

static vb_status commit(vb_commit_outcome *out, const vb_job_context *job, const json_t *results,
                        vb_error *error)
{
    vb_index_edit edit;
    vb_new_files *files;
    vb_bytes model;
    VB_TRY(open_edit(&edit, &files, job, error));
    if (edit.new_model.type)
        VB_TRY(vb_blob_load(&model, job->arena, files->store, &edit.new_model.blob, error));
    for (size_t i = 0; i < json_array_size(results); i++)
        VB_TRY(vb_index_edit_adopt(&edit, job->arena, json_array_get(results, i), files->store,
                                   error));
    return vb_index_edit_commit(out, job->table->iceberg, job->branch, &edit, files, job->run,
                                error);
}

const vb_job_functions vb_index_job_functions = {"index", plan, run, commit};
