#include "api/cleanup.h"
#include "api/compact.h"
#include "api/index_job.h"
#include "api/report.h"

typedef struct optimizer {
    vb_arena arena;
    vb_table *table;
    const vb_optimize_options *options;
    json_t *steps;
} optimizer;

typedef struct step {
    const char *action;
    const char *column;
    const char *reason;
    int64_t files;
    int64_t rows; /* or -1 */
} step;

/* Takes `snapshot_id`. */
static vb_status report_step(optimizer *self, step done, json_t *snapshot_id, vb_error *error)
{
    json_t *report = json_pack("{ss ss? ss so so so}", "action", done.action, "column", done.column,
                               "reason", done.reason, "files", vb_report_count(done.files), "rows",
                               vb_report_count(done.rows), "snapshot_id", snapshot_id);
    VB_TRY_ALLOC(json_array_append_new(self->steps, report) == 0, error);
    return VB_OK;
}

static vb_status compact(optimizer *self, vb_error *error)
{
    static const vb_pair reasons[] = {
        {"files_with_deletes", "they hold deleted rows"},
        {"files_with_slow_vectors", "their vectors are slow to read"},
        {"small_files", "they are small"},
    };
    const vb_optimize_options *options = self->options;
    const vb_compact_request request = {.branch = options->branch,
                                        .purge_deletes = options->purge_deleted,
                                        .dry_run = options->dry_run,
                                        .run = &options->run};
    json_t *report;
    VB_TRY(vb_compact(&report, self->table, &request, error));
    VB_TRY_ALLOC(vb_json_own(&self->arena, report), error);
    const bool rewrote = json_integer_value(json_object_get(report, "rewritten_files")) > 0;
    const step dropped = {"compact", NULL, "these delete files no longer apply",
                          json_integer_value(json_object_get(report, "removed_delete_files")), -1};
    if (dropped.files && !rewrote)
        return report_step(self, dropped, json_incref(json_object_get(report, "snapshot_id")),
                           error);
    for (size_t i = 0; i < VB_COUNT(reasons); i++) {
        const step done = {"compact", NULL, reasons[i].value,
                           json_integer_value(json_object_get(report, reasons[i].key)), -1};
        if (done.files)
            VB_TRY(report_step(self, done, json_incref(json_object_get(report, "snapshot_id")),
                               error));
    }
    return VB_OK;
}

static vb_status report_job(optimizer *self, const vb_index_job *job, int64_t snapshot_id,
                            vb_error *error)
{
    const char *column = job->edit.definition.field->name;
    step dropped = {"drop", column, "segments are missing, damaged or of an unknown format",
                    (int64_t)job->lost_segments, -1};
    step encoded = {job->retrain ? "retrain" : "index", column,
                    job->retrain ? job->retrain : "they are not covered", 0, 0};
    step merged = {"merge", column, "segments are of like size, or partly dead", 0, 0};
    for (size_t i = 0; i < job->tasks.count; i++) {
        const vb_index_task *task = &job->tasks.items[i];
        step *sum = task->inputs.count ? &merged : &encoded;
        sum->files += (int64_t)task->paths.count;
        sum->rows += task->rows;
    }
    const step steps[] = {dropped, encoded, merged};
    size_t reported = json_array_size(self->steps);
    for (size_t i = 0; i < VB_COUNT(steps); i++) {
        const bool drops_model = steps[i].reason == job->retrain && job->edit.replaces_model;
        if (steps[i].files || drops_model)
            VB_TRY(report_step(self, steps[i], vb_report_snapshot_id(snapshot_id), error));
    }
    if (reported < json_array_size(self->steps) ||
        (snapshot_id == VB_NO_SNAPSHOT && !self->options->dry_run))
        return VB_OK;
    const step bound = {"bind", column, "another engine has committed since", 0, -1};
    return report_step(self, bound, vb_report_snapshot_id(snapshot_id), error);
}

static vb_status mend_index(optimizer *self, vb_arena *arena, int32_t field_id, vb_error *error)
{
    const vb_optimize_options *options = self->options;
    const vb_plan *plan;
    vb_vector_definitions definitions;
    VB_TRY(vb_table_plan_latest(&plan, arena, self->table, options->branch, &options->run, error));
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &plan->metadata->properties,
                                      plan->schema, error));
    const vb_vector_definition *definition = vb_vector_definition_of(&definitions, field_id);
    if (!definition || !definition->generation)
        return VB_OK;
    const vb_index_job_options job_options =
        vb_index_job_to_mend(definition, options->purge_deleted, &options->run);
    vb_index_job job;
    vb_commit_outcome outcome = {.snapshot_id = VB_NO_SNAPSHOT};
    VB_TRY(vb_index_job_plan(&job, arena, plan, &job_options, error));
    if (vb_index_job_is_empty(&job))
        return VB_OK;
    if (!options->dry_run) {
        VB_TRY(vb_index_job_run(&job, error));
        VB_TRY(vb_index_edit_commit(&outcome, self->table->iceberg, options->branch, &job.edit,
                                    job.files, job.run, error));
    }
    return report_job(self, &job, outcome.snapshot_id, error);
}

static vb_status mend_indexes(optimizer *self, vb_error *error)
{
    vb_iceberg_table *iceberg = self->table->iceberg;
    VB_TRY(vb_iceberg_table_refresh(iceberg, error));
    VB_TRY_ALLOC(vb_metadata_hold(&self->arena, iceberg->metadata), error);
    vb_vector_definitions indexes;
    VB_TRY(vb_vector_definitions_read(&indexes, &self->arena, &iceberg->metadata->properties,
                                      iceberg->metadata->schema, error));
    for (size_t i = 0; i < indexes.count; i++) {
        vb_arena arena = {0};
        vb_status status = mend_index(self, &arena, indexes.items[i].field->id, error);
        vb_arena_release(&arena);
        VB_TRY(status);
    }
    return VB_OK;
}

static vb_status sweep(optimizer *self, vb_error *error)
{
    vb_index_files swept = {0};
    VB_TRY(vb_cleanup_sweep_index(&swept, &self->arena, self->table, self->options->dry_run,
                                  &self->options->run, error));
    const step done = {"delete", NULL, "no snapshot reaches these index files",
                       (int64_t)swept.count, -1};
    return swept.count ? report_step(self, done, json_null(), error) : VB_OK;
}

static vb_status optimize(char **json, optimizer *self, vb_error *error)
{
    if (self->options->purge_deleted && self->options->index_only)
        return VB_FAIL(error, VB_INVALID_INPUT, "purging deleted rows must rewrite data files too");
    self->steps = vb_json_own(&self->arena, json_array());
    VB_TRY_ALLOC(self->steps, error);
    if (!self->options->index_only)
        VB_TRY(compact(self, error));
    vb_table_begin_write(self->table);
    vb_status status = mend_indexes(self, error);
    vb_table_end_write(self->table);
    VB_TRY(status);
    if (!self->options->keep_garbage)
        VB_TRY(sweep(self, error));
    return vb_report_deliver(json, json_incref(self->steps), error);
}

vb_status vb_table_optimize(char **json, vb_table *table, const vb_optimize_options *options,
                            vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    static const vb_optimize_options defaults;
    optimizer self = {.table = table, .options = options ? options : &defaults};
    vb_status status = optimize(json, &self, error);
    vb_arena_release(&self.arena);
    return status;
}
