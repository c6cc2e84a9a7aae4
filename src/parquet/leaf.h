/* Reads the rows of one leaf from a range of its pages. Errors name neither file nor column. */
#ifndef VB_PARQUET_LEAF_H
#define VB_PARQUET_LEAF_H

#include "parquet/page.h"
#include "parquet/shape.h"
#include "parquet/values.h"

/* Pages that can be read without those before them. */
typedef struct vb_page_span {
    vb_file_range pages;
    vb_file_range dictionary; /* if it may be needed and is not among `pages`; else empty */
    int32_t compression;
} vb_page_span;

typedef struct vb_leaf_reader {
    const vb_parquet_node *node;
    vb_shape *shapes;   /* fed with the levels of the rows that are read */
    bool wants_values;  /* or only the levels */
    bool needs_indices; /* the caller has replaced the dictionary, so no other values will do */
    vb_raw_values values;
    size_t entry_count; /* since the values were last taken; the caller resets it */

    vb_page_reader pages;
    vb_file_range dictionary_range;
    vb_raw_values dictionary;
    bool has_dictionary;

    /* The current page. */
    vb_page page;
    vb_value_decoder decoder;
    vb_buffer transcoded;
    size_t entries_left;
    uint32_t repetition, definition;
    size_t repetitions_left, definitions_left; /* in the current runs */
    vb_buffer levels; /* if its runs are short: all repetitions, then all definitions */

    uint32_t last_definition;
    uint8_t item_levels[VB_MAX_NESTING + 1]; /* the least definition for each repetition level */
} vb_leaf_reader;

/* Released with `arena`. NULL if memory has run out. */
vb_leaf_reader *vb_leaf_reader_new(vb_arena *arena, const vb_parquet_node *node, vb_file *file);

void vb_leaf_reader_seek(vb_leaf_reader *reader, const vb_page_span *span);

/* Adds rows to the shapes and the values. */
vb_status vb_leaf_reader_read(vb_leaf_reader *reader, size_t row_count, vb_error *error);

/* The same for those of the rows whose bit is set, counting bits from `first`. */
vb_status vb_leaf_reader_pick(vb_leaf_reader *reader, const uint8_t *selection, size_t first,
                              size_t row_count, vb_error *error);

/* Reads the next page, which must be a dictionary. */
vb_status vb_leaf_reader_load_dictionary(vb_leaf_reader *reader, vb_error *error);

/* Passes over the rest of a row that began before the span, and then over `row_count` rows. */
vb_status vb_leaf_reader_skip(vb_leaf_reader *reader, size_t row_count, vb_error *error);

/* Roughly the memory that the rows read will take. */
size_t vb_leaf_reader_byte_size(const vb_leaf_reader *reader);

#endif
