#include "ingest/matrix.h"

#include <inttypes.h>
#include <stdlib.h>

#include "column/real.h"
#include "ingest/npy.h"

enum {
    BATCH_VALUES = 1 << 20,
    MAX_DIMENSION = 1 << 24,
};

static size_t row_size(const vb_matrix_file *matrix)
{
    return matrix->dimension * matrix->item_size + (matrix->counted ? sizeof(uint32_t) : 0);
}

static vb_status read_fvecs_header(vb_matrix_file *matrix, vb_error *error)
{
    uint32_t dimension = 0;
    VB_TRY(vb_file_read(&dimension, matrix->file, 0, sizeof dimension, error));
    matrix->dimension = dimension;
    matrix->counted = true;
    matrix->kind = 'f';
    matrix->item_size = sizeof(float);
    matrix->rows = vb_divide_up(matrix->file->size, row_size(matrix));
    return VB_OK;
}

static vb_status check_size(const vb_matrix_file *matrix, vb_error *error)
{
    const vb_file *file = matrix->file;
    if (matrix->dimension == 0 || matrix->dimension > MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s says that its vectors have %zu values, not 1 to %d", file->path,
                       matrix->dimension, MAX_DIMENSION);
    uint64_t held = file->size - matrix->start;
    uint64_t wanted = 0;
    if (!VB_CHECKED_MULTIPLY(&wanted, matrix->rows, row_size(matrix)) || wanted > held)
        return VB_FAIL(error, VB_CORRUPT, "%s is cut short: it ends before vector %zu is whole",
                       file->path, matrix->by_columns ? matrix->rows : held / row_size(matrix) + 1);
    if (wanted < held)
        return VB_FAIL(error, VB_CORRUPT,
                       "%s has %" PRIu64 " bytes after its array; save one array to a file",
                       file->path, held - wanted);
    return VB_OK;
}

bool vb_matrix_is_likely(const vb_input *input, vb_bytes start)
{
    return vb_bytes_starts_with(start, vb_bytes_of_text(VB_NPY_MAGIC)) ||
           vb_input_has_extension(input, "npy") || vb_input_has_extension(input, "fvecs");
}

vb_status vb_matrix_open(vb_matrix_file *out, vb_input *input, vb_error *error)
{
    *out = (vb_matrix_file){0};
    VB_TRY(vb_input_file(&out->file, input, error));
    char magic[sizeof VB_NPY_MAGIC] = "";
    VB_TRY(vb_file_read(magic, out->file, 0, VB_MIN(out->file->size, sizeof magic - 1), error));
    if (strcmp(magic, VB_NPY_MAGIC) == 0)
        VB_TRY(vb_npy_read_header(out, error));
    else if (vb_input_has_extension(input, "fvecs"))
        VB_TRY(read_fvecs_header(out, error));
    else if (vb_input_has_extension(input, "npy"))
        return VB_FAIL(error, VB_CORRUPT, "%s is cut short, or is not a .npy file", input->name);
    else
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is not a .npy or .fvecs file", input->name);
    return check_size(out, error);
}

static float decode(const vb_matrix_file *matrix, const uint8_t *item)
{
    size_t size = matrix->item_size;
    size_t spare_bits = 64 - 8 * size;
    union {
        uint64_t bits;
        float single;
        double real;
    } value = {0};
    for (size_t i = 0; i < size; i++)
        value.bits = value.bits << 8 | item[matrix->big_endian ? i : size - 1 - i];
    if (matrix->kind == 'u')
        return (float)value.bits;
    if (matrix->kind == 'i')
        return (float)((int64_t)(value.bits << spare_bits) >> spare_bits);
    if (size == sizeof(uint16_t))
        return vb_half_to_float((uint16_t)value.bits);
    return size == sizeof(float) ? value.single : (float)value.real;
}

/* Decodes `count` consecutive items into every `stride`th float. */
static void decode_run(float *out, size_t stride, const vb_matrix_file *matrix,
                       const uint8_t *items, size_t count)
{
    size_t native_size = matrix->kind == 'f' && !matrix->big_endian ? matrix->item_size : 0;
    if (native_size == sizeof(float)) {
        for (size_t i = 0; i < count; i++)
            memcpy(out + i * stride, items + i * sizeof(float), sizeof(float));
    } else if (native_size == sizeof(double)) {
        for (size_t i = 0; i < count; i++)
            out[i * stride] = (float)((const double *)(const void *)items)[i];
    } else {
        for (size_t i = 0; i < count; i++)
            out[i * stride] = decode(matrix, items + i * matrix->item_size);
    }
}

static vb_status read_by_columns(float *out, uint8_t *room, const vb_matrix_file *matrix,
                                 size_t first, size_t count, vb_error *error)
{
    for (size_t column = 0; column < matrix->dimension; column++) {
        uint64_t offset = matrix->start + (column * matrix->rows + first) * matrix->item_size;
        VB_TRY(vb_file_read(room, matrix->file, offset, count * matrix->item_size, error));
        decode_run(out + column, matrix->dimension, matrix, room, count);
    }
    return VB_OK;
}

static vb_status read_by_rows(float *out, uint8_t *room, const vb_matrix_file *matrix, size_t first,
                              size_t count, vb_error *error)
{
    size_t size = row_size(matrix);
    VB_TRY(vb_file_read(room, matrix->file, matrix->start + first * size, count * size, error));
    for (size_t row = 0; row < count; row++, room += size) {
        uint32_t dimension = (uint32_t)matrix->dimension;
        size_t lead = matrix->counted ? sizeof dimension : 0;
        memcpy(&dimension, room, lead);
        if (dimension != matrix->dimension)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "%s, row %zu: it has %" PRIu32 " values, but the first has %zu",
                           matrix->file->path, first + row + 1, dimension, matrix->dimension);
        decode_run(out + row * dimension, 1, matrix, room + lead, dimension);
    }
    return VB_OK;
}

size_t vb_matrix_batch_rows(const vb_matrix_file *matrix)
{
    return vb_divide_up(BATCH_VALUES, matrix->dimension);
}

vb_status vb_matrix_read(float *out, const vb_matrix_file *matrix, size_t first, size_t count,
                         vb_error *error)
{
    size_t size = row_size(matrix);
    if (matrix->kind == 'f' && matrix->item_size == sizeof *out && !matrix->big_endian &&
        !matrix->by_columns && !matrix->counted)
        return vb_file_read(out, matrix->file, matrix->start + first * size, count * size, error);

    size_t step = VB_CLAMP(count, 1, vb_matrix_batch_rows(matrix));
    uint8_t *room = malloc(step * size);
    VB_TRY_ALLOC(room, error);
    vb_status status = VB_OK;
    for (size_t done = 0; done < count && status == VB_OK; done += step)
        status = (matrix->by_columns ? read_by_columns : read_by_rows)(
            out + done * matrix->dimension, room, matrix, first + done, VB_MIN(step, count - done),
            error);
    free(room);
    return status;
}

vb_status vb_matrix_field(vb_field *out, vb_arena *arena, const vb_matrix_file *matrix,
                          const char *name, vb_error *error)
{
    vb_field *element = VB_NEW(arena, vb_field);
    VB_TRY_ALLOC(element, error);
    *element = (vb_field){"element", VB_NO_FIELD_ID, .kind = VB_KIND_FLOAT};
    *out = (vb_field){name,
                      VB_NO_FIELD_ID,
                      .kind = VB_KIND_LIST,
                      .length = (int32_t)matrix->dimension,
                      .children = element,
                      .child_count = 1};
    return VB_OK;
}

vb_status vb_matrix_column(vb_column *out, vb_arena *arena, const vb_matrix_file *matrix,
                           const vb_field *field, size_t first, size_t count, vb_error *error)
{
    if (count > INT32_MAX / matrix->dimension)
        return VB_FAIL(error, VB_UNSUPPORTED, "the vectors of %s are too long", matrix->file->path);
    float *values = vb_arena_alloc(arena, count * matrix->dimension, sizeof *values);
    int32_t *offsets = vb_arena_alloc(arena, count + 1, sizeof *offsets);
    vb_column *element = VB_NEW(arena, vb_column);
    VB_TRY_ALLOC(values && offsets && element, error);
    for (size_t row = 0; row <= count; row++)
        offsets[row] = (int32_t)(row * matrix->dimension);
    *element = (vb_column){field->children, count * matrix->dimension, .values = values};
    *out = (vb_column){field, count, .offsets = offsets, .children = element};
    return vb_matrix_read(values, matrix, first, count, error);
}
