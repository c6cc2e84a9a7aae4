#include "expr/keys.h"

#include "base/cursor.h"
#include "base/map.h"
#include "expr/node.h"

struct vb_key_set {
    vb_arena *arena;
    vb_term *terms;
    size_t term_count;
    vb_map marks; /* by the key's values, as vb_value_write_key joins them */
};

static const vb_field *find_outside_lists(const vb_field *parent, int32_t id)
{
    for (size_t i = 0; parent->kind == VB_KIND_STRUCT && i < parent->child_count; i++) {
        const vb_field *child = &parent->children[i];
        const vb_field *found = child->id == id ? child : find_outside_lists(child, id);
        if (found)
            return found;
    }
    return NULL;
}

vb_status vb_key_set_new(vb_key_set **out, vb_arena *arena, const vb_field *schema,
                         const int32_t *ids, size_t count, vb_error *error)
{
    vb_key_set *set = VB_NEW(arena, vb_key_set);
    vb_term *terms = VB_NEW_ARRAY(arena, vb_term, count);
    VB_TRY_ALLOC(set && terms, error);
    for (size_t i = 0; i < count; i++) {
        const vb_field *field = find_outside_lists(schema, ids[i]);
        if (!field)
            return VB_FAIL(error, VB_INVALID_INPUT, "no column has the field id %d", ids[i]);
        if (field->kind > VB_KIND_FIXED)
            return VB_FAIL(error, VB_UNSUPPORTED, "column \"%s\" is a %s, which cannot be a key",
                           field->name, vb_field_type_text(arena, field));
        const vb_term *term = vb_term_of_field(arena, schema, field);
        VB_TRY_ALLOC(term, error);
        terms[i] = *term;
    }
    *set = (vb_key_set){.arena = arena, .terms = terms, .term_count = count};
    *out = set;
    return VB_OK;
}

size_t vb_key_set_count(const vb_key_set *set)
{
    return set->marks.entries.count;
}

const vb_term *vb_key_set_terms(size_t *count, const vb_key_set *set)
{
    *count = set->term_count;
    return set->terms;
}

/* ---- The keys of rows ---- */

typedef vb_status (*key_fn)(void *context, size_t row, vb_bytes key, vb_error *error);

static vb_status visit_keys_in(vb_arena *scratch, const vb_key_set *set, const vb_column *rows,
                               const uint8_t *mask, key_fn visit, void *context, vb_error *error)
{
    vb_column *columns = VB_NEW_ARRAY(scratch, vb_column, set->term_count);
    vb_buffer *key = vb_buffer_new(scratch);
    VB_TRY_ALLOC(columns && key, error);
    for (size_t i = 0; i < set->term_count; i++)
        VB_TRY(vb_column_by_id(&columns[i], scratch, rows, set->terms[i].field->id, error));
    for (size_t row = 0; row < rows->length; row++) {
        if (mask && !mask[row])
            continue;
        key->size = 0;
        for (size_t i = 0; i < set->term_count; i++)
            vb_value_write_key(key, columns[i].field->kind, vb_column_value(&columns[i], row));
        VB_TRY(vb_buffer_check(key, error));
        VB_TRY(visit(context, row, vb_buffer_view(key), error));
    }
    return VB_OK;
}

static vb_status visit_keys(const vb_key_set *set, const vb_column *rows, const uint8_t *mask,
                            key_fn visit, void *context, vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status = visit_keys_in(&scratch, set, rows, mask, visit, context, error);
    vb_arena_release(&scratch);
    return status;
}

typedef struct key_adder {
    vb_key_set *set;
    int64_t mark;
    size_t repeated;
} key_adder;

static vb_status add_key(void *context, size_t row, vb_bytes key, vb_error *error)
{
    key_adder *adder = context;
    size_t count = vb_key_set_count(adder->set);
    vb_map_entry *entry = vb_map_entry_for(&adder->set->marks, adder->set->arena, key);
    VB_TRY_ALLOC(entry, error);
    entry->number = VB_MAX(entry->number, adder->mark);
    if (vb_key_set_count(adder->set) == count)
        adder->repeated = VB_MIN(adder->repeated, row);
    return VB_OK;
}

vb_status vb_key_set_add(size_t *repeated, vb_key_set *set, const vb_column *rows, int64_t mark,
                         vb_error *error)
{
    key_adder adder = {set, mark, SIZE_MAX};
    VB_TRY(visit_keys(set, rows, NULL, add_key, &adder, error));
    if (repeated)
        *repeated = adder.repeated;
    return VB_OK;
}

typedef struct key_finder {
    const vb_key_set *set;
    int64_t *marks;
} key_finder;

static vb_status find_key(void *context, size_t row, vb_bytes key, vb_error *error)
{
    (void)error;
    key_finder *finder = context;
    const vb_map_entry *entry = vb_map_find(&finder->set->marks, key);
    finder->marks[row] = entry ? entry->number : -1;
    return VB_OK;
}

vb_status vb_key_set_find(int64_t *marks, const vb_key_set *set, const vb_column *rows,
                          const uint8_t *mask, vb_error *error)
{
    key_finder finder = {.set = set};
    finder.marks = marks;
    return visit_keys(set, rows, mask, find_key, &finder, error);
}

/* ---- As an expression ---- */

/* The reverse of vb_value_write_key. */
static vb_value read_key_value(vb_cursor *key, vb_kind kind)
{
    vb_value value = {.is_null = !vb_cursor_u8(key)};
    if (value.is_null)
        return value;
    if (vb_kind_is_bytes(kind))
        value.bytes = vb_cursor_take(key, vb_cursor_varint(key));
    else if (kind == VB_KIND_DECIMAL)
        vb_cursor_copy(&value.decimal, key, sizeof value.decimal);
    else if (vb_kind_is_real(kind))
        value.real = vb_cursor_f64(key);
    else
        value.integer = (int64_t)vb_cursor_u64(key);
    return value;
}

/* Whether a row has, in one column, a value that some key has. */
static vb_status test_column(vb_expr *out, vb_arena *arena, const vb_key_set *set, size_t column,
                             vb_error *error)
{
    size_t key_count = vb_key_set_count(set);
    vb_value *values = vb_arena_alloc(arena, key_count, sizeof *values);
    VB_TRY_ALLOC(values, error);
    size_t count = 0;
    for (size_t i = 0; i < key_count; i++) {
        vb_cursor key = vb_cursor_over(set->marks.entries.items[i].key);
        for (size_t j = 0; j <= column; j++)
            values[count] = read_key_value(&key, set->terms[j].field->kind);
        count += !values[count].is_null;
    }
    *out = vb_expr_in(&set->terms[column], values, count);
    if (count == key_count)
        return VB_OK;
    vb_expr is_null = {.kind = VB_EXPR_IS_NULL, .term = out->term};
    return vb_expr_join_two(out, arena, VB_EXPR_OR, *out, is_null, error);
}

vb_status vb_expr_of_keys(const vb_expr **out, vb_arena *arena, const vb_key_set *set,
                          vb_error *error)
{
    vb_expr *expr = VB_NEW(arena, vb_expr);
    vb_expr *tests = VB_NEW_ARRAY(arena, vb_expr, set->term_count + 1);
    VB_TRY_ALLOC(expr && tests, error);
    size_t count = 0;
    for (; count < set->term_count; count++)
        VB_TRY(test_column(&tests[count], arena, set, count, error));
    if (count != 1)
        tests[count++] = (vb_expr){.kind = VB_EXPR_KEYS, .keys = set};
    *expr = vb_expr_join(VB_EXPR_AND, tests, count);
    *out = expr;
    return VB_OK;
}
