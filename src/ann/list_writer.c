/* Entries are put in order of cells one "window" at a time: a range of cells that fits in memory.
 * If there are several, one pass first deals the entries out to them. */
#include "ann/list_writer.h"

#include "ann/pool.h"
#include "base/checksum.h"
#include "base/huge.h"
#include "base/pipeline.h"

enum {
    BATCH_SIZE = 512 << 10, /* of the lists in one write, unless one is larger */
    DEALT_CHUNK = 1 << 20,
    LOOK_AHEAD = 12,
};

typedef struct window {
    size_t first;
    size_t end;
    vb_shelf entries;
} window;

typedef struct batch_slot {
    vb_buffer memory;
    vb_bytes stored;
} batch_slot;

typedef struct list_writer {
    vb_arena arena;
    vb_arena work; /* for one chunk or window */
    vb_ann_builder *builder;
    vb_calibration *calibration;
    vb_ann_sink sink;
    size_t codes;
    VB_LIST(window) windows;
    uint32_t *checksums;              /* these two have an item for each cell */
    const vb_entry ***members;        /* just past the cell's last */
    VB_LIST(vb_packed_lists) batches; /* of the window */
    batch_slot *slots;
    size_t slot_count;
} list_writer;

static bool plan_windows(list_writer *writer)
{
    vb_ann_builder *builder = writer->builder;
    size_t entry_size = builder->entries.item_size;
    uint64_t most = builder->storeroom.spilled
                        ? builder->memory / 4 / (entry_size + sizeof(const vb_entry *))
                        : UINT64_MAX;
    for (size_t first = 0, end = 0; first < builder->model->cells.count; first = end) {
        uint64_t entries = builder->list_sizes[end++];
        while (end < builder->model->cells.count && entries + builder->list_sizes[end] <= most)
            entries += builder->list_sizes[end++];
        if (!VB_PUSH(&writer->arena, &writer->windows, (window){.first = first, .end = end}))
            return false;
    }
    size_t chunk = (size_t)VB_MIN(builder->memory / 8 / writer->windows.count, DEALT_CHUNK);
    for (size_t at = 0; at < writer->windows.count; at++)
        writer->windows.items[at].entries = vb_shelf_from(&builder->storeroom, entry_size, chunk);
    return true;
}

static vb_status deal_entries(list_writer *writer, vb_error *error)
{
    vb_shelf *shelf = &writer->builder->entries;
    vb_shelf **homes =
        VB_NEW_ARRAY(&writer->arena, vb_shelf *, writer->builder->model->cells.count);
    VB_TRY_ALLOC(homes, error);
    for (window *each = writer->windows.items; each < writer->windows.items + writer->windows.count;
         each++)
        for (size_t cell = each->first; cell < each->end; cell++)
            homes[cell] = &each->entries;
    for (size_t chunk = 0; chunk < shelf->chunks.count; chunk++, vb_arena_reset(&writer->work)) {
        vb_bytes entries;
        VB_TRY(writer->sink.write(writer->sink.context, (vb_bytes){0}, error));
        VB_TRY(vb_shelf_read(&entries, &writer->work, shelf, chunk, error));
        for (size_t at = 0; at < entries.size; at += shelf->item_size) {
            const vb_entry *entry = (const vb_entry *)(entries.data + at);
            VB_TRY(vb_shelf_append(homes[entry->cell], entry, 1, error));
        }
    }
    vb_shelf_release(shelf);
    return VB_OK;
}

static vb_status gather_members(list_writer *writer, const window *range, const vb_shelf *shelf,
                                vb_error *error)
{
    const vb_entry **members = vb_huge_alloc(&writer->work, shelf->count, sizeof(const vb_entry *));
    VB_TRY_ALLOC(members, error);
    for (size_t cell = range->first; cell < range->end; cell++) {
        writer->members[cell] = members;
        members += writer->builder->list_sizes[cell];
    }
    for (size_t chunk = 0; chunk < shelf->chunks.count; chunk++) {
        vb_bytes entries;
        VB_TRY(vb_shelf_read(&entries, &writer->work, shelf, chunk, error));
        for (size_t at = 0; at < entries.size; at += shelf->item_size) {
            const vb_entry *entry = (const vb_entry *)(entries.data + at);
            *writer->members[entry->cell]++ = entry;
        }
    }
    return VB_OK;
}

static void pack_list(uint8_t *blocks, const list_writer *writer, size_t cell)
{
    size_t count = writer->builder->list_sizes[cell];
    const vb_entry **members = writer->members[cell] - count;
    for (size_t at = 0; at < count; at++) {
        const vb_entry *later = members[VB_MIN(at + LOOK_AHEAD, count - 1)];
        __builtin_prefetch(later);
        __builtin_prefetch(later->codes + writer->codes / 2 - 1);
        vb_list_set(blocks, writer->codes, at, members[at]);
    }
}

/* Turns packed lists into their stored form, in place, and returns its size. */
static size_t seal_lists(uint8_t *blocks, const list_writer *writer, vb_packed_lists lists)
{
    uint8_t *next = blocks;
    size_t size = 0;
    for (size_t cell = lists.first_cell; cell < lists.end_cell; cell++) {
        vb_bytes stored = vb_bytes_of(next, vb_stored_list_size(writer->codes, lists.sizes[cell]));
        vb_list_shrink(next, writer->codes, lists.sizes[cell]);
        writer->checksums[cell] = vb_crc32(0, stored);
        memmove(blocks + size, stored.data, stored.size);
        size += stored.size;
        next += vb_blocks_size(writer->codes, lists.sizes[cell]);
    }
    return size;
}

static vb_status make_batch(void *context, size_t task, size_t worker, vb_error *error)
{
    const list_writer *writer = context;
    batch_slot *slot = &writer->slots[task % writer->slot_count];
    vb_packed_lists lists = writer->batches.items[task];
    size_t size = 0;
    for (size_t cell = lists.first_cell; cell < lists.end_cell; cell++)
        size += vb_blocks_size(writer->codes, lists.sizes[cell]);
    uint8_t *blocks = vb_room(&slot->memory, size, 1);
    VB_TRY_ALLOC(blocks, error);
    size = 0;
    for (size_t cell = lists.first_cell; cell < lists.end_cell; cell++) {
        pack_list(blocks + size, writer, cell);
        size += vb_blocks_size(writer->codes, lists.sizes[cell]);
    }
    lists.blocks = blocks;
    vb_calibration_see_lists(writer->calibration, worker, lists);
    slot->stored = vb_bytes_of(blocks, seal_lists(blocks, writer, lists));
    return VB_OK;
}

static vb_status write_batch(void *context, size_t task, vb_error *error)
{
    const list_writer *writer = context;
    return writer->sink.write(writer->sink.context, writer->slots[task % writer->slot_count].stored,
                              error);
}

static bool plan_batches(list_writer *writer, const window *range)
{
    size_t most = (size_t)VB_CLAMP(writer->builder->memory / 16, 1, BATCH_SIZE);
    const uint32_t *sizes = writer->builder->list_sizes;
    writer->batches.count = 0;
    for (size_t first = range->first, end = first; first < range->end; first = end) {
        for (size_t size = 0; end < range->end && size < most; end++)
            size += vb_blocks_size(writer->codes, sizes[end]);
        if (!VB_PUSH(&writer->arena, &writer->batches, (vb_packed_lists){NULL, first, end, sizes}))
            return false;
    }
    return true;
}

static vb_status write_window(list_writer *writer, const window *range, vb_shelf *shelf,
                              vb_error *error)
{
    VB_TRY(gather_members(writer, range, shelf, error));
    VB_TRY_ALLOC(plan_batches(writer, range), error);
    const vb_pipeline pipeline = {writer->batches.count, writer->slot_count, make_batch,
                                  write_batch, writer};
    VB_TRY(vb_pipeline_run(&pipeline, writer->builder->run, error));
    vb_shelf_release(shelf);
    vb_arena_release(&writer->work);
    return VB_OK;
}

static vb_status write_windows(list_writer *writer, vb_error *error)
{
    vb_ann_builder *builder = writer->builder;
    writer->slot_count = vb_pipeline_slots(builder->run, builder->memory / 16 / BATCH_SIZE);
    writer->slots = VB_NEW_ARRAY(&writer->arena, batch_slot, writer->slot_count);
    writer->members = VB_NEW_ARRAY(&writer->arena, const vb_entry **, builder->model->cells.count);
    VB_TRY_ALLOC(writer->slots && writer->members && plan_windows(writer), error);
    window *windows = writer->windows.items;
    if (writer->windows.count == 1)
        return write_window(writer, windows, &builder->entries, error);
    VB_TRY(deal_entries(writer, error));
    for (size_t at = 0; at < writer->windows.count; at++)
        VB_TRY(write_window(writer, &windows[at], &windows[at].entries, error));
    return VB_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write them
vb_status vb_write_lists(uint32_t *checksums, vb_ann_builder *builder, vb_calibration *calibration,
                         vb_ann_sink sink, vb_error *error)
{
    list_writer writer = {.builder = builder,
                          .calibration = calibration,
                          .sink = sink,
                          .codes = builder->model->codebook.codes,
                          .checksums = checksums};
    vb_status status = write_windows(&writer, error);
    for (size_t at = 0; at < writer.windows.count; at++)
        vb_shelf_release(&writer.windows.items[at].entries);
    for (size_t at = 0; writer.slots && at < writer.slot_count; at++)
        vb_buffer_release(&writer.slots[at].memory);
    vb_arena_release(&writer.work);
    vb_arena_release(&writer.arena);
    return status;
}
