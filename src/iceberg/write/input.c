#include "iceberg/write/input.h"

#include "column/conform.h"
#include "column/mapped_stream.h"

typedef struct default_value {
    int32_t field_id;
    vb_value value;
} default_value;

typedef struct input_plan {
    vb_arena *arena;
    const vb_schema *schema;
    vb_missing_columns missing;
    vb_field relaxed; /* the schema, with the fields that get defaults optional */
    VB_LIST(default_value) defaults;
} input_plan;

static const vb_field *given_child(const vb_field *given, const vb_field *field, size_t index)
{
    if (field->kind != VB_KIND_STRUCT)
        return &given->children[index];
    for (size_t i = 0; i < given->child_count; i++) {
        if (vb_field_child(field, vb_bytes_of_text(given->children[i].name)) ==
            &field->children[index])
            return &given->children[i];
    }
    return NULL;
}

static vb_status plan_missing(input_plan *plan, vb_field *field, vb_error *error)
{
    if (plan->missing == VB_MISSING_ARE_REFUSED)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the column \"%s\" is missing; rows that replace others must be whole",
                       field->name);
    default_value found = {field->id, VB_NULL_VALUE};
    VB_TRY(vb_schema_default(&found.value, plan->arena, plan->schema, field->id, VB_WRITE_DEFAULT,
                             error));
    if (found.value.is_null)
        return VB_OK;
    field->required = false;
    VB_TRY_ALLOC(VB_PUSH(plan->arena, &plan->defaults, found), error);
    return VB_OK;
}

static vb_status plan_defaults(input_plan *plan, vb_field *field, const vb_field *given,
                               vb_error *error)
{
    for (size_t i = 0; given->kind == field->kind && i < field->child_count; i++) {
        const vb_field *child = given_child(given, field, i);
        VB_TRY(child ? plan_defaults(plan, &field->children[i], child, error)
                     : plan_missing(plan, &field->children[i], error));
    }
    return VB_OK;
}

/* Makes `column`, which is of the relaxed type, one of `field`. */
static vb_status fill_defaults(vb_column *column, vb_arena *arena, const input_plan *plan,
                               const vb_field *field, vb_error *error)
{
    for (size_t i = 0; i < plan->defaults.count; i++) {
        const default_value *found = &plan->defaults.items[i];
        if (found->field_id == field->id)
            return vb_column_repeat(column, arena, field, found->value, column->length, error);
    }
    column->field = field;
    if (field->child_count == 0)
        return VB_OK;
    column->children =
        vb_arena_copy(arena, column->children, field->child_count * sizeof *column->children);
    VB_TRY_ALLOC(column->children, error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(fill_defaults(&column->children[i], arena, plan, &field->children[i], error));
    return VB_OK;
}

static vb_status fill_batch(void *context, vb_batch *batch, const vb_stream *source,
                            vb_error *error)
{
    (void)source;
    const input_plan *plan = context;
    return fill_defaults(&batch->rows, &batch->arena, plan, &plan->schema->root, error);
}

static vb_status make_plan(input_plan **out, input_plan start, const vb_field *given,
                           vb_error *error)
{
    input_plan *plan = *out = vb_arena_copy(start.arena, &start, sizeof start);
    VB_TRY_ALLOC(plan, error);
    VB_TRY(vb_field_copy(&plan->relaxed, plan->arena, &plan->schema->root, error));
    return plan_defaults(plan, &plan->relaxed, given, error);
}

vb_status vb_input_conform(vb_stream **out, vb_arena *arena, vb_stream *source,
                           const vb_schema *schema, vb_missing_columns missing, vb_error *error)
{
    input_plan *plan;
    const input_plan start = {.arena = arena, .schema = schema, .missing = missing};
    if (make_plan(&plan, start, source->schema, error) != VB_OK) {
        vb_stream_close(source);
        return vb_failure(error);
    }
    if (plan->defaults.count == 0)
        return vb_stream_conform(out, source, &schema->root, error);
    vb_stream *relaxed;
    VB_TRY(vb_stream_conform(&relaxed, source, &plan->relaxed, error));
    return vb_stream_map(out, relaxed, &schema->root, fill_batch, plan, error);
}
