#include <stdlib.h>

#include "api/hits.h"
#include "api/question.h"
#include "api/report.h"
#include "column/arrow.h"
#include "vector/fetch.h"
#include "vector/join.h"

typedef struct join_stream {
    vb_stream stream;
    vb_arena arena;
    vb_run run;
    vb_join_request request;
    vb_join *join;
    vb_field schema;
    size_t left_columns;
    bool is_end;
} join_stream;

static vb_status fill_batch(vb_batch *batch, join_stream *self, vb_error *error)
{
    vb_pairs_found pairs;
    VB_TRY(vb_join_next(&pairs, &batch->arena, self->join, error));
    self->is_end = pairs.is_end;
    size_t count = pairs.left.count;
    size_t last = self->schema.child_count - 1;
    vb_column *columns = VB_NEW_ARRAY(&batch->arena, vb_column, last + 1);
    float *distances = VB_NEW_ARRAY(&batch->arena, float, count);
    VB_TRY_ALLOC(columns && distances, error);
    for (size_t i = 0; i < last; i++) {
        bool is_left = i < self->left_columns;
        VB_TRY(vb_fetch_column(&columns[i], &batch->arena,
                               is_left ? self->request.left_view : self->request.right.view,
                               &self->schema.children[i],
                               is_left ? pairs.left.items : pairs.right.items, count, error));
    }
    for (size_t i = 0; i < count; i++)
        distances[i] = pairs.right.items[i].distance;
    columns[last] = (vb_column){&self->schema.children[last], count, .values = distances};
    batch->rows = (vb_column){&self->schema, count, .children = columns};
    return VB_OK;
}

static vb_status next_pairs(vb_batch **out, vb_stream *stream, vb_error *error)
{
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    VB_TRY(vb_batch_deliver(out, batch, fill_batch(batch, (join_stream *)stream, error)));
    if (((join_stream *)stream)->is_end) {
        vb_batch_release(batch);
        *out = NULL;
    }
    return VB_OK;
}

static void close_pairs(vb_stream *stream)
{
    vb_arena_release(&((join_stream *)stream)->arena);
    free(stream);
}

static vb_status open_side(vb_question *out, vb_field *columns, join_stream *self, vb_table *table,
                           const vb_table_state *state, const vb_join_side *side,
                           vb_search_options options, vb_error *error)
{
    const vb_plan *plan;
    vb_vector_definition column;
    VB_TRY(vb_table_plan_in(&plan, &self->arena, table, state, &self->run, error));
    VB_TRY(vb_vector_column_find(&column, &self->arena, plan, side->column, error));
    options.column = side->column;
    options.dimension = column.dimension;
    options.filter = side->filter;
    options.run = self->run;
    VB_TRY(vb_question_of(out, &self->arena, table, state, &options, error));
    out->run = &self->run;
    return vb_question_columns(columns, &self->arena, out, side->selected_fields, error);
}

static vb_status add_columns(join_stream *self, const char *prefix, const vb_field *columns,
                             vb_error *error)
{
    for (size_t i = 0; i < columns->child_count; i++) {
        vb_field *field = &self->schema.children[self->schema.child_count++];
        *field = columns->children[i];
        field->name = vb_arena_format(&self->arena, "%s%s", prefix, field->name);
        VB_TRY_ALLOC(field->name, error);
    }
    return VB_OK;
}

static vb_status name_columns(join_stream *self, const vb_field *left, const vb_field *right,
                              vb_error *error)
{
    self->left_columns = left->child_count;
    self->schema = *left;
    self->schema.child_count = 0;
    self->schema.children =
        VB_NEW_ARRAY(&self->arena, vb_field, left->child_count + right->child_count + 1);
    VB_TRY_ALLOC(self->schema.children, error);
    VB_TRY(add_columns(self, "left_", left, error));
    VB_TRY(add_columns(self, "right_", right, error));
    self->schema.children[self->schema.child_count++] = vb_distance_field;
    return VB_OK;
}

static vb_join_side right_side_of(const vb_join_options *options)
{
    vb_join_side right = options->right;
    if (options->other)
        return right;
    right.column = right.column ? right.column : options->left.column;
    right.filter = right.filter.text ? right.filter : options->left.filter;
    right.selected_fields =
        right.selected_fields.count ? right.selected_fields : options->left.selected_fields;
    return right;
}

static vb_status open_join(join_stream *self, vb_table *table, const vb_join_options *options,
                           vb_error *error)
{
    vb_table *other = options->other ? options->other : table;
    const vb_join_side right = right_side_of(options);
    vb_table_state left_state;
    VB_TRY_ALLOC(vb_table_hold(&self->arena, table) && vb_table_hold(&self->arena, other), error);
    VB_TRY(vb_table_pin_in(&left_state, &self->arena, table, &options->left.at, error));
    vb_table_state right_state = left_state;
    if (options->other || right.at.snapshot_id || right.at.ref || right.at.as_of)
        VB_TRY(vb_table_pin_in(&right_state, &self->arena, other, &right.at, error));

    bool wants_all = options->has_max_distance && options->k == 0;
    const vb_search_options search = {.k = wants_all ? SIZE_MAX : VB_MIN(options->k, INT32_MAX),
                                      .metric = options->metric,
                                      .recall = options->recall,
                                      .exact = options->exact,
                                      .refuse_scan = options->refuse_scan,
                                      .has_max_distance = options->has_max_distance,
                                      .max_distance = options->max_distance};
    vb_join_request *request = &self->request;
    vb_question left;
    vb_field left_columns;
    vb_field right_columns;
    VB_TRY_AT(open_side(&request->right, &right_columns, self, other, &right_state, &right, search,
                        error),
              error, "%s", vb_table_name(other));
    VB_TRY_AT(open_side(&left, &left_columns, self, table, &left_state, &options->left,
                        (vb_search_options){.exact = true}, error),
              error, "%s", vb_table_name(table));
    const vb_vector_definition *from = &left.view->definition;
    const vb_vector_definition *to = &request->right.view->definition;
    if (from->dimension != to->dimension)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" of %s has %zu values, but \"%s\" of %s has %zu", from->field->name,
                       vb_table_name(table), from->dimension, to->field->name, vb_table_name(other),
                       to->dimension);

    request->part = options->part;
    request->part_count = VB_MAX(options->part_count, 1U);
    if (request->part >= request->part_count)
        return VB_FAIL(error, VB_INVALID_INPUT, "there is no part %zu of %zu", request->part,
                       request->part_count);
    request->left_view = left.view;
    request->left_scope = left.scope;
    request->is_same_table = !options->other && left_state.snapshot == right_state.snapshot;
    request->gives_pairs_once = request->is_same_table && wants_all &&
                                from->field->id == to->field->id &&
                                vb_bytes_equal(left.scope->key, request->right.scope->key);
    self->join = vb_join_new(&self->arena, request);
    VB_TRY_ALLOC(self->join, error);
    return name_columns(self, &left_columns, &right_columns, error);
}

/* A search with no queries plans its route, and refuses it as any would. */
static vb_status report_route(char **report, join_stream *self, vb_workspace *workspace,
                              vb_error *error)
{
    VB_TRY_ALLOC(workspace, error);
    vb_question question = self->request.right;
    question.k = question.k == SIZE_MAX ? 1 : question.k;
    vb_answer answer;
    vb_hits_info info;
    VB_TRY(vb_search(&answer, workspace, &question, error));
    VB_TRY(vb_hits_info_of(&info, &workspace->call, question.view, &answer.route, error));
    if (!report)
        return VB_OK;
    const vb_snapshot *left = self->request.left_view->key.snapshot;
    return vb_report_deliver(
        report,
        json_pack("{so so so ss so}", "snapshot_id",
                  vb_report_snapshot_id(left ? left->id : VB_NO_SNAPSHOT), "right_snapshot_id",
                  vb_report_snapshot_id(info.snapshot_id ? info.snapshot_id : VB_NO_SNAPSHOT),
                  "index_version", vb_report_count(info.index_version ? info.index_version : -1),
                  "mode", info.mode, "reasons",
                  vb_json_texts(info.reasons.items, info.reasons.count)),
        error);
}

vb_status vb_table_join(struct ArrowArrayStream *out, char **report, vb_table *table,
                        const vb_join_options *options, vb_error *error)
{
    static const vb_join_options defaults;
    options = options ? options : &defaults;
    join_stream *self = calloc(1, sizeof *self);
    VB_TRY_ALLOC(self, error);
    self->stream = (vb_stream){.schema = &self->schema, .next = next_pairs, .close = close_pairs};
    self->run = options->run;
    vb_status status = open_join(self, table, options, error);
    if (status == VB_OK) {
        vb_workspace *workspace = vb_workspace_take(table->searcher);
        status = report_route(report, self, workspace, error);
        vb_workspace_give_back(table->searcher, workspace);
    }
    vb_stream *stream;
    VB_TRY(vb_stream_deliver(&stream, &self->stream, status));
    status = vb_arrow_export_stream(out, stream, error);
    if (status != VB_OK && report) {
        vb_free(*report);
        *report = NULL;
    }
    return status;
}
