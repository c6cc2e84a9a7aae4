/* The inner loops of reading CSV, which take the cells of one column at a time. Each goes on while
 * cells are written in the usual way, and leaves any other to infer.h or append.h. */
#ifndef VB_INGEST_CELLS_H
#define VB_INGEST_CELLS_H

#include "column/builder.h"

enum {
    VB_MAX_TEXT_CELLS = 256,
    VB_CELL_PADDING = 32,
};

typedef struct vb_text_cells {
    const vb_bytes *first; /* each has no data, or VB_CELL_PADDING bytes after it may be read */
    size_t stride;
    size_t count; /* at most VB_MAX_TEXT_CELLS */
} vb_text_cells;

/* Adds the forms of the first cells, as long as they are like those before. Tells how many. */
size_t vb_text_cells_infer(unsigned *forms, vb_text_cells cells);

/* Appends the first cells. Tells how many. */
size_t vb_text_cells_append(vb_builder *builder, vb_text_cells cells);

#endif
