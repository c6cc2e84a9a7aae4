#include <stdlib.h>

#include "column/arrow_layout.h"

enum {
    MAX_BATCH_ROWS = 1 << 16,
    MAX_BATCH_BYTES = 32 << 20,
};

typedef struct imported_stream {
    vb_stream stream;
    vb_arena arena;
    struct ArrowArrayStream source;
    vb_field schema;
    vb_arrow_layout layout;
    vb_batch *holder;   /* keeps the producer's latest array while batches borrow from it */
    vb_arrow_rows rest; /* of that array */
} imported_stream;

static vb_status check_source(imported_stream *self, int code, vb_error *error)
{
    return code == 0 ? VB_OK : vb_arrow_stream_error(&self->source, code, error);
}

static void release_array(void *resource)
{
    struct ArrowArray *array = resource;
    if (array->release)
        array->release(array);
}

/* Leaves no rows in `rest` only at the end of the source. */
static vb_status fetch_array(imported_stream *self, vb_error *error)
{
    while (self->rest.count == 0) {
        vb_batch_release(self->holder);
        self->holder = vb_batch_new();
        VB_TRY_ALLOC(self->holder, error);
        struct ArrowArray *array = VB_NEW(&self->holder->arena, struct ArrowArray);
        VB_TRY_ALLOC(array && vb_arena_defer(&self->holder->arena, release_array, array), error);
        VB_TRY(check_source(self, self->source.get_next(&self->source, array), error));
        if (!array->release)
            break;
        VB_TRY(vb_arrow_check_array(&self->layout, array, error));
        self->rest = (vb_arrow_rows){&self->layout, array, 0, (size_t)array->length};
    }
    return VB_OK;
}

static vb_status cut_batch(vb_batch *batch, imported_stream *self, vb_error *error)
{
    vb_arrow_rows rows = self->rest;
    rows.count = VB_MIN(rows.count, MAX_BATCH_ROWS);
    while (rows.count > 1 && vb_arrow_byte_size(rows) > MAX_BATCH_BYTES)
        rows.count /= 2;
    self->rest.first += rows.count;
    self->rest.count -= rows.count;
    VB_TRY_ALLOC(vb_batch_give(&batch->arena, vb_batch_retain(self->holder)), error);
    return vb_arrow_import_rows(&batch->rows, &batch->arena, rows, error);
}

static vb_status next_imported(vb_batch **out, vb_stream *stream, vb_error *error)
{
    imported_stream *self = (imported_stream *)stream;
    *out = NULL;
    VB_TRY(fetch_array(self, error));
    if (self->rest.count == 0)
        return VB_OK;
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch, error);
    return vb_batch_deliver(out, batch, cut_batch(batch, self, error));
}

static void close_imported(vb_stream *stream)
{
    imported_stream *self = (imported_stream *)stream;
    vb_batch_release(self->holder);
    self->source.release(&self->source);
    vb_arena_release(&self->arena);
    free(self);
}

static vb_status read_schema(imported_stream *self, vb_error *error)
{
    struct ArrowSchema schema = {0};
    VB_TRY(check_source(self, self->source.get_schema(&self->source, &schema), error));
    vb_status status =
        vb_arrow_import_layout(&self->layout, &self->schema, &self->arena, &schema, error);
    if (schema.release)
        schema.release(&schema);
    return status;
}

vb_status vb_arrow_import_stream(vb_stream **out, struct ArrowArrayStream *stream, vb_error *error)
{
    if (!stream || !stream->release)
        return VB_FAIL(error, VB_INVALID_INPUT, "the Arrow stream was already read or released");
    *out = vb_arrow_unwrap_stream(stream);
    if (*out)
        return VB_OK;
    imported_stream *self = calloc(1, sizeof *self);
    if (!self) {
        stream->release(stream);
        return VB_FAIL_MEMORY(error);
    }
    self->stream = (vb_stream){&self->schema, next_imported, close_imported, NULL};
    self->source = *stream;
    stream->release = NULL;
    return vb_stream_deliver(out, &self->stream, read_schema(self, error));
}
