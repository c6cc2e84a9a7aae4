#include "api/access.h"
#include "column/arrow.h"
#include "iceberg/scan/scan.h"

const char *vb_table_name(const vb_table *table)
{
    return (table->whole ? table->whole : table)->iceberg->name.full;
}

vb_status vb_table_refresh(vb_table *table, vb_error *error)
{
    vb_table *whole = vb_table_whole(table);
    vb_table_begin_write(whole);
    vb_status status = vb_iceberg_table_refresh(whole->iceberg, error);
    vb_table_end_write(whole);
    return vb_access_conceal(table->access, status, error);
}

vb_status vb_table_schema(struct ArrowSchema *out, vb_table *table, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin(&state, vb_table_whole(table), NULL, error));
    vb_arena arena = {0};
    vb_sight sight;
    vb_status status = vb_sight_of(&sight, &arena, table->access, &state, error);
    if (status == VB_OK)
        status = vb_arrow_export_schema(out, &sight.schema->root, error);
    vb_arena_release(&arena);
    vb_metadata_release(state.metadata);
    return status;
}

static bool reads_the_present(const vb_metadata *metadata, const vb_read_at *at)
{
    const vb_ref *ref = at->ref ? vb_metadata_ref(metadata, at->ref) : NULL;
    return !at->snapshot_id && !at->as_of && !(ref && ref->is_tag);
}

static vb_status open_scan(vb_stream **out, vb_arena *keep, vb_table *table,
                           const vb_access *access, const vb_scan_options *options, vb_error *error)
{
    vb_table_state state;
    vb_sight sight;
    vb_scan_request request = {.limited = options->has_limit,
                               .limit = (int64_t)VB_MIN(options->limit, (uint64_t)INT64_MAX),
                               .run = &options->run,
                               .keep = keep};
    VB_TRY_ALLOC(vb_table_hold(keep, table), error);
    VB_TRY(vb_table_pin_in(&state, keep, table, &options->at, error));
    if (options->snapshot_id)
        *options->snapshot_id = state.snapshot ? state.snapshot->id : 0;
    VB_TRY(vb_access_check_read(access, &state, error));
    VB_TRY(vb_sight_of(&sight, keep, access, &state, error));
    VB_TRY(vb_sight_select(&request.columns, keep, &sight, options->selected_fields, error));
    VB_TRY(vb_sight_filter(&request.filter, keep, &sight, &options->row_filter, error));
    VB_TRY(vb_table_plan_for(&request.plan, table, &state, request.filter, &options->run, error));
    vb_status status = vb_scan_open(out, &request, error);
    vb_plan_release(request.plan);
    if (status != VB_OK || access || !reads_the_present(state.metadata, &options->at))
        return status;
    const vb_scan_note note = {.branch = options->at.ref,
                               .snapshot_id = state.snapshot ? state.snapshot->id : VB_NO_SNAPSHOT,
                               .filter = &options->row_filter,
                               .schema = state.schema,
                               .limit = request.limited ? request.limit : INT64_MAX};
    return vb_bases_watch(out, table->bases, *out, &note, error);
}

vb_status vb_table_scan(struct ArrowArrayStream *out, vb_table *table,
                        const vb_scan_options *options, vb_error *error)
{
    *out = (struct ArrowArrayStream){0};
    vb_arena keep = {0};
    vb_stream *rows = NULL;
    vb_status status = open_scan(&rows, &keep, vb_table_whole(table), table->access,
                                 options ? options : &(vb_scan_options){0}, error);
    vb_arena_release(&keep);
    VB_TRY(vb_access_conceal(table->access, status, error));
    VB_TRY(vb_access_conceal_stream(&rows, table->access, error));
    return vb_arrow_export_stream(out, rows, error);
}

vb_status vb_stream_error(struct ArrowArrayStream *stream, int code, vb_error *error)
{
    return vb_arrow_stream_error(stream, code, error);
}
