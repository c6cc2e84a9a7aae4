/* The header of NumPy's .npy format, versions 1 to 3. */
#ifndef VB_INGEST_NPY_H
#define VB_INGEST_NPY_H

#include "ingest/matrix.h"

/* Describes `matrix->file` in the other members. */
vb_status vb_npy_read_header(vb_matrix_file *matrix, vb_error *error);

#endif
