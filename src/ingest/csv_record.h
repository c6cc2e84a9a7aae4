/* The records and cells of CSV, as RFC 4180 has them, with any separator and any line ends. A quote
 * is special only at the start of a cell. */
#ifndef VB_INGEST_CSV_RECORD_H
#define VB_INGEST_CSV_RECORD_H

#include "base/bytes.h"
#include "base/error.h"

enum {
    VB_CSV_BLOCK_SIZE = 64,
};

typedef struct vb_csv_dialect {
    uint8_t separator;
    bool has_quotes;
    bool is_spaced; /* spaces before a cell are no part of it */
} vb_csv_dialect;

typedef struct vb_csv_record {
    vb_bytes
        *cells; /* the first `capacity`; the data of an empty one is NULL unless it is quoted */
    size_t capacity;
    size_t count;
    size_t used; /* cells up to the last that is not blank */
} vb_csv_record;

/* Where the first record that ends after `least` does so; 0 if more text is needed to tell. */
size_t vb_csv_cut(const vb_csv_dialect *dialect, vb_bytes text, size_t least);

/* Reads the record at `*next` and moves past it, undoubling quotes where they lie. The text must be
 * followed by a block of zeros. */
vb_status vb_csv_split(vb_csv_record *out, const vb_csv_dialect *dialect, uint8_t **next,
                       const uint8_t *end, vb_error *error);

#endif
