#include "api/hits.h"

#include <stdlib.h>

#include "column/arrow.h"
#include "vector/fetch.h"

static const vb_field query_field = {
    .name = "_query", .id = VB_NO_FIELD_ID, .required = true, .kind = VB_KIND_INT};
const vb_field vb_distance_field = {
    .name = "_distance", .id = VB_NO_FIELD_ID, .required = true, .kind = VB_KIND_FLOAT};

static vb_column *add_column(vb_hits *hits, const vb_field *field)
{
    size_t position = hits->schema.child_count++;
    hits->schema.children[position] = *field;
    vb_column *column = &hits->batch->rows.children[position];
    *column = (vb_column){&hits->schema.children[position], .length = hits->batch->rows.length};
    return column;
}

/* A table that was made from hits has columns of these names, which the new ones replace. */
static bool is_replaced(const vb_field *field, bool numbers_queries)
{
    return field->name[0] == '_' &&
           (strcmp(field->name, vb_distance_field.name) == 0 ||
            (numbers_queries && strcmp(field->name, query_field.name) == 0));
}

static vb_status fill_rows(vb_hits *hits, const vb_question *question, vb_nearest *nearest,
                           const vb_field *columns, bool numbers_queries, vb_error *error)
{
    vb_arena *arena = &hits->batch->arena;
    size_t count = 0;
    for (size_t query = 0; query < question->query_count; query++)
        count += nearest->counts[query];
    hits->schema = *columns;
    hits->schema.children = vb_arena_alloc(arena, columns->child_count + 2, sizeof(vb_field));
    hits->schema.child_count = 0;
    hits->batch->rows = (vb_column){&hits->schema, .length = count};
    hits->batch->rows.children = vb_arena_alloc(arena, columns->child_count + 2, sizeof(vb_column));
    float *distances = vb_arena_alloc(arena, count, sizeof *distances);
    int32_t *queries = vb_arena_alloc(arena, count, sizeof *queries);
    VB_TRY_ALLOC(hits->schema.children && hits->batch->rows.children && distances && queries,
                 error);

    for (size_t query = 0, row = 0; query < question->query_count; query++) {
        for (size_t i = 0; i < nearest->counts[query]; i++, row++) {
            nearest->neighbours[row] = nearest->neighbours[query * nearest->k + i];
            distances[row] = nearest->neighbours[row].distance;
            queries[row] = (int32_t)query;
        }
    }
    VB_TRY(vb_fetch_ahead(question->view, columns, nearest->neighbours, count, error));
    if (numbers_queries)
        add_column(hits, &query_field)->values = queries;
    for (size_t i = 0; i < columns->child_count; i++) {
        if (is_replaced(&columns->children[i], numbers_queries))
            continue;
        vb_field field = columns->children[i];
        if (field.kind == VB_KIND_STRUCT)
            VB_TRY(vb_field_copy(&field, arena, &columns->children[i], error));
        vb_column *column = add_column(hits, &field);
        VB_TRY(vb_fetch_column(column, arena, question->view, column->field, nearest->neighbours,
                               count, error));
    }
    add_column(hits, &vb_distance_field)->values = distances;
    return VB_OK;
}

vb_status vb_hits_info_of(vb_hits_info *out, vb_arena *arena, const vb_view *view,
                          const vb_route *route, vb_error *error)
{
    vb_reasons reasons;
    VB_TRY(vb_reasons_of(&reasons, arena, &route->scans, error));
    const char *with_scans = route->probes.count ? "mixed" : "scan";
    *out = (vb_hits_info){
        .snapshot_id = view->key.snapshot ? view->key.snapshot->id : 0,
        .index_version = route->has_index ? view->survey.version : 0,
        .mode = route->has_index && !route->scans.count ? "index" : with_scans,
        .reasons = {reasons.items, reasons.count},
    };
    return VB_OK;
}

static vb_status fill_hits(vb_hits **out, vb_batch *batch, const vb_question *question,
                           vb_answer *answer, const vb_field *columns, bool numbers_queries,
                           vb_error *error)
{
    vb_hits *hits = VB_NEW(&batch->arena, vb_hits);
    /* The fields of the hits borrow their names and types from the metadata. */
    VB_TRY_ALLOC(hits && vb_metadata_hold(&batch->arena, question->view->key.metadata), error);
    hits->batch = batch;
    VB_TRY(fill_rows(hits, question, &answer->nearest, columns, numbers_queries, error));
    VB_TRY(vb_hits_info_of(&hits->info, &batch->arena, question->view, &answer->route, error));
    hits->info.row_count = batch->rows.length;
    *out = hits;
    return VB_OK;
}

vb_status vb_hits_new(vb_hits **out, const vb_question *question, vb_answer *answer,
                      const vb_field *columns, bool numbers_queries, vb_error *error)
{
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    vb_status status = fill_hits(out, batch, question, answer, columns, numbers_queries, error);
    if (status != VB_OK)
        vb_batch_release(batch);
    return status;
}

void vb_hits_release(vb_hits *hits)
{
    if (hits)
        vb_batch_release(hits->batch);
}

const vb_hits_info *vb_hits_describe(const vb_hits *hits)
{
    return &hits->info;
}

/* It holds the batch to the end, as that holds its schema. */
typedef struct hits_stream {
    vb_stream stream;
    vb_batch *batch;
    bool is_given;
} hits_stream;

static vb_status next_hits(vb_batch **out, vb_stream *stream, vb_error *error)
{
    (void)error;
    hits_stream *self = (hits_stream *)stream;
    *out = self->is_given ? NULL : vb_batch_retain(self->batch);
    self->is_given = true;
    return VB_OK;
}

static void close_hits(vb_stream *stream)
{
    vb_batch_release(((hits_stream *)stream)->batch);
    free(stream);
}

vb_status vb_hits_stream(vb_stream **out, const vb_hits *hits, vb_error *error)
{
    hits_stream *self = malloc(sizeof *self);
    VB_TRY_ALLOC(self, error);
    *self = (hits_stream){{&hits->schema, next_hits, close_hits, NULL},
                          .batch = vb_batch_retain(hits->batch)};
    *out = &self->stream;
    return VB_OK;
}

vb_status vb_hits_export(struct ArrowArrayStream *out, const vb_hits *hits, vb_error *error)
{
    vb_stream *rows;
    VB_TRY(vb_hits_stream(&rows, hits, error));
    return vb_arrow_export_stream(out, rows, error);
}

vb_status vb_hits_numbers(vb_numbers *out, const vb_hits *hits, const char *column, vb_error *error)
{
    static const char formats[VB_KIND_UNSUPPORTED + 1] = {
        [VB_KIND_INT] = 'i', [VB_KIND_LONG] = 'l', [VB_KIND_FLOAT] = 'f', [VB_KIND_DOUBLE] = 'g'};
    const vb_field *field = vb_field_child(&hits->schema, vb_bytes_of_text(column));
    if (!field)
        return VB_FAIL(error, VB_INVALID_INPUT, "the hits have no column \"%s\"", column);
    const vb_column *values = &hits->batch->rows.children[field - hits->schema.children];
    if (!formats[field->kind] || values->null_count)
        return VB_FAIL(error, VB_UNSUPPORTED, "\"%s\" holds more than plain numbers", column);
    *out = (vb_numbers){values->values, formats[field->kind]};
    return VB_OK;
}
