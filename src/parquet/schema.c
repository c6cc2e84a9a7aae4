/* Lists and maps are recognised by the backward-compatibility rules of LogicalTypes.md. */
#include "parquet/schema.h"

typedef struct tree_parser {
    vb_parquet_tree *tree;
    vb_arena *arena;
    vb_cursor *cursor;
    vb_error *error;
} tree_parser;

static vb_status read_member(tree_parser *parser, vb_parquet_node *node, const vb_element *element);
static vb_status read_type(tree_parser *parser, vb_parquet_node *node, const vb_element *element);

static vb_status next_element(vb_element *out, tree_parser *parser)
{
    *out = vb_element_read(parser->cursor);
    if (parser->cursor->failed)
        return VB_FAIL(parser->error, VB_CORRUPT, "the schema is damaged");
    return VB_OK;
}

static vb_status add_children(tree_parser *parser, vb_parquet_node *node, vb_kind kind,
                              size_t count)
{
    vb_field *field = node->field;
    field->kind = kind;
    field->child_count = count;
    VB_TRY_ALLOC(field->children = VB_NEW_ARRAY(parser->arena, vb_field, count), parser->error);
    VB_TRY_ALLOC(node->children = VB_NEW_ARRAY(parser->arena, vb_parquet_node, count),
                 parser->error);
    bool repeats = kind != VB_KIND_STRUCT;
    uint8_t level = (uint8_t)(node->present_level + repeats);
    for (size_t i = 0; i < count; i++) {
        field->children[i] = (vb_field){.id = VB_NO_FIELD_ID, .required = true};
        node->children[i] = (vb_parquet_node){
            .field = &field->children[i],
            .parent = node,
            .depth = (uint8_t)(node->depth + repeats),
            .slot_level = repeats ? level : node->slot_level,
            .present_level = level,
        };
    }
    return VB_OK;
}

static vb_status read_children(tree_parser *parser, vb_parquet_node *node, vb_kind kind,
                               size_t count)
{
    VB_TRY(add_children(parser, node, kind, count));
    for (size_t i = 0; i < count; i++) {
        vb_parquet_node *child = &node->children[i];
        vb_cursor start = *parser->cursor;
        vb_element element;
        VB_TRY(next_element(&element, parser));
        VB_TRY(read_member(parser, child, &element));
        child->encoded = vb_cursor_take(&start, start.left - parser->cursor->left);
    }
    return VB_OK;
}

/* A list whose repeated element is itself the item, with no group between. */
static vb_status read_bare_list(tree_parser *parser, vb_parquet_node *node, const vb_element *item)
{
    VB_TRY(add_children(parser, node, VB_KIND_LIST, 1));
    node->field->children->name = "element";
    if (item->id != node->field->id)
        node->field->children->id = item->id;
    return read_type(parser, node->children, item);
}

static bool is_item_itself(const vb_element *repeated, const vb_element *list, vb_cursor ahead)
{
    vb_cursor name = vb_cursor_over(repeated->name);
    bool is_tuple = vb_bytes_equal(vb_cursor_take(&name, list->name.size), list->name) &&
                    vb_bytes_equal(vb_cursor_take(&name, name.left), vb_bytes_of_text("_tuple"));
    return repeated->child_count != 1 || is_tuple ||
           vb_bytes_equal(repeated->name, vb_bytes_of_text("array")) ||
           vb_element_read(&ahead).repetition == VB_REPETITION_REPEATED;
}

static vb_status read_collection(tree_parser *parser, vb_parquet_node *node,
                                 const vb_element *outer)
{
    vb_element repeated;
    VB_TRY(next_element(&repeated, parser));
    bool is_map = outer->annotation.logical == VB_LOGICAL_MAP;
    if (outer->child_count != 1 || repeated.repetition != VB_REPETITION_REPEATED ||
        (is_map && repeated.child_count != 1 && repeated.child_count != 2))
        return VB_FAIL(parser->error, VB_CORRUPT, "\"%s\" is not laid out as a %s",
                       vb_parquet_column_name(node), is_map ? "map" : "list");
    if (is_map && repeated.child_count == 2) {
        VB_TRY(read_children(parser, node, VB_KIND_MAP, 2));
        node->field->children[0].name = "key";
        node->field->children[0].required = true;
        node->field->children[1].name = "value";
        return VB_OK;
    }
    if (!is_map && is_item_itself(&repeated, outer, *parser->cursor))
        return read_bare_list(parser, node, &repeated);
    /* A map without values is the list of its keys. */
    VB_TRY(read_children(parser, node, VB_KIND_LIST, 1));
    node->field->children->name = "element";
    return VB_OK;
}

static vb_status read_group(tree_parser *parser, vb_parquet_node *node, const vb_element *element)
{
    if (element->child_count == 0)
        return VB_FAIL(parser->error, VB_CORRUPT, "\"%s\" has a group with no fields",
                       vb_parquet_column_name(node));
    int32_t logical = element->annotation.logical;
    if (logical == VB_LOGICAL_LIST || (logical == VB_LOGICAL_MAP && element->child_count == 1))
        return read_collection(parser, node, element);
    return read_children(parser, node, VB_KIND_STRUCT, (size_t)element->child_count);
}

static unsigned nesting_of(const vb_parquet_node *node)
{
    return node->parent ? 1 + nesting_of(node->parent) : 0;
}

/* Reads what `element` holds, whatever its repetition. */
static vb_status read_type(tree_parser *parser, vb_parquet_node *node, const vb_element *element)
{
    if (nesting_of(node) > VB_MAX_NESTING)
        return VB_FAIL(parser->error, VB_UNSUPPORTED, "\"%s\" is nested more than %d deep",
                       vb_parquet_column_name(node), VB_MAX_NESTING);
    node->first_leaf = parser->tree->leaves.count;
    if (!element->is_leaf)
        return read_group(parser, node, element);
    node->element = *element;
    vb_element_set_type(node->field, element);
    VB_TRY_ALLOC(VB_PUSH(parser->arena, &parser->tree->leaves, node), parser->error);
    return VB_OK;
}

static vb_status read_member(tree_parser *parser, vb_parquet_node *node, const vb_element *element)
{
    VB_TRY_ALLOC(node->field->name = vb_arena_text(parser->arena, element->name), parser->error);
    node->field->id = element->id;
    if (element->repetition == VB_REPETITION_REPEATED) {
        node->first_leaf = parser->tree->leaves.count;
        return read_bare_list(parser, node, element);
    }
    if (element->repetition == VB_REPETITION_OPTIONAL) {
        node->field->required = false;
        node->is_optional = true;
        node->present_level++;
    }
    return read_type(parser, node, element);
}

vb_status vb_parquet_tree_read(vb_parquet_tree *out, vb_arena *arena, vb_cursor *cursor,
                               size_t column_count, vb_error *error)
{
    *out = (vb_parquet_tree){0};
    VB_TRY_ALLOC(out->root.field = VB_NEW(arena, vb_field), error);
    *out->root.field = (vb_field){.name = "", .id = VB_NO_FIELD_ID, .required = true};
    tree_parser parser = {.tree = out, .arena = arena, .cursor = cursor, .error = error};
    return read_children(&parser, &out->root, VB_KIND_STRUCT, column_count);
}

bool vb_parquet_node_has_ids(const vb_parquet_node *node)
{
    bool found = node->field->id != VB_NO_FIELD_ID;
    for (size_t i = 0; i < node->field->child_count && !found; i++)
        found = vb_parquet_node_has_ids(&node->children[i]);
    return found;
}

const vb_parquet_node *vb_parquet_node_match(const vb_parquet_node *parent, const vb_field *field,
                                             bool by_id, size_t guess)
{
    const vb_field *own = parent->field->children;
    size_t count = parent->field->child_count;
    /* The file's own fields need no search, even if their names or ids repeat. */
    if (guess < count && field == &own[guess])
        return &parent->children[guess];
    if (!by_id || field->id == VB_NO_FIELD_ID) {
        const vb_field *named = vb_field_child(parent->field, vb_bytes_of_text(field->name));
        return named ? &parent->children[named - own] : NULL;
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = (guess + i) % count;
        if (own[index].id == field->id)
            return &parent->children[index];
    }
    return NULL;
}

const char *vb_parquet_column_name(const vb_parquet_node *node)
{
    while (node->parent && node->parent->parent)
        node = node->parent;
    return node->field->name;
}
