/* Writes the parts of a segment in their order, and calibrates it on the way. */
#include "ann/list_writer.h"
#include "ann/segment.h"
#include "base/checksum.h"
#include "base/pipeline.h"

enum {
    SLOT_SIZE = 6 << 20, /* a chunk of records, and what its thread keeps to calibrate */
};

typedef struct record_slot {
    vb_arena arena;
    vb_bytes records;
} record_slot;

typedef struct segment_writer {
    vb_arena arena;
    vb_ann_builder *builder;
    vb_ann_sink sink;
    vb_calibration *calibration;
    record_slot *slots;
    size_t slot_count;
    uint32_t *checksums; /* for each cell */
    uint64_t written;
    uint64_t expected;
    vb_hardness_rule hardness;
} segment_writer;

static vb_status emit(void *context, vb_bytes bytes, vb_error *error)
{
    segment_writer *writer = context;
    VB_TRY(vb_run_report(writer->builder->run, "writing the index",
                         (int64_t)VB_MIN(writer->written, writer->expected),
                         (int64_t)writer->expected, error));
    writer->written += bytes.size;
    return bytes.size ? writer->sink.write(writer->sink.context, bytes, error) : VB_OK;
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

static vb_status write_directory(segment_writer *writer, vb_segment_footer *footer, vb_error *error)
{
    const vb_ann_builder *builder = writer->builder;
    vb_buffer *directory = vb_buffer_new(&writer->arena);
    VB_TRY_ALLOC(directory, error);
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
    vb_ann_builder *builder = writer->builder;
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
                       vb_stored_list_size(builder->model->codebook.codes, footer.entries);
    writer->slot_count = vb_pipeline_slots(
        builder->run, VB_MIN(builder->memory / 4 / SLOT_SIZE, builder->records.chunks.count));
    VB_TRY(vb_calibration_new(&writer->calibration, &writer->arena, builder,
                              VB_MIN(writer->slot_count, vb_run_threads(builder->run)), error));
    VB_TRY(write_records(writer, error));
    VB_TRY(emit(writer, runs, error));
    VB_TRY(vb_calibration_route(&writer->hardness, writer->calibration, error));
    writer->checksums = VB_NEW_ARRAY(&writer->arena, uint32_t, builder->model->cells.count);
    VB_TRY_ALLOC(writer->checksums, error);
    VB_TRY(vb_write_lists(writer->checksums, builder, writer->calibration,
                          (vb_ann_sink){emit, writer}, error));
    VB_TRY(vb_calibration_finish(&footer.curve, writer->calibration, error));
    VB_TRY(write_directory(writer, &footer, error));
    *out = vb_footer_info(&footer, builder->model);
    return VB_OK;
}

vb_status vb_ann_builder_finish(vb_ann_segment_info *out, vb_ann_builder *builder, vb_ann_sink sink,
                                vb_error *error)
{
    segment_writer writer = {.builder = builder, .sink = sink};
    vb_status status = write_segment(out, &writer, error);
    vb_arena_release(&writer.arena);
    return status;
}
