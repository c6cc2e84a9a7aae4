/* Files that are not part of a table: rows from what users have, and results in what they want. */
#ifndef VECBERG_FILES_H
#define VECBERG_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include <vecberg/arrow.h>
#include <vecberg/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_input_options {
    vb_names paths;   /* read one after another; the format follows from each file */
    vb_pairs vectors; /* a column to add, and the file that holds one vector for each row */
    const struct ArrowSchema *schema; /* of the table that the rows are for, or NULL; borrowed */
} vb_input_options;

/* Streams the rows of files. When a write refuses one of them, its error names the file and the
 * place. The caller releases `out`. */
VB_API vb_status vb_read_files(struct ArrowArrayStream *out, const vb_input_options *options,
                               vb_error *error);

typedef struct vb_matrix {
    float *values; /* by rows; free it with vb_free */
    size_t rows;
    size_t dimension;
    bool flat; /* the file holds one vector, not a matrix */
} vb_matrix;

/* Reads a whole file of vectors, such as queries. */
VB_API vb_status vb_read_vectors(vb_matrix *out, const char *path, vb_error *error);

typedef enum vb_format {
    VB_FORMAT_TABLE,
    VB_FORMAT_CSV,
    VB_FORMAT_JSON, /* an array of objects */
    VB_FORMAT_JSONL,
} vb_format;

/* Writes `rows`, which it takes, also on failure. Text stays text: nothing in it reaches a terminal
 * as a control sequence, or a spreadsheet as a formula. */
VB_API vb_status vb_write_rows(FILE *out, struct ArrowArrayStream *rows, vb_format format,
                               vb_error *error);

/* Writes a JSON report, which is an object or an array of objects. `members` picks and orders the
 * members to show; none means all. */
VB_API vb_status vb_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                                 vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
