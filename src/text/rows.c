#include "column/literal.h"
#include "text/json.h"
#include "text/sheet.h"
#include "text/write.h"

enum {
    FLUSH_SIZE = 1 << 16,
    MAX_CELL_WIDTH = 80,
    SHOWN_ITEMS = 3,
    SHOWN_DIGITS = 4, /* of a vector's values in a table */
};

typedef struct row_writer {
    FILE *out;
    vb_format format;
    vb_buffer *text;
    vb_buffer *cell;
    vb_sheet *sheet; /* NULL for JSON */
    size_t row_count;
} row_writer;

vb_status vb_text_put(FILE *out, vb_bytes bytes, vb_error *error)
{
    if ((bytes.size && fwrite(bytes.data, bytes.size, 1, out) != 1) || fflush(out) != 0)
        return VB_FAIL_ERRNO(error, "cannot write the output");
    return VB_OK;
}

vb_status vb_text_flush(FILE *out, vb_buffer *text, vb_error *error)
{
    VB_TRY(vb_buffer_check(text, error));
    VB_TRY(vb_text_put(out, vb_buffer_view(text), error));
    text->size = 0;
    return VB_OK;
}

static void write_short_vector(vb_buffer *out, const vb_column *column, size_t row)
{
    size_t first = (size_t)column->offsets[row];
    size_t count = (size_t)column->offsets[row + 1] - first;
    size_t shown = count > SHOWN_ITEMS + 1 ? SHOWN_ITEMS : count;
    vb_buffer_append_u8(out, '[');
    for (size_t i = 0; i < shown; i++) {
        vb_value value = vb_column_value(column->children, first + i);
        vb_buffer_append_text(out, i ? ", " : "");
        if (value.is_null)
            vb_buffer_append_text(out, "null");
        else
            vb_buffer_format(out, "%.*g", SHOWN_DIGITS, value.real);
    }
    if (shown < count)
        vb_buffer_format(out, ", … %zu values", count);
    vb_buffer_append_u8(out, ']');
}

static void add_cell(row_writer *writer, const vb_column *column, size_t row)
{
    const vb_field *field = column->field;
    vb_cell_kind kind = vb_kind_is_number(field->kind) ? VB_CELL_NUMBER : VB_CELL_TEXT;
    vb_buffer *cell = writer->cell;
    cell->size = 0;
    if (vb_column_is_null(column, row) || field->kind == VB_KIND_UNKNOWN)
        kind = VB_CELL_NULL;
    else if (writer->format == VB_FORMAT_TABLE && vb_field_is_float_list(field))
        write_short_vector(cell, column, row);
    else if (vb_kind_is_nested(field->kind))
        vb_text_write_json(cell, column, row);
    else
        vb_literal_write(cell, field, vb_column_value(column, row));
    writer->text->failed |= cell->failed;
    vb_sheet_add(writer->sheet, kind, vb_buffer_view(cell));
}

static void write_row(row_writer *writer, const vb_column *rows, size_t row)
{
    if (writer->sheet) {
        for (size_t i = 0; i < rows->field->child_count; i++)
            add_cell(writer, &rows->children[i], row);
        return;
    }
    if (writer->format == VB_FORMAT_JSON)
        vb_buffer_append_text(writer->text, writer->row_count ? ",\n" : "\n");
    vb_text_write_json(writer->text, rows, row);
    vb_buffer_append(writer->text, "\n", writer->format == VB_FORMAT_JSONL);
}

static vb_status write_batch(row_writer *writer, const vb_column *rows, vb_error *error)
{
    for (size_t row = 0; row < rows->length; row++, writer->row_count++) {
        write_row(writer, rows, row);
        if (writer->text->size >= FLUSH_SIZE)
            VB_TRY(vb_text_flush(writer->out, writer->text, error));
    }
    return VB_OK;
}

static vb_status start(row_writer *writer, vb_arena *arena, const vb_field *schema, vb_error *error)
{
    writer->text = vb_buffer_new(arena);
    writer->cell = vb_buffer_new(arena);
    VB_TRY_ALLOC(writer->text && writer->cell, error);
    vb_buffer_append(writer->text, "[", writer->format == VB_FORMAT_JSON);
    if (writer->format == VB_FORMAT_JSON || writer->format == VB_FORMAT_JSONL)
        return VB_OK;
    vb_sheet_style style = {writer->format == VB_FORMAT_TABLE, .max_width = MAX_CELL_WIDTH};
    writer->sheet = vb_sheet_new(arena, writer->text, schema->child_count, style);
    VB_TRY_ALLOC(writer->sheet, error);
    for (size_t i = 0; i < schema->child_count; i++)
        vb_sheet_add(writer->sheet, VB_CELL_TEXT, vb_bytes_of_text(schema->children[i].name));
    return VB_OK;
}

static vb_status write_all(row_writer *writer, vb_arena *arena, vb_stream *rows, vb_error *error)
{
    VB_TRY(start(writer, arena, rows->schema, error));
    for (;;) {
        vb_batch *batch = NULL;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            break;
        vb_status status = write_batch(writer, &batch->rows, error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
    if (writer->sheet)
        vb_sheet_finish(writer->sheet);
    if (writer->format == VB_FORMAT_JSON)
        vb_buffer_append_text(writer->text, writer->row_count ? "\n]\n" : "]\n");
    return vb_text_flush(writer->out, writer->text, error);
}

vb_status vb_text_write_rows(FILE *out, vb_stream *rows, vb_format format, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = write_all(&(row_writer){out, .format = format}, &arena, rows, error);
    vb_arena_release(&arena);
    return status;
}
