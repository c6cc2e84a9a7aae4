/* A place for batches that are made in bulk and may be kept for long. Fresh memory costs a fault
 * for every page, which takes longer than decoding the rows that fill it. So batches are decoded in
 * memory that is reused at once, and then moved to huge pages, which a few batches share. */
#ifndef VB_COLUMN_DEPOT_H
#define VB_COLUMN_DEPOT_H

#include "base/shared.h"
#include "column/batch.h"

/* All zero is empty. For one thread at a time. */
typedef struct vb_depot {
    vb_shared *slab; /* the latest, which lasts as long as any batch in it */
    uint8_t *next;
    size_t left;
    size_t offered; /* bytes, so far */
} vb_depot;

/* Its batches stay valid. */
void vb_depot_release(vb_depot *depot);

/* Replaces `*batch` with an equal one, unless there are too few rows for that to pay. Releases it
 * on failure. */
vb_status vb_depot_move(vb_batch **batch, vb_depot *depot, vb_error *error);

#endif
