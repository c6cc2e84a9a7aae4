/* Levels are handled by runs, so a vector costs the same few steps whatever its dimension; but in
 * blocks if a page's runs are short. */
#include "parquet/entries.h"

enum {
    MAX_ENTRIES = VB_PARQUET_MAX_DECODED_SIZE / sizeof(int32_t),
    SHORT_RUN = 12, /* entries for each byte of encoded levels */
};

static vb_status fail_levels(const vb_leaf_reader *reader, vb_error *error)
{
    return VB_FAIL_PAGE(error, &reader->pages, "has damaged levels");
}

static bool unpack_levels(uint8_t *out, vb_rle_decoder *decoder, size_t count, uint8_t highest)
{
    if (!highest) {
        memset(out, 0, count);
        return true;
    }
    uint32_t levels[VB_MAX_LEVEL_BLOCK];
    uint8_t found = 0;
    for (size_t size; count; count -= size, out += size) {
        size = VB_MIN(count, VB_COUNT(levels));
        if (vb_rle_read(levels, decoder, size) != size)
            return false;
        for (size_t i = 0; i < size; i++) {
            out[i] = (uint8_t)levels[i];
            found = VB_MAX(found, out[i]);
        }
    }
    return found <= highest;
}

vb_status vb_entries_start(vb_leaf_reader *reader, vb_error *error)
{
    vb_page *page = &reader->page;
    size_t count = reader->entries_left = reader->pages.header.value_count;
    reader->repetitions_left = reader->definitions_left = reader->levels.size = 0;
    if ((page->repetitions.input.left + page->definitions.input.left) * SHORT_RUN <= count)
        return VB_OK;
    uint8_t *levels = vb_buffer_extend(&reader->levels, 2 * count);
    VB_TRY_ALLOC(levels, error);
    if (!unpack_levels(levels, &page->repetitions, count, reader->node->depth) ||
        !unpack_levels(levels + count, &page->definitions, count, reader->node->present_level))
        return fail_levels(reader, error);
    return VB_OK;
}

static vb_status pass_values(vb_leaf_reader *reader, size_t count, bool keeps, vb_error *error)
{
    if (!reader->wants_values)
        return VB_OK;
    return keeps ? vb_value_decoder_read(&reader->values, &reader->decoder, count, error)
                 : vb_value_decoder_skip(&reader->decoder, reader->values.width, count, error);
}

/* ---- By runs ---- */

/* Its count is 0 if the levels end too soon or are out of range. */
static inline vb_level_run peek_run(vb_leaf_reader *reader)
{
    if (!reader->repetitions_left)
        reader->repetitions_left = vb_rle_next_run(&reader->repetition, &reader->page.repetitions);
    if (!reader->definitions_left)
        reader->definitions_left = vb_rle_next_run(&reader->definition, &reader->page.definitions);
    vb_level_run run = {reader->repetition, reader->definition, reader->entries_left};
    run.count = VB_MIN(run.count, VB_MIN(reader->repetitions_left, reader->definitions_left));
    if (run.repetition > reader->node->depth || run.definition > reader->node->present_level)
        run.count = 0;
    return run;
}

/* An item can only be added to a list that has one already. */
static inline bool may_follow(const vb_leaf_reader *reader, uint32_t last_definition,
                              uint32_t repetition, uint32_t definition)
{
    return VB_MIN(definition, last_definition) >= reader->item_levels[repetition];
}

static inline vb_status count_entries(vb_leaf_reader *reader, size_t count, vb_error *error)
{
    reader->entry_count += count;
    if (reader->entry_count > MAX_ENTRIES)
        return VB_FAIL(error, VB_UNSUPPORTED, "a few rows hold more than %d values", MAX_ENTRIES);
    return VB_OK;
}

static inline vb_status keep_run(vb_leaf_reader *reader, vb_level_run run, vb_error *error)
{
    if (!may_follow(reader, reader->last_definition, run.repetition, run.definition))
        return fail_levels(reader, error);
    reader->last_definition = run.definition;
    VB_TRY(count_entries(reader, run.count, error));
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_add(shape, run);
    return VB_OK;
}

/* A run either starts a row with each entry, or lies within the row before. */
static vb_status pick_run(vb_leaf_reader *reader, vb_row_pass *pass, vb_level_run run,
                          vb_error *error)
{
    size_t value_count = run.definition == reader->node->present_level ? run.count : 0;
    if (run.repetition) {
        if (pass->next_bit == pass->first_bit)
            return fail_levels(reader, error);
        bool keeps = vb_bit_get(pass->selection, pass->next_bit - 1);
        if (keeps)
            VB_TRY(keep_run(reader, run, error));
        return pass_values(reader, value_count, keeps, error);
    }
    size_t first = pass->next_bit;
    pass->next_bit += run.count;
    run.count = vb_bits_count(pass->selection, first, run.count);
    if (run.count)
        VB_TRY(keep_run(reader, run, error));
    if (!reader->wants_values)
        return VB_OK;
    return vb_value_decoder_pick(&reader->values, &reader->decoder, pass->selection, first,
                                 value_count, error);
}

static vb_status advance_by_runs(vb_leaf_reader *reader, vb_row_pass *pass, vb_error *error)
{
    size_t present = 0;
    while (reader->entries_left) {
        vb_level_run run = peek_run(reader);
        if (!run.count)
            return fail_levels(reader, error);
        if (run.repetition == 0) {
            if (!pass->rows_left)
                break;
            run.count = VB_MIN(run.count, pass->rows_left);
            pass->rows_left -= run.count;
        }
        if (pass->selection)
            VB_TRY(pick_run(reader, pass, run, error));
        else if (pass->keeps)
            VB_TRY(keep_run(reader, run, error));
        present += run.definition == reader->node->present_level ? run.count : 0;
        reader->entries_left -= run.count;
        reader->repetitions_left -= run.count;
        reader->definitions_left -= run.count;
    }
    return pass->selection ? VB_OK : pass_values(reader, present, pass->keeps, error);
}

/* ---- By blocks ---- */

static size_t count_equal(const uint8_t *levels, size_t count, uint8_t level)
{
    uint16_t found = 0;
    for (size_t i = 0; i < count; i++)
        found = (uint16_t)(found + (levels[i] == level));
    return found;
}

static vb_level_block take_block(vb_leaf_reader *reader, size_t *rows_left)
{
    size_t total = reader->levels.size / 2;
    const uint8_t *next = reader->levels.data + total - reader->entries_left;
    vb_level_block block = {next, next + total,
                            VB_MIN(reader->entries_left, (size_t)VB_MAX_LEVEL_BLOCK)};
    size_t rows = count_equal(next, block.count, 0);
    while (rows > *rows_left)
        rows -= next[--block.count] == 0;
    *rows_left -= rows;
    reader->entries_left -= block.count;
    return block;
}

static vb_status keep_block(vb_leaf_reader *reader, vb_level_block block, vb_error *error)
{
    bool is_valid =
        may_follow(reader, reader->last_definition, *block.repetitions, *block.definitions);
    for (size_t i = 1; reader->node->depth && i < block.count; i++)
        is_valid &= may_follow(reader, block.definitions[i - 1], block.repetitions[i],
                               block.definitions[i]);
    if (!is_valid)
        return fail_levels(reader, error);
    reader->last_definition = block.definitions[block.count - 1];
    VB_TRY(count_entries(reader, block.count, error));
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_add_block(shape, block);
    return VB_OK;
}

static vb_status pick_block(vb_leaf_reader *reader, vb_row_pass *pass, vb_level_block block,
                            vb_error *error)
{
    if (pass->next_bit == pass->first_bit && *block.repetitions)
        return fail_levels(reader, error);
    uint8_t repetitions[VB_MAX_LEVEL_BLOCK];
    uint8_t definitions[VB_MAX_LEVEL_BLOCK];
    uint8_t is_wanted[VB_MAX_LEVEL_BLOCK]; /* for each value */
    const uint8_t *selection = pass->selection;
    const uint8_t present_level = reader->node->present_level;
    size_t next_bit = pass->next_bit;
    size_t kept = 0;
    size_t value_count = 0;
    for (size_t i = 0; i < block.count; i++) {
        repetitions[kept] = block.repetitions[i];
        definitions[kept] = block.definitions[i];
        next_bit += block.repetitions[i] == 0;
        bool keeps = vb_bit_get(selection, next_bit - 1);
        is_wanted[value_count] = keeps;
        kept += keeps;
        value_count += block.definitions[i] == present_level;
    }
    pass->next_bit = next_bit;
    if (kept)
        VB_TRY(keep_block(reader, (vb_level_block){repetitions, definitions, kept}, error));
    if (!reader->wants_values)
        return VB_OK;
    uint8_t bits[VB_MAX_LEVEL_BLOCK / 8];
    vb_bits_pack(bits, is_wanted, value_count);
    return vb_value_decoder_pick(&reader->values, &reader->decoder, bits, 0, value_count, error);
}

static vb_status advance_by_blocks(vb_leaf_reader *reader, vb_row_pass *pass, vb_error *error)
{
    size_t present = 0;
    for (vb_level_block block; (block = take_block(reader, &pass->rows_left)).count;) {
        if (pass->selection)
            VB_TRY(pick_block(reader, pass, block, error));
        else if (pass->keeps)
            VB_TRY(keep_block(reader, block, error));
        present += count_equal(block.definitions, block.count, reader->node->present_level);
    }
    return pass->selection ? VB_OK : pass_values(reader, present, pass->keeps, error);
}

vb_status vb_entries_advance(vb_leaf_reader *reader, vb_row_pass *pass, vb_error *error)
{
    return reader->levels.size ? advance_by_blocks(reader, pass, error)
                               : advance_by_runs(reader, pass, error);
}
