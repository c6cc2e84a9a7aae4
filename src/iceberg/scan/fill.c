#include "iceberg/scan/fill.h"

#include "iceberg/scan/metadata_columns.h"

typedef enum fill_kind {
    FILL_NOTHING,  /* the file holds it, but perhaps not all its children */
    FILL_CONSTANT, /* `value` in every row */
    FILL_STRUCT,   /* not null, and made of its children's fills */
    FILL_COUNTING, /* where the file has null, `value` plus `step` for each row before */
} fill_kind;

struct vb_fill {
    const vb_field *field;
    fill_kind kind;
    vb_value value;
    int64_t step;
    vb_fill *children;
};

typedef struct fill_planner {
    vb_arena *arena;
    const vb_plan *plan;
    const vb_planned_file *file;
    bool is_needed;
    vb_error *error;
} fill_planner;

const vb_field *vb_stored_child(const vb_field *stored, const vb_field *field, size_t index)
{
    if (!stored || stored->kind != field->kind)
        return NULL;
    if (field->kind != VB_KIND_STRUCT)
        return &stored->children[index];
    for (size_t i = 0; i < stored->child_count; i++) {
        const vb_field *child = &stored->children[(index + i) % stored->child_count];
        if (child->id == field->children[index].id)
            return child;
    }
    return NULL;
}

const vb_value *vb_identity_value(const vb_planned_file *file, int32_t field_id)
{
    for (size_t i = 0; i < file->spec->field_count; i++) {
        const vb_partition_field *partition = &file->spec->fields[i];
        if (partition->source_id == field_id && partition->transform.kind == VB_TRANSFORM_IDENTITY)
            return &file->data->partition[i];
    }
    return NULL;
}

/* A file that has no first row id has no lineage to inherit. */
static void plan_metadata_column(vb_fill *fill, const vb_planned_file *file)
{
    int32_t id = fill->field->id;
    if (id == VB_FILE_COLUMN_ID) {
        fill->kind = FILL_CONSTANT;
        fill->value.bytes = vb_bytes_of_text(file->data->path);
    } else if (id == VB_POSITION_COLUMN_ID) {
        fill->kind = FILL_COUNTING;
        fill->step = 1;
    } else if (file->data->first_row_id != VB_ABSENT) {
        bool is_row_id = id == VB_ROW_ID_COLUMN_ID;
        fill->kind = FILL_COUNTING;
        fill->value.integer = is_row_id ? file->data->first_row_id : file->sequence_number;
        fill->step = is_row_id;
    }
}

static bool has_default(const vb_schema *schema, int32_t field_id)
{
    return json_is_object(
        json_object_get(vb_schema_find_member(schema->json, field_id), "initial-default"));
}

static bool holds_a_partition(const vb_field *field, const vb_planned_file *file)
{
    for (size_t i = 0; i < field->child_count; i++)
        if (holds_a_partition(&field->children[i], file))
            return true;
    const vb_value *partition = vb_identity_value(file, field->id);
    return partition && !partition->is_null;
}

static vb_status plan_missing(vb_fill *fill, const fill_planner *planner)
{
    const vb_field *field = fill->field;
    const vb_schema *schema = vb_plan_schema_with(planner->plan, field->id);
    if (!schema)
        return VB_OK;
    if (field->kind == VB_KIND_STRUCT) {
        bool is_present =
            has_default(schema, field->id) ||
            holds_a_partition(vb_field_by_id(&schema->root, field->id), planner->file);
        fill->kind = is_present ? FILL_STRUCT : FILL_NOTHING;
        return VB_OK;
    }
    const vb_value *partition = vb_identity_value(planner->file, field->id);
    if (partition)
        fill->value = *partition;
    else
        VB_TRY(vb_schema_default(&fill->value, planner->arena, schema, field->id,
                                 VB_INITIAL_DEFAULT, planner->error));
    fill->kind = fill->value.is_null ? FILL_NOTHING : FILL_CONSTANT;
    return VB_OK;
}

static vb_status plan_field(vb_fill *fill, vb_field *request, fill_planner *planner,
                            const vb_field *stored, const vb_field *field)
{
    fill->field = field;
    *request = *field;
    if (vb_field_by_id(vb_metadata_columns(), field->id))
        plan_metadata_column(fill, planner->file);
    else if (!stored)
        VB_TRY(plan_missing(fill, planner));
    if (fill->kind != FILL_NOTHING) {
        planner->is_needed = true;
        request->required = false;
    }
    if (!field->child_count)
        return VB_OK;
    fill->children = VB_NEW_ARRAY(planner->arena, vb_fill, field->child_count);
    request->children = VB_NEW_ARRAY(planner->arena, vb_field, field->child_count);
    VB_TRY_ALLOC(fill->children && request->children, planner->error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(plan_field(&fill->children[i], &request->children[i], planner,
                          vb_stored_child(stored, field, i), &field->children[i]));
    return VB_OK;
}

vb_status vb_fill_plan(const vb_fill **out, const vb_field **request, vb_arena *arena,
                       const vb_plan *plan, const vb_planned_file *file, const vb_field *stored,
                       const vb_field *projection, vb_error *error)
{
    fill_planner planner = {arena, plan, file, false, error};
    vb_fill *fill = VB_NEW(arena, vb_fill);
    vb_field *relaxed = VB_NEW(arena, vb_field);
    VB_TRY_ALLOC(fill && relaxed, error);
    VB_TRY(plan_field(fill, relaxed, &planner, stored, projection));
    *out = planner.is_needed ? fill : NULL;
    *request = planner.is_needed ? relaxed : projection;
    return VB_OK;
}

static vb_status count_rows(vb_column *column, vb_arena *arena, const vb_fill *fill,
                            int64_t first_row, const uint8_t *selection, vb_error *error)
{
    int64_t *values = vb_arena_alloc(arena, column->length, sizeof *values);
    VB_TRY_ALLOC(values, error);
    const int64_t *stored = column->values;
    for (size_t i = 0, row = (size_t)first_row; i < column->length; i++, row++) {
        while (selection && !vb_bit_get(selection, row))
            row++;
        if (!vb_column_is_null(column, i))
            values[i] = stored[i];
        else if (!VB_CHECKED_ADD(&values[i], fill->value.integer, fill->step * (int64_t)row))
            return VB_FAIL(error, VB_CORRUPT, "the values of %s overflow", fill->field->name);
    }
    *column = (vb_column){.field = fill->field, .length = column->length, .values = values};
    return VB_OK;
}

vb_status vb_fill_apply(vb_column *rows, vb_arena *arena, const vb_fill *fill, int64_t first_row,
                        const uint8_t *selection, vb_error *error)
{
    if (fill->kind == FILL_CONSTANT)
        return vb_column_repeat(rows, arena, fill->field, fill->value, rows->length, error);
    if (fill->kind == FILL_COUNTING)
        return count_rows(rows, arena, fill, first_row, selection, error);
    rows->field = fill->field;
    if (fill->kind == FILL_STRUCT) {
        rows->validity = NULL;
        rows->null_count = 0;
    }
    for (size_t i = 0; i < fill->field->child_count; i++)
        VB_TRY(vb_fill_apply(&rows->children[i], arena, &fill->children[i], first_row, selection,
                             error));
    return VB_OK;
}
