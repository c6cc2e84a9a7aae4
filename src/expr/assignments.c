#include "expr/assignments.h"

#include "column/builder.h"
#include "column/conform.h"
#include "expr/binder.h"

typedef struct assignment {
    const vb_field *target;
    const vb_term *value; /* or NULL, if `constant` is the one row to repeat */
    vb_column constant;
} assignment;

struct vb_assignments {
    VB_LIST(assignment) list;
};

/* ---- Binding ---- */

static vb_status append_literal(vb_builder *builder, vb_binder *binder, const vb_syntax *literal)
{
    const vb_field *field = builder->field;
    if (literal->kind == VB_SYNTAX_NULL && field->required)
        return VB_BIND_FAIL(binder, literal, "%s is required, and cannot be null",
                            vb_binder_describe(binder, field));
    if (literal->kind == VB_SYNTAX_NULL) {
        vb_builder_append_null(builder);
    } else if (literal->kind == VB_SYNTAX_LIST && field->kind == VB_KIND_LIST) {
        VB_TRY(vb_binder_count(binder, literal, literal->count));
        for (size_t i = 0; i < literal->count; i++)
            VB_TRY(append_literal(builder->children, binder, &literal->children[i]));
        vb_builder_end_row(builder);
    } else {
        vb_value value;
        VB_TRY(vb_bind_literal(&value, NULL, binder, literal, field));
        vb_builder_append_value(builder, value);
    }
    return VB_OK;
}

/* A computed decimal is rounded to the scale of its column, as in SQL. */
static vb_status cast_numbers(vb_column *values, vb_arena *arena, const vb_field *target,
                              vb_error *error)
{
    vb_field *type = vb_arena_copy(arena, target, sizeof *type);
    VB_TRY_ALLOC(type, error);
    type->required = false;
    type->kind = vb_kind_is_real(type->kind) ? VB_KIND_DOUBLE : type->kind;
    vb_builder *builder;
    VB_TRY(vb_builder_new(&builder, arena, type, error));
    for (size_t i = 0; i < values->length; i++) {
        vb_value value = vb_column_value(values, i);
        if (!value.is_null && vb_number_cast(&value, type, (vb_operand){values->field, value}))
            return VB_FAIL(error, VB_INVALID_INPUT, "a result is out of range for %s",
                           vb_field_type_text(arena, target));
        vb_builder_append_value(builder, value);
    }
    return vb_builder_finish(values, arena, builder, error);
}

static vb_status fit_to(vb_column *out, vb_arena *arena, vb_column values, const vb_field *target,
                        vb_error *error)
{
    if (vb_kind_is_number(values.field->kind) &&
        (target->kind == VB_KIND_DECIMAL || vb_kind_is_real(target->kind)))
        VB_TRY(cast_numbers(&values, arena, target, error));
    size_t bad_row;
    return vb_column_conform(out, &bad_row, arena, &values, target, error);
}

static vb_status bind_value(assignment *out, vb_binder *binder, const vb_syntax *value)
{
    vb_arena *arena = binder->arena;
    if (value->kind > VB_SYNTAX_LIST) {
        /* Fitting no rows refuses a wrong type even if no row turns out to match. */
        vb_column none;
        VB_TRY(vb_bind_term(&out->value, binder, value));
        VB_TRY(vb_column_repeat(&none, arena, out->value->field, VB_NULL_VALUE, 0, binder->error));
        VB_BIND_TRY(fit_to(&none, arena, none, out->target, binder->error), binder, value);
        return VB_OK;
    }
    vb_builder *builder;
    VB_TRY(vb_builder_new(&builder, arena, out->target, binder->error));
    VB_TRY(append_literal(builder, binder, value));
    return vb_builder_finish(&out->constant, arena, builder, binder->error);
}

static bool holds(const vb_field *outer, const vb_field *inner)
{
    return outer->id == inner->id || vb_field_by_id(outer, inner->id);
}

static vb_status bind_assignment(vb_assignments *all, vb_binder *binder, const vb_syntax *name,
                                 const vb_syntax *value)
{
    assignment added = {0};
    VB_TRY(vb_bind_name(&added.target, binder, name));
    for (size_t i = 0; i < all->list.count; i++) {
        const vb_field *earlier = all->list.items[i].target;
        if (holds(earlier, added.target) || holds(added.target, earlier))
            return VB_BIND_FAIL(binder, name, "\"%s\" is set twice", added.target->name);
    }
    VB_TRY(bind_value(&added, binder, value));
    VB_TRY_ALLOC(VB_PUSH(binder->arena, &all->list, added), binder->error);
    return VB_OK;
}

vb_status vb_assignments_compile(const vb_assignments **out, vb_arena *arena, const char *text,
                                 vb_params params, const vb_field *schema, vb_error *error)
{
    vb_assignments *all = VB_NEW(arena, vb_assignments);
    VB_TRY_ALLOC(all, error);
    *out = all;
    vb_binder binder = {arena, schema, {"SET list", vb_bytes_of_text(text)}, .error = error};
    vb_arena scratch = {0};
    vb_syntax parts;
    vb_status status = vb_parse_assignments(&parts, &scratch, &binder.source, params, error);
    for (size_t i = 0; status == VB_OK && i < parts.count; i += 2)
        status = bind_assignment(all, &binder, &parts.children[i], &parts.children[i + 1]);
    vb_arena_release(&scratch);
    return status;
}

vb_status vb_assignments_add_field_ids(vb_field_ids *read, vb_field_ids *set, vb_arena *arena,
                                       const vb_assignments *assignments, vb_error *error)
{
    for (size_t i = 0; i < assignments->list.count; i++) {
        const assignment *one = &assignments->list.items[i];
        if (read)
            VB_TRY(vb_term_add_field_ids(read, arena, one->value, error));
        if (set)
            VB_TRY(vb_term_add_field_ids(
                set, arena, &(vb_term){.kind = VB_TERM_COLUMN, .field = one->target}, error));
    }
    return VB_OK;
}

/* ---- Applying ---- */

static vb_status compute(vb_column *out, vb_arena *arena, const assignment *one,
                         const vb_column *rows, vb_error *error)
{
    if (!one->value) {
        const uint32_t *firsts = VB_NEW_ARRAY(arena, uint32_t, rows->length);
        VB_TRY_ALLOC(firsts, error);
        return vb_column_take(out, arena, &one->constant, firsts, rows->length, error);
    }
    uint8_t *all = vb_arena_alloc(arena, rows->length, 1);
    VB_TRY_ALLOC(all, error);
    memset(all, 1, rows->length);
    vb_column values;
    VB_TRY(vb_term_compute(&values, arena, one->value, rows, all, error));
    VB_TRY_AT(fit_to(out, arena, values, one->target, error), error, "setting \"%s\"",
              one->target->name);
    return VB_OK;
}

/* Puts `values` into a copy of the struct `parent`, or of one below it. */
static vb_status replace(vb_column *parent, vb_arena *arena, const vb_column *values,
                         vb_error *error)
{
    const vb_field *field = parent->field;
    if (parent->null_count)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" cannot be set where \"%s\" is null; leave out those rows",
                       values->field->name, field->name);
    parent->children =
        vb_arena_copy(arena, parent->children, field->child_count * sizeof *parent->children);
    VB_TRY_ALLOC(parent->children, error);
    for (size_t i = 0; i < field->child_count; i++) {
        vb_column *child = &parent->children[i];
        if (field->children[i].id == values->field->id) {
            *child = *values;
            child->field = &field->children[i];
            return VB_OK;
        }
        if (holds(&field->children[i], values->field))
            return replace(child, arena, values, error);
    }
    return VB_FAIL(error, VB_NOT_FOUND, "the rows have no column \"%s\"", values->field->name);
}

vb_status vb_assignments_apply(vb_column *out, vb_arena *arena, const vb_assignments *assignments,
                               const vb_column *rows, vb_error *error)
{
    vb_column changed = *rows;
    for (size_t i = 0; i < assignments->list.count; i++) {
        vb_column values;
        VB_TRY(compute(&values, arena, &assignments->list.items[i], rows, error));
        VB_TRY(replace(&changed, arena, &values, error));
    }
    *out = changed;
    return VB_OK;
}
