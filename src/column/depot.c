#include "column/depot.h"

#include <sys/mman.h>

#include "base/huge.h"
#include "base/spares.h"

enum {
    SLAB_SIZE = 4 * VB_HUGE_PAGE,
    SMALLEST_BATCH = 64 << 10, /* one that is smaller would hold a slab for too little */
    ALIGNMENT = 64,
    MEMORY_FOR_A_SLAB = 8, /* times its size: a thread has one half full and one half empty */
};

typedef struct pages {
    vb_shared shared;
    uint8_t *start;
    size_t most_spares; /* of the depot that used them last */
} pages;

static vb_spares spare_pages;

typedef struct mover {
    vb_depot *depot;
    vb_arena *arena;
    const vb_shared *held; /* the latest slab that `arena` has been given */
    bool failed;
} mover;

vb_depot vb_depot_within(uint64_t memory_limit, size_t threads)
{
    uint64_t slabs = memory_limit / MEMORY_FOR_A_SLAB / SLAB_SIZE;
    return (vb_depot){.most_spares = slabs >= threads ? (size_t)slabs : 0};
}

void vb_depot_release(vb_depot *depot)
{
    vb_shared_release(depot->slab);
    *depot = (vb_depot){0};
}

/* The system may take them back whenever it is short of memory. Until then, they are used again
 * without being cleared. */
static void set_aside(void *resource)
{
    pages *unused = resource;
    size_t most = madvise(unused->start, SLAB_SIZE, MADV_FREE) == 0 ? unused->most_spares : 0;
    vb_shared_release(vb_spares_keep_within(&spare_pages, unused, most));
}

static pages *find_pages(void)
{
    pages *found = vb_spares_take(&spare_pages);
    if (found || !(found = VB_NEW_SHARED(pages)))
        return found;
    found->start = vb_huge_alloc(&found->shared.arena, 1, SLAB_SIZE);
    return vb_shared_if_ok(found, found->start ? VB_OK : VB_NO_MEMORY);
}

static bool start_slab(vb_depot *depot)
{
    vb_shared_release(depot->slab);
    depot->left = 0;
    depot->slab = VB_NEW_SHARED(vb_shared);
    pages *found = depot->slab ? find_pages() : NULL;
    if (!found)
        return false;
    found->most_spares = depot->most_spares;
    if (!vb_arena_defer(&depot->slab->arena, set_aside, found))
        return false;
    depot->next = found->start;
    depot->left = SLAB_SIZE;
    return true;
}

static uint8_t *take(mover *self, size_t size)
{
    vb_depot *depot = self->depot;
    size = vb_round_up(size + 1, ALIGNMENT);
    if (size > depot->left && !start_slab(depot))
        return NULL;
    if (self->held != depot->slab && !vb_shared_give(self->arena, vb_shared_retain(depot->slab)))
        return NULL;
    self->held = depot->slab;
    depot->next += size;
    depot->left -= size;
    return depot->next - size;
}

static const void *move_bytes(mover *self, const void *bytes, size_t size)
{
    uint8_t *room = bytes ? take(self, size) : NULL;
    self->failed |= bytes && !room;
    return room ? memcpy(room, bytes, size) : NULL;
}

static size_t values_size(const vb_column *column)
{
    vb_kind kind = column->field->kind;
    if (kind == VB_KIND_STRING || kind == VB_KIND_BINARY)
        return (size_t)column->offsets[column->length];
    return kind == VB_KIND_BOOLEAN ? vb_bits_size(column->length)
                                   : column->length * vb_field_width(column->field);
}

static vb_column move_column(mover *self, const vb_column *column)
{
    vb_column moved = *column;
    moved.validity = move_bytes(self, column->validity, vb_bits_size(column->length));
    moved.offsets = move_bytes(self, column->offsets, (column->length + 1) * sizeof(int32_t));
    moved.values = move_bytes(self, column->values, values_size(column));
    moved.children = VB_NEW_ARRAY(self->arena, vb_column, column->field->child_count);
    self->failed |= !moved.children;
    for (size_t i = 0; i < column->field->child_count && !self->failed; i++)
        moved.children[i] = move_column(self, &column->children[i]);
    return moved;
}

vb_status vb_depot_move(vb_batch **batch, vb_depot *depot, vb_error *error)
{
    vb_batch *given = *batch;
    size_t size = vb_column_byte_size(&given->rows);
    depot->offered += size;
    if (!depot->most_spares || depot->offered < VB_HUGE_PAGE || size < SMALLEST_BATCH ||
        size > SLAB_SIZE / 2)
        return VB_OK;
    vb_batch *moved = vb_batch_new();
    mover self = {depot, moved ? &moved->arena : NULL, .failed = !moved};
    if (moved)
        moved->rows = move_column(&self, &given->rows);
    vb_batch_release(given);
    return vb_batch_deliver(batch, moved, self.failed ? VB_FAIL_MEMORY(error) : VB_OK);
}
