#include "api/handle.h"
#include "iceberg/scan/scan.h"
#include "vector/job.h"
#include "vector/policy.h"

/* An undeclared column gets the length of its first vector. */
static vb_status find_dimension(vb_vector_definition *definition, vb_arena *arena,
                                const vb_plan *plan, vb_error *error)
{
    const vb_scan_request request = {.plan = plan, .columns = {&definition->field->name, 1}};
    vb_stream *rows;
    VB_TRY(vb_scan_open(&rows, &request, error));
    VB_TRY_ALLOC(vb_stream_give(arena, rows), error);
    while (!definition->dimension) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "\"%s\" has no vector yet to tell its dimension; append some first",
                           definition->field->name);
        const vb_column *column = batch->rows.children;
        for (size_t row = 0; !definition->dimension && row < column->length; row++)
            definition->dimension = (size_t)(column->offsets[row + 1] - column->offsets[row]);
        vb_batch_release(batch);
    }
    return definition->dimension <= VB_MAX_DIMENSION
               ? VB_OK
               : VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" has %zu dimensions; the limit is %d",
                         definition->field->name, definition->dimension, VB_MAX_DIMENSION);
}

static vb_status define(vb_vector_definition *out, vb_arena *arena, const vb_plan *plan,
                        const vb_index_options *options, vb_error *error)
{
    vb_vector_definitions definitions;
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &plan->metadata->properties,
                                      plan->schema, error));
    VB_TRY(vb_vector_definition_choose(out, &definitions, plan->schema, options->column, error));
    if (options->metric)
        VB_TRY(vb_metric_parse(&out->metric, options->metric, error));
    return out->dimension ? VB_OK : find_dimension(out, arena, plan, error);
}

static vb_status create_index(vb_commit_result *out, vb_arena *arena, vb_table *table,
                              const vb_index_options *options, vb_error *error)
{
    const vb_plan *plan;
    VB_TRY(vb_table_plan_latest(&plan, arena, table, NULL, &options->run, error));
    vb_index_job_options job_options = {
        .creates = true, .allowance = VB_ANY_EFFORT, .run = &options->run};
    VB_TRY(define(&job_options.definition, arena, plan, options, error));
    vb_index_job job;
    vb_commit_outcome outcome;
    VB_TRY(vb_index_job_plan(&job, arena, plan, &job_options, error));
    VB_TRY(vb_index_job_run(&job, error));
    VB_TRY(vb_index_edit_commit(&outcome, table->iceberg, NULL, &job.edit, job.files, job.run, error));
    if (out)
        *out = (vb_commit_result){
            .snapshot_id = outcome.snapshot_id == VB_NO_SNAPSHOT ? 0 : outcome.snapshot_id,
            .retries = outcome.retries};
    return VB_OK;
}

vb_status vb_table_create_index(vb_commit_result *out, vb_table *table,
                                const vb_index_options *options, vb_error *error)
{
    static const vb_index_options defaults;
    vb_arena arena = {0};
    vb_table_begin_write(table);
    vb_status status = create_index(out, &arena, table, options ? options : &defaults, error);
    vb_table_end_write(table);
    vb_arena_release(&arena);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", vb_table_name(table));
}
