/* The statistics of a leaf, gathered from its PLAIN values as they are written. */
#ifndef VB_PARQUET_TALLY_H
#define VB_PARQUET_TALLY_H

#include "parquet/page_builder.h"
#include "parquet/thrift.h"

/* All zero is empty. */
typedef struct vb_tally {
    int64_t entry_count;
    int64_t null_count;
    int64_t nan_count;
    bool has_bounds;
    vb_buffer lower; /* as stored, without a length */
    vb_buffer upper;
} vb_tally;

void vb_tally_release(vb_tally *tally);

/* `unseen` holds, as PLAIN, at least those of the page's values that the tally has not had. Within
 * lists it only counts: nothing prunes by the bounds of items, and vectors have many. */
vb_status vb_tally_add_page(vb_tally *tally, const vb_page_builder *page, vb_bytes unseen,
                            vb_error *error);

/* Adds `from` to `tally` and empties it. */
vb_status vb_tally_absorb(vb_tally *tally, vb_tally *from, const vb_element *element,
                          vb_error *error);

/* Writes the fields of a Statistics struct. */
void vb_tally_write(vb_thrift_writer *writer, const vb_tally *tally, const vb_element *element);

vb_status vb_tally_bounds(vb_bounds *out, vb_arena *arena, const vb_tally *tally,
                          const vb_page_builder *page, vb_error *error);

#endif
