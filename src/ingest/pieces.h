/* Reads a text file with several threads. The text is cut into pieces of whole records, and each
 * round of pieces is surveyed or parsed at once. Results and errors keep the order of the file. */
#ifndef VB_INGEST_PIECES_H
#define VB_INGEST_PIECES_H

#include <vecberg/run.h>

#include "column/batch.h"
#include "column/builder.h"
#include "ingest/survey.h"
#include "ingest/text_file.h"

/* Text that is cut or parsed is followed by VB_TEXT_PADDING zeros. */
typedef struct vb_piece {
    uint8_t *text; /* may be changed, but for the number of its line ends before each record */
    size_t size;
    bool is_first;
    bool is_last;
    vb_arena scratch;
    vb_buffer record_starts; /* the parser adds a uint32_t for each row */
    size_t place;            /* of the record in hand, or of what an error is about */
} vb_piece;

/* The first member of each implementation. Several threads survey or parse at once. */
typedef struct vb_text_syntax {
    /* Where the first record that ends after `least` does so; 0 if `text` has no such end. If a
     * short record can stand for many nulls, the cut comes after `most_rows` at the latest. */
    size_t (*cut)(const struct vb_text_syntax *syntax, vb_bytes text, size_t least,
                  size_t most_rows);
    vb_status (*survey)(vb_type_survey *out, const struct vb_text_syntax *syntax, vb_piece *piece,
                        vb_error *error);
    vb_status (*parse)(vb_builder *out, const struct vb_text_syntax *syntax, vb_piece *piece,
                       vb_error *error);
} vb_text_syntax;

/* Notes the rest of the file in `survey`. */
vb_status vb_pieces_survey(vb_type_survey *survey, vb_text_file *file, const vb_text_syntax *syntax,
                           const vb_run *run, vb_error *error);

/* The rest of the file as rows of `schema`, with `locate`. Borrows its arguments. */
vb_status vb_pieces_stream(vb_stream **out, vb_text_file *file, const vb_text_syntax *syntax,
                           const vb_field *schema, const vb_run *run, vb_error *error);

#endif
