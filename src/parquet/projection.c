#include "parquet/projection.h"

#include "parquet/convert.h"

typedef struct vb_projected_field {
    const vb_field *field;
    const vb_parquet_node *node; /* NULL if every value is null */
    struct vb_projected_field *children;
    vb_shape shape; /* unused for a struct that cannot be null */
    vb_leaf_reader *reader;
    vb_conversion conversion;
} projected_field;

typedef struct planning {
    vb_projection *projection;
    vb_arena *arena;
    const vb_parquet_tree *tree;
    vb_file *file;
    bool by_id;
    vb_error *error;
} planning;

static vb_status plan_field(projected_field *out, planning *planner, const vb_parquet_node *node,
                            const vb_field *field);

static vb_status fail_mismatch(const planning *planner, const vb_parquet_node *node,
                               const vb_field *field)
{
    vb_buffer *types = vb_buffer_new(planner->arena);
    VB_TRY_ALLOC(types, planner->error);
    vb_field_write_type(types, node->field);
    bool is_supported =
        node->field->kind != VB_KIND_UNSUPPORTED && field->kind != VB_KIND_UNSUPPORTED;
    if (is_supported || node->field->kind != field->kind) {
        vb_buffer_append_text(types, " as ");
        vb_field_write_type(types, field);
    }
    VB_TRY(vb_buffer_check(types, planner->error));
    return VB_FAIL(planner->error, is_supported ? VB_CORRUPT : VB_UNSUPPORTED,
                   "column \"%s\": cannot read %.*s", vb_parquet_column_name(node),
                   VB_BYTES_ARGS(vb_buffer_view(types)));
}

static vb_status add_reader(planning *planner, const vb_parquet_node *node)
{
    const vb_parquet_node *leaf = planner->tree->leaves.items[node->first_leaf];
    vb_leaf_reader *reader = vb_leaf_reader_new(planner->arena, leaf, planner->file);
    VB_TRY_ALLOC(reader && VB_PUSH(planner->arena, &planner->projection->readers, reader),
                 planner->error);
    return VB_OK;
}

static vb_status plan_children(projected_field *out, planning *planner)
{
    const vb_field *field = out->field;
    out->children = VB_NEW_ARRAY(planner->arena, projected_field, field->child_count);
    VB_TRY_ALLOC(out->children, planner->error);
    size_t guess = 0;
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *child = &field->children[i];
        const vb_parquet_node *node =
            field->kind == VB_KIND_STRUCT
                ? vb_parquet_node_match(out->node, child, planner->by_id, guess)
                : &out->node->children[i];
        if (node)
            guess = (size_t)(node - out->node->children) + 1;
        VB_TRY(plan_field(&out->children[i], planner, node, child));
    }
    return VB_OK;
}

static vb_status plan_field(projected_field *out, planning *planner, const vb_parquet_node *node,
                            const vb_field *field)
{
    out->field = field;
    if (!node || node->field->kind == VB_KIND_UNKNOWN || field->kind == VB_KIND_UNKNOWN) {
        if (field->required && field->kind != VB_KIND_UNKNOWN)
            return VB_FAIL(planner->error, VB_CORRUPT, "the required field \"%s\" is missing",
                           field->name);
        return VB_OK;
    }
    out->node = node;
    bool is_nested = vb_kind_is_nested(field->kind);
    if (is_nested ? field->kind != node->field->kind
                  : !vb_conversion_plan(&out->conversion, node, field))
        return fail_mismatch(planner, node, field);
    size_t first_reader = planner->projection->readers.count;
    if (is_nested)
        VB_TRY(plan_children(out, planner));
    if (field->kind == VB_KIND_STRUCT && !node->is_optional)
        return VB_OK;
    if (planner->projection->readers.count == first_reader)
        VB_TRY(add_reader(planner, node));
    vb_leaf_reader *reader = out->reader = planner->projection->readers.items[first_reader];
    reader->wants_values |= !is_nested;
    out->shape = (vb_shape){.node = node,
                            .next = reader->shapes,
                            .is_list = is_nested && field->kind != VB_KIND_STRUCT};
    reader->shapes = &out->shape;
    return VB_OK;
}

vb_status vb_projection_plan(vb_projection *out, vb_arena *arena, const vb_parquet_tree *tree,
                             const vb_parquet_node *node, const vb_field *field, vb_file *file,
                             vb_error *error)
{
    *out = (vb_projection){.root = VB_NEW(arena, projected_field)};
    VB_TRY_ALLOC(out->root, error);
    planning planner = {out, arena, tree, file, vb_parquet_node_has_ids(&tree->root), error};
    return plan_field(out->root, &planner, node, field);
}

static vb_status take_field(vb_column *out, vb_arena *arena, projected_field *projected,
                            size_t length, vb_error *error)
{
    const vb_field *field = projected->field;
    if (!projected->node)
        return vb_column_repeat(out, arena, field, VB_NULL_VALUE, length, error);
    *out = (vb_column){.field = field, .length = length};
    if (projected->reader)
        VB_TRY_COLUMN(vb_shape_finish(out, arena, &projected->shape, error), error,
                      projected->node);
    if (projected->children) {
        size_t child_length = out->offsets ? (size_t)out->offsets[length] : length;
        VB_TRY_ALLOC(out->children = VB_NEW_ARRAY(arena, vb_column, field->child_count), error);
        for (size_t i = 0; i < field->child_count; i++)
            VB_TRY(
                take_field(&out->children[i], arena, &projected->children[i], child_length, error));
    } else if (projected->reader) {
        VB_TRY_COLUMN(
            vb_stored_column(out, arena, &projected->conversion, &projected->reader->values, error),
            error, projected->node);
    }
    /* Below a null struct, a required field keeps a placeholder. */
    if (field->required) {
        out->validity = NULL;
        out->null_count = 0;
    }
    return VB_OK;
}

vb_status vb_projection_take(vb_column *out, vb_arena *arena, vb_projection *projection,
                             size_t row_count, vb_error *error)
{
    for (size_t i = 0; i < projection->readers.count; i++)
        projection->readers.items[i]->entry_count = 0;
    return take_field(out, arena, projection->root, row_count, error);
}
