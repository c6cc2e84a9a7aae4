#include "ingest/csv.h"

#include "column/utf8.h"
#include "ingest/append.h"
#include "ingest/cells.h"
#include "ingest/csv_header.h"
#include "ingest/form.h"
#include "ingest/infer.h"

enum {
    MAX_NUMBER_SIZE = 64,
    BLOCK_CELLS = 2048,
    FEWEST_BLOCK_ROWS = 16,
};

_Static_assert((int)VB_TEXT_PADDING >= VB_CSV_BLOCK_SIZE, "records are split a block at a time");
_Static_assert((int)VB_TEXT_PADDING >= VB_CELL_PADDING, "cells are read past their end");

typedef struct csv_syntax {
    vb_text_syntax syntax;
    vb_csv_header header;
    bool decimal_comma;
} csv_syntax;

/* Goes through the records of a piece, a block at a time, and through each block by columns. */
typedef struct csv_walk {
    const csv_syntax *csv;
    vb_piece *piece;
    vb_type_survey **surveys; /* for each column; NULL if it has no name */
    vb_builder **builders;    /* the same, unless this is a survey */
    uint8_t *next;
    vb_csv_record record; /* has no cells at the end */
    vb_bytes *cells;      /* of the block, by rows */
    uint32_t starts[VB_MAX_TEXT_CELLS];
    size_t row_count;
} csv_walk;

/* Passes records that are blank. */
static vb_status next_record(csv_walk *walk, vb_error *error)
{
    const vb_csv_header *header = &walk->csv->header;
    vb_csv_record *record = &walk->record;
    const uint8_t *end = walk->piece->text + walk->piece->size;
    for (record->used = 0; record->used == 0 && walk->next < end;) {
        walk->piece->place = (size_t)(walk->next - walk->piece->text);
        VB_TRY(vb_csv_split(record, &header->dialect, &walk->next, end, error));
    }
    if (record->used == 0 || (record->count >= header->count && record->used <= header->count))
        return VB_OK;
    return VB_FAIL(error, VB_INVALID_INPUT, "it has %zu cell%s, but line %zu names %zu column%s%s",
                   record->count, record->count == 1 ? "" : "s", header->line, header->count,
                   header->count == 1 ? "" : "s",
                   record->count < header->count
                       ? ""
                       : "; quote cells that hold the separator, and skip lines above the header");
}

/* A first column with no name may hold the row numbers that pandas and R write. */
static vb_status check_unnamed(size_t column, vb_bytes cell, vb_error *error)
{
    cell = vb_trim(cell);
    if (cell.size == 0 ||
        (column == 0 && vb_form_of_plain_number(cell, cell.size) == VB_FORM_INTEGER))
        return VB_OK;
    if (column == 0)
        return VB_FAIL(
            error, VB_INVALID_INPUT,
            "the first column has no name, but holds \"%s\" and not row numbers; name it",
            vb_excerpt_of(cell).text);
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "column %zu has a value but no name; name it, or skip lines above the header",
                   column + 1);
}

/* With the points and commas exchanged, if that makes it a number or keeps it from being one. */
static vb_bytes with_decimal_point(uint8_t room[MAX_NUMBER_SIZE], vb_bytes cell)
{
    vb_bytes text = vb_trim(cell);
    if (text.size == 0 || text.size > MAX_NUMBER_SIZE)
        return cell;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (!vb_is_digit(byte) && !(byte && strchr(",.+-eE", byte)))
            return cell;
        room[i] = byte == ',' ? '.' : (byte == '.' ? ',' : byte);
    }
    return vb_bytes_of(room, text.size);
}

/* A column with no name has no survey. */
static vb_status survey_columns(vb_type_survey ***out, vb_arena *arena, vb_type_survey *survey,
                                const vb_csv_header *header, vb_error *error)
{
    VB_TRY_ALLOC(*out = VB_NEW_ARRAY(arena, vb_type_survey *, header->count), error);
    vb_type_survey_nest(survey, VB_KIND_STRUCT);
    for (size_t i = 0; i < header->count; i++)
        if (header->names[i].size)
            VB_TRY(vb_type_survey_child(&(*out)[i], survey, header->names[i], error));
    return VB_OK;
}

/* A column with no name has no builder. */
static vb_status find_builders(vb_builder ***out, vb_arena *arena, vb_builder *rows,
                               const vb_csv_header *header, vb_error *error)
{
    const vb_field *schema = rows->field;
    bool *taken = VB_NEW_ARRAY(arena, bool, schema->child_count);
    VB_TRY_ALLOC(taken && (*out = VB_NEW_ARRAY(arena, vb_builder *, header->count)), error);
    for (size_t i = 0, index = 0; i < header->count; i++) {
        vb_bytes name = header->names[i];
        if (name.size == 0)
            continue;
        const vb_field *field = index < schema->child_count ? &schema->children[index] : NULL;
        if (!field || !vb_bytes_equal(vb_bytes_of_text(field->name), name))
            field = vb_field_child(schema, name);
        if (!field || taken[field - schema->children])
            return VB_FAIL(error, VB_INVALID_INPUT, "several columns are named like \"%s\"",
                           vb_excerpt_of(name).text);
        index = (size_t)(field - schema->children);
        taken[index] = true;
        (*out)[i] = &rows->children[index++];
    }
    return VB_OK;
}

/* A whole number may be written as 5.0, but 5.000 is five thousand in much of the world. */
static bool may_be_thousands(vb_kind kind, vb_bytes cell)
{
    vb_bytes text = vb_trim(cell);
    return (kind == VB_KIND_INT || kind == VB_KIND_LONG) && text.size <= strlen("-999.000") &&
           vb_bytes_ends_with(text, vb_bytes_of_text(".000")) && text.data[0] != '0';
}

static vb_status append_cell(vb_builder *column, const csv_syntax *csv, vb_arena *scratch,
                             vb_bytes cell, vb_error *error)
{
    uint8_t room[MAX_NUMBER_SIZE];
    if (!cell.data) {
        vb_builder_append_null(column);
        return VB_OK;
    }
    if (csv->decimal_comma && vb_kind_is_number(column->field->kind)) {
        if (memchr(cell.data, '.', cell.size))
            return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" has a point, but decimals have commas",
                           vb_excerpt_of(cell).text);
        cell = with_decimal_point(room, cell);
    } else if (may_be_thousands(column->field->kind, cell)) {
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the point in \"%s\" may mark thousands; write the number without it",
                       vb_excerpt_of(cell).text);
    }
    return vb_append_text(column, scratch, cell, error);
}

static vb_status take_cell(csv_walk *walk, size_t column, vb_bytes cell, vb_error *error)
{
    const csv_syntax *csv = walk->csv;
    uint8_t room[MAX_NUMBER_SIZE];
    if (csv->header.names[column].size == 0)
        return check_unnamed(column, cell, error);
    if (walk->surveys)
        return vb_infer_text(walk->surveys[column],
                             csv->decimal_comma ? with_decimal_point(room, cell) : cell, error);
    VB_TRY_AT(append_cell(walk->builders[column], csv, &walk->piece->scratch, cell, error), error,
              "\"%s\"", vb_excerpt_of(csv->header.names[column]).text);
    return VB_OK;
}

/* Takes the cells from `row` on that need no closer look, and tells how many. */
static size_t take_usual_cells(csv_walk *walk, size_t column, size_t row)
{
    const vb_csv_header *header = &walk->csv->header;
    vb_text_cells cells = {walk->cells + row * header->count + column, header->count,
                           walk->row_count - row};
    vb_type_survey *survey = walk->surveys ? walk->surveys[column] : NULL;
    if (survey && !vb_infer_needs_text(survey))
        return cells.count;
    if (walk->csv->decimal_comma || header->names[column].size == 0)
        return 0;
    return survey ? vb_text_cells_infer(&survey->forms, cells)
                  : vb_text_cells_append(walk->builders[column], cells);
}

/* On failure the block ends before the row that failed. */
static vb_status take_column(csv_walk *walk, size_t column, vb_error *error)
{
    for (size_t row = 0; row < walk->row_count; row++) {
        row += take_usual_cells(walk, column, row);
        if (row < walk->row_count &&
            take_cell(walk, column, walk->cells[row * walk->record.capacity + column], error) !=
                VB_OK) {
            walk->piece->place = walk->starts[row];
            walk->row_count = row;
            return vb_failure(error);
        }
    }
    return VB_OK;
}

static vb_status split_block(csv_walk *walk, size_t most_rows, vb_error *error)
{
    for (walk->row_count = 0; walk->row_count < most_rows; walk->row_count++) {
        walk->record.cells = walk->cells + walk->row_count * walk->record.capacity;
        VB_TRY(next_record(walk, error));
        if (walk->record.used == 0)
            break;
        walk->starts[walk->row_count] = (uint32_t)walk->piece->place;
    }
    return VB_OK;
}

/* After a failure, the rows before it are still looked at, so that the first is reported. */
static vb_status walk_piece(csv_walk *walk, vb_error *error)
{
    vb_piece *piece = walk->piece;
    const size_t width = walk->record.capacity = walk->csv->header.count;
    const size_t most_rows =
        VB_CLAMP(BLOCK_CELLS / VB_MAX(width, 1), FEWEST_BLOCK_ROWS, VB_MAX_TEXT_CELLS);
    walk->cells = vb_arena_alloc(&piece->scratch, most_rows * width, sizeof *walk->cells);
    VB_TRY_ALLOC(walk->cells, error);
    for (walk->next = piece->text; walk->next < piece->text + piece->size;) {
        vb_status status = split_block(walk, most_rows, error);
        for (size_t column = 0; column < width; column++) {
            if (take_column(walk, column, error) != VB_OK)
                status = vb_failure(error);
        }
        VB_TRY(status);
        vb_buffer_append(&piece->record_starts, walk->starts, walk->row_count * sizeof(uint32_t));
    }
    return VB_OK;
}

static vb_status survey_piece(vb_type_survey *out, const vb_text_syntax *syntax, vb_piece *piece,
                              vb_error *error)
{
    const csv_syntax *csv = (const csv_syntax *)syntax;
    csv_walk walk = {.csv = csv, .piece = piece};
    VB_TRY(survey_columns(&walk.surveys, &piece->scratch, out, &csv->header, error));
    return walk_piece(&walk, error);
}

static vb_status parse_piece(vb_builder *out, const vb_text_syntax *syntax, vb_piece *piece,
                             vb_error *error)
{
    const csv_syntax *csv = (const csv_syntax *)syntax;
    csv_walk walk = {.csv = csv, .piece = piece};
    VB_TRY(find_builders(&walk.builders, &piece->scratch, out, &csv->header, error));
    VB_TRY(walk_piece(&walk, error));
    out->length = piece->record_starts.size / sizeof(uint32_t);
    for (size_t i = 0; i < out->field->child_count; i++) {
        while (out->children[i].length < out->length) /* a column that only other files have */
            vb_builder_append_null(&out->children[i]);
    }
    return VB_OK;
}

static size_t cut(const vb_text_syntax *syntax, vb_bytes text, size_t least, size_t most_rows)
{
    (void)most_rows;
    return vb_csv_cut(&((const csv_syntax *)syntax)->header.dialect, text, least);
}

static vb_status open_csv(csv_syntax **out, vb_arena *arena, vb_text_file *file,
                          const vb_text_options *options, vb_error *error)
{
    VB_TRY_ALLOC(*out = VB_NEW(arena, csv_syntax), error);
    **out = (csv_syntax){{cut, survey_piece, parse_piece}, .decimal_comma = options->decimal_comma};
    return vb_csv_read_header(&(*out)->header, arena, file, options, error);
}

vb_status vb_csv_survey(vb_type_survey *survey, vb_text_file *file, const vb_input_options *options,
                        vb_error *error)
{
    csv_syntax *csv = NULL;
    vb_type_survey **columns = NULL;
    VB_TRY(open_csv(&csv, survey->arena, file, &options->text, error));
    VB_TRY_AT(survey_columns(&columns, survey->arena, survey, &csv->header, error), error,
              "%s, line %zu", file->name, csv->header.line);
    for (size_t i = 0; i < csv->header.count; i++)
        if (columns[i] && !columns[i]->target)
            return vb_pieces_survey(survey, file, &csv->syntax, &options->run, error);
    return VB_OK;
}

vb_status vb_csv_stream(vb_stream **out, vb_arena *arena, vb_text_file *file,
                        const vb_field *schema, const vb_input_options *options, vb_error *error)
{
    csv_syntax *csv = NULL;
    VB_TRY(open_csv(&csv, arena, file, &options->text, error));
    return vb_pieces_stream(out, file, &csv->syntax, schema, &options->run, error);
}
