/* Finding and deleting the files that nothing reaches. */
#include "api/cleanup.h"
#include "api/report.h"
#include "api/times.h"
#include "base/clock.h"
#include "iceberg/maintain/neighbours.h"
#include "iceberg/maintain/twins.h"

static vb_status read_cutoff(int64_t *out, const vb_orphans_options *options, vb_error *error)
{
    int64_t now_ms = vb_clock_now_ms();
    VB_TRY(vb_parse_cutoff(out, options->older_than ? options->older_than : "3d", now_ms, error));
    if (now_ms - VB_ORPHAN_AGE_MS < *out - 1 && options->remove && !options->force)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "orphans younger than three days may belong to a running writer; use force "
                       "if there is none");
    return VB_OK;
}

static vb_status pin_latest(const vb_metadata **out, vb_arena *arena, vb_table *table,
                            const vb_orphans_options *options, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_refresh(table, error));
    VB_TRY(vb_table_pin_in(&state, arena, table, NULL, error));
    *out = state.metadata;
    return options->remove ? vb_iceberg_table_check_owner(table->iceberg, *out, error) : VB_OK;
}

static vb_status check_neighbours(const vb_garbage *garbage, const vb_table *table,
                                  const vb_metadata *metadata, const vb_orphans_options *options,
                                  vb_error *error)
{
    vb_other_table neighbour;
    VB_TRY(vb_other_table_find(&neighbour, garbage, table->iceberg->catalog, metadata, error));
    if (neighbour.name)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s shares its folders with %s, whose files would be taken for orphans",
                       vb_table_name(table), neighbour.name);
    if (neighbour.file && options->remove && !options->force)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is of another table, whose files would be taken for orphans; use force "
                       "if that table is no longer wanted",
                       neighbour.file);
    return VB_OK;
}

static vb_status check_twins(const vb_garbage *garbage, const vb_table *table,
                             const vb_metadata *metadata, const vb_orphans_options *options,
                             int64_t cutoff_ms, vb_error *error)
{
    if (garbage->files.count)
        VB_TRY(vb_cleanup_check_one_name(table->iceberg, metadata, garbage->run, error));
    const char *file = NULL;
    if (options->remove && !options->force)
        VB_TRY(vb_twin_find_commit(&file, garbage, metadata, cutoff_ms, error));
    if (file)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is a version of %s that this catalog has not seen; use force if no "
                       "other catalog has the table",
                       file, vb_table_name(table));
    return VB_OK;
}

static vb_status find_orphans(vb_garbage *garbage, vb_table *table,
                              const vb_orphans_options *options, int64_t cutoff_ms, vb_error *error)
{
    const vb_metadata *metadata = NULL;
    VB_TRY(pin_latest(&metadata, garbage->arena, table, options, error));
    VB_TRY(vb_garbage_add_listed(garbage, metadata, error));
    /* Listing takes time, and what has been committed meanwhile is no orphan. */
    VB_TRY(pin_latest(&metadata, garbage->arena, table, options, error));
    VB_TRY(vb_cleanup_visit_index(garbage, metadata, vb_garbage_add, error));
    VB_TRY_AT(vb_garbage_spare_reached(garbage, metadata, error), error,
              "cannot tell which files %s needs", vb_table_name(table));
    vb_garbage_settle(garbage);
    VB_TRY(check_twins(garbage, table, metadata, options, cutoff_ms, error));
    return check_neighbours(garbage, table, metadata, options, error);
}

static json_t *report_orphan(const vb_file_info *file, int64_t cutoff_ms, bool deletes)
{
    bool is_young = file->modified_ms >= cutoff_ms;
    return json_pack("{so sI so sb sb}", "path", vb_cleanup_report_path(file->path), "bytes",
                     (json_int_t)file->size, "modified_at", vb_report_time(file->modified_ms),
                     "too_young", is_young, "deleted", deletes && !is_young);
}

static vb_status orphans(char **json, vb_arena *arena, vb_table *table,
                         const vb_orphans_options *options, vb_error *error)
{
    int64_t cutoff_ms = 0;
    vb_garbage garbage = {.arena = arena, .io = table->iceberg->io, .run = &options->run};
    VB_TRY(read_cutoff(&cutoff_ms, options, error));
    VB_TRY(vb_cleanup_check_current(table->iceberg, error));
    VB_TRY(find_orphans(&garbage, table, options, cutoff_ms, error));
    bool deletes = options->remove && !options->dry_run;
    if (deletes)
        VB_TRY(vb_garbage_delete(&garbage, cutoff_ms, error));
    json_t *report = json_array();
    for (size_t i = 0; i < garbage.files.count; i++)
        report = vb_json_push(report, report_orphan(&garbage.files.items[i], cutoff_ms, deletes));
    return vb_report_deliver(json, report, error);
}

vb_status vb_table_orphans(char **json, vb_table *table, const vb_orphans_options *options,
                           vb_error *error)
{
    *json = NULL;
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    vb_status status =
        orphans(json, &arena, table, options ? options : &(vb_orphans_options){0}, error);
    vb_arena_release(&arena);
    return status;
}
