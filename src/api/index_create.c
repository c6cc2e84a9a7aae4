#include "api/alter.h"
#include "api/handle.h"
#include "api/index_job.h"
#include "api/report.h"
#include "vector/binding.h"

static vb_status create_index(vb_commit_result *out, vb_arena *arena, vb_table *table,
                              const vb_index_options *options, vb_error *error)
{
    const vb_plan *plan;
    VB_TRY(vb_table_plan_latest(&plan, arena, table, NULL, &options->run, error));
    vb_index_job_options job_options;
    VB_TRY(vb_index_job_to_create(&job_options, arena, plan, options, error));
    vb_index_job job;
    vb_commit_outcome outcome;
    VB_TRY(vb_index_job_plan(&job, arena, plan, &job_options, error));
    VB_TRY(vb_index_job_run(&job, error));
    VB_TRY(
        vb_index_edit_commit(&outcome, table->iceberg, NULL, &job.edit, job.files, job.run, error));
    if (out)
        *out = vb_report_upkeep(&outcome);
    return VB_OK;
}

vb_status vb_table_create_index(vb_commit_result *out, vb_table *table,
                                const vb_index_options *options, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    static const vb_index_options defaults;
    vb_arena arena = {0};
    vb_table_begin_write(table);
    vb_status status = create_index(out, &arena, table, options ? options : &defaults, error);
    vb_table_end_write(table);
    vb_arena_release(&arena);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", vb_table_name(table));
}

static vb_status drop_index(void *column, json_t *updates, vb_arena *arena,
                            const vb_metadata *metadata, vb_error *error)
{
    vb_vector_definitions definitions;
    vb_vector_definition dropped;
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &metadata->properties, metadata->schema,
                                      error));
    VB_TRY(vb_vector_definition_choose(&dropped, &definitions, metadata->schema, column, error));
    if (!dropped.generation)
        return VB_FAIL(error, VB_NOT_FOUND, "\"%s\" has no index", dropped.field->name);
    dropped.generation = NULL;
    vb_properties changes = {0};
    VB_TRY(vb_vector_definition_write(&changes, arena, &dropped, error));
    vb_vector_definitions_keep_indexed(&definitions);
    if (definitions.count == 1)
        VB_TRY(vb_binding_write(&changes, arena, (vb_binding){0}, error));
    return vb_updates_add_properties(updates, metadata, &changes, error);
}

vb_status vb_table_drop_index(vb_table *table, const char *column, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    vb_status status = vb_table_edit(table, drop_index, (void *)column, NULL, error);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", vb_table_name(table));
}
