/* A place for batches that are made in bulk and may be kept for long. Fresh memory costs a fault
 * for every page, which takes longer than decoding the rows that fill it. So batches are decoded in
 * memory that is reused at once, and then moved to huge pages, which a few batches share. */
#ifndef VB_COLUMN_DEPOT_H
#define VB_COLUMN_DEPOT_H

#include "base/shared.h"
#include "column/batch.h"

/* For one thread at a time. All zero is one that moves nothing. */
typedef struct vb_depot {
    vb_shared *slab; /* the latest, which lasts as long as any batch in it */
    uint8_t *next;
    size_t left;
    size_t offered;     /* bytes, so far */
    size_t most_spares; /* slabs that the process may keep once their batches are gone */
} vb_depot;

/* One of as many as there are `threads`. With the slabs that are kept afterwards, they waste at
 * most half of `memory_limit`; if that is too little, they move nothing. */
vb_depot vb_depot_within(uint64_t memory_limit, size_t threads);

/* Its batches stay valid. */
void vb_depot_release(vb_depot *depot);

/* Replaces `*batch` with an equal one, unless there are too few rows for that to pay. Releases it
 * on failure. */
vb_status vb_depot_move(vb_batch **batch, vb_depot *depot, vb_error *error);

#endif
