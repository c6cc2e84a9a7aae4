#include "vector/vectors.h"

static bool is_whole(const vb_column *column, size_t row, size_t dimension)
{
    size_t first = (size_t)column->offsets[row];
    const uint8_t *validity = column->children->validity;
    return (size_t)column->offsets[row + 1] - first == dimension &&
           (!validity || vb_bits_count(validity, first, dimension) == dimension);
}

static void copy_as_floats(float *out, const vb_column *elements, size_t first, size_t count)
{
    if (elements->field->kind == VB_KIND_FLOAT) {
        memcpy(out, (const float *)elements->values + first, count * sizeof *out);
        return;
    }
    const double *values = (const double *)elements->values + first;
    for (size_t i = 0; i < count; i++)
        out[i] = (float)values[i];
}

vb_status vb_vectors_of(vb_vectors *out, vb_arena *arena, const vb_column *column, size_t dimension,
                        vb_error *error)
{
    const vb_column *elements = column->children;
    size_t count = 0;
    for (size_t row = 0; row < column->length; row++)
        count += is_whole(column, row, dimension);
    *out = (vb_vectors){.values = elements->values,
                        .count = count,
                        .dimension = dimension,
                        .skipped = column->length - column->null_count - count};

    bool in_place = elements->field->kind == VB_KIND_FLOAT && elements->length == count * dimension;
    float *values = in_place ? NULL : vb_arena_alloc(arena, count, dimension * sizeof *values);
    uint32_t *rows = count == column->length ? NULL : vb_arena_alloc(arena, count, sizeof *rows);
    VB_TRY_ALLOC((in_place || values) && (count == column->length || rows), error);
    for (size_t row = 0, next = 0; (values || rows) && row < column->length; row++) {
        if (!is_whole(column, row, dimension))
            continue;
        if (values)
            copy_as_floats(values + next * dimension, elements, (size_t)column->offsets[row],
                           dimension);
        if (rows)
            rows[next] = (uint32_t)row;
        next++;
    }
    out->values = values ? values : out->values;
    out->rows = rows;
    return VB_OK;
}

vb_status vb_vectors_keep_usable(vb_vectors *vectors, vb_arena *arena, vb_metric metric,
                                 vb_error *error)
{
    size_t dimension = vectors->dimension;
    size_t usable = 0;
    while (usable < vectors->count &&
           vb_vector_usable(metric, vectors->values + usable * dimension, dimension))
        usable++;
    if (usable == vectors->count)
        return VB_OK;

    float *values = vb_arena_alloc(arena, vectors->count, dimension * sizeof *values);
    uint32_t *rows = vb_arena_alloc(arena, vectors->count, sizeof *rows);
    VB_TRY_ALLOC(values && rows, error);
    size_t kept = 0;
    for (size_t i = 0; i < vectors->count; i++) {
        const float *vector = vectors->values + i * dimension;
        if (i >= usable && !vb_vector_usable(metric, vector, dimension))
            continue;
        memcpy(values + kept * dimension, vector, dimension * sizeof *values);
        rows[kept++] = (uint32_t)vb_vectors_row(vectors, i);
    }
    *vectors =
        (vb_vectors){values, rows, kept, dimension, vectors->skipped + vectors->count - kept};
    return VB_OK;
}

const float *vb_vectors_find(const vb_vectors *vectors, size_t row)
{
    size_t index = row;
    if (vectors->rows) {
        size_t end = vectors->count;
        for (index = 0; index < end;) {
            size_t middle = index + (end - index) / 2;
            if (vectors->rows[middle] < row)
                index = middle + 1;
            else
                end = middle;
        }
        if (index == vectors->count || vectors->rows[index] != row)
            return NULL;
    }
    return vectors->values + index * vectors->dimension;
}
