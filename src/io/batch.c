#include "io/batch.h"

#include <stdlib.h>

typedef struct batch_output {
    vb_output base;
    vb_output *stored;
} batch_output;

static vb_status batch_create(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    vb_io_batch *batch = (vb_io_batch *)io;
    vb_output *stored;
    VB_TRY(vb_io_create(&stored, batch->store, path, error));
    batch_output *output = malloc(sizeof *output);
    if (!output) {
        vb_output_discard(stored);
        return VB_FAIL_MEMORY(error);
    }
    *output = (batch_output){.base = {.io = io, .path = stored->path}, .stored = stored};
    *out = &output->base;
    return VB_OK;
}

static vb_status batch_write(vb_output *output, vb_bytes bytes, vb_error *error)
{
    return vb_output_write(((batch_output *)output)->stored, bytes, error);
}

static void batch_discard(vb_output *output)
{
    vb_output_discard(((batch_output *)output)->stored);
    free(output);
}

static vb_status batch_finish(vb_output *output, vb_error *error)
{
    vb_io_batch *batch = (vb_io_batch *)output->io;
    vb_output *stored = ((batch_output *)output)->stored;
    bool fits =
        batch->count < VB_IO_BATCH_SIZE && (!batch->count || batch->waiting[0]->io == stored->io);
    if (!fits && vb_io_batch_sync(batch, error) != VB_OK) {
        batch_discard(output);
        return vb_failure(error);
    }
    batch->waiting[batch->count++] = stored;
    free(output);
    return VB_OK;
}

void vb_io_batch_init(vb_io_batch *batch, vb_io *store)
{
    *batch = (vb_io_batch){
        .io = {.create = batch_create,
               .write = batch_write,
               .finish = batch_finish,
               .discard = batch_discard},
        .store = store,
    };
}

vb_status vb_io_batch_sync(vb_io_batch *batch, vb_error *error)
{
    size_t count = batch->count;
    if (count && batch->waiting[0]->io->finish_many) {
        batch->count = 0;
        return batch->waiting[0]->io->finish_many(batch->waiting, count, error);
    }
    while (batch->count)
        VB_TRY(vb_output_finish(batch->waiting[--batch->count], error));
    return VB_OK;
}

void vb_io_batch_discard(vb_io_batch *batch)
{
    while (batch->count)
        vb_output_discard(batch->waiting[--batch->count]);
}
