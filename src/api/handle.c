#include "api/handle.h"

#include <stdlib.h>

#include "api/access.h"
#include "api/times.h"

static void note_commit(void *bases, const char *branch, int64_t parent_id, int64_t snapshot_id)
{
    vb_bases_note_commit(bases, branch, parent_id, snapshot_id);
}

vb_table *vb_table_new(vb_catalog *catalog, vb_iceberg_table *iceberg)
{
    vb_table *table = malloc(sizeof *table);
    vb_searcher *searcher = vb_searcher_new(catalog->budget);
    vb_bases *bases = vb_bases_new();
    if (!table || !searcher || !bases) {
        free(table);
        vb_bases_release(bases);
        vb_searcher_release(searcher);
        return NULL;
    }
    *table = (vb_table){.writing = PTHREAD_MUTEX_INITIALIZER,
                        .iceberg = iceberg,
                        .reading = PTHREAD_MUTEX_INITIALIZER,
                        .metadata = vb_metadata_retain(iceberg->metadata),
                        .searcher = searcher,
                        .bases = bases,
                        .references = 1};
    iceberg->committed = note_commit;
    iceberg->committed_context = bases;
    return table;
}

vb_status vb_table_wrap(vb_table **out, vb_catalog *catalog, vb_iceberg_table *iceberg,
                        vb_error *error)
{
    if ((*out = vb_table_new(catalog, iceberg)))
        return VB_OK;
    vb_iceberg_table_close(iceberg);
    return VB_FAIL_MEMORY(error);
}

void vb_table_close(vb_table *table)
{
    if (!table || atomic_fetch_sub_explicit(&table->references, 1, memory_order_acq_rel) != 1)
        return;
    if (table->access) {
        vb_arena home = table->access->arena;
        vb_arena_release(&home);
        return;
    }
    vb_bases_release(table->bases);
    vb_searcher_release(table->searcher);
    vb_plan_release(table->latest_plan);
    vb_metadata_release(table->metadata);
    vb_iceberg_table_close(table->iceberg);
    pthread_mutex_destroy(&table->reading);
    pthread_mutex_destroy(&table->writing);
    free(table);
}

vb_status vb_table_renew(vb_table *table, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    if (table->references != 1)
        return VB_FAIL(error, VB_INVALID_INPUT, "the handle of %s is still in use",
                       vb_table_name(table));
    vb_bases *bases = vb_bases_new();
    VB_TRY_ALLOC(bases, error);
    vb_bases_release(table->bases);
    table->iceberg->committed_context = table->bases = bases;
    return vb_table_refresh(table, error);
}

vb_status vb_table_check_whole(const vb_table *table, vb_error *error)
{
    if (!table->access)
        return VB_OK;
    return VB_FAIL(error, VB_DENIED, "that needs access to all rows and columns");
}

static void close_held_table(void *table)
{
    vb_table_close(table);
}

bool vb_table_hold(vb_arena *arena, vb_table *table)
{
    atomic_fetch_add_explicit(&table->references, 1, memory_order_relaxed);
    return vb_arena_defer(arena, close_held_table, table);
}

void vb_table_begin_write(vb_table *table)
{
    pthread_mutex_lock(&table->writing);
}

void vb_table_end_write(vb_table *table)
{
    pthread_mutex_lock(&table->reading);
    const vb_metadata *replaced = table->metadata;
    table->metadata = vb_metadata_retain(table->iceberg->metadata);
    pthread_mutex_unlock(&table->reading);
    pthread_mutex_unlock(&table->writing);
    vb_metadata_release(replaced);
}

vb_status vb_choose_snapshot(vb_snapshot_choice *out, const vb_read_at *at, vb_error *error)
{
    *out = (vb_snapshot_choice){.by_id = at->snapshot_id != 0,
                                .snapshot_id = at->snapshot_id,
                                .by_time = at->as_of != NULL,
                                .ref = at->ref};
    if (out->by_id + out->by_time + (out->ref != NULL) > 1)
        return VB_FAIL(error, VB_INVALID_INPUT, "give only one of a snapshot id, a ref and a time");
    return at->as_of ? vb_parse_time(&out->as_of_ms, at->as_of, error) : VB_OK;
}

vb_status vb_table_pin(vb_table_state *out, vb_table *table, const vb_read_at *at, vb_error *error)
{
    vb_snapshot_choice choice = {0};
    *out = (vb_table_state){0};
    VB_TRY(vb_table_check_whole(table, error));
    if (at)
        VB_TRY(vb_choose_snapshot(&choice, at, error));
    pthread_mutex_lock(&table->reading);
    const vb_metadata *metadata = vb_metadata_retain(table->metadata);
    pthread_mutex_unlock(&table->reading);
    if (vb_metadata_resolve(&out->snapshot, &out->schema, metadata, &choice, error) != VB_OK) {
        vb_metadata_release(metadata);
        return VB_FAIL_AT(error, "%s", vb_table_name(table));
    }
    out->metadata = metadata;
    return VB_OK;
}

vb_status vb_table_pin_in(vb_table_state *out, vb_arena *arena, vb_table *table,
                          const vb_read_at *at, vb_error *error)
{
    VB_TRY(vb_table_pin(out, table, at, error));
    VB_TRY_ALLOC(vb_metadata_give(arena, out->metadata), error);
    return VB_OK;
}

static const vb_plan *retain_latest_plan(vb_table *table)
{
    pthread_mutex_lock(&table->reading);
    const vb_plan *plan = table->latest_plan ? vb_plan_retain(table->latest_plan) : NULL;
    pthread_mutex_unlock(&table->reading);
    return plan;
}

static void remember_plan(vb_table *table, const vb_plan *plan)
{
    pthread_mutex_lock(&table->reading);
    const vb_plan *replaced = table->latest_plan;
    table->latest_plan = vb_plan_retain(plan);
    pthread_mutex_unlock(&table->reading);
    vb_plan_release(replaced);
}

vb_status vb_table_plan_for(const vb_plan **out, vb_table *table, const vb_table_state *state,
                            const vb_expr *filter, const vb_run *run, vb_error *error)
{
    const vb_plan *known = retain_latest_plan(table);
    /* A handle that has planned all files keeps that plan up to date, which serves any filter. */
    vb_plan_request request = {.io = table->iceberg->io,
                               .metadata = state->metadata,
                               .snapshot = state->snapshot,
                               .schema = state->schema,
                               .filter = !known || known->is_filtered ? filter : NULL,
                               .previous = known,
                               .run = run};
    vb_status status = vb_plan_new(out, &request, error);
    if (status == VB_OK && *out != known && !state->is_draft)
        remember_plan(table, *out);
    vb_plan_release(known);
    return status;
}

vb_status vb_table_plan(const vb_plan **out, vb_table *table, const vb_table_state *state,
                        const vb_run *run, vb_error *error)
{
    return vb_table_plan_for(out, table, state, NULL, run, error);
}

vb_status vb_table_plan_in(const vb_plan **out, vb_arena *arena, vb_table *table,
                           const vb_table_state *state, const vb_run *run, vb_error *error)
{
    VB_TRY(vb_table_plan(out, table, state, run, error));
    bool is_held = vb_plan_hold(arena, *out);
    vb_plan_release(*out);
    return is_held ? VB_OK : VB_FAIL_MEMORY(error);
}

vb_status vb_table_plan_at(const vb_plan **out, vb_arena *arena, vb_table *table,
                           const vb_read_at *at, const vb_run *run, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, arena, table, at, error));
    return vb_table_plan_in(out, arena, table, &state, run, error);
}

vb_status vb_table_plan_latest(const vb_plan **out, vb_arena *arena, vb_table *table,
                               const char *branch, const vb_run *run, vb_error *error)
{
    VB_TRY(vb_iceberg_table_refresh(table->iceberg, error));
    vb_table_state state = {.metadata = table->iceberg->metadata};
    const vb_snapshot_choice choice = {.ref = branch};
    VB_TRY(vb_metadata_resolve(&state.snapshot, &state.schema, state.metadata, &choice, error));
    return vb_table_plan_in(out, arena, table, &state, run, error);
}
