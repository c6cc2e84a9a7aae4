#include "api/question.h"
#include "api/report.h"
#include "vector/job.h"
#include "vector/recall.h"

enum {
    DEFAULT_QUERIES = 200,
    MAX_K = 10000,
};

static const double DEFAULT_THRESHOLD = 0.9;

typedef struct checker {
    vb_arena arena;
    vb_table *table;
    vb_table_state state;
    const vb_check_options *options;
    json_t *report;
} checker;

static double recall_of(const vb_recall_group *group)
{
    return group->neighbours ? (double)group->found / (double)group->neighbours : 1;
}

static vb_status find_group_column(const vb_field **out, const checker *self, vb_error *error)
{
    const vb_field *root = &self->state.schema->root;
    const char *name = self->options->group_by;
    *out = NULL;
    if (!name)
        return VB_OK;
    VB_TRY(vb_field_resolve(out, root, name, error));
    if (vb_kind_is_nested((*out)->kind) || vb_field_child(root, vb_bytes_of_text(name)) != *out)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "cannot group by \"%s\": it must be a top-level column of single values",
                       name);
    return VB_OK;
}

static vb_status mark_stale(checker *self, const vb_view *view, const vb_recall_report *measured,
                            vb_error *error)
{
    vb_index_edit edit = {.definition = view->definition};
    for (size_t i = 0; i < view->survey.segment_count; i++) {
        if (!measured->failures[i])
            continue;
        /* Not the group's name, which is a row's value, and this reason is given to any reader. */
        const vb_pair mark = {vb_segment_name(&view->survey.segments[i].entry),
                              vb_arena_format(&self->arena, "a check found its recall to be %d%%",
                                              (int)(100 * recall_of(measured->failures[i])))};
        VB_TRY_ALLOC(mark.value && VB_PUSH(&self->arena, &edit.stale_marks, mark), error);
    }
    if (edit.stale_marks.count == 0 || self->options->dry_run)
        return VB_OK;
    vb_commit_outcome outcome;
    vb_table_begin_write(self->table);
    vb_status status = vb_index_edit_commit(&outcome, self->table->iceberg, NULL, &edit, NULL,
                                            &self->options->run, error);
    vb_table_end_write(self->table);
    return status;
}

static json_t *report_group(const checker *self, const vb_question *question,
                            const vb_recall_group *group)
{
    const vb_view *view = question->view;
    return json_pack(
        "{ss ss so so so ss? so sf sb so}", "column", view->definition.field->name, "metric",
        vb_metric_name(view->definition.metric), "snapshot_id",
        vb_report_snapshot_id(view->key.snapshot ? view->key.snapshot->id : VB_NO_SNAPSHOT),
        "index_version", vb_report_count(view->survey.version ? view->survey.version : -1), "k",
        vb_report_count((int64_t)question->k), "group", group->name, "neighbours",
        vb_report_count(group->neighbours), "recall", recall_of(group), "passed",
        !group->has_failed, "marked_stale",
        vb_report_count(self->options->dry_run ? 0 : (int64_t)group->failed_segments));
}

static vb_status check_index(checker *self, const vb_vector_definition *index, vb_error *error)
{
    const vb_check_options *options = self->options;
    vb_search_options search = {.queries = options->queries,
                                .query_count = options->queries ? options->query_count : 0,
                                .dimension =
                                    options->queries ? options->dimension : index->dimension,
                                .k = options->k,
                                .column = index->field->name,
                                .recall = options->recall,
                                .run = options->run};
    vb_search_options exact = search;
    exact.exact = true;
    vb_recall_request request = {.threshold = options->fail_below > 0 ? options->fail_below
                                                                      : DEFAULT_THRESHOLD};
    VB_TRY(find_group_column(&request.group_by, self, error));
    VB_TRY(
        vb_question_of(&request.indexed, &self->arena, self->table, &self->state, &search, error));
    VB_TRY(vb_question_of(&request.exact, &self->arena, self->table, &self->state, &exact, error));
    if (!options->queries)
        request.indexed.query_count = options->query_count ? options->query_count : DEFAULT_QUERIES;

    vb_recall_report measured;
    VB_TRY(vb_recall_measure(&measured, &self->arena, &request, error));
    for (size_t i = 0; i < measured.groups.count; i++) {
        json_t *group = report_group(self, &request.indexed, &measured.groups.items[i]);
        VB_TRY_ALLOC(json_array_append_new(self->report, group) == 0, error);
    }
    return mark_stale(self, request.indexed.view, &measured, error);
}

static vb_status check_indexes(char **json, checker *self, vb_error *error)
{
    const vb_check_options *options = self->options;
    if (!(options->fail_below >= 0 && options->fail_below <= 1))
        return VB_FAIL(error, VB_INVALID_INPUT, "the threshold must be above 0 and at most 1");
    if (options->k > MAX_K)
        return VB_FAIL(error, VB_INVALID_INPUT, "a check takes a k of at most %d", MAX_K);
    self->report = vb_json_own(&self->arena, json_array());
    VB_TRY_ALLOC(self->report, error);

    const vb_schema *schema = self->state.schema;
    vb_vector_definitions indexes;
    VB_TRY(vb_vector_definitions_read(&indexes, &self->arena, &self->state.metadata->properties,
                                      schema, error));
    vb_vector_definition chosen;
    if (options->column || options->queries) {
        VB_TRY(vb_vector_definition_choose(&chosen, &indexes, schema, options->column, error));
        indexes = (vb_vector_definitions){&chosen, 1, 1};
    }
    vb_vector_definitions_keep_indexed(&indexes);
    if (indexes.count == 0)
        return VB_FAIL(error, VB_NOT_FOUND, "there is no index to check; create one first");
    for (size_t i = 0; i < indexes.count; i++)
        VB_TRY(check_index(self, &indexes.items[i], error));
    return vb_report_deliver(json, json_incref(self->report), error);
}

vb_status vb_table_check_index(char **json, vb_table *table, const vb_check_options *options,
                               vb_error *error)
{
    static const vb_check_options defaults;
    checker self = {.table = table, .options = options ? options : &defaults};
    VB_TRY(vb_table_refresh(table, error));
    VB_TRY(vb_table_pin(&self.state, table, NULL, error));
    vb_status status = check_indexes(json, &self, error);
    vb_arena_release(&self.arena);
    vb_metadata_release(self.state.metadata);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", vb_table_name(table));
}
