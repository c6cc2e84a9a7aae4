/* Where the rows of one leaf lie: consecutive ranges of rows, each with the pages that hold it. */
#ifndef VB_PARQUET_PIECES_H
#define VB_PARQUET_PIECES_H

#include "parquet/footer.h"
#include "parquet/leaf.h"

/* Pieces that follow one another in the file and are equal in rows and in size. */
typedef struct vb_piece_run {
    int64_t first_row;
    size_t first_piece;
    size_t count;
    int64_t rows_each;
    int64_t skipped_rows; /* that start in the piece's pages before its own; if any, count is 1 */
    vb_page_span span;    /* of the first piece */
} vb_piece_run;

/* All zero is empty. */
typedef struct vb_pieces {
    VB_LIST(vb_piece_run) runs;
    int64_t row_count;
    size_t count;
} vb_pieces;

/* Appends a run and sets its first row and piece. False if memory has run out. */
bool vb_pieces_append(vb_pieces *pieces, vb_arena *arena, vb_piece_run run);

/* Appends the pieces of one chunk: from its offset index, or else by reading its pages. */
vb_status vb_pieces_find(vb_pieces *pieces, vb_arena *arena, const vb_parquet *parquet,
                         size_t group, const vb_parquet_node *leaf, vb_error *error);

const vb_piece_run *vb_pieces_run_of_row(const vb_pieces *pieces, int64_t row);
const vb_piece_run *vb_pieces_run_of_piece(const vb_pieces *pieces, size_t piece);

/* The pages for `count` rows from `row`, all within `run`, and the rows to skip in them first. */
vb_page_span vb_piece_run_span(size_t *skipped_rows, const vb_piece_run *run, int64_t row,
                               int64_t count);

/* How much to read at once when going through `leaf_count` chunks side by side. */
size_t vb_parquet_read_ahead(const vb_file *file, size_t leaf_count);

#endif
