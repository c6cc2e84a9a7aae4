#include "vector/recall.h"

#include <math.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/random.h"
#include "column/literal.h"
#include "vector/fetch.h"

enum {
    DRAWS_FOR_A_QUERY = 50, /* before giving up on a table whose rows mostly have no vector */
};

#define NO_ROW UINT64_MAX

typedef struct measurement {
    vb_arena *arena;
    const vb_recall_request *request;
    vb_question question;
    uint64_t *query_rows; /* or NULL, if the queries are not rows */
    VB_LIST(vb_neighbour) truths;
    VB_LIST(bool) was_found;
    const char **names; /* of each truth's group, or NULL if there are no groups */
} measurement;

/* By turns evenly from the rows and from the files, so that small, new files are measured too. */
static uint64_t draw_row(const vb_plan *plan, vb_random *random, bool by_file)
{
    size_t file = by_file ? vb_random_below(random, plan->file_count) : 0;
    int64_t row = (int64_t)vb_random_below(
        random, (uint64_t)(by_file ? plan->files[file].data->record_count : plan->row_count));
    for (; !by_file && row >= plan->files[file].data->record_count; file++)
        row -= plan->files[file].data->record_count;
    return row < plan->files[file].data->record_count ? vb_row_id(file, row) : NO_ROW;
}

static vb_status draw_queries(measurement *self, vb_arena *scratch, vb_error *error)
{
    const vb_view *view = self->question.view;
    size_t dimension = view->definition.dimension;
    size_t wanted = VB_MIN(self->question.query_count, (size_t)self->question.scope->rows);
    float *queries = vb_arena_alloc(self->arena, wanted, dimension * sizeof *queries);
    self->query_rows = vb_arena_alloc(self->arena, wanted, sizeof *self->query_rows);
    VB_TRY_ALLOC(queries && self->query_rows, error);
    vb_random random = {view->key.snapshot ? (uint64_t)view->key.snapshot->id : 0};
    size_t count = 0;
    for (size_t draw = 0; count < wanted && draw < wanted * DRAWS_FOR_A_QUERY; draw++) {
        uint64_t id = draw_row(view->plan, &random, draw % 4 == 3);
        int64_t row = vb_row_id_row(id);
        if (id == NO_ROW || !vb_scope_holds(self->question.scope, vb_row_id_file(id), row))
            continue;
        const vb_column_page *page;
        vb_arena_reset(scratch);
        VB_TRY(vb_file_page(&page, scratch, &view->files[vb_row_id_file(id)], NULL, VB_VECTORS, row,
                            error));
        const float *vector = vb_page_vector(page, row);
        if (!vector || !vb_vector_usable(view->definition.metric, vector, dimension))
            continue;
        memcpy(queries + count * dimension, vector, dimension * sizeof *vector);
        self->query_rows[count++] = id;
    }
    self->question.queries = queries;
    self->question.query_count = count;
    return VB_OK;
}

/* A row as near as the farthest that was returned is as good as found. */
static bool is_among(vb_neighbour truth, const vb_neighbour *found, size_t count, size_t wanted)
{
    if (count >= wanted && found[count - 1].distance <= truth.distance)
        return true;
    for (size_t i = 0; i < count; i++) {
        if (found[i].id == truth.id)
            return true;
    }
    return false;
}

static vb_status compare(measurement *self, vb_workspace *workspace, vb_error *error)
{
    VB_TRY_ALLOC(workspace, error);
    if (!self->question.queries)
        VB_TRY(draw_queries(self, &workspace->query, error));
    self->question.k += self->query_rows != NULL;
    vb_question exact = self->question;
    exact.view = self->request->exact.view;
    exact.scope = self->request->exact.scope;
    vb_answer truth;
    vb_answer answer;
    VB_TRY(vb_search(&truth, workspace, &exact, error));
    VB_TRY(vb_search(&answer, workspace, &self->question, error));

    for (size_t query = 0; query < exact.query_count; query++) {
        size_t count = truth.nearest.counts[query];
        for (size_t i = 0; i < count; i++) {
            vb_neighbour row = truth.nearest.neighbours[query * truth.nearest.k + i];
            if (self->query_rows && row.id == self->query_rows[query])
                continue;
            bool is_found = is_among(row, answer.nearest.neighbours + query * answer.nearest.k,
                                     answer.nearest.counts[query], count);
            VB_TRY_ALLOC(VB_PUSH(self->arena, &self->truths, row), error);
            VB_TRY_ALLOC(VB_PUSH(self->arena, &self->was_found, is_found), error);
        }
    }
    return VB_OK;
}

static vb_status name_groups(measurement *self, vb_error *error)
{
    const vb_view *view = self->question.view;
    const vb_field *field = self->request->group_by;
    vb_column values;
    if (field)
        VB_TRY(vb_fetch_column(&values, self->arena, view, field, self->truths.items,
                               self->truths.count, error));
    self->names = VB_NEW_ARRAY(self->arena, const char *, self->truths.count);
    vb_buffer *name = vb_buffer_new(self->arena);
    VB_TRY_ALLOC(self->names && name, error);
    for (size_t i = 0; i < self->truths.count; i++) {
        const vb_planned_file *file = &view->plan->files[vb_row_id_file(self->truths.items[i].id)];
        name->size = 0;
        if (!field) {
            vb_partition_write_path(name, file->spec, file->data->partition);
        } else {
            vb_buffer_format(name, "%s=%s", field->name,
                             vb_column_is_null(&values, i) ? "null" : "");
            if (!vb_column_is_null(&values, i))
                vb_literal_write(name, field, vb_column_value(&values, i));
        }
        VB_TRY(vb_buffer_check(name, error));
        self->names[i] = vb_arena_text(self->arena, vb_buffer_view(name));
        VB_TRY_ALLOC(self->names[i], error);
    }
    return VB_OK;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const vb_recall_group *)left)->name, ((const vb_recall_group *)right)->name);
}

/* The group of a truth, or NULL if it is in none, as in a table without partitions. */
static vb_recall_group *group_of(const vb_recall_report *report, const char *name)
{
    return bsearch(&(vb_recall_group){.name = name}, report->groups.items + 1,
                   report->groups.count - 1, sizeof(vb_recall_group), by_name);
}

static vb_status count_groups(vb_recall_report *out, const measurement *self, vb_error *error)
{
    vb_map seen = {0};
    VB_TRY_ALLOC(VB_PUSH(self->arena, &out->groups, (vb_recall_group){0}), error);
    for (size_t i = 0; i < self->truths.count; i++) {
        vb_map_entry *entry =
            vb_map_entry_for(&seen, self->arena, vb_bytes_of_text(self->names[i]));
        VB_TRY_ALLOC(entry, error);
        if (entry->number++ == 0 && *self->names[i])
            VB_TRY_ALLOC(
                VB_PUSH(self->arena, &out->groups, (vb_recall_group){.name = self->names[i]}),
                error);
    }
    qsort(out->groups.items + 1, out->groups.count - 1, sizeof(vb_recall_group), by_name);
    for (size_t i = 0; i < self->truths.count; i++) {
        vb_recall_group *groups[] = {out->groups.items, group_of(out, self->names[i])};
        for (size_t j = 0; j < VB_COUNT(groups) && groups[j]; j++) {
            groups[j]->neighbours++;
            groups[j]->found += self->was_found.items[i];
        }
    }
    return VB_OK;
}

/* Among many small groups some would fall short by chance, so they get three standard errors. */
static bool has_failed(const vb_recall_group *group, double threshold)
{
    double expected = threshold * (double)group->neighbours;
    double slack = group->name ? 3 * sqrt(expected * (1 - threshold)) : 0;
    return (double)group->found + slack < expected;
}

static vb_status judge(vb_recall_report *out, const measurement *self, vb_error *error)
{
    const vb_survey *survey = &self->question.view->survey;
    out->failures = VB_NEW_ARRAY(self->arena, const vb_recall_group *, survey->segment_count);
    VB_TRY_ALLOC(out->failures, error);
    for (size_t i = 0; i < out->groups.count; i++)
        out->groups.items[i].has_failed =
            has_failed(&out->groups.items[i], self->request->threshold);
    for (size_t i = 0; i < self->truths.count; i++) {
        const vb_surveyed_segment *segment =
            survey->files[vb_row_id_file(self->truths.items[i].id)].segment;
        vb_recall_group *group = group_of(out, self->names[i]);
        group = group && group->has_failed ? group : out->groups.items;
        if (self->was_found.items[i] || !segment || !group->has_failed ||
            out->failures[segment - survey->segments])
            continue;
        out->failures[segment - survey->segments] = group;
        group->failed_segments++;
    }
    return VB_OK;
}

vb_status vb_recall_measure(vb_recall_report *out, vb_arena *arena,
                            const vb_recall_request *request, vb_error *error)
{
    *out = (vb_recall_report){0};
    measurement self = {.arena = arena, .request = request, .question = request->indexed};
    vb_workspace *workspace = vb_workspace_take(self.question.searcher);
    vb_status status = compare(&self, workspace, error);
    vb_workspace_give_back(self.question.searcher, workspace);
    VB_TRY(status);
    VB_TRY(name_groups(&self, error));
    VB_TRY(count_groups(out, &self, error));
    return judge(out, &self, error);
}
