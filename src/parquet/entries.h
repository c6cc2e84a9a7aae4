/* Goes through the entries of a leaf reader's current page: their levels and their values. */
#ifndef VB_PARQUET_ENTRIES_H
#define VB_PARQUET_ENTRIES_H

#include "parquet/leaf.h"

/* Some consecutive rows, and which of them are wanted. */
typedef struct vb_row_pass {
    size_t rows_left;
    bool keeps;               /* any of them */
    const uint8_t *selection; /* NULL if it keeps all or none */
    size_t first_bit;
    size_t next_bit; /* of the next row that starts */
} vb_row_pass;

/* Readies the levels of a page that has just been loaded. */
vb_status vb_entries_start(vb_leaf_reader *reader, vb_error *error);

/* Stops at the end of the page, or where a row starts that is past the last of `pass`. */
vb_status vb_entries_advance(vb_leaf_reader *reader, vb_row_pass *pass, vb_error *error);

#endif
