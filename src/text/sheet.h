/* Rows of cells, written as they come: as CSV, or as a table aligned for reading. */
#ifndef VB_TEXT_SHEET_H
#define VB_TEXT_SHEET_H

#include "base/buffer.h"

typedef enum vb_cell_kind {
    VB_CELL_NULL,
    VB_CELL_TEXT,
    VB_CELL_NUMBER,
} vb_cell_kind;

typedef struct vb_sheet_style {
    bool aligned;     /* or else CSV */
    size_t indent;    /* of an aligned table */
    size_t max_width; /* of an aligned cell, in columns of the terminal; 0 for any */
} vb_sheet_style;

typedef struct vb_sheet vb_sheet;

/* Appends to `text`, which the caller may empty at any time. NULL if memory has run out; later
 * failures mark `text` as failed. */
vb_sheet *vb_sheet_new(vb_arena *arena, vb_buffer *text, size_t column_count, vb_sheet_style style);

/* Adds the next cell, row by row. */
void vb_sheet_add(vb_sheet *sheet, vb_cell_kind kind, vb_bytes cell);

/* Writes the rows that were held back to measure their columns. */
void vb_sheet_finish(vb_sheet *sheet);

#endif
