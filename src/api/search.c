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
                              const vb_table_state *state, vb_error *error)
{
    const vb_filter filter = {options->like, options->filter.params};
    vb_scan_request request = {.limited = true, .limit = 2};
    vb_vector_definition column;
    VB_TRY(vb_table_plan_in(&request.plan, arena, table, state, &options->run, error));
    VB_TRY(vb_vector_column_find(&column, arena, request.plan, options->column, error));
    VB_TRY(vb_expr_compile(&request.filter, arena, &filter, &state->schema->root, error));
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

static vb_status search(vb_hits **out, vb_workspace *workspace, vb_table *table,
                        const vb_table_state *state, vb_search_options options, vb_error *error)
{
    VB_TRY_ALLOC(workspace, error);
    vb_arena *arena = &workspace->call;
    vb_search_times times = {.started = now_if_explaining(&options)};
    if (options.like)
        VB_TRY_AT(resolve_like(&options, arena, table, state, error), error, "like");
    vb_question question;
    vb_field columns;
    VB_TRY(vb_question_of(&question, arena, table, state, &options, error));
    VB_TRY(vb_question_columns(&columns, arena, &question, options.selected_fields, error));
    times.planned = now_if_explaining(&options);

    vb_answer answer;
    VB_TRY(vb_search(&answer, workspace, &question, error));
    times.searched = now_if_explaining(&options);
    VB_TRY(vb_hits_new(out, &question, &answer, &columns, options.batch || options.query_count != 1,
                       error));
    times.fetched = now_if_explaining(&options);
    return options.explain ? vb_explain(*out, &question, &answer, &times, error) : VB_OK;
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
    VB_TRY(vb_table_pin(&state, table, &options->at, error));
    vb_workspace *workspace = vb_workspace_take(table->searcher);
    vb_status status = search(out, workspace, table, &state, *options, error);
    vb_workspace_give_back(table->searcher, workspace);
    vb_metadata_release(state.metadata);
    if (status == VB_OK)
        return VB_OK;
    vb_hits_release(*out);
    *out = NULL;
    return VB_FAIL_AT(error, "%s", vb_table_name(table));
}
