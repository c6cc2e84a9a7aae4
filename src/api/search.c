#include <math.h>

#include "api/handle.h"
#include "api/hits.h"
#include "iceberg/scan/scan.h"

enum {
    DEFAULT_K = 10,
};

static const double DEFAULT_RECALL = 0.95;

static vb_status check_options(const vb_search_options *options, vb_error *error)
{
    if (!options || (!options->queries && options->query_count))
        return VB_FAIL(error, VB_INVALID_INPUT, "a search needs a query");
    if (options->query_count > INT32_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "a search takes at most %d queries", INT32_MAX);
    if (!(options->recall >= 0 && options->recall <= 1))
        return VB_FAIL(error, VB_INVALID_INPUT, "recall must be above 0 and at most 1");
    if (options->has_max_distance && isnan(options->max_distance))
        return VB_FAIL(error, VB_INVALID_INPUT, "max_distance must be a number, not NaN");
    return VB_OK;
}

static vb_status open_view(const vb_view **out, vb_arena *arena, vb_table *table,
                           const vb_table_state *state, const vb_search_options *options,
                           vb_error *error)
{
    const vb_view_key key = {.metadata = state->metadata,
                             .snapshot = state->snapshot,
                             .schema = state->schema,
                             .column = options->column,
                             .metric = options->metric,
                             .dimension = options->dimension,
                             .is_exact = options->exact || options->recall == 1};
    *out = vb_searcher_find(table->searcher, &key);
    if (!*out) {
        const vb_plan *plan;
        VB_TRY(vb_table_plan(&plan, table, state, &options->run, error));
        vb_status status = vb_searcher_open(out, table->searcher, &key, plan, error);
        vb_plan_release(plan);
        VB_TRY(status);
    }
    VB_TRY_ALLOC(vb_shared_give(arena, *out), error);
    return VB_OK;
}

static vb_status open_scope(const vb_scope **out, vb_arena *arena, const vb_view *view,
                            const vb_search_options *options, vb_error *error)
{
    const vb_bytes key = {0};
    *out = vb_scope_find(view, key);
    if (!*out)
        VB_TRY(vb_scope_open(out, view, key, NULL, &options->run, error));
    VB_TRY_ALLOC(vb_shared_give(arena, *out), error);
    return VB_OK;
}

static vb_status search(vb_hits **out, vb_workspace *workspace, vb_table *table,
                        const vb_search_options *options, vb_error *error)
{
    vb_arena *arena = &workspace->call;
    vb_question question = {
        .searcher = table->searcher,
        .queries = options->queries,
        .query_count = options->query_count,
        .k = options->k ? options->k : DEFAULT_K,
        .recall = options->recall > 0 ? options->recall : DEFAULT_RECALL,
        .max_distance = options->has_max_distance ? options->max_distance : INFINITY,
        .refuses_fallback = options->refuse_scan,
        .run = &options->run,
    };
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, arena, table, &options->at, error));
    const char *name = vb_table_name(table);
    VB_TRY_AT(open_view(&question.view, arena, table, &state, options, error), error, "%s", name);
    VB_TRY(vb_queries_check(question.queries, question.query_count, question.view, error));
    vb_field columns = question.view->plain_columns;
    if (options->selected_fields.count)
        VB_TRY_AT(vb_projection_of_names(&columns, arena, &state.schema->root,
                                         options->selected_fields, error),
                  error, "%s", name);
    VB_TRY(open_scope(&question.scope, arena, question.view, options, error));

    vb_answer answer;
    VB_TRY_AT(vb_search(&answer, workspace, &question, error), error, "%s", name);
    return vb_hits_new(out, &question, &answer, &columns,
                       options->batch || options->query_count != 1, error);
}

vb_status vb_table_search(vb_hits **out, vb_table *table, const vb_search_options *options,
                          vb_error *error)
{
    *out = NULL;
    VB_TRY(check_options(options, error));
    vb_workspace *workspace = vb_workspace_take(table->searcher);
    VB_TRY_ALLOC(workspace, error);
    vb_status status = search(out, workspace, table, options, error);
    vb_workspace_give_back(table->searcher, workspace);
    return status;
}
