#include "api/cleanup.h"

#include "api/report.h"
#include "base/clock.h"
#include "column/utf8.h"
#include "iceberg/maintain/neighbours.h"
#include "iceberg/maintain/twins.h"

vb_status vb_cleanup_check_current(const vb_iceberg_table *table, vb_error *error)
{
    if (!table->catalog)
        return VB_FAIL(
            error, VB_INVALID_INPUT,
            "%s is read-only, and later versions may use other files: clean the table up "
            "through its catalog",
            table->name.full);
    return VB_OK;
}

vb_status vb_cleanup_check_one_name(const vb_iceberg_table *table, const vb_metadata *metadata,
                                    const vb_run *run, vb_error *error)
{
    vb_arena arena = {0};
    const char *twin;
    vb_status status = vb_twin_find(&twin, &arena, table, metadata, run, error);
    if (status != VB_OK)
        vb_error_prefix(error, "cannot tell whether another table uses the files of %s",
                        table->name.full);
    else if (twin)
        status = VB_FAIL(error, VB_INVALID_INPUT,
                         "%s is also registered as %s, which uses the same files; drop one of the "
                         "names, without a purge",
                         table->name.full, twin);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_cleanup_visit_index(vb_garbage *garbage, const vb_metadata *metadata, vb_list_fn visit,
                                 vb_error *error)
{
    vb_index_files files = {0};
    VB_TRY(vb_index_garbage(&files, garbage->arena, garbage->io, metadata, error));
    for (size_t i = 0; i < files.count; i++)
        VB_TRY(visit(garbage, &files.items[i], error));
    return VB_OK;
}

json_t *vb_cleanup_report_path(const char *path)
{
    vb_buffer text = {0};
    for (vb_bytes rest = vb_bytes_of_text(path); rest.size;) {
        uint32_t character = 0;
        size_t size = vb_utf8_decode(&character, rest);
        vb_utf8_append(&text, size ? character : '?');
        size += !size;
        rest = vb_bytes_of(rest.data + size, rest.size - size);
    }
    return vb_report_text(&text);
}

json_t *vb_cleanup_report(const vb_garbage *garbage)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < garbage->files.count; i++)
        paths = vb_json_push(paths, vb_cleanup_report_path(garbage->files.items[i].path));
    return paths;
}

/* Another table in the same folders keeps its index files among this one's. */
static vb_status has_neighbour(bool *out, vb_garbage listed, const vb_table *table,
                               const vb_metadata *metadata, vb_error *error)
{
    vb_other_table neighbour;
    const char *twin;
    VB_TRY(vb_garbage_add_listed(&listed, metadata, error));
    VB_TRY(vb_garbage_spare_reached(&listed, metadata, error));
    vb_garbage_settle(&listed);
    VB_TRY(vb_other_table_find(&neighbour, &listed, table->iceberg->catalog, metadata, error));
    VB_TRY(vb_twin_find(&twin, listed.arena, table->iceberg, metadata, listed.run, error));
    if (!twin)
        VB_TRY(vb_twin_find_commit(&twin, &listed, metadata, INT64_MAX, error));
    *out = neighbour.file || twin;
    return VB_OK;
}

vb_status vb_cleanup_sweep_index(vb_index_files *out, vb_arena *arena, vb_table *table,
                                 bool dry_run, const vb_run *run, vb_error *error)
{
    int64_t cutoff_ms = vb_clock_now_ms() - VB_ORPHAN_AGE_MS;
    vb_table_state state;
    vb_error disabled;
    VB_TRY(vb_cleanup_check_current(table->iceberg, error));
    VB_TRY(vb_table_refresh(table, error));
    VB_TRY(vb_table_pin_in(&state, arena, table, NULL, error));
    if (vb_iceberg_table_check_owner(table->iceberg, state.metadata, &disabled) != VB_OK)
        return VB_OK;
    const vb_garbage none = {.arena = arena, .io = table->iceberg->io, .run = run};
    vb_garbage garbage = none;
    VB_TRY(vb_cleanup_visit_index(&garbage, state.metadata, vb_garbage_add, error));
    for (size_t i = 0; i < garbage.files.count; i++)
        if (garbage.files.items[i].modified_ms < cutoff_ms)
            VB_TRY_ALLOC(VB_PUSH(arena, out, garbage.files.items[i]), error);
    bool is_shared = false;
    if (out->count)
        VB_TRY(has_neighbour(&is_shared, none, table, state.metadata, error));
    out->count = is_shared ? 0 : out->count;
    return dry_run || is_shared ? VB_OK : vb_garbage_delete(&garbage, cutoff_ms, error);
}
