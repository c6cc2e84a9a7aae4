#include "vector/matching.h"

#include "expr/node.h"

typedef struct matcher {
    vb_arena scratch;
    VB_LIST(const vb_filter_column *) columns;
    vb_field schema; /* a struct of their fields */
    vb_column rows;  /* of one block */
    size_t block;
    uint8_t *bits;
    size_t row_count;
} matcher;

static bool holds_any(const vb_field *column, const vb_field_ids *ids)
{
    for (size_t i = 0; i < ids->count; i++) {
        if (column->id == ids->items[i] || vb_field_by_id(column, ids->items[i]))
            return true;
    }
    return false;
}

static vb_status find_columns(bool *are_kept, matcher *self, const vb_cached_file *file,
                              const vb_expr *filter, vb_error *error)
{
    const vb_field *schema = &file->source.plan->schema->root;
    vb_field_ids ids = {0};
    VB_TRY(vb_expr_add_field_ids(&ids, &self->scratch, filter, error));
    *are_kept = true;
    for (size_t i = 0; i < schema->child_count; i++) {
        if (!holds_any(&schema->children[i], &ids))
            continue;
        const vb_filter_column *column;
        VB_TRY(vb_file_filter_column(&column, file, i, error));
        VB_TRY_ALLOC(VB_PUSH(&self->scratch, &self->columns, column), error);
        *are_kept &= column != NULL;
    }
    return VB_OK;
}

/* The kept column that is the very field that `test` is of, or NULL. */
static const vb_filter_column *column_under(const matcher *self, const vb_expr *test)
{
    for (size_t i = 0; i < self->columns.count; i++) {
        if (self->columns.items[i]->field.id == test->term->field->id)
            return self->columns.items[i];
    }
    return NULL;
}

static vb_verdict judge_block(const void *context, const vb_expr *test)
{
    const matcher *self = context;
    const vb_filter_column *column = column_under(self, test);
    return column ? vb_test_judge(test, column->blocks.items[self->block].bounds) : VB_MATCHES_SOME;
}

static vb_status narrow_by_blocks(matcher *self, const vb_expr *expr, vb_error *error)
{
    for (size_t first = 0; first < self->row_count; first += VB_FILTER_BLOCK_ROWS) {
        self->block = first / VB_FILTER_BLOCK_ROWS;
        self->rows.length = VB_MIN(self->row_count - first, (size_t)VB_FILTER_BLOCK_ROWS);
        vb_verdict verdict = vb_expr_judge(expr, judge_block, self);
        if (verdict == VB_MATCHES_NONE)
            vb_bits_fill(self->bits, first, self->rows.length, false);
        if (verdict != VB_MATCHES_SOME)
            continue;
        for (size_t i = 0; i < self->columns.count; i++)
            self->rows.children[i] = self->columns.items[i]->blocks.items[self->block].rows;
        VB_TRY(vb_expr_narrow(self->bits, first, expr, &self->rows, error));
    }
    return VB_OK;
}

static inline uint8_t passing_bits(const uint8_t *passes, const uint16_t *codes, size_t count)
{
    unsigned bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (unsigned)passes[codes[i]] << i;
    return (uint8_t)bits;
}

static vb_status narrow_by_codes(matcher *self, const vb_expr *test, const vb_filter_column *column,
                                 vb_error *error)
{
    vb_column values = column->dictionary;
    const vb_field schema = vb_struct_of(&column->field, 1);
    uint8_t *passes = vb_arena_alloc(&self->scratch, values.length, 1);
    VB_TRY_ALLOC(passes, error);
    memset(passes, 1, values.length);
    VB_TRY(vb_mask_narrow(passes, test, &(vb_column){&schema, values.length, .children = &values},
                          error));
    uint8_t *bits = self->bits;
    const uint16_t *codes = column->codes;
    size_t whole = self->row_count / 8;
    for (size_t i = 0; i < whole; i++)
        bits[i] &= passing_bits(passes, codes + 8 * i, 8);
    if (self->row_count % 8)
        bits[whole] &= passing_bits(passes, codes + 8 * whole, self->row_count % 8);
    return VB_OK;
}

/* Only a plain test goes by a dictionary: it cannot fail on a value of rows that are left out. */
static vb_status narrow(matcher *self, const vb_expr *expr, vb_error *error)
{
    if (expr->kind == VB_EXPR_AND) {
        for (size_t i = 0; i < expr->count; i++)
            VB_TRY(narrow(self, &expr->children[i], error));
        return VB_OK;
    }
    const vb_filter_column *column = vb_expr_tests_a_column(expr) ? column_under(self, expr) : NULL;
    return column && column->codes ? narrow_by_codes(self, expr, column, error)
                                   : narrow_by_blocks(self, expr, error);
}

static vb_status line_up_columns(matcher *self, vb_error *error)
{
    size_t count = self->columns.count;
    vb_field *fields = VB_NEW_ARRAY(&self->scratch, vb_field, count);
    self->schema = vb_struct_of(fields, count);
    self->rows =
        (vb_column){&self->schema, .children = VB_NEW_ARRAY(&self->scratch, vb_column, count)};
    VB_TRY_ALLOC(fields && self->rows.children, error);
    for (size_t i = 0; i < count; i++)
        fields[i] = self->columns.items[i]->field;
    return VB_OK;
}

static vb_status match(vb_selection *out, vb_arena *arena, matcher *self, const vb_view *view,
                       size_t file, const vb_expr *filter, vb_error *error)
{
    const vb_planned_file *planned = &view->plan->files[file];
    vb_verdict verdict = vb_judge_file(planned->data, planned->spec, filter);
    *out = (vb_selection){0};
    if (verdict != VB_MATCHES_SOME)
        return verdict == VB_MATCHES_ALL ? vb_view_live_rows(out, view, file, error) : VB_OK;
    bool are_kept;
    VB_TRY(find_columns(&are_kept, self, &view->files[file], filter, error));
    if (!are_kept)
        return vb_select_rows(out, arena, view->plan, planned, filter, error);

    VB_TRY(vb_view_live_rows(out, view, file, error));
    if (out->count == 0)
        return VB_OK;
    self->row_count = (size_t)planned->data->record_count;
    self->bits = out->bits ? vb_arena_copy(arena, out->bits, vb_bits_size(self->row_count))
                           : vb_bits_new(arena, self->row_count, true);
    VB_TRY_ALLOC(self->bits, error);
    VB_TRY(line_up_columns(self, error));
    VB_TRY(narrow(self, filter, error));
    *out = vb_selection_of(self->bits, self->row_count);
    return VB_OK;
}

vb_status vb_match_rows(vb_selection *out, vb_arena *arena, const vb_view *view, size_t file,
                        const vb_expr *filter, vb_error *error)
{
    matcher self = {0};
    vb_status status = match(out, arena, &self, view, file, filter, error);
    vb_arena_release(&self.scratch);
    return status;
}
