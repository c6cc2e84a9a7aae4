#include "ingest/vectors.h"

#include <stdlib.h>

#include "ingest/append.h"
#include "ingest/form.h"
#include "ingest/matrix.h"
#include "ingest/text_file.h"

enum {
    READ_SIZE = 1 << 20,
};

static vb_status make_room(vb_matrix *matrix, vb_error *error)
{
    matrix->values = calloc(VB_MAX(matrix->rows, 1), matrix->dimension * sizeof(float));
    VB_TRY_ALLOC(matrix->values, error);
    return VB_OK;
}

static vb_status read_binary(vb_matrix *out, vb_input *input, vb_error *error)
{
    vb_matrix_file file;
    VB_TRY(vb_matrix_open(&file, input, error));
    *out = (vb_matrix){NULL, file.rows, file.dimension, file.flat};
    VB_TRY(make_room(out, error));
    return vb_matrix_read(out->values, &file, 0, file.rows, error);
}

/* Takes the vector at the start of `text`: up to its closing bracket, or else a line. */
static vb_bytes take_vector(vb_bytes *text)
{
    const uint8_t *end = memchr(text->data, text->data[0] == '[' ? ']' : '\n', text->size);
    size_t size = end ? (size_t)(end + 1 - text->data) : text->size;
    vb_bytes vector = vb_bytes_of(text->data, size);
    size += size < text->size && text->data[size] == ',';
    *text = vb_trim(vb_bytes_of(text->data + size, text->size - size));
    return vector;
}

static vb_status append_vector(vb_matrix *matrix, vb_builder *vectors, vb_arena *arena,
                               vb_bytes text, vb_error *error)
{
    size_t before = vectors->children->length;
    VB_TRY(vb_append_text(vectors, arena, text, error));
    size_t dimension = vectors->children->length - before;
    if (dimension == 0 || vectors->children->null_count)
        return VB_FAIL(error, VB_INVALID_INPUT, "it lacks values");
    if (matrix->rows && dimension != matrix->dimension)
        return VB_FAIL(error, VB_INVALID_INPUT, "it has %zu values, but the first has %zu",
                       dimension, matrix->dimension);
    matrix->dimension = dimension;
    matrix->rows++;
    return VB_OK;
}

static vb_status parse_vectors(vb_matrix *out, vb_arena *arena, const char *name, vb_bytes text,
                               vb_error *error)
{
    static vb_field element = {"element", VB_NO_FIELD_ID, .kind = VB_KIND_FLOAT};
    static const vb_field list = {"", .kind = VB_KIND_LIST, .children = &element, .child_count = 1};
    vb_builder *vectors = NULL;
    VB_TRY(vb_builder_new(&vectors, arena, &list, error));
    vb_bytes inner = text.size > 2 ? vb_trim(vb_bytes_of(text.data + 1, text.size - 2)) : text;
    bool is_nested = text.size > 2 && text.data[0] == '[' && text.data[text.size - 1] == ']' &&
                     inner.size && inner.data[0] == '[';
    for (text = is_nested ? inner : text; text.size;)
        VB_TRY_AT(append_vector(out, vectors, arena, take_vector(&text), error), error,
                  "%s, vector %zu", name, out->rows + 1);
    if (out->rows == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is empty", name);
    /* np.savetxt writes one vector as a column. */
    if (out->dimension == 1 && !is_nested)
        *out = (vb_matrix){.rows = 1, .dimension = out->rows};
    out->flat = out->rows == 1 && !is_nested;
    VB_TRY(vb_buffer_check(&vectors->children->values, error));
    VB_TRY(make_room(out, error));
    memcpy(out->values, vectors->children->values.data, vectors->children->values.size);
    return VB_OK;
}

static vb_status read_file(vb_matrix *out, vb_arena *arena, const char *path, vb_error *error)
{
    vb_input *input = NULL;
    char room[sizeof VB_NPY_MAGIC];
    vb_bytes start = vb_bytes_of(room, sizeof room);
    VB_TRY(vb_input_new(&input, arena, path, error));
    VB_TRY(vb_input_read(room, &start.size, input, 0, error));
    if (vb_matrix_is_likely(input, start))
        return read_binary(out, input, error);
    vb_text_file *file = NULL;
    VB_TRY(vb_text_file_open(&file, arena, input, NULL, error));
    while (!file->ended)
        VB_TRY(vb_text_file_read(file, READ_SIZE, error));
    return parse_vectors(out, arena, input->name, vb_trim(vb_buffer_view(&file->ahead)), error);
}

vb_status vb_vectors_read_file(vb_matrix *out, const char *path, vb_error *error)
{
    vb_arena arena = {0};
    *out = (vb_matrix){0};
    vb_status status = read_file(out, &arena, path, error);
    vb_arena_release(&arena);
    if (status != VB_OK) {
        free(out->values);
        *out = (vb_matrix){0};
    }
    return status;
}
