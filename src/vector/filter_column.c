#include "vector/filter_column.h"

#include <math.h>

#include "base/map.h"
#include "column/builder.h"
#include "iceberg/scan/file_reader.h"

enum {
    LARGEST_BLOCK = 32 << 20,
    ROWS_FOR_A_CODE = 8, /* with fewer, testing the dictionary saves little */
};

static vb_bounds bounds_of(const vb_column *column)
{
    vb_kind kind = column->field->kind;
    if (vb_kind_is_nested(kind))
        return VB_UNKNOWN_BOUNDS;
    vb_bounds bounds = {VB_NULL_VALUE, VB_NULL_VALUE, .value_count = (int64_t)column->length};
    for (size_t row = 0; row < column->length; row++) {
        vb_value value = vb_column_value(column, row);
        if (value.is_null)
            bounds.null_count++;
        else if (vb_kind_is_real(kind) && isnan(value.real))
            bounds.nan_count++;
        else if (bounds.lower.is_null)
            bounds.lower = bounds.upper = value;
        else if (vb_value_compare(kind, value, bounds.upper) > 0)
            bounds.upper = value;
        else if (vb_value_compare(kind, value, bounds.lower) < 0)
            bounds.lower = value;
    }
    return bounds;
}

static bool charge(vb_filter_column *column, size_t bytes)
{
    if (!vb_cache_budget_allows(column->budget, bytes))
        return false;
    vb_cache_budget_take(column->budget, bytes);
    column->charge += bytes;
    return true;
}

static void refund(void *resource)
{
    vb_filter_column *column = resource;
    vb_cache_budget_return(column->budget, column->charge);
    vb_cache_budget_release(column->budget);
}

typedef struct cutter {
    vb_filter_column *column;
    vb_builder *builder;
    bool is_too_large;
} cutter;

static vb_status give_up(cutter *self, vb_error *error)
{
    self->is_too_large = true;
    return VB_FAIL(error, VB_NO_MEMORY, "the column is too large to keep");
}

static vb_status end_block(cutter *self, vb_error *error)
{
    vb_arena *arena = &self->column->shared.arena;
    if (!charge(self->column, vb_builder_byte_size(self->builder)))
        return give_up(self, error);
    vb_filter_block block;
    VB_TRY(vb_builder_finish(&block.rows, arena, self->builder, error));
    block.bounds = bounds_of(&block.rows);
    VB_TRY_ALLOC(VB_PUSH(arena, &self->column->blocks, block), error);
    return VB_OK;
}

static vb_status cut_batch(void *context, vb_batch *batch, int64_t first_row, vb_error *error)
{
    (void)first_row;
    cutter *self = context;
    for (size_t row = 0, count; row < batch->rows.length; row += count) {
        count = VB_MIN(batch->rows.length - row, VB_FILTER_BLOCK_ROWS - self->builder->length);
        vb_builder_append_rows(self->builder, batch->rows.children, row, count);
        if (vb_builder_byte_size(self->builder) > LARGEST_BLOCK)
            return give_up(self, error);
        if (self->builder->length == VB_FILTER_BLOCK_ROWS)
            VB_TRY(end_block(self, error));
    }
    return VB_OK;
}

typedef struct coder {
    vb_arena *scratch;
    vb_builder *dictionary;
    vb_map known;       /* each value's code plus 1 */
    int64_t known_null; /* likewise */
} coder;

/* -1 if memory has run out. */
static int64_t code_of(coder *self, vb_value value)
{
    int64_t *number = &self->known_null;
    if (!value.is_null) {
        vb_map_entry *entry = vb_map_entry_for(&self->known, self->scratch, value.bytes);
        if (!entry)
            return -1;
        number = &entry->number;
    }
    if (*number == 0) {
        vb_builder_append_value(self->dictionary, value);
        *number = (int64_t)self->dictionary->length;
    }
    return *number - 1;
}

static vb_status encode(vb_filter_column *column, vb_arena *scratch, size_t rows, vb_error *error)
{
    int64_t most = (int64_t)VB_MIN(rows / ROWS_FOR_A_CODE, (size_t)UINT16_MAX);
    uint16_t *codes = vb_arena_alloc(scratch, rows, sizeof *codes);
    VB_TRY_ALLOC(codes, error);
    coder self = {.scratch = scratch};
    VB_TRY(vb_builder_new(&self.dictionary, scratch, &column->field, error));
    for (size_t row = 0; row < rows; row++) {
        const vb_column *block = &column->blocks.items[row / VB_FILTER_BLOCK_ROWS].rows;
        int64_t code = code_of(&self, vb_column_value(block, row % VB_FILTER_BLOCK_ROWS));
        VB_TRY_ALLOC(code >= 0, error);
        if (code >= most)
            return VB_OK;
        codes[row] = (uint16_t)code;
    }
    if (!charge(column, rows * sizeof *codes + vb_builder_byte_size(self.dictionary)))
        return VB_OK;
    VB_TRY(vb_builder_finish(&column->dictionary, &column->shared.arena, self.dictionary, error));
    column->codes = vb_arena_copy(&column->shared.arena, codes, rows * sizeof *codes);
    VB_TRY_ALLOC(column->codes, error);
    return VB_OK;
}

static vb_status fill(cutter *self, vb_arena *scratch, const vb_plan *plan,
                      const vb_planned_file *file, const vb_field *field, vb_error *error)
{
    vb_filter_column *column = self->column;
    VB_TRY_ALLOC(vb_arena_defer(&column->shared.arena, refund, column), error);
    VB_TRY(vb_field_copy(&column->field, &column->shared.arena, field, error));
    VB_TRY(vb_builder_new(&self->builder, scratch, &column->field, error));
    const vb_field projection = vb_struct_of(&column->field, 1);
    vb_file_reader reader;
    VB_TRY(vb_file_reader_open(&reader, scratch, plan, file, error));
    VB_TRY(vb_file_rows_visit(&reader, &projection, NULL, cut_batch, self, error));
    if (self->builder->length)
        VB_TRY(end_block(self, error));
    return vb_kind_is_bytes(field->kind)
               ? encode(column, scratch, (size_t)file->data->record_count, error)
               : VB_OK;
}

vb_status vb_filter_column_read(const vb_filter_column **out, const vb_plan *plan,
                                const vb_planned_file *file, const vb_field *field,
                                vb_cache_budget *budget, vb_error *error)
{
    cutter self = {.column = VB_NEW_SHARED(vb_filter_column)};
    VB_TRY_ALLOC(self.column, error);
    self.column->budget = vb_cache_budget_retain(budget);
    vb_arena scratch = {0};
    vb_status status = fill(&self, &scratch, plan, file, field, error);
    vb_arena_release(&scratch);
    *out = vb_shared_if_ok(self.column, status);
    /* A filter may never come near the rows or the fields that cannot be read. */
    bool is_unreadable = status == VB_CORRUPT || status == VB_UNSUPPORTED;
    return self.is_too_large || is_unreadable ? VB_OK : status;
}
