#include "column/conform.h"

#include <stdio.h>
#include <stdlib.h>

#include "column/calendar.h"
#include "column/convert.h"
#include "column/utf8.h"

/* How one field is made from another. */
typedef struct plan {
    const vb_field *field;
    const char *path; /* of the column, for messages */
    bool present;
    size_t source; /* which child of the source's parent */
    struct plan *children;
} plan;

bool vb_field_is_pandas_index(const vb_field *field)
{
    return (field->kind == VB_KIND_INT || field->kind == VB_KIND_LONG) &&
           vb_bytes_starts_with(vb_bytes_of_text(field->name), vb_bytes_of_text("__index_level_"));
}

static vb_status make_plan(plan *step, vb_arena *arena, const vb_field *from, vb_error *error);

static vb_status refuse_unknown(const plan *parent, const vb_field *from, vb_error *error)
{
    vb_bytes name = vb_bytes_of_text(from->name);
    const char *dot = *parent->path ? "." : "";
    const vb_field *nearest = vb_field_nearest(parent->field, name);
    if (nearest)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the table has no column \"%s%s%s\"; did you mean \"%s\"?", parent->path,
                       dot, vb_excerpt_of(name).text, nearest->name);
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "the table has no column \"%s%s%s\"; leave it out, or evolve the schema",
                   parent->path, dot, vb_excerpt_of(name).text);
}

static vb_status match_names(plan *step, const vb_field *from, vb_error *error)
{
    for (size_t i = 0; i < from->child_count; i++) {
        const vb_field *source = &from->children[i];
        const vb_field *target = vb_field_child(step->field, vb_bytes_of_text(source->name));
        if (!target && vb_field_is_pandas_index(source))
            continue;
        if (!target)
            return refuse_unknown(step, source, error);
        plan *child = &step->children[target - step->field->children];
        if (child->present)
            return VB_FAIL(error, VB_INVALID_INPUT, "column \"%s\" is given twice", child->path);
        child->present = true;
        child->source = i;
    }
    return VB_OK;
}

static vb_status plan_children(plan *step, vb_arena *arena, const vb_field *from, vb_error *error)
{
    const vb_field *field = step->field;
    bool by_name = field->kind == VB_KIND_STRUCT;
    step->children = VB_NEW_ARRAY(arena, plan, field->child_count);
    VB_TRY_ALLOC(step->children, error);
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *child = &field->children[i];
        const char *dot = *step->path ? "." : "";
        const char *path =
            by_name ? vb_arena_format(arena, "%s%s%s", step->path, dot, child->name) : step->path;
        VB_TRY_ALLOC(path, error);
        step->children[i] = (plan){child, path, .present = !by_name, .source = i};
    }
    if (by_name)
        VB_TRY(match_names(step, from, error));
    for (size_t i = 0; i < field->child_count; i++) {
        plan *child = &step->children[i];
        if (child->present)
            VB_TRY(make_plan(child, arena, &from->children[child->source], error));
        else if (child->field->required)
            return VB_FAIL(error, VB_INVALID_INPUT, "the required column \"%s\" is missing",
                           child->path);
    }
    return VB_OK;
}

static vb_status make_plan(plan *step, vb_arena *arena, const vb_field *from, vb_error *error)
{
    vb_kind to = step->field->kind;
    if (from->kind == VB_KIND_UNKNOWN || vb_kind_converts(from->kind, to))
        return VB_OK;
    if (from->kind == to && vb_kind_is_nested(to))
        return plan_children(step, arena, from, error);
    bool zones_differ = vb_kind_is_temporal(from->kind) && vb_kind_is_temporal(to) &&
                        vb_kind_has_zone(from->kind) != vb_kind_has_zone(to);
    return VB_FAIL(error, VB_INVALID_INPUT, "column \"%s\" holds %s where %s is expected%s",
                   step->path, vb_field_type_text(arena, from),
                   vb_field_type_text(arena, step->field),
                   zones_differ ? "; only one of them has a time zone, and none is guessed" : "");
}

/* Under a null struct, a required child holds a placeholder and not a null. */
static vb_status require_values(vb_column *column, size_t *bad_row, const plan *step,
                                const vb_column *parent, vb_error *error)
{
    if (!step->field->required || column->null_count == 0)
        return VB_OK;
    for (*bad_row = 0; *bad_row < column->length; ++*bad_row)
        if (vb_column_is_null(column, *bad_row) && !(parent && vb_column_is_null(parent, *bad_row)))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "column \"%s\" has a null where a value is required", step->path);
    column->validity = NULL;
    column->null_count = 0;
    return VB_OK;
}

static vb_status apply(vb_column *out, size_t *bad_row, vb_arena *arena, const vb_column *column,
                       const plan *step, vb_error *error);

static vb_status apply_to_child(vb_column *out, size_t *bad_row, vb_arena *arena,
                                const vb_column *parent, const plan *step, vb_error *error)
{
    if (!step->present)
        return vb_column_repeat(out, arena, step->field, VB_NULL_VALUE, parent->length, error);
    bool in_struct = parent->field->kind == VB_KIND_STRUCT;
    vb_column child = parent->children[step->source];
    if (in_struct)
        VB_TRY(vb_column_inherit_nulls(&child, arena, parent, error));
    VB_TRY(apply(out, bad_row, arena, &child, step, error));
    return require_values(out, bad_row, step, in_struct ? parent : NULL, error);
}

static size_t row_of_item(const vb_column *column, size_t item)
{
    size_t row = 0;
    while (row + 1 < column->length && (size_t)column->offsets[row + 1] <= item)
        row++;
    return row;
}

static vb_status apply(vb_column *out, size_t *bad_row, vb_arena *arena, const vb_column *column,
                       const plan *step, vb_error *error)
{
    const vb_field *field = step->field;
    if (column->field->kind == VB_KIND_UNKNOWN)
        return vb_column_repeat(out, arena, field, VB_NULL_VALUE, column->length, error);
    if (!vb_kind_is_nested(field->kind)) {
        VB_TRY_AT(vb_column_convert(out, bad_row, arena, column, field, error), error,
                  "column \"%s\"", step->path);
        return VB_OK;
    }
    *out = *column;
    out->field = field;
    out->children = VB_NEW_ARRAY(arena, vb_column, field->child_count);
    VB_TRY_ALLOC(out->children, error);
    for (size_t i = 0; i < field->child_count; i++) {
        vb_status status =
            apply_to_child(&out->children[i], bad_row, arena, column, &step->children[i], error);
        if (status != VB_OK && field->kind != VB_KIND_STRUCT)
            *bad_row = row_of_item(column, *bad_row);
        VB_TRY(status);
    }
    return VB_OK;
}

static vb_status apply_to_root(vb_column *out, size_t *bad_row, vb_arena *arena, vb_column column,
                               const plan *root, vb_error *error)
{
    VB_TRY(apply(out, bad_row, arena, &column, root, error));
    return require_values(out, bad_row, root, NULL, error);
}

vb_status vb_column_conform(vb_column *out, size_t *bad_row, vb_arena *arena,
                            const vb_column *column, const vb_field *field, vb_error *error)
{
    plan root = {.field = field, .path = field->name ? field->name : ""};
    *bad_row = 0;
    VB_TRY(make_plan(&root, arena, column->field, error));
    return apply_to_root(out, bad_row, arena, *column, &root, error);
}

typedef struct conformed_stream {
    vb_stream stream;
    vb_arena arena;
    vb_stream *source;
    plan root;
    size_t first_row; /* of the latest batch */
    size_t row_count;
} conformed_stream;

static void locate_row(char *out, size_t size, const vb_stream *stream, size_t row)
{
    const conformed_stream *self = (const conformed_stream *)stream;
    if (self->source->locate)
        self->source->locate(out, size, self->source, row);
    else
        (void)snprintf(out, size, "row %zu", self->first_row + row + 1);
}

static vb_status conform_batch(vb_batch *out, conformed_stream *self, vb_batch *given,
                               vb_error *error)
{
    VB_TRY_ALLOC(vb_batch_give(&out->arena, given), error);
    self->first_row = self->row_count;
    self->row_count += given->rows.length;
    size_t bad_row = 0;
    vb_status status =
        apply_to_root(&out->rows, &bad_row, &out->arena, given->rows, &self->root, error);
    if (status != VB_INVALID_INPUT)
        return status;
    char place[VB_ERROR_MESSAGE_SIZE];
    locate_row(place, sizeof place, &self->stream, bad_row);
    return VB_FAIL_AT(error, "%s", place);
}

static vb_status next_conformed(vb_batch **out, vb_stream *stream, vb_error *error)
{
    conformed_stream *self = (conformed_stream *)stream;
    vb_batch *given = NULL;
    *out = NULL;
    VB_TRY(self->source->next(&given, self->source, error));
    if (!given)
        return VB_OK;
    vb_batch *batch = vb_batch_new();
    if (!batch) {
        vb_batch_release(given);
        return VB_FAIL_MEMORY(error);
    }
    return vb_batch_deliver(out, batch, conform_batch(batch, self, given, error));
}

static void close_conformed(vb_stream *stream)
{
    conformed_stream *self = (conformed_stream *)stream;
    vb_stream_close(self->source);
    vb_arena_release(&self->arena);
    free(self);
}

vb_status vb_stream_conform(vb_stream **out, vb_stream *source, const vb_field *schema,
                            vb_error *error)
{
    conformed_stream *self = calloc(1, sizeof *self);
    if (!self) {
        vb_stream_close(source);
        return VB_FAIL_MEMORY(error);
    }
    self->stream = (vb_stream){schema, next_conformed, close_conformed, locate_row};
    self->source = source;
    self->root = (plan){.field = schema, .path = ""};
    return vb_stream_deliver(out, &self->stream,
                             make_plan(&self->root, &self->arena, source->schema, error));
}
