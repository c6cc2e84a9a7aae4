#include "column/mapped_stream.h"

#include <stdlib.h>

typedef struct mapped_stream {
    vb_stream stream;
    vb_stream *source;
    vb_map_fn map;
    void *context;
} mapped_stream;

static vb_status next_mapped(vb_batch **out, vb_stream *stream, vb_error *error)
{
    const mapped_stream *self = (const mapped_stream *)stream;
    vb_batch *batch = NULL;
    *out = NULL;
    VB_TRY(self->source->next(&batch, self->source, error));
    if (!batch)
        return VB_OK;
    return vb_batch_deliver(out, batch, self->map(self->context, batch, self->source, error));
}

static void locate_mapped(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const vb_stream *source = ((const mapped_stream *)stream)->source;
    source->locate(out, size, source, row);
}

static void close_mapped(vb_stream *stream)
{
    vb_stream_close(((mapped_stream *)stream)->source);
    free(stream);
}

vb_status vb_stream_map(vb_stream **out, vb_stream *source, const vb_field *schema, vb_map_fn map,
                        void *context, vb_error *error)
{
    mapped_stream *self = malloc(sizeof *self);
    if (!self) {
        vb_stream_close(source);
        return VB_FAIL_MEMORY(error);
    }
    *self = (mapped_stream){
        {schema, next_mapped, close_mapped, source->locate ? locate_mapped : NULL},
        source,
        map,
        context,
    };
    *out = &self->stream;
    return VB_OK;
}
