#include "iceberg/scan/scan.h"

#include <stdlib.h>

#include "iceberg/scan/file_reader.h"
#include "iceberg/scan/select.h"

typedef struct scan_stream {
    vb_stream stream;
    vb_arena arena;
    const vb_plan *plan;
    const vb_expr *filter;
    vb_field projection;
    int64_t rows_left;
    size_t next_file;

    vb_arena file_arena;
    vb_selection selection;
    vb_file_reader reader;
    vb_file_rows *rows; /* NULL between files */
} scan_stream;

static vb_status start_file(scan_stream *self, vb_error *error)
{
    const vb_planned_file *file = &self->plan->files[self->next_file];
    vb_arena *arena = &self->file_arena;
    vb_arena_reset(arena);
    VB_TRY(vb_select_and_open(&self->selection, &self->reader, arena, self->plan, file,
                              self->filter, error));
    if (self->selection.count)
        VB_TRY(vb_file_rows_open(&self->rows, arena, &self->reader, &self->projection,
                                 self->selection.bits, error));
    self->next_file++;
    return VB_OK;
}

static vb_status trim(scan_stream *self, vb_batch *batch, int64_t first_row, vb_error *error)
{
    vb_column rows = batch->rows;
    if (self->selection.bits)
        VB_TRY(vb_column_filter(&rows, &batch->arena, &batch->rows, self->selection.bits,
                                (size_t)first_row, error));
    batch->rows = rows;
    if ((int64_t)rows.length > self->rows_left)
        VB_TRY(
            vb_column_slice(&batch->rows, &batch->arena, &rows, 0, (size_t)self->rows_left, error));
    self->rows_left -= (int64_t)batch->rows.length;
    return VB_OK;
}

static vb_status next(vb_batch **out, vb_stream *stream, vb_error *error)
{
    scan_stream *self = (scan_stream *)stream;
    *out = NULL;
    while (self->rows_left > 0 && (self->rows || self->next_file < self->plan->file_count)) {
        if (!self->rows) {
            VB_TRY(start_file(self, error));
            continue;
        }
        vb_batch *batch;
        int64_t first_row;
        VB_TRY(vb_file_rows_next(&batch, &first_row, self->rows, error));
        if (batch)
            return vb_batch_deliver(out, batch, trim(self, batch, first_row, error));
        self->rows = NULL;
    }
    return VB_OK;
}

static void close_stream(vb_stream *stream)
{
    scan_stream *self = (scan_stream *)stream;
    vb_arena_release(&self->file_arena);
    vb_plan_release(self->plan);
    vb_arena_release(&self->arena);
    free(self);
}

vb_status vb_scan_open(vb_stream **out, const vb_scan_request *request, vb_error *error)
{
    scan_stream *self = malloc(sizeof *self);
    if (!self) {
        if (request->keep)
            vb_arena_release(request->keep);
        return VB_FAIL_MEMORY(error);
    }
    *self = (scan_stream){.stream = {&self->projection, next, close_stream, NULL},
                          .plan = vb_plan_retain(request->plan),
                          .filter = request->filter,
                          .rows_left = request->limited ? request->limit : INT64_MAX};
    if (request->keep)
        vb_arena_absorb(&self->arena, request->keep);
    return vb_stream_deliver(out, &self->stream,
                             vb_projection_of_names(&self->projection, &self->arena,
                                                    &self->plan->schema->root, request->columns,
                                                    error));
}
