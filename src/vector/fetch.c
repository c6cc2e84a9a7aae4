#include "vector/fetch.h"

#include "column/builder.h"
#include "vector/row_pages.h"

/* Keys are mostly numbers with no nulls, which need no builder. One is made when first needed. */
typedef struct collector {
    vb_arena *arena;
    const vb_field *field;
    size_t width;
    uint8_t *values;
    size_t length;
    vb_builder *builder;
} collector;

static vb_status collect(collector *self, const vb_column *column, size_t row, vb_error *error)
{
    if (!self->builder && self->width && !vb_column_is_null(column, row)) {
        memcpy(self->values + self->length++ * self->width,
               (const uint8_t *)column->values + row * self->width, self->width);
        return VB_OK;
    }
    if (!self->builder) {
        VB_TRY(vb_builder_new(&self->builder, self->arena, self->field, error));
        if (self->length)
            vb_builder_append_raw(self->builder, self->values, self->length);
    }
    vb_builder_append_rows(self->builder, column, row, 1);
    return VB_OK;
}

static vb_status collect_some(collector *self, vb_arena *scratch, const vb_view *view,
                              const vb_neighbour *rows, size_t count, vb_error *error)
{
    const vb_column_page *pages[VB_ROWS_AT_A_TIME];
    size_t column = (size_t)(self->field - view->plan->schema->root.children);
    VB_TRY(vb_row_pages(pages, scratch, view, column, rows, count, NULL, error));
    for (size_t i = 0; i < count; i++)
        VB_TRY(collect(self, &pages[i]->column,
                       (size_t)(vb_row_id_row(rows[i].id) - pages[i]->first_row), error));
    return VB_OK;
}

static vb_status narrow(vb_column *column, vb_arena *arena, const vb_field *field, vb_error *error)
{
    const vb_column whole = *column;
    column->field = field;
    if (field->kind != VB_KIND_STRUCT)
        return VB_OK;
    column->children = VB_NEW_ARRAY(arena, vb_column, field->child_count);
    VB_TRY_ALLOC(column->children, error);
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *child = vb_schema_child(whole.field, field->children[i].id);
        column->children[i] = whole.children[child - whole.field->children];
        VB_TRY(narrow(&column->children[i], arena, &field->children[i], error));
    }
    return VB_OK;
}

vb_status vb_fetch_column(vb_column *out, vb_arena *arena, const vb_view *view,
                          const vb_field *field, const vb_neighbour *rows, size_t count,
                          vb_error *error)
{
    collector self = {arena, vb_schema_child(&view->plan->schema->root, field->id),
                      .width = vb_field_width(field)};
    if (!self.field)
        return VB_FAIL(error, VB_UNSUPPORTED, "a search cannot return \"%s\"", field->name);
    if (self.width) {
        self.values = vb_arena_alloc(arena, count, self.width);
        VB_TRY_ALLOC(self.values, error);
    } else {
        VB_TRY(vb_builder_new(&self.builder, arena, self.field, error));
    }
    for (size_t first = 0; first < count; first += VB_ROWS_AT_A_TIME) {
        vb_arena scratch = {0};
        vb_status status = collect_some(&self, &scratch, view, rows + first,
                                        VB_MIN(count - first, (size_t)VB_ROWS_AT_A_TIME), error);
        vb_arena_release(&scratch);
        VB_TRY(status);
    }
    if (!self.builder) {
        *out = (vb_column){field, count, .values = self.values};
        return VB_OK;
    }
    VB_TRY(vb_builder_finish(out, arena, self.builder, error));
    return narrow(out, arena, field, error);
}

typedef struct look_ahead {
    const vb_view *view;
    const vb_field *columns;
    const vb_neighbour *rows;
    size_t count;
} look_ahead;

static vb_status read_ahead(void *context, size_t column, size_t worker, vb_error *error)
{
    (void)worker;
    const look_ahead *ahead = context;
    vb_arena scratch = {0};
    vb_column unused;
    vb_status status =
        vb_fetch_column(&unused, &scratch, ahead->view, &ahead->columns->children[column],
                        ahead->rows, ahead->count, error);
    vb_arena_release(&scratch);
    return status;
}

static bool is_in_memory(const look_ahead *ahead)
{
    const vb_field *schema = &ahead->view->plan->schema->root;
    for (size_t i = 0; i < ahead->columns->child_count; i++) {
        const vb_field *field = vb_schema_child(schema, ahead->columns->children[i].id);
        for (size_t j = 0; field && j < ahead->count; j++) {
            uint64_t id = ahead->rows[j].id;
            if (!vb_file_page_if_kept(&ahead->view->files[vb_row_id_file(id)],
                                      (size_t)(field - schema->children), vb_row_id_row(id)))
                return false;
        }
    }
    return true;
}

vb_status vb_fetch_ahead(const vb_view *view, const vb_field *columns, const vb_neighbour *rows,
                         size_t count, vb_error *error)
{
    look_ahead ahead = {view, columns, rows, count};
    if (!view->is_remote || columns->child_count < 2 || count > VB_ROWS_AT_A_TIME ||
        is_in_memory(&ahead))
        return VB_OK;
    const vb_run run = {.threads = VB_REMOTE_THREADS};
    return vb_run_tasks(&run, "fetching columns", columns->child_count, read_ahead, &ahead, error);
}
