#include "vector/check.h"

#include <math.h>
#include <stdio.h>

#include "column/literal.h"
#include "column/utf8.h"

static size_t length_of(const vb_column *vectors, size_t row)
{
    return (size_t)(vectors->offsets[row + 1] - vectors->offsets[row]);
}

/* Searches narrow doubles to floats, so these must be finite as floats. */
static bool all_finite(const vb_column *items, size_t first, size_t count)
{
    if (items->field->kind == VB_KIND_FLOAT)
        return vb_vector_usable(VB_METRIC_L2, (const float *)items->values + first, count);
    const double *values = items->values;
    bool finite = true;
    for (size_t i = first; i < first + count; i++)
        finite &= isfinite((float)values[i]) != 0;
    return finite;
}

static bool is_sound(const vb_column *vectors, size_t row, size_t dimension)
{
    const vb_column *items = &vectors->children[0];
    size_t first = (size_t)vectors->offsets[row];
    return length_of(vectors, row) == dimension &&
           (!items->validity || vb_bits_count(items->validity, first, dimension) == dimension) &&
           all_finite(items, first, dimension);
}

static void explain(const vb_column *vectors, size_t row, size_t dimension, const char *table,
                    vb_error *error)
{
    const char *name = vectors->field->name;
    size_t length = length_of(vectors, row);
    if (length != dimension) {
        vb_error_set(error, VB_INVALID_INPUT, "\"%s\" has %zu value%s, but %s expects %zu", name,
                     length, length == 1 ? "" : "s", table, dimension);
        return;
    }
    const vb_column *items = &vectors->children[0];
    size_t first = (size_t)vectors->offsets[row];
    size_t item = first;
    while (!vb_column_is_null(items, item) && all_finite(items, item, 1))
        item++;
    vb_value value = vb_column_value(items, item);
    const char *fault = value.is_null ? "null" : isnan(value.real) ? "NaN" : "infinite";
    vb_error_set(error, VB_INVALID_INPUT,
                 "value %zu of \"%s\" is %s, but %s takes only finite numbers; make the whole "
                 "vector null if the row has none",
                 item - first + 1, name, fault, table);
}

/* Appends `id = 7, tenant = acme`. */
static void write_key(vb_buffer *out, const vb_column *rows, size_t row, const vb_schema *schema)
{
    vb_arena arena = {0};
    for (size_t i = 0; i < schema->identifier_count; i++) {
        vb_column key;
        vb_error ignored;
        if (vb_column_by_id(&key, &arena, rows, schema->identifier_ids[i], &ignored) != VB_OK ||
            vb_column_is_null(&key, row))
            continue;
        vb_buffer value = {0};
        vb_literal_write(&value, key.field, vb_column_value(&key, row));
        vb_buffer_format(out, "%s%s = %s", out->size ? ", " : "", key.field->name,
                         vb_excerpt_of(vb_buffer_view(&value)).text);
        vb_buffer_release(&value);
    }
    vb_arena_release(&arena);
}

static void name_row(const vb_column *rows, size_t row, const vb_schema *schema,
                     const vb_stream *source, vb_error *error)
{
    vb_buffer key = {0};
    write_key(&key, rows, row, schema);
    bool has_key = key.size && vb_buffer_text(&key);
    char place[VB_ERROR_MESSAGE_SIZE] = "a row";
    if (source && source->locate)
        source->locate(place, sizeof place, source, row);
    if (has_key)
        vb_error_prefix(error, "%s (%s)", place, vb_buffer_text(&key));
    else
        vb_error_prefix(error, "%s", place);
    vb_buffer_release(&key);
}

vb_status vb_vectors_check(const vb_column *rows, const vb_vector_definitions *definitions,
                           const vb_schema *schema, const vb_stream *source, const char *table,
                           vb_error *error)
{
    for (size_t i = 0; i < rows->field->child_count; i++) {
        const vb_column *vectors = &rows->children[i];
        const vb_vector_definition *definition =
            vb_vector_definition_of(definitions, rows->field->children[i].id);
        for (size_t row = 0; definition && row < vectors->length; row++) {
            if (vb_column_is_null(vectors, row) || is_sound(vectors, row, definition->dimension))
                continue;
            explain(vectors, row, definition->dimension, table, error);
            name_row(rows, row, schema, source, error);
            return VB_INVALID_INPUT;
        }
    }
    return VB_OK;
}
