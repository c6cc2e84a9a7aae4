/* Entries are put in order of cells one "window" at a time: a range of cells that fits in memory.
 * If there are several, one pass first deals the entries out to them. */
#include "ann/calibrate.h"
#include "ann/pool.h"
#include "ann/segment.h"
#include "base/checksum.h"
#include "base/pipeline.h"

#define STAGE "writing the index"

enum {
    BATCH_SIZE = 4 << 20, /* of the lists in one write, unless one is larger */
    SLOT_SIZE = 6 << 20,  /* a chunk of records, and what its thread keeps to calibrate */
    DEALT_CHUNK = 1 << 20,
};

typedef struct window {
    size_t first;
    size_t end;
    vb_shelf entries;
} window;

typedef struct record_slot {
    vb_arena arena;
    vb_bytes records;
} record_slot;

typedef struct segment_writer {
    vb_arena arena;
    vb_arena work; /* for one chunk or window */
    vb_ann_builder *builder;
    vb_ann_sink sink;
    size_t codes;
    vb_calibration *calibration;
    record_slot *slots;
    size_t slot_count;
    VB_LIST(window) windows;
    uint32_t *checksums; /* these four have an item for each cell */
    uint8_t **lists;
    const vb_entry ***members;
    size_t *filled;
    size_t first_cell; /* of the batch */
    vb_buffer batch;
    uint64_t written;
    uint64_t expected;
    vb_hardness_rule hardness;
} segment_writer;

static vb_status emit(segment_writer *writer, vb_bytes bytes, vb_error *error)
{
    if (bytes.size == 0)
        return VB_OK;
    VB_TRY(vb_run_report(writer->builder->run, STAGE,
                         (int64_t)VB_MIN(writer->written, writer->expected),
                         (int64_t)writer->expected, error));
    writer->written += bytes.size;
    return writer->sink.write(writer->sink.context, bytes, error);
}

static vb_status study_records(void *context, size_t chunk, size_t worker, vb_error *error)
{
    segment_writer *writer = context;
    const vb_shelf *shelf = &writer->builder->records;
    record_slot *slot = &writer->slots[chunk % writer->slot_count];
    vb_arena_reset(&slot->arena);
    VB_TRY(vb_shelf_read(&slot->records, &slot->arena, shelf, chunk, error));
    vb_calibration_see_records(writer->calibration, worker, slot->records,
                               chunk * shelf->chunk_items);
    return VB_OK;
}

static vb_status emit_records(void *context, size_t chunk, vb_error *error)
{
    segment_writer *writer = context;
    VB_TRY(emit(writer, writer->slots[chunk % writer->slot_count].records, error));
    vb_shelf_drop(&writer->builder->records, chunk);
    return VB_OK;
}

static vb_status write_records(segment_writer *writer, vb_error *error)
{
    vb_shelf *shelf = &writer->builder->records;
    writer->slots = VB_NEW_ARRAY(&writer->arena, record_slot, writer->slot_count);
    VB_TRY_ALLOC(writer->slots, error);
    const vb_pipeline pipeline = {shelf->chunks.count, writer->slot_count, study_records,
                                  emit_records, writer};
    vb_status status = vb_pipeline_run(&pipeline, writer->builder->run, error);
    for (size_t at = 0; at < writer->slot_count; at++)
        vb_arena_release(&writer->slots[at].arena);
    vb_shelf_release(shelf);
    return status;
}

static bool plan_windows(segment_writer *writer)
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

static vb_status deal_entries(segment_writer *writer, vb_error *error)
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
        VB_TRY(vb_run_report(writer->builder->run, STAGE, (int64_t)writer->written,
                             (int64_t)writer->expected, error));
        VB_TRY(vb_shelf_read(&entries, &writer->work, shelf, chunk, error));
        for (size_t at = 0; at < entries.size; at += shelf->item_size) {
            const vb_entry *entry = (const vb_entry *)(entries.data + at);
            VB_TRY(vb_shelf_append(homes[entry->cell], entry, 1, error));
        }
    }
    vb_shelf_release(shelf);
    return VB_OK;
}

static vb_status gather_members(segment_writer *writer, const window *range, const vb_shelf *shelf,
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
            writer->members[entry->cell][writer->filled[entry->cell]++] = entry;
        }
    }
    return VB_OK;
}

static vb_status pack_task(void *context, size_t task, size_t worker, vb_error *error)
{
    enum {
        LOOK_AHEAD = 8
    };
    (void)worker, (void)error;
    const segment_writer *writer = context;
    size_t cell = writer->first_cell + task;
    size_t count = writer->builder->list_sizes[cell];
    const vb_entry **members = writer->members[cell];
    for (size_t at = 0; at < count; at++) {
        const vb_entry *later = members[VB_MIN(at + LOOK_AHEAD, count - 1)];
        __builtin_prefetch(later);
        __builtin_prefetch(later->codes + writer->codes / 2 - 1);
        vb_list_set(writer->lists[cell], writer->codes, at, members[at]);
    }
    return VB_OK;
}

static vb_status seal_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const segment_writer *writer = context;
    size_t cell = writer->first_cell + task;
    size_t count = writer->builder->list_sizes[cell];
    vb_list_shrink(writer->lists[cell], writer->codes, count);
    writer->checksums[cell] =
        vb_crc32(0, vb_bytes_of(writer->lists[cell], vb_stored_list_size(writer->codes, count)));
    return VB_OK;
}

static vb_status write_batch(segment_writer *writer, size_t first, size_t end, size_t size,
                             vb_error *error)
{
    const uint32_t *sizes = writer->builder->list_sizes;
    uint8_t *start = vb_room(&writer->batch, size, 1);
    VB_TRY_ALLOC(start, error);
    size = 0;
    for (size_t cell = first; cell < end; size += vb_blocks_size(writer->codes, sizes[cell++]))
        writer->lists[cell] = start + size;
    writer->first_cell = first;
    vb_run run = vb_ann_builder_quiet_run(writer->builder);
    run.threads = size < BATCH_SIZE / 16 ? 1 : run.threads;
    VB_TRY(vb_run_tasks(&run, "", end - first, pack_task, writer, error));
    VB_TRY(vb_calibration_see_lists(writer->calibration, writer->lists + first, first, end - first,
                                    error));
    VB_TRY(vb_run_tasks(&run, "", end - first, seal_task, writer, error));
    size = 0;
    for (size_t cell = first; cell < end; size += vb_stored_list_size(writer->codes, sizes[cell++]))
        memmove(start + size, writer->lists[cell], vb_stored_list_size(writer->codes, sizes[cell]));
    return emit(writer, vb_bytes_of(start, size), error);
}

static vb_status write_window(segment_writer *writer, const window *range, vb_shelf *shelf,
                              vb_error *error)
{
    VB_TRY(gather_members(writer, range, shelf, error));
    size_t most = (size_t)VB_CLAMP(writer->builder->memory / 16, 1, BATCH_SIZE);
    for (size_t first = range->first, end = first; first < range->end; first = end) {
        size_t size = 0;
        while (end < range->end && size < most)
            size += vb_blocks_size(writer->codes, writer->builder->list_sizes[end++]);
        VB_TRY(write_batch(writer, first, end, size, error));
    }
    vb_shelf_release(shelf);
    vb_arena_release(&writer->work);
    return VB_OK;
}

static vb_status write_lists(segment_writer *writer, vb_error *error)
{
    size_t cells = writer->builder->model->cells.count;
    writer->checksums = VB_NEW_ARRAY(&writer->arena, uint32_t, cells);
    writer->lists = VB_NEW_ARRAY(&writer->arena, uint8_t *, cells);
    writer->members = VB_NEW_ARRAY(&writer->arena, const vb_entry **, cells);
    writer->filled = VB_NEW_ARRAY(&writer->arena, size_t, cells);
    VB_TRY_ALLOC(writer->checksums && writer->lists && writer->members && writer->filled &&
                     plan_windows(writer),
                 error);
    window *windows = writer->windows.items;
    if (writer->windows.count == 1)
        return write_window(writer, windows, &writer->builder->entries, error);
    VB_TRY(deal_entries(writer, error));
    for (size_t at = 0; at < writer->windows.count; at++)
        VB_TRY(write_window(writer, &windows[at], &windows[at].entries, error));
    return VB_OK;
}

static vb_status write_directory(segment_writer *writer, vb_segment_footer *footer, vb_error *error)
{
    const vb_ann_builder *builder = writer->builder;
    vb_buffer *directory = &writer->batch;
    for (uint32_t cell = 0; cell < builder->model->cells.count; cell++) {
        vb_stored_list list = {cell, builder->list_sizes[cell], builder->reaches[cell],
                               writer->checksums[cell]};
        if (list.entries)
            vb_buffer_append(directory, &list, sizeof list);
    }
    footer->lists = (uint32_t)(directory->size / sizeof(vb_stored_list));
    vb_buffer_append(directory, &writer->hardness, sizeof writer->hardness);
    footer->lists_checksum = vb_crc32(0, vb_buffer_view(directory));
    vb_footer_seal(footer);
    vb_buffer_append(directory, footer, sizeof *footer);
    VB_TRY(vb_buffer_check(directory, error));
    return emit(writer, vb_buffer_view(directory), error);
}

static vb_status write_segment(vb_ann_segment_info *out, segment_writer *writer, vb_error *error)
{
    const vb_ann_builder *builder = writer->builder;
    uint64_t rows = builder->records.count;
    vb_bytes runs = vb_bytes_of(builder->runs.items, builder->runs.count * sizeof(vb_ordinal_run));
    vb_segment_footer footer = {
        .model_identity = builder->model->identity,
        .entries = builder->entries.count,
        .rows = (uint32_t)rows,
        .ordinal_end = builder->ordinal_end,
        .runs = (uint32_t)builder->runs.count,
        .runs_checksum = vb_crc32(0, runs),
        .drift = rows ? (float)(builder->drift_sum / (double)rows) : 1,
    };
    writer->expected = rows * builder->records.item_size + runs.size +
                       vb_stored_list_size(writer->codes, footer.entries);
    writer->slot_count = vb_pipeline_slots(
        builder->run, VB_MIN(builder->memory / 4 / SLOT_SIZE, builder->records.chunks.count));
    VB_TRY(vb_calibration_new(&writer->calibration, &writer->arena, builder,
                              VB_MIN(writer->slot_count, vb_run_threads(builder->run)), error));
    VB_TRY(write_records(writer, error));
    VB_TRY(emit(writer, runs, error));
    VB_TRY(vb_calibration_route(&writer->hardness, writer->calibration, error));
    VB_TRY(write_lists(writer, error));
    VB_TRY(vb_calibration_finish(&footer.curve, writer->calibration, error));
    VB_TRY(write_directory(writer, &footer, error));
    *out = vb_footer_info(&footer, builder->model);
    return VB_OK;
}

vb_status vb_ann_builder_finish(vb_ann_segment_info *out, vb_ann_builder *builder, vb_ann_sink sink,
                                vb_error *error)
{
    segment_writer writer = {
        .builder = builder, .sink = sink, .codes = builder->model->codebook.codes};
    vb_status status = write_segment(out, &writer, error);
    for (size_t at = 0; at < writer.windows.count; at++)
        vb_shelf_release(&writer.windows.items[at].entries);
    vb_buffer_release(&writer.batch);
    vb_arena_release(&writer.work);
    vb_arena_release(&writer.arena);
    return status;
}
