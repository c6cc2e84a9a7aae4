/* Files that hold nothing but vectors: NumPy's .npy, and .fvecs. */
#ifndef VB_INGEST_MATRIX_H
#define VB_INGEST_MATRIX_H

#include "column/batch.h"
#include "ingest/input.h"

#define VB_NPY_MAGIC "\x93NUMPY"

typedef struct vb_matrix_file {
    vb_file *file;
    size_t rows;
    size_t dimension;
    bool flat;       /* one vector, not a matrix */
    bool by_columns; /* Fortran's order */
    bool counted;    /* each row starts with its dimension */
    bool big_endian;
    char kind; /* of its numbers: 'f', 'i' or 'u' */
    size_t item_size;
    uint64_t start; /* of the first row */
} vb_matrix_file;

/* Whether its name or its first bytes are those of such a file. */
bool vb_matrix_is_likely(const vb_input *input, vb_bytes start);

/* Reads the header, and checks that the file is as long as that says. */
vb_status vb_matrix_open(vb_matrix_file *out, vb_input *input, vb_error *error);

/* Doubles round to floats. */
vb_status vb_matrix_read(float *out, const vb_matrix_file *matrix, size_t first, size_t count,
                         vb_error *error);

/* How many rows make a batch. */
size_t vb_matrix_batch_rows(const vb_matrix_file *matrix);

/* A list of floats of the matrix's dimension. Borrows `name`. */
vb_status vb_matrix_field(vb_field *out, vb_arena *arena, const vb_matrix_file *matrix,
                          const char *name, vb_error *error);

/* At most a batch of rows, as a column of that field. */
vb_status vb_matrix_column(vb_column *out, vb_arena *arena, const vb_matrix_file *matrix,
                           const vb_field *field, size_t first, size_t count, vb_error *error);

#endif
