#include "api/explain.h"
#include "api/hits.h"
#include "api/question.h"
#include "base/clock.h"
#include "iceberg/scan/scan.h"

static vb_status read_only_row(vb_batch **out, vb_arena *arena, const vb_scan_request *request,
                               vb_error *error)
{
    vb_stream *rows;
    VB_TRY(vb_scan_open(&rows, request, error));
    VB_TRY_ALLOC(vb_stream_give(arena, rows), error);
    for (*out = NULL;;) {
        vb_batch *batch;
        VB_TRY(vb_run_report(request->run, "finding the row", 0, 0, error));
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            return *out ? VB_OK : VB_FAIL(error, VB_NOT_FOUND, "no row matches");
        VB_TRY_ALLOC(vb_batch_give(arena, batch), error);
        if (batch->rows.length + (*out != NULL) > 1)
            return VB_FAIL(error, VB_INVALID_INPUT, "several rows match; it must pick one");
        *out = batch->rows.length ? batch : *out;
    }
}

/* Sets the query of `options` to the vector of the row that its `like` picks. */
static vb_status resolve_like(vb_search_options *options, vb_arena *arena, vb_table *table,
                              const vb_table_state *state, const vb_sight *sight, vb_error *error)
{
    const vb_filter filter = {options->like, options->filter.params};
    vb_scan_request request = {.limited = true, .limit = 2, .run = &options->run};
    vb_vector_definition column;
    VB_TRY(vb_table_plan_in(&request.plan, arena, table, state, &options->run, error));
    VB_TRY(vb_vector_column_find(&column, arena, request.plan, options->column, error));
    VB_TRY(vb_sight_filter(&request.filter, arena, sight, &filter, error));
    request.columns = (vb_names){&column.field->name, 1};

    vb_batch *row;
    vb_vectors vectors;
    VB_TRY(read_only_row(&row, arena, &request, error));
    VB_TRY(vb_vectors_of(&vectors, arena, row->rows.children, column.dimension, error));
    if (vectors.count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the row has no vector in \"%s\"",
                       column.field->name);
    options->queries = vectors.values;
    options->query_count = 1;
    options->dimension = vectors.dimension;
    return VB_OK;
}

static int64_t now_if_explaining(const vb_search_options *options)
{
    return options->explain ? vb_clock_steady_ns() : 0;
}

static vb_status choose_columns(vb_field *out, vb_arena *arena, const vb_question *question,
                                const vb_sight *sight, vb_names selected, vb_error *error)
{
    if (selected.count)
        VB_TRY(vb_sight_select(&selected, arena, sight, selected, error));
    VB_TRY(vb_question_columns(out, arena, question, selected, error));
    if (!vb_access_hides_columns(sight->access))
        return VB_OK;
    const vb_field all = *out;
    VB_TRY_ALLOC(out->children = VB_NEW_ARRAY(arena, vb_field, all.child_count), error);
    out->child_count = 0;
    for (size_t i = 0; i < all.child_count; i++) {
        if (vb_field_by_id(&sight->schema->root, all.children[i].id))
            out->children[out->child_count++] = all.children[i];
    }
    return VB_OK;
}

/* "3 files: the index is damaged: <path>..." becomes "the index is damaged". */
static vb_status shorten_reasons(vb_hits *hits, vb_error *error)
{
    vb_arena *arena = &hits->batch->arena;
    VB_LIST(const char *) causes = {0};
    for (size_t i = 0; i < hits->info.reasons.count; i++) {
        const char *cause = strchr(hits->info.reasons.items[i], ':') + strlen(": ");
        cause = vb_arena_text(arena, vb_bytes_of(cause, strcspn(cause, ":")));
        VB_TRY_ALLOC(cause, error);
        bool is_new = true;
        for (size_t j = 0; j < causes.count; j++)
            is_new &= strcmp(causes.items[j], cause) != 0;
        VB_TRY_ALLOC(!is_new || VB_PUSH(arena, &causes, cause), error);
    }
    hits->info.reasons = (vb_names){causes.items, causes.count};
    return VB_OK;
}

static vb_status search(vb_hits **out, vb_workspace *workspace, vb_table *table,
                        const vb_access *access, const vb_table_state *state,
                        vb_search_options options, vb_error *error)
{
    VB_TRY_ALLOC(workspace, error);
    vb_arena *arena = &workspace->call;
    vb_search_times times = {.started = now_if_explaining(&options)};
    vb_sight sight;
    VB_TRY(vb_access_check_read(access, state, error));
    VB_TRY(vb_sight_of(&sight, arena, access, state, error));
    VB_TRY(vb_sight_vector_column(&options.column, arena, &sight, state->metadata, error));
    if (options.like)
        VB_TRY_AT(resolve_like(&options, arena, table, state, &sight, error), error, "like");
    vb_question question;
    vb_field columns;
    VB_TRY(vb_question_within(&question, arena, table, state, &sight, &options, error));
    VB_TRY(choose_columns(&columns, arena, &question, &sight, options.selected_fields, error));
    times.planned = now_if_explaining(&options);

    vb_answer answer;
    VB_TRY(vb_search(&answer, workspace, &question, error));
    times.searched = now_if_explaining(&options);
    VB_TRY(vb_hits_new(out, &question, &answer, &columns, options.batch || options.query_count != 1,
                       error));
    times.fetched = now_if_explaining(&options);
    if (access)
        VB_TRY(shorten_reasons(*out, error));
    return options.explain ? vb_explain(*out, &question, &answer, &times, access != NULL, error)
                           : VB_OK;
}

vb_status vb_table_search(vb_hits **out, vb_table *table, const vb_search_options *options,
                          vb_error *error)
{
    *out = NULL;
    if (!options || (!options->like && !options->queries && options->query_count))
        return VB_FAIL(error, VB_INVALID_INPUT, "a search needs a query");
    if (options->like && options->queries)
        return VB_FAIL(error, VB_INVALID_INPUT, "give either a query or `like`, not both");
    vb_table_state state;
    const vb_access *access = table->access;
    table = vb_table_whole(table);
    VB_TRY(vb_table_pin(&state, table, &options->at, error));
    vb_workspace *workspace = vb_workspace_take(table->searcher);
    vb_status status = search(out, workspace, table, access, &state, *options, error);
    vb_workspace_give_back(table->searcher, workspace);
    vb_metadata_release(state.metadata);
    if (status == VB_OK)
        return VB_OK;
    vb_hits_release(*out);
    *out = NULL;
    vb_access_conceal(access, status, error);
    return VB_FAIL_AT(error, "%s", vb_table_name(table));
}
