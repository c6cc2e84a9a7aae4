#include "api/question.h"

#include <math.h>

#include "expr/filter_key.h"
#include "iceberg/scan/scan.h"

enum {
    DEFAULT_K = 10,
};

static const double DEFAULT_RECALL = 0.95;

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

vb_status vb_vector_column_find(vb_vector_definition *out, vb_arena *arena, const vb_plan *plan,
                                const char *name, vb_error *error)
{
    vb_vector_definitions definitions;
    VB_TRY(vb_vector_definitions_read(&definitions, arena, &plan->metadata->properties,
                                      plan->schema, error));
    VB_TRY(vb_vector_definition_choose(out, &definitions, plan->schema, name, error));
    return out->dimension ? VB_OK : find_dimension(out, arena, plan, error);
}

static vb_status check_options(const vb_search_options *options, vb_error *error)
{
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
                            const vb_sight *sight, const vb_search_options *options,
                            vb_error *error)
{
    vb_bytes key;
    VB_TRY(vb_filter_key(&key, arena, &options->filter, error));
    VB_TRY(vb_access_qualify(&key, arena, sight->access, error));
    *out = vb_scope_find(view, key);
    if (!*out) {
        const vb_expr *filter;
        VB_TRY(vb_sight_filter(&filter, arena, sight, &options->filter, error));
        VB_TRY(vb_scope_open(out, view, key, filter, &options->run, error));
    }
    VB_TRY_ALLOC(vb_shared_give(arena, *out), error);
    return VB_OK;
}

vb_status vb_question_of(vb_question *out, vb_arena *arena, vb_table *table,
                         const vb_table_state *state, const vb_search_options *options,
                         vb_error *error)
{
    vb_sight everything;
    VB_TRY(vb_sight_of(&everything, arena, NULL, state, error));
    return vb_question_within(out, arena, table, state, &everything, options, error);
}

vb_status vb_question_within(vb_question *out, vb_arena *arena, vb_table *table,
                             const vb_table_state *state, const vb_sight *sight,
                             const vb_search_options *options, vb_error *error)
{
    VB_TRY(check_options(options, error));
    *out = (vb_question){
        .searcher = table->searcher,
        .queries = options->queries,
        .query_count = options->query_count,
        .k = options->k ? options->k : DEFAULT_K,
        .recall = options->recall > 0 ? options->recall : DEFAULT_RECALL,
        .max_distance = options->has_max_distance ? options->max_distance : INFINITY,
        .refuses_fallback = options->refuse_scan,
        .is_timed = options->explain,
        .run = &options->run,
    };
    VB_TRY(open_view(&out->view, arena, table, state, options, error));
    VB_TRY(vb_queries_check(out->queries, out->query_count, out->view, error));
    return open_scope(&out->scope, arena, out->view, sight, options, error);
}

static bool is_added_to_answers(const char *name, const vb_field *schema)
{
    return (strcmp(name, "_distance") == 0 || strcmp(name, "_query") == 0) &&
           !vb_field_child(schema, vb_bytes_of_text(name));
}

vb_status vb_question_columns(vb_field *out, vb_arena *arena, const vb_question *question,
                              vb_names selected, vb_error *error)
{
    const vb_field *schema = &question->view->key.schema->root;
    *out = question->view->plain_columns;
    if (selected.count == 0)
        return VB_OK;
    vb_name_list stored = {0};
    for (size_t i = 0; i < selected.count; i++) {
        if (!is_added_to_answers(selected.items[i], schema))
            VB_TRY_ALLOC(VB_PUSH(arena, &stored, selected.items[i]), error);
    }
    if (stored.count == 0)
        return vb_projection_of_ids(out, arena, schema, NULL, 0, error);
    return vb_projection_of_names(out, arena, schema, (vb_names){stored.items, stored.count},
                                  error);
}
