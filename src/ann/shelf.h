/* Items of one size, in chunks that stay in memory while there is room and are spilled after. */
#ifndef VB_ANN_SHELF_H
#define VB_ANN_SHELF_H

#include "ann/algorithm.h"

/* Shared by the shelves of one build. */
typedef struct vb_storeroom {
    vb_ann_spill spill;
    uint64_t spilled; /* the file's size */
    uint64_t room;    /* bytes that chunks may still take in memory */
} vb_storeroom;

typedef struct vb_chunk {
    const uint8_t *items; /* NULL if spilled */
    uint64_t offset;
    vb_arena arena; /* of `items`, if they stay in memory */
} vb_chunk;

typedef struct vb_shelf {
    vb_storeroom *storeroom;
    vb_arena arena;
    size_t item_size;
    size_t chunk_items;
    uint64_t count;
    VB_LIST(vb_chunk) chunks;
    uint8_t *open; /* the last chunk, in memory until it is full */
    bool open_stays;
    uint64_t held; /* of the storeroom's room */
} vb_shelf;

/* Chunks hold a multiple of 32 items, in about `chunk_size` bytes. */
vb_shelf vb_shelf_from(vb_storeroom *storeroom, size_t item_size, size_t chunk_size);

/* The shelf is then empty and usable. */
void vb_shelf_release(vb_shelf *shelf);

vb_status vb_shelf_append(vb_shelf *shelf, const void *items, size_t count, vb_error *error);

/* A spilled chunk is read into `arena`. */
vb_status vb_shelf_read(vb_bytes *out, vb_arena *arena, const vb_shelf *shelf, size_t chunk,
                        vb_error *error);

/* Frees the memory or the disk of a chunk that will not be read again, for whatever is next to use.
 */
void vb_shelf_drop(vb_shelf *shelf, size_t chunk);

/* Copies one item. */
vb_status vb_shelf_get(void *out, const vb_shelf *shelf, uint64_t item, vb_error *error);

#endif
