/* Under one model, records and entries are the same in any segment but for their ordinals. */
#include <stdlib.h>

#include "ann/segment.h"
#include "ann/segment_builder.h"
#include "base/bits.h"

#define STAGE "merging the index"

typedef struct piece {
    vb_ann_range range;
    const vb_ann_merge_input *input;
} piece;

typedef struct merger {
    vb_ann_builder *builder;
    vb_arena arena;
    vb_buffer unit_memory;
    vb_buffer runs_memory;
    vb_staging staging;
    const vb_ann_segment *segment; /* that `runs` and `page` belong to */
    const vb_ordinal_run *runs;
    const uint8_t *page;
    size_t page_number;
} merger;

static int compare_targets(const void *a, const void *b)
{
    uint32_t x = ((const piece *)a)->range.target;
    uint32_t y = ((const piece *)b)->range.target;
    return (x > y) - (x < y);
}

static int compare_sources(const void *a, const void *b)
{
    const piece *x = a;
    const piece *y = b;
    if (x->input != y->input)
        return x->input < y->input ? -1 : 1;
    return (x->range.first > y->range.first) - (x->range.first < y->range.first);
}

static bool is_kept(const vb_ann_merge_input *input, uint32_t ordinal)
{
    return !input->keep || vb_bit_get(input->keep, ordinal);
}

static vb_status copy_record(merger *state, size_t row, uint32_t ordinal, vb_error *error)
{
    vb_ann_builder *builder = state->builder;
    if (!state->page || state->page_number != row / VB_PAGE_RECORDS) {
        state->page_number = row / VB_PAGE_RECORDS;
        VB_TRY(vb_run_report(builder->run, STAGE, (int64_t)builder->records.count, 0, error));
        VB_TRY(vb_read_page(
            &state->page,
            (vb_unit_reader){state->segment, &state->unit_memory, false, &state->staging},
            state->page_number, error));
    }
    VB_TRY(vb_ann_builder_note_ordinal(builder, ordinal, error));
    builder->drift_sum += state->segment->footer.drift;
    return vb_shelf_append(&builder->records,
                           state->page + row % VB_PAGE_RECORDS * builder->records.item_size, 1,
                           error);
}

static vb_status copy_records(merger *state, const piece *part, vb_error *error)
{
    const vb_ann_segment *segment = part->input->segment;
    if (state->segment != segment) {
        state->segment = segment;
        state->page = NULL;
        VB_TRY(vb_read_runs(&state->runs,
                            (vb_unit_reader){segment, &state->runs_memory, true, &state->staging},
                            error));
    }
    vb_ann_range range = part->range;
    uint64_t end = (uint64_t)range.first + range.count;
    for (const vb_ordinal_run *run = vb_run_from(state->runs, segment->footer.runs, range.first);
         run < state->runs + segment->footer.runs && run->ordinal < end; run++) {
        uint64_t stop = VB_MIN(end, run->ordinal + (run[1].row - run->row));
        for (uint32_t ordinal = VB_MAX(range.first, run->ordinal); ordinal < stop; ordinal++)
            if (is_kept(part->input, ordinal))
                VB_TRY(copy_record(state, run->row + (ordinal - run->ordinal),
                                   range.target + (ordinal - range.first), error));
    }
    return VB_OK;
}

/* The pieces are those of one input, at least one, in order. False if the row is dropped. */
static bool renumber(uint32_t *ordinal, const piece *pieces, size_t count)
{
    for (; count > 1; count -= count / 2)
        pieces += pieces[count / 2].range.first <= *ordinal ? count / 2 : 0;
    vb_ann_range range = pieces->range;
    if (*ordinal < range.first || *ordinal - range.first >= range.count ||
        !is_kept(pieces->input, *ordinal))
        return false;
    *ordinal = range.target + (*ordinal - range.first);
    return true;
}

static vb_status copy_entries(merger *state, const piece *pieces, size_t count, vb_error *error)
{
    vb_ann_builder *builder = state->builder;
    const vb_ann_segment *segment = pieces->input->segment;
    vb_entry *entry = vb_arena_alloc(&state->arena, 1, builder->entries.item_size);
    VB_TRY_ALLOC(entry, error);
    for (entry->cell = 0; entry->cell < builder->model->cells.count; entry->cell++) {
        size_t size = segment->lists[entry->cell].entries;
        const uint8_t *blocks;
        if (size == 0)
            continue;
        VB_TRY(vb_run_report(builder->run, STAGE, (int64_t)builder->records.count, 0, error));
        VB_TRY(vb_read_list(&blocks,
                            (vb_unit_reader){segment, &state->unit_memory, false, &state->staging},
                            entry->cell, error));
        for (size_t at = 0; at < size; at++) {
            vb_list_get(entry, blocks, builder->model->codebook.codes, at);
            if (renumber(&entry->ordinal, pieces, count))
                VB_TRY(vb_ann_builder_add_entries(builder, entry, 1, error));
        }
    }
    return VB_OK;
}

static vb_status merge(merger *state, const vb_ann_merge_input *inputs, size_t input_count,
                       vb_error *error)
{
    VB_LIST(piece) list = {0};
    for (const vb_ann_merge_input *input = inputs; input < inputs + input_count; input++) {
        if (input->segment->model->identity != state->builder->model->identity)
            return VB_FAIL(error, VB_INVALID_INPUT, "only segments of one model can be merged");
        for (size_t at = 0; at < input->range_count; at++)
            VB_TRY_ALLOC(input->ranges[at].count == 0 ||
                             VB_PUSH(&state->arena, &list, (piece){input->ranges[at], input}),
                         error);
    }
    if (list.count == 0)
        return VB_OK;
    qsort(list.items, list.count, sizeof(piece), compare_targets);
    for (size_t at = 0; at < list.count; at++)
        VB_TRY(copy_records(state, &list.items[at], error));
    qsort(list.items, list.count, sizeof(piece), compare_sources);
    for (size_t first = 0, end = 0; first < list.count; first = end) {
        while (end < list.count && list.items[end].input == list.items[first].input)
            end++;
        VB_TRY(copy_entries(state, list.items + first, end - first, error));
    }
    return VB_OK;
}

vb_status vb_ann_builder_merge(vb_ann_builder *builder, const vb_ann_merge_input *inputs,
                               size_t count, vb_error *error)
{
    merger state = {.builder = builder, .staging = {.reads_ahead = true}};
    vb_status status = merge(&state, inputs, count, error);
    vb_buffer_release(&state.unit_memory);
    vb_buffer_release(&state.runs_memory);
    vb_staging_release(&state.staging);
    vb_arena_release(&state.arena);
    return status;
}
