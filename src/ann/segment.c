#include "ann/segment.h"

#include <math.h>
#include <stdlib.h>

#include "ann/pool.h"
#include "base/checksum.h"

#define MAGIC "VBIS"

static vb_status damaged(vb_error *error, const char *unit)
{
    return VB_FAIL(error, VB_CORRUPT, "the index segment has a damaged %s", unit);
}

static uint32_t footer_checksum(const vb_segment_footer *footer)
{
    return vb_crc32(0, vb_bytes_of(footer, offsetof(vb_segment_footer, checksum)));
}

void vb_footer_seal(vb_segment_footer *footer)
{
    footer->version = VB_SEGMENT_VERSION;
    memcpy(footer->magic, MAGIC, sizeof footer->magic);
    footer->checksum = footer_checksum(footer);
}

static uint64_t runs_offset(const vb_segment_footer *footer, const vb_ann_model *model)
{
    return (uint64_t)footer->rows * vb_record_size(model);
}

static uint64_t lists_offset(const vb_segment_footer *footer, const vb_ann_model *model)
{
    return runs_offset(footer, model) + (uint64_t)footer->runs * sizeof(vb_ordinal_run);
}

static size_t directory_size(const vb_segment_footer *footer)
{
    return footer->lists * sizeof(vb_stored_list) +
           (footer->version > 1 ? sizeof(vb_hardness_rule) : 0);
}

vb_ann_segment_info vb_footer_info(const vb_segment_footer *footer, const vb_ann_model *model)
{
    enum {
        FEW_ROWS = 10000
    };
    vb_effort usual = vb_curve_read(&footer->curve, 10, 0.95F);
    return (vb_ann_segment_info){
        .rows = footer->rows,
        .ordinal_end = footer->ordinal_end,
        .size = lists_offset(footer, model) +
                vb_stored_list_size(model->codebook.codes, footer->entries) +
                directory_size(footer) + sizeof *footer,
        .drift = footer->drift,
        .outgrown = !vb_footer_is_typical(footer) && footer->rows >= FEW_ROWS &&
                    usual.refined >= (float)footer->rows / 4,
    };
}

static bool curve_is_sound(const vb_curve *curve)
{
    for (size_t row = 0; row < VB_CURVE_KS; row++) {
        for (size_t column = 0; column < VB_CURVE_MISSES; column++) {
            vb_effort effort = curve->points[row][column];
            if (!(effort.scanned >= 1 && effort.refined >= 1 &&
                  effort.scanned + effort.refined < 1e12F))
                return false;
        }
    }
    return true;
}

static vb_status read_footer(vb_ann_segment *segment, vb_bytes end, vb_error *error)
{
    vb_segment_footer *footer = &segment->footer;
    if (end.size < sizeof *footer)
        return damaged(error, "footer");
    memcpy(footer, end.data + end.size - sizeof *footer, sizeof *footer);
    if (memcmp(footer->magic, MAGIC, sizeof footer->magic) != 0 ||
        footer->checksum != footer_checksum(footer))
        return damaged(error, "footer");
    if (footer->version < 1 || footer->version > VB_SEGMENT_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "the index segment has format version %u, not 1 to %d", footer->version,
                       VB_SEGMENT_VERSION);
    if (footer->model_identity != segment->model->identity)
        return VB_FAIL(error, VB_CORRUPT, "the index segment belongs to another model");
    if (footer->rows > footer->ordinal_end || footer->runs > footer->rows ||
        footer->entries < footer->rows || footer->entries > 2 * (uint64_t)footer->rows ||
        footer->lists > segment->model->cells.count || !curve_is_sound(&footer->curve) ||
        vb_footer_info(footer, segment->model).size != segment->source.size)
        return damaged(error, "footer");
    return VB_OK;
}

static vb_status read_directory(vb_ann_segment *segment, vb_bytes end, vb_error *error)
{
    const vb_segment_footer *footer = &segment->footer;
    const vb_ann_model *model = segment->model;
    size_t size = footer->lists * sizeof(vb_stored_list);
    const uint8_t *directory = end.data + end.size - sizeof *footer - directory_size(footer);
    if (footer->lists_checksum != vb_crc32(0, vb_bytes_of(directory, directory_size(footer))))
        return damaged(error, "directory");
    memcpy(&segment->hardness, directory + size, directory_size(footer) - size);
    uint64_t entries = 0;
    for (size_t at = 0, next_cell = 0; at < size; at += sizeof(vb_stored_list)) {
        vb_stored_list list;
        memcpy(&list, directory + at, sizeof list);
        if (list.cell < next_cell || list.cell >= model->cells.count)
            return damaged(error, "directory");
        segment->lists[list.cell].entries = list.entries;
        segment->lists[list.cell].checksum = list.checksum;
        segment->offsets[list.cell] =
            lists_offset(footer, model) + vb_stored_list_size(model->codebook.codes, entries);
        segment->reaches[list.cell] = list.reach;
        entries += list.entries;
        next_cell = list.cell + 1;
    }
    return entries == footer->entries ? VB_OK : damaged(error, "directory");
}

/* One read is sure to hold the directory, as the model bounds its size. */
static vb_status read_end(vb_ann_segment *segment, vb_buffer *memory, vb_error *error)
{
    vb_ann_source source = segment->source;
    size_t most = segment->model->cells.count * sizeof(vb_stored_list) + sizeof segment->hardness +
                  sizeof segment->footer;
    size_t size = (size_t)VB_MIN(source.size, most);
    void *end = vb_room(memory, size, 1);
    VB_TRY_ALLOC(end, error);
    VB_TRY(source.read(source.context, end, source.size - size, size, error));
    VB_TRY(read_footer(segment, vb_bytes_of(end, size), error));
    return read_directory(segment, vb_bytes_of(end, size), error);
}

static size_t page_count(const vb_ann_segment *segment)
{
    return vb_divide_up(segment->footer.rows, VB_PAGE_RECORDS);
}

vb_status vb_ann_segment_open(const vb_ann_segment **out, vb_arena *arena,
                              const vb_ann_model *model, vb_ann_source source, vb_error *error)
{
    vb_ann_segment *segment = VB_NEW(arena, vb_ann_segment);
    VB_TRY_ALLOC(segment, error);
    *segment = (vb_ann_segment){
        .model = model,
        .source = source,
        .lists = VB_NEW_ARRAY(arena, vb_list, model->cells.count),
        .offsets = vb_arena_alloc(arena, model->cells.count, sizeof(uint64_t)),
        .reaches = VB_NEW_ARRAY(arena, float, model->cells.count),
        .runs = VB_NEW(arena, vb_slot),
        .slab = vb_slab_new(arena, source.budget, source.size),
    };
    VB_TRY_ALLOC(segment->lists && segment->offsets && segment->reaches && segment->runs &&
                     segment->slab,
                 error);
    vb_buffer memory = {0};
    vb_status status = read_end(segment, &memory, error);
    vb_buffer_release(&memory);
    VB_TRY(status);
    /* Not from the arena, so that the slots of pages that are never read are never touched. */
    void *pages = calloc(page_count(segment) + 1, sizeof(vb_slot));
    VB_TRY_ALLOC(pages && vb_arena_defer(arena, free, pages), error);
    segment->pages = pages;
    *out = segment;
    return VB_OK;
}

/* Reads `stored` bytes into room for `size`. */
static vb_status read_unit(uint8_t **out, vb_unit_reader reading, uint64_t offset, size_t stored,
                           size_t size, vb_error *error)
{
    const vb_ann_source *source = &reading.segment->source;
    *out = vb_room(reading.memory, size + VB_PADDING, 1);
    VB_TRY_ALLOC(*out, error);
    vb_ann_read read = {source->context, *out, offset, stored};
    return stored ? vb_staging_read(reading.staging, source, read, error) : VB_OK;
}

static const uint8_t *keep_unit(vb_unit_reader reading, vb_slot *slot, const uint8_t *unit,
                                size_t size)
{
    return reading.keep ? vb_slab_keep(reading.segment->slab, slot, vb_bytes_of(unit, size)) : unit;
}

static uint32_t largest_ordinal(const uint8_t *blocks, size_t codes, size_t entries)
{
    uint32_t largest = 0;
    for (size_t block = 0; block < vb_divide_up(entries, VB_BLOCK_ROWS); block++) {
        const uint32_t *ordinals = vb_list_terms(blocks, codes, block)->ordinals;
        for (size_t row = 0; row < VB_BLOCK_ROWS; row++)
            largest = VB_MAX(largest, ordinals[row]);
    }
    return largest;
}

vb_ann_read vb_list_range(const vb_ann_segment *segment, size_t cell)
{
    return (vb_ann_read){
        segment->source.context, NULL, segment->offsets[cell],
        vb_stored_list_size(segment->model->codebook.codes, segment->lists[cell].entries)};
}

vb_status vb_read_list(const uint8_t **out, vb_unit_reader reading, size_t cell, vb_error *error)
{
    const vb_ann_segment *segment = reading.segment;
    vb_list *list = &segment->lists[cell];
    *out = vb_slot_get(&list->blocks);
    if (*out)
        return VB_OK;
    size_t codes = segment->model->codebook.codes;
    size_t stored = vb_stored_list_size(codes, list->entries);
    size_t size = vb_blocks_size(codes, list->entries);
    uint8_t *blocks;
    VB_TRY(read_unit(&blocks, reading, segment->offsets[cell], stored, size, error));
    if (list->checksum != vb_crc32(0, vb_bytes_of(blocks, stored)))
        return damaged(error, "list");
    vb_list_expand(blocks, codes, list->entries);
    if (largest_ordinal(blocks, codes, list->entries) >= segment->footer.ordinal_end)
        return damaged(error, "list");
    *out = keep_unit(reading, &list->blocks, blocks, size);
    return VB_OK;
}

static vb_status read_records(const uint8_t **out, vb_unit_reader reading, size_t first,
                              size_t count, vb_error *error)
{
    size_t size = vb_record_size(reading.segment->model);
    uint8_t *records;
    VB_TRY(read_unit(&records, reading, first * size, count * size, count * size, error));
    for (size_t row = 0; row < count; row++) {
        const vb_record *record = (const vb_record *)(records + row * size);
        if (record->checksum != vb_record_checksum(record, size))
            return damaged(error, "record");
    }
    *out = records;
    return VB_OK;
}

vb_status vb_read_page(const uint8_t **out, vb_unit_reader reading, size_t page, vb_error *error)
{
    const vb_ann_segment *segment = reading.segment;
    *out = vb_slot_get(&segment->pages[page]);
    if (*out)
        return VB_OK;
    size_t count = VB_MIN(segment->footer.rows - page * VB_PAGE_RECORDS, VB_PAGE_RECORDS);
    VB_TRY(read_records(out, reading, page * VB_PAGE_RECORDS, count, error));
    *out = keep_unit(reading, &segment->pages[page], *out, count * vb_record_size(segment->model));
    return VB_OK;
}

vb_status vb_read_record(const vb_record **out, vb_unit_reader reading, size_t row, vb_error *error)
{
    const vb_ann_segment *segment = reading.segment;
    size_t size = vb_record_size(segment->model);
    size_t page = row / VB_PAGE_RECORDS;
    const uint8_t *records;
    if (vb_slot_get(&segment->pages[page]) ||
        vb_slab_has_room(segment->slab, VB_PAGE_RECORDS * size)) {
        VB_TRY(vb_read_page(&records, reading, page, error));
        records += row % VB_PAGE_RECORDS * size;
    } else {
        VB_TRY(read_records(&records, reading, row, 1, error));
    }
    *out = (const vb_record *)records;
    return VB_OK;
}

static bool runs_are_sound(const vb_ordinal_run *runs, size_t count)
{
    for (const vb_ordinal_run *run = runs; run < runs + count; run++)
        if (run[1].row <= run->row ||
            (uint64_t)run->ordinal + (run[1].row - run->row) > run[1].ordinal)
            return false;
    return runs->row == 0;
}

vb_status vb_read_runs(const vb_ordinal_run **out, vb_unit_reader reading, vb_error *error)
{
    const vb_ann_segment *segment = reading.segment;
    const vb_segment_footer *footer = &segment->footer;
    *out = (const vb_ordinal_run *)vb_slot_get(segment->runs);
    if (*out)
        return VB_OK;
    size_t stored = footer->runs * sizeof **out;
    size_t size = stored + sizeof **out;
    uint8_t *unit;
    VB_TRY(read_unit(&unit, reading, runs_offset(footer, segment->model), stored, size, error));
    vb_ordinal_run *runs = (vb_ordinal_run *)unit;
    runs[footer->runs] = (vb_ordinal_run){footer->ordinal_end, footer->rows};
    if (footer->runs_checksum != vb_crc32(0, vb_bytes_of(unit, stored)) ||
        !runs_are_sound(runs, footer->runs))
        return damaged(error, "list of ordinals");
    *out = (const vb_ordinal_run *)keep_unit(reading, segment->runs, unit, size);
    return VB_OK;
}

const vb_ordinal_run *vb_run_from(const vb_ordinal_run *runs, size_t count, uint32_t ordinal)
{
    while (count) {
        const vb_ordinal_run *middle = runs + count / 2;
        bool before = middle->ordinal + (middle[1].row - middle->row) <= ordinal;
        runs = before ? middle + 1 : runs;
        count = before ? (count - 1) / 2 : count / 2;
    }
    return runs;
}
