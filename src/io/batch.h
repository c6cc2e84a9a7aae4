/* Files that need not be durable one by one, only all of them by some moment. A disk then writes
 * them side by side and syncs their folder once. */
#ifndef VB_IO_BATCH_H
#define VB_IO_BATCH_H

#include "io/io.h"

enum {
    VB_IO_BATCH_SIZE = 8, /* a full batch is synced before it takes another file */
};

/* For one thread at a time. It must not move. */
typedef struct vb_io_batch {
    /* Only for creating files. One that is finished through it may be neither durable nor readable
     * until vb_io_batch_sync has succeeded. */
    vb_io io;
    vb_io *store;
    vb_output *waiting[VB_IO_BATCH_SIZE];
    size_t count;
} vb_io_batch;

void vb_io_batch_init(vb_io_batch *batch, vb_io *store);

/* After a failure, the caller removes the files, as some may exist. */
vb_status vb_io_batch_sync(vb_io_batch *batch, vb_error *error);

/* Removes the files that have not been synced. */
void vb_io_batch_discard(vb_io_batch *batch);

#endif
