#include "ingest/npy.h"

#include <stdlib.h>

#include "base/cursor.h"
#include "column/utf8.h"

enum {
    MAX_HEADER_SIZE = 4096,
    MAX_VERSION = 3,
};

static vb_status refuse_header(const vb_matrix_file *matrix, vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "%s is cut short or damaged: its header is not NumPy's",
                   matrix->file->path);
}

/* The header is a Python dictionary. Gives the text from the value of `key` on. */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static vb_status parse_type(vb_matrix_file *matrix, const char *text, vb_error *error)
{
    size_t length = strcspn(text, "'\"");
    if (length == 0)
        return refuse_header(matrix, error);
    if (length == 3 && strchr("<>|=", text[0]) && strchr("fiu", text[1]) &&
        strchr(text[1] == 'f' ? "248" : "1248", text[2])) {
        matrix->big_endian = text[0] == '>';
        matrix->kind = text[1];
        matrix->item_size = (size_t)(text[2] - '0');
        return VB_OK;
    }
    if (length > 1 && text[1] == 'O')
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "%s holds pickled Python objects; save np.stack(vectors) instead",
                       matrix->file->path);
    return VB_FAIL(error, VB_UNSUPPORTED, "%s holds values of dtype %s, not plain numbers",
                   matrix->file->path,
                   *text == '[' ? "record" : vb_excerpt_of(vb_bytes_of(text, length)).text);
}

static vb_status parse_shape(vb_matrix_file *matrix, const char *text, vb_error *error)
{
    if (*text++ != '(')
        return refuse_header(matrix, error);
    size_t axes = 0;
    for (matrix->dimension = 1; *text >= '0' && *text <= '9'; axes++) {
        char *end = NULL;
        matrix->rows = matrix->dimension;
        matrix->dimension = strtoull(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    if (*text != ')')
        return refuse_header(matrix, error);
    if (axes != 1 && axes != 2)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s has %zu axes; reshape it to (rows, dimension)",
                       matrix->file->path, axes);
    matrix->flat = axes == 1;
    return VB_OK;
}

vb_status vb_npy_read_header(vb_matrix_file *matrix, vb_error *error)
{
    char room[MAX_HEADER_SIZE + 1];
    size_t size = VB_MIN(matrix->file->size, MAX_HEADER_SIZE);
    VB_TRY(vb_file_read(room, matrix->file, 0, size, error));
    vb_cursor cursor = vb_cursor_over(vb_bytes_of(room, size));
    vb_cursor_take(&cursor, strlen(VB_NPY_MAGIC));
    uint8_t version = vb_cursor_u8(&cursor);
    vb_cursor_u8(&cursor);
    if (version > MAX_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s has version %d of the .npy format",
                       matrix->file->path, version);
    const size_t length = version == 1 ? vb_cursor_u16(&cursor) : vb_cursor_u32(&cursor);
    if (size - cursor.left + length > MAX_HEADER_SIZE)
        return VB_FAIL(error, VB_CORRUPT, "%s is damaged, or its header is over %d bytes",
                       matrix->file->path, MAX_HEADER_SIZE);
    vb_bytes text = vb_cursor_take(&cursor, length);
    if (cursor.failed)
        return refuse_header(matrix, error);
    matrix->start = size - cursor.left;
    room[matrix->start] = '\0';

    const char *header = (const char *)text.data;
    char order = *value_of(header, "fortran_order");
    if (order != 'T' && order != 'F')
        return refuse_header(matrix, error);
    matrix->by_columns = order == 'T';
    VB_TRY(parse_type(matrix, value_of(header, "descr"), error));
    return parse_shape(matrix, value_of(header, "shape"), error);
}
