/* Files that are not part of a table: rows from what users have, and results in what they want. */
#ifndef VECBERG_FILES_H
#define VECBERG_FILES_H

#include <stdbool.h>
#include <stdio.h>

#include <vecberg/arrow.h>
#include <vecberg/common.h>
#include <vecberg/run.h>
#include <vecberg/search.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How text files are written. All zero finds out what it can. */
typedef struct vb_text_options {
    const char *encoding; /* a name that iconv knows; NULL: UTF-8, or as a byte-order mark says */
    size_t skip_lines;    /* above the header of a CSV file */
    char separator;       /* 0: the comma, semicolon, tab or bar that the header has most of */
    bool no_quotes;       /* a double quote is a character like any other */
    bool decimal_comma;   /* 1,5 is a number, and 1.5 is not */
} vb_text_options;

typedef struct vb_input_options {
    /* Parquet, CSV, TSV, JSON Lines, JSON, Avro, .npy or .fvecs, read one after another. The format
     * follows from each file. `-` is standard input. */
    vb_names paths;
    vb_pairs vectors; /* a column to add, and the file that holds one vector for each row */
    const struct ArrowSchema *schema; /* of the table that the rows are for, or NULL; borrowed */
    /* For a new table, as in vb_create_options: text in these columns is read as such. The types of
     * columns that neither these nor `schema` name are inferred from all of their values. */
    vb_pairs types;
    vb_names vector_columns;
    bool same_columns; /* a column that only some files have is refused, not filled with nulls */
    vb_text_options text;
    vb_run run; /* progress is reported only until the call returns */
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

/* Reads a whole file of vectors, such as queries: .npy, .fvecs, JSON, or one to a line. */
VB_API vb_status vb_read_vectors(vb_matrix *out, const char *path, vb_error *error);

/* Reads one vector, or an array of them, from JSON. A vector is an array of numbers, or a string:
 * base64 of little-endian 32-bit floats. */
VB_API vb_status vb_parse_vectors(vb_matrix *out, const char *json, size_t size, vb_error *error);

/* Streams a JSON array of objects as rows for a table with that schema, as vb_read_files would from
 * a file. The stream borrows `json`. */
VB_API vb_status vb_parse_rows(struct ArrowArrayStream *out, const char *json, size_t size,
                               const struct ArrowSchema *schema, vb_error *error);

typedef enum vb_format {
    VB_FORMAT_TABLE,
    VB_FORMAT_CSV,
    VB_FORMAT_JSON, /* an array of objects */
    VB_FORMAT_JSONL,
    VB_FORMAT_PARQUET, /* for rows only */
} vb_format;

/* The format that the extension stands for: .parquet, .csv, .json, .jsonl, .ndjson or .txt. */
VB_API vb_status vb_format_of_path(vb_format *out, const char *path, vb_error *error);

/* Writes `rows`, which it takes, also on failure. Text stays text: nothing in it reaches a terminal
 * as a control sequence, or a spreadsheet as a formula. */
VB_API vb_status vb_write_rows(FILE *out, struct ArrowArrayStream *rows, vb_format format,
                               vb_error *error);

/* The same under `run`, which may be NULL, and whose progress can stop it between batches. */
VB_API vb_status vb_write_rows_under(FILE *out, struct ArrowArrayStream *rows, vb_format format,
                                     const vb_run *run, vb_error *error);

/* The same, into a file that appears whole or not at all: a failure leaves what was at `path`.
 * `run` may be NULL. */
VB_API vb_status vb_save_rows(const char *path, struct ArrowArrayStream *rows, vb_format format,
                              const vb_run *run, vb_error *error);

/* Writes a JSON object: snapshot_id, index_version, mode, reasons, any explanation, and rows. */
VB_API vb_status vb_write_hits(FILE *out, const vb_hits *hits, vb_error *error);

/* Writes a JSON report, which is an object or an array of objects. `members` picks and orders the
 * members to show; none means all. */
VB_API vb_status vb_write_report(FILE *out, const char *json, vb_names members, vb_format format,
                                 vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
