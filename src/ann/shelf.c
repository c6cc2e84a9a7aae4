#include "ann/shelf.h"

#include "ann/layout.h"
#include "ann/slab.h"

vb_shelf vb_shelf_from(vb_storeroom *storeroom, size_t item_size, size_t chunk_size)
{
    size_t pages = VB_MAX(chunk_size / item_size / VB_PAGE_RECORDS, 1);
    return (vb_shelf){
        .storeroom = storeroom, .item_size = item_size, .chunk_items = pages * VB_PAGE_RECORDS};
}

void vb_shelf_drop(vb_shelf *shelf, size_t chunk)
{
    vb_chunk *place = &shelf->chunks.items[chunk];
    const vb_ann_spill *spill = &shelf->storeroom->spill;
    if (!place->items && spill->forget)
        spill->forget(spill->context, place->offset, shelf->chunk_items * shelf->item_size);
    vb_arena_release(&place->arena);
}

void vb_shelf_release(vb_shelf *shelf)
{
    for (size_t chunk = 0; chunk < shelf->chunks.count; chunk++)
        vb_arena_release(&shelf->chunks.items[chunk].arena);
    vb_arena_release(&shelf->arena);
    if (shelf->held)
        shelf->storeroom->room += shelf->held;
    *shelf = (vb_shelf){.storeroom = shelf->storeroom,
                        .item_size = shelf->item_size,
                        .chunk_items = shelf->chunk_items};
}

/* Once a chunk has been spilled, its memory serves each later one. */
static bool open_chunk(vb_shelf *shelf)
{
    vb_storeroom *storeroom = shelf->storeroom;
    size_t size = shelf->chunk_items * shelf->item_size;
    if (!VB_PUSH(&shelf->arena, &shelf->chunks, (vb_chunk){0}))
        return false;
    vb_chunk *chunk = &shelf->chunks.items[shelf->chunks.count - 1];
    if (!shelf->open || shelf->open_stays) {
        shelf->open_stays = !storeroom->spill.write || storeroom->room >= size;
        vb_arena *arena = shelf->open_stays ? &chunk->arena : &shelf->arena;
        /* A small segment would not fill a huge page. */
        shelf->open = shelf->open ? vb_huge_alloc(arena, 1, size) : vb_arena_alloc(arena, 1, size);
        size_t taken = shelf->open_stays ? (size_t)VB_MIN(size, storeroom->room) : 0;
        storeroom->room -= taken;
        shelf->held += taken;
    }
    chunk->items = shelf->open;
    return shelf->open != NULL;
}

static vb_status spill_chunk(vb_shelf *shelf, vb_error *error)
{
    vb_storeroom *storeroom = shelf->storeroom;
    vb_bytes items = vb_bytes_of(shelf->open, shelf->chunk_items * shelf->item_size);
    VB_TRY(storeroom->spill.write(storeroom->spill.context, items, error));
    shelf->chunks.items[shelf->chunks.count - 1] = (vb_chunk){.offset = storeroom->spilled};
    storeroom->spilled += items.size;
    return VB_OK;
}

vb_status vb_shelf_append(vb_shelf *shelf, const void *items, size_t count, vb_error *error)
{
    const uint8_t *next = items;
    while (count) {
        size_t used = shelf->count % shelf->chunk_items;
        size_t taken = VB_MIN(count, shelf->chunk_items - used);
        VB_TRY_ALLOC(used || open_chunk(shelf), error);
        memcpy(shelf->open + used * shelf->item_size, next, taken * shelf->item_size);
        next += taken * shelf->item_size;
        count -= taken;
        shelf->count += taken;
        if (used + taken == shelf->chunk_items && !shelf->open_stays)
            VB_TRY(spill_chunk(shelf, error));
    }
    return VB_OK;
}

vb_status vb_shelf_read(vb_bytes *out, vb_arena *arena, const vb_shelf *shelf, size_t chunk,
                        vb_error *error)
{
    vb_chunk place = shelf->chunks.items[chunk];
    size_t count = (size_t)VB_MIN(shelf->count - chunk * shelf->chunk_items, shelf->chunk_items);
    *out = vb_bytes_of(place.items, count * shelf->item_size);
    if (place.items)
        return VB_OK;
    void *items = vb_arena_alloc(arena, count, shelf->item_size);
    VB_TRY_ALLOC(items, error);
    out->data = items;
    const vb_ann_spill *spill = &shelf->storeroom->spill;
    return spill->read(spill->context, items, place.offset, out->size, error);
}

vb_status vb_shelf_get(void *out, const vb_shelf *shelf, uint64_t item, vb_error *error)
{
    vb_chunk place = shelf->chunks.items[item / shelf->chunk_items];
    size_t offset = item % shelf->chunk_items * shelf->item_size;
    const vb_ann_spill *spill = &shelf->storeroom->spill;
    if (!place.items)
        return spill->read(spill->context, out, place.offset + offset, shelf->item_size, error);
    memcpy(out, place.items + offset, shelf->item_size);
    return VB_OK;
}
