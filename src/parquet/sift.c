/* The dictionary is judged once, and replaced by the verdicts. The pages then read as a column of
 * booleans, and no value is ever copied. */
#include "parquet/convert.h"
#include "parquet/pieces.h"
#include "parquet/projection.h"

enum {
    STEP_ROWS = 32 << 10,
};

typedef struct sifter {
    vb_arena arena;
    vb_projection projection;
    vb_leaf_reader *reader;
    const vb_field *field;
    bool passes_null;
    bool passes_any;
} sifter;

/* The entries as rows, and then a null if the column may have any. */
static vb_status take_entries(vb_column *out, sifter *self, vb_error *error)
{
    vb_leaf_reader *reader = self->reader;
    const uint32_t level = reader->node->present_level;
    vb_raw_values entries = reader->dictionary;
    reader->dictionary = reader->values;
    reader->values = entries;
    vb_shape_add(reader->shapes, (vb_level_run){0, level, entries.count});
    bool has_null = level && !self->field->required;
    if (has_null)
        vb_shape_add(reader->shapes, (vb_level_run){0, 0, 1});
    return vb_projection_take(out, &self->arena, &self->projection, entries.count + has_null,
                              error);
}

static vb_status judge_entries(bool *is_judged, sifter *self, vb_sieve_fn sieve,
                               const void *context, vb_error *error)
{
    vb_leaf_reader *reader = self->reader;
    VB_TRY_COLUMN(vb_leaf_reader_load_dictionary(reader, error), error, reader->node);
    const size_t count = reader->dictionary.count;
    vb_column entries;
    VB_TRY(take_entries(&entries, self, error));
    uint8_t *bits = vb_bits_new(&self->arena, entries.length, true);
    uint8_t *verdicts = vb_buffer_extend(&reader->dictionary.data, count);
    VB_TRY_ALLOC(bits && verdicts, error);
    *is_judged = sieve(context, bits, &entries);
    for (size_t i = 0; i < count; i++)
        verdicts[i] = vb_bit_get(bits, i);
    self->passes_null = entries.length > count && vb_bit_get(bits, count);
    self->passes_any = vb_bits_count(bits, 0, entries.length) > 0;
    reader->dictionary.count = count;
    reader->dictionary.width = reader->values.width = 1;
    reader->needs_indices = true;
    return VB_OK;
}

static vb_status sift_step(uint8_t *passed, size_t first, size_t count, sifter *self,
                           vb_error *error)
{
    vb_leaf_reader *reader = self->reader;
    vb_field boolean = *self->field;
    boolean.kind = VB_KIND_BOOLEAN;
    vb_column verdicts = {.field = &boolean, .length = count};
    reader->entry_count = 0;
    VB_TRY(vb_leaf_reader_read(reader, count, error));
    VB_TRY(vb_shape_finish(&verdicts, &self->arena, reader->shapes, error));
    VB_TRY(vb_stored_column(&verdicts, &self->arena, &(vb_conversion){.field = &boolean},
                            &reader->values, error));
    uint8_t *bits = (uint8_t *)verdicts.values;
    for (size_t i = 0; self->passes_null && verdicts.validity && i < vb_bits_size(count); i++)
        bits[i] |= (uint8_t)~verdicts.validity[i];
    vb_bits_copy(passed, first, bits, 0, count);
    return VB_OK;
}

static vb_status sift_rows(uint8_t *passed, vb_row_group rows, sifter *self, vb_error *error)
{
    const size_t first = (size_t)rows.first_row;
    const size_t end = first + (size_t)rows.row_count;
    if (!self->passes_any)
        vb_bits_fill(passed, first, end - first, false);
    for (size_t row = first; self->passes_any && row < end; row += STEP_ROWS)
        VB_TRY_COLUMN(sift_step(passed, row, VB_MIN(end - row, STEP_ROWS), self, error), error,
                      self->reader->node);
    return VB_OK;
}

/* Leaves no reader unless the column is a primitive whose pages all refer to its dictionary. */
static vb_status start(sifter *self, const vb_parquet *parquet, size_t group,
                       const vb_field *projection, vb_error *error)
{
    if (projection->child_count != 1 || vb_kind_is_nested(projection->children->kind))
        return VB_OK;
    VB_TRY(vb_projection_plan(&self->projection, &self->arena, &parquet->tree, &parquet->tree.root,
                              projection, parquet->file, error));
    if (self->projection.readers.count != 1)
        return VB_OK;
    vb_leaf_reader *reader = self->projection.readers.items[0];
    const vb_parquet_chunk *chunk = &parquet->groups.items[group].chunks[reader->node->first_leaf];
    if (!chunk->is_all_indexed || !chunk->value_count)
        return VB_OK;
    self->reader = reader;
    self->field = projection->children;
    reader->pages.read_ahead = vb_parquet_read_ahead(parquet->file, 1);
    vb_leaf_reader_seek(reader,
                        &(vb_page_span){.pages = chunk->pages, .compression = chunk->compression});
    return VB_OK;
}

vb_status vb_parquet_sift(bool *is_done, uint8_t *passed, const vb_parquet *parquet, size_t group,
                          const vb_field *projection, vb_sieve_fn sieve, const void *context,
                          vb_error *error)
{
    sifter self = {0};
    *is_done = false;
    vb_status status = start(&self, parquet, group, projection, error);
    if (status == VB_OK && self.reader)
        status = judge_entries(is_done, &self, sieve, context, error);
    if (status == VB_OK && *is_done)
        status = sift_rows(passed, vb_parquet_group(parquet, group), &self, error);
    vb_arena_release(&self.arena);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", parquet->file->path);
}
