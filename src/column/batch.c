#include "column/batch.h"

#include <stdlib.h>

vb_batch *vb_batch_new(void)
{
    vb_batch *batch = calloc(1, sizeof *batch);
    if (batch)
        atomic_init(&batch->references, 1);
    return batch;
}

vb_batch *vb_batch_retain(vb_batch *batch)
{
    atomic_fetch_add_explicit(&batch->references, 1, memory_order_relaxed);
    return batch;
}

void vb_batch_release(vb_batch *batch)
{
    if (!batch || atomic_fetch_sub_explicit(&batch->references, 1, memory_order_acq_rel) != 1)
        return;
    vb_arena_release(&batch->arena);
    free(batch);
}

static void release_held_batch(void *batch)
{
    vb_batch_release(batch);
}

bool vb_batch_give(vb_arena *arena, vb_batch *batch)
{
    return vb_arena_defer(arena, release_held_batch, batch);
}

vb_status vb_batch_deliver(vb_batch **out, vb_batch *batch, vb_status status)
{
    if (status != VB_OK)
        vb_batch_release(batch);
    *out = status == VB_OK ? batch : NULL;
    return status;
}

void vb_stream_close(vb_stream *stream)
{
    if (stream)
        stream->close(stream);
}

static void close_held_stream(void *stream)
{
    vb_stream_close(stream);
}

bool vb_stream_give(vb_arena *arena, vb_stream *stream)
{
    return vb_arena_defer(arena, close_held_stream, stream);
}

vb_status vb_stream_deliver(vb_stream **out, vb_stream *stream, vb_status status)
{
    if (status != VB_OK)
        vb_stream_close(stream);
    *out = status == VB_OK ? stream : NULL;
    return status;
}

typedef struct batch_stream {
    vb_stream stream;
    size_t given;
    size_t count;
    vb_batch *batches[];
} batch_stream;

static vb_status next_batch(vb_batch **out, vb_stream *stream, vb_error *error)
{
    (void)error;
    batch_stream *self = (batch_stream *)stream;
    *out = self->given < self->count ? self->batches[self->given++] : NULL;
    return VB_OK;
}

static void close_batches(vb_stream *stream)
{
    batch_stream *self = (batch_stream *)stream;
    for (size_t i = self->given; i < self->count; i++)
        vb_batch_release(self->batches[i]);
    free(self);
}

vb_status vb_stream_of_batches(vb_stream **out, const vb_field *schema, vb_batch *const *batches,
                               size_t count, vb_error *error)
{
    batch_stream *self = calloc(1, sizeof *self + count * sizeof(vb_batch *));
    VB_TRY_ALLOC(self, error);
    self->stream = (vb_stream){.schema = schema, .next = next_batch, .close = close_batches};
    self->count = count;
    for (size_t i = 0; i < count; i++)
        self->batches[i] = vb_batch_retain(batches[i]);
    *out = &self->stream;
    return VB_OK;
}
