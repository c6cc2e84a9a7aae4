/* Narrows a file's rows from the cheapest evidence to the dearest: the manifest, the bounds of row
 * groups, position deletes, equality deletes, dictionaries, and the filter's own columns. That
 * those come last also keeps deleted rows from raising its errors. */
#include "iceberg/scan/select.h"

#include "expr/node.h"
#include "iceberg/scan/deletes.h"
#include "iceberg/scan/scan.h"

enum {
    MOST_SIFTED = 16, /* conditions of one filter; each reads its column anew */
};

typedef struct selector {
    vb_arena scratch;
    const vb_plan *plan;
    const vb_planned_file *file;
    size_t row_count;
    uint8_t *bits;
    vb_file_reader *reader; /* opened on demand */
    const vb_expr *filter;  /* NULL if all rows match */
    uint8_t *undecided;     /* the rows whose columns the filter has to see */
    const vb_equality_group *group;
    vb_error *error;
} selector;

static vb_status open_reader(selector *self, vb_arena *arena)
{
    if (self->reader->file)
        return VB_OK;
    return vb_file_reader_open(self->reader, arena, self->plan, self->file, self->error);
}

static bool has_rows(const selector *self, const uint8_t *bits)
{
    return vb_bits_next(bits, 0, self->row_count) < self->row_count;
}

static void keep_only(const selector *self, uint8_t *restrict bits, const uint8_t *kept)
{
    for (size_t i = 0, size = vb_bits_size(self->row_count); i < size; i++)
        bits[i] &= kept[i];
}

static vb_status judge_row_groups(selector *self)
{
    self->undecided = vb_bits_new(&self->scratch, self->row_count, true);
    VB_TRY_ALLOC(self->undecided, self->error);
    const vb_parquet *parquet = self->reader->parquet;
    for (size_t i = 0; parquet && i < vb_parquet_group_count(parquet); i++) {
        vb_row_group group = vb_parquet_group(parquet, i);
        vb_verdict verdict = vb_judge_row_group(self->reader, i, self->filter);
        if (verdict != VB_MATCHES_SOME)
            vb_bits_fill(verdict == VB_MATCHES_NONE ? self->bits : self->undecided,
                         (size_t)group.first_row, (size_t)group.row_count, false);
    }
    return VB_OK;
}

static vb_status drop_deleted_positions(selector *self)
{
    uint8_t *deleted;
    VB_TRY(vb_deleted_positions(&deleted, &self->scratch, self->plan, self->file, self->error));
    for (size_t i = 0; deleted && i < vb_bits_size(self->row_count); i++)
        self->bits[i] &= (uint8_t)~deleted[i];
    return VB_OK;
}

static vb_status drop_keys_in_batch(void *context, vb_batch *batch, int64_t first_row,
                                    vb_error *error)
{
    selector *self = context;
    int64_t *deleted_at = vb_arena_alloc(&batch->arena, batch->rows.length, sizeof *deleted_at);
    VB_TRY_ALLOC(deleted_at, error);
    VB_TRY(vb_key_set_find(deleted_at, self->group->keys, &batch->rows, NULL, error));
    for (size_t i = 0; i < batch->rows.length; i++)
        if (deleted_at[i] > self->file->sequence_number)
            vb_bit_clear(self->bits, (size_t)first_row + i);
    return VB_OK;
}

/* A file's deletes of one group lie together. */
static vb_status drop_deleted_keys(selector *self, vb_arena *reader_arena)
{
    for (size_t i = 0; i < self->file->delete_count; i++) {
        vb_equality_group *group = ((vb_indexed_delete *)self->file->deletes[i])->group;
        if (!group || group == self->group || !has_rows(self, self->bits))
            continue;
        self->group = group;
        VB_TRY(open_reader(self, reader_arena));
        VB_TRY(vb_equality_group_load(group, self->plan, self->error));
        VB_TRY(vb_file_rows_visit(self->reader, &group->projection, self->bits, drop_keys_in_batch,
                                  self, self->error));
    }
    return VB_OK;
}

static vb_status filter_batch(void *context, vb_batch *batch, int64_t first_row, vb_error *error)
{
    selector *self = context;
    return vb_expr_narrow(self->bits, (size_t)first_row, self->filter, &batch->rows, error);
}

static vb_status project(vb_field *out, selector *self, const vb_expr *expr)
{
    vb_field_ids ids = {0};
    VB_TRY(vb_expr_add_field_ids(&ids, &self->scratch, expr, self->error));
    return vb_projection_of_ids(out, &self->scratch, &self->plan->schema->root, ids.items,
                                ids.count, self->error);
}

/* An error may come from a value that only deleted or rejected rows have, so it is not raised. */
static bool sieve(const void *condition, uint8_t *bits, const vb_column *rows)
{
    vb_error ignored;
    return vb_expr_narrow(bits, 0, condition, rows, &ignored) == VB_OK;
}

/* Applies `condition` through dictionaries, and tells whether that has settled it for all rows. */
static vb_status sift(bool *is_settled, selector *self, const vb_expr *condition)
{
    const vb_parquet *parquet = self->reader->parquet;
    vb_field projection;
    VB_TRY(project(&projection, self, condition));
    *is_settled =
        projection.child_count == 1 && vb_file_reader_stores(self->reader, projection.children);
    if (!*is_settled)
        return VB_OK;
    uint8_t *passed = vb_bits_new(&self->scratch, self->row_count, true);
    VB_TRY_ALLOC(passed, self->error);
    for (size_t i = 0; *is_settled && i < vb_parquet_group_count(parquet); i++) {
        vb_row_group group = vb_parquet_group(parquet, i);
        size_t end = (size_t)(group.first_row + group.row_count);
        if (vb_bits_next(self->undecided, (size_t)group.first_row, end) < end)
            VB_TRY(vb_parquet_sift(is_settled, passed, parquet, i, &projection, sieve, condition,
                                   self->error));
    }
    keep_only(self, self->bits, passed);
    keep_only(self, self->undecided, passed);
    return VB_OK;
}

/* Leaves in `filter` the conditions that dictionaries do not settle, or NULL. In an object store
 * each condition would cost a round trip of its own. */
static vb_status sift_conditions(selector *self)
{
    const vb_expr *filter = self->filter;
    const bool is_and = filter->kind == VB_EXPR_AND;
    const size_t count = is_and ? filter->count : 1;
    if (count > MOST_SIFTED || (count > 1 && self->reader->file->is_remote))
        return VB_OK;
    vb_expr *rest = VB_NEW_ARRAY(&self->scratch, vb_expr, count + 1);
    VB_TRY_ALLOC(rest, self->error);
    size_t rest_count = 0;
    for (size_t i = 0; i < count; i++) {
        const vb_expr *condition = is_and ? &filter->children[i] : filter;
        bool is_settled;
        VB_TRY(sift(&is_settled, self, condition));
        if (!is_settled)
            rest[rest_count++] = *condition;
    }
    rest[count] = vb_expr_join(VB_EXPR_AND, rest, rest_count);
    self->filter = rest_count ? &rest[count] : NULL;
    return VB_OK;
}

static vb_status apply_filter(selector *self)
{
    keep_only(self, self->undecided, self->bits);
    VB_TRY(sift_conditions(self));
    if (!self->filter)
        return VB_OK;
    vb_field projection;
    VB_TRY(project(&projection, self, self->filter));
    return vb_file_rows_visit(self->reader, &projection, self->undecided, filter_batch, self,
                              self->error);
}

static vb_status narrow(selector *self, vb_arena *reader_arena)
{
    if (self->filter) {
        VB_TRY(open_reader(self, reader_arena));
        VB_TRY(judge_row_groups(self));
    }
    if (has_rows(self, self->bits))
        VB_TRY(drop_deleted_positions(self));
    VB_TRY(drop_deleted_keys(self, reader_arena));
    return self->filter ? apply_filter(self) : VB_OK;
}

static vb_status select_rows(vb_selection *out, vb_arena *arena, selector *self,
                             vb_arena *reader_arena)
{
    const vb_planned_file *file = self->file;
    vb_verdict verdict = vb_judge_file(file->data, file->spec, self->filter);
    *out = (vb_selection){.count = verdict == VB_MATCHES_NONE ? 0 : file->data->record_count};
    if (verdict == VB_MATCHES_ALL)
        self->filter = NULL;
    if (out->count == 0 || (!self->filter && !file->delete_count))
        return VB_OK;
    self->row_count = (size_t)out->count;
    self->bits = vb_bits_new(arena, self->row_count, true);
    VB_TRY_ALLOC(self->bits, self->error);
    vb_status status = narrow(self, reader_arena);
    vb_arena_release(&self->scratch);
    VB_TRY(status);
    *out = vb_selection_of(self->bits, self->row_count);
    return VB_OK;
}

vb_status vb_select_rows(vb_selection *out, vb_arena *arena, const vb_plan *plan,
                         const vb_planned_file *file, const vb_expr *filter, vb_error *error)
{
    vb_file_reader reader = {0};
    selector self = {
        .plan = plan, .file = file, .reader = &reader, .filter = filter, .error = error};
    return select_rows(out, arena, &self, &self.scratch);
}

vb_status vb_select_and_open(vb_selection *out, vb_file_reader *reader, vb_arena *arena,
                             const vb_plan *plan, const vb_planned_file *file,
                             const vb_expr *filter, vb_error *error)
{
    *reader = (vb_file_reader){0};
    selector self = {
        .plan = plan, .file = file, .reader = reader, .filter = filter, .error = error};
    VB_TRY(select_rows(out, arena, &self, arena));
    return out->count ? open_reader(&self, arena) : VB_OK;
}
