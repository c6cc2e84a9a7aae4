#include "text/sheet.h"

#include <locale.h>
#include <wchar.h>

#include "base/arithmetic.h"
#include "column/escape.h"
#include "column/utf8.h"

enum {
    MEASURED_ROWS = 1000, /* at a time; columns only widen from one such page to the next */
    COLUMN_GAP = 2,
};

typedef struct held_cell {
    size_t size;
    size_t width;
} held_cell;

typedef struct sheet_column {
    size_t width;
    bool numeric;
} sheet_column;

struct vb_sheet {
    vb_buffer *text;
    vb_sheet_style style;
    size_t column_count;
    size_t next_column;
    sheet_column *columns;
    vb_buffer *held_text;
    vb_buffer *held_cells;
    locale_t unicode; /* tells the widths of characters, whatever the process's own locale is */
};

static void release_locale(void *locale)
{
    if (locale)
        freelocale(locale);
}

vb_sheet *vb_sheet_new(vb_arena *arena, vb_buffer *text, size_t column_count, vb_sheet_style style)
{
    vb_sheet *sheet = VB_NEW(arena, vb_sheet);
    if (!sheet)
        return NULL;
    *sheet =
        (vb_sheet){text,
                   style,
                   column_count,
                   .columns = VB_NEW_ARRAY(arena, sheet_column, column_count),
                   .held_text = vb_buffer_new(arena),
                   .held_cells = vb_buffer_new(arena),
                   .unicode = style.aligned ? newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL) : NULL};
    bool ready = vb_arena_defer(arena, release_locale, sheet->unicode) && sheet->columns &&
                 sheet->held_text && sheet->held_cells;
    return ready ? sheet : NULL;
}

/* Measures the text that is held from `start`, and cuts it short if it is too wide. */
static size_t fit(vb_sheet *sheet, size_t start)
{
    vb_buffer *held = sheet->held_text;
    locale_t previous = uselocale(sheet->unicode);
    size_t width = 0;
    for (size_t at = start; at < held->size && !held->failed;) {
        if (sheet->style.max_width && width >= sheet->style.max_width) {
            held->size = at;
            vb_buffer_append_text(held, "…");
            width++;
            break;
        }
        uint32_t character = 0;
        at += vb_utf8_decode(&character, vb_bytes_of(held->data + at, held->size - at));
        int columns = wcwidth((wchar_t)character);
        width += columns < 0 ? 1 : (size_t)columns;
    }
    uselocale(previous);
    return width;
}

static void hold(vb_sheet *sheet, vb_cell_kind kind, vb_bytes cell)
{
    size_t start = sheet->held_text->size;
    vb_escape_for_terminal(sheet->held_text,
                           kind == VB_CELL_NULL ? vb_bytes_of_text("null") : cell);
    held_cell held = {.width = fit(sheet, start)};
    held.size = sheet->held_text->size - start;
    vb_buffer_append(sheet->held_cells, &held, sizeof held);
    sheet_column *column = &sheet->columns[sheet->next_column];
    column->width = VB_MAX(column->width, held.width);
    column->numeric |= kind == VB_CELL_NUMBER;
}

static void write_csv_cell(vb_sheet *sheet, vb_cell_kind kind, vb_bytes cell)
{
    if (kind == VB_CELL_TEXT)
        vb_escape_csv(sheet->text, cell);
    else if (kind == VB_CELL_NUMBER)
        vb_buffer_append_bytes(sheet->text, cell);
    vb_buffer_append_u8(sheet->text, sheet->next_column + 1 < sheet->column_count ? ',' : '\n');
}

void vb_sheet_add(vb_sheet *sheet, vb_cell_kind kind, vb_bytes cell)
{
    if (sheet->style.aligned)
        hold(sheet, kind, cell);
    else
        write_csv_cell(sheet, kind, cell);
    sheet->next_column = (sheet->next_column + 1) % sheet->column_count;
    if (sheet->held_cells->size == MEASURED_ROWS * sheet->column_count * sizeof(held_cell))
        vb_sheet_finish(sheet);
}

/* Spaces are written only before text, so that no line ends with them. */
static const uint8_t *write_row(vb_sheet *sheet, const held_cell *cells, const uint8_t *text)
{
    size_t spaces = sheet->style.indent;
    for (size_t i = 0; i < sheet->column_count; i++) {
        size_t padding = sheet->columns[i].width - cells[i].width;
        size_t before = sheet->columns[i].numeric ? padding : 0;
        spaces += before;
        if (cells[i].size) {
            vb_buffer_format(sheet->text, "%*s", (int)spaces, "");
            vb_buffer_append(sheet->text, text, cells[i].size);
            text += cells[i].size;
            spaces = 0;
        }
        spaces += padding - before + COLUMN_GAP;
    }
    vb_buffer_append_u8(sheet->text, '\n');
    return text;
}

void vb_sheet_finish(vb_sheet *sheet)
{
    sheet->text->failed |= sheet->held_text->failed || sheet->held_cells->failed;
    const held_cell *cells = (const void *)sheet->held_cells->data;
    const uint8_t *text = sheet->held_text->data;
    size_t count = sheet->text->failed ? 0 : sheet->held_cells->size / sizeof *cells;
    for (size_t first = 0; first < count; first += sheet->column_count)
        text = write_row(sheet, cells + first, text);
    sheet->held_text->size = sheet->held_cells->size = 0;
}
