#include "vector/binding.h"
#include "vector/index_writer.h"
#include "vector/job.h"
#include "vector/policy.h"

/* Judges by the root and the snapshot's summary, so that most writes read no manifest for this. */
static vb_status seems_due(bool *out, vb_arena *arena, const vb_root *root, const vb_snapshot *head,
                           const vb_index_job_options *options, vb_error *error)
{
    static const vb_index_entry no_index;
    const vb_vector_definition *definition = &options->definition;
    const vb_index_entry *index = vb_root_find(root, definition->field->id, definition->generation);
    index = index ? index : &no_index;
    int64_t unserved_rows = vb_snapshot_count(head, "total-records");
    for (size_t i = 0; i < index->segments.count; i++)
        unserved_rows -= index->segments.items[i].served_rows;
    vb_due due;
    VB_TRY(vb_index_due(&due, arena, index, VB_MAX(unserved_rows, 0), options->allowance, error));
    *out = due.is_any || unserved_rows < 0;
    return VB_OK;
}

static vb_status mend(vb_arena *arena, vb_iceberg_table *table, const char *branch,
                      const vb_plan_request *request, const vb_index_job_options *options,
                      vb_error *error)
{
    const vb_plan *plan;
    VB_TRY(vb_plan_new_in(&plan, arena, request, error));
    vb_index_job job;
    VB_TRY(vb_index_job_plan(&job, arena, plan, options, error));
    if (vb_index_job_is_empty(&job))
        return VB_OK;
    VB_TRY(vb_index_job_run(&job, error));
    vb_commit_outcome outcome;
    return vb_index_edit_commit(&outcome, table, branch, &job.edit, job.files, job.run, error);
}

static vb_status upkeep(vb_arena *arena, vb_iceberg_table *table, const char *branch,
                        int64_t written_rows, const vb_run *run, vb_error *error)
{
    const vb_metadata *metadata = table->metadata;
    const vb_snapshot *head = vb_metadata_head(metadata, branch);
    vb_vector_definitions indexes;
    VB_TRY(vb_vector_definitions_read(&indexes, arena, &metadata->properties, metadata->schema,
                                      error));
    vb_vector_definitions_keep_indexed(&indexes);
    if (!head || indexes.count == 0)
        return VB_OK;
    VB_TRY_ALLOC(vb_metadata_hold(arena, metadata), error);

    vb_index_store store;
    vb_root root = {0};
    vb_binding binding = vb_binding_to_carry(metadata, head);
    VB_TRY(vb_index_store_of(&store, arena, table->io, metadata, error));
    if (binding.root)
        VB_TRY(vb_root_load(&root, arena, &store, binding.root, error));
    const vb_plan_request request = {table->io, metadata, head, .run = run};
    for (size_t i = 0; i < indexes.count; i++) {
        const vb_index_job_options options = {
            .definition = indexes.items[i],
            .allowance = vb_upkeep_allowance(written_rows, indexes.items[i].dimension),
            .run = run};
        bool is_due;
        VB_TRY(seems_due(&is_due, arena, &root, head, &options, error));
        if (is_due)
            VB_TRY(mend(arena, table, branch, &request, &options, error));
    }
    return VB_OK;
}

void vb_index_upkeep(vb_iceberg_table *table, const char *branch, int64_t written_rows,
                     const vb_run *run)
{
    vb_arena arena = {0};
    vb_error ignored;
    (void)upkeep(&arena, table, branch, written_rows, run, &ignored);
    vb_arena_release(&arena);
}
