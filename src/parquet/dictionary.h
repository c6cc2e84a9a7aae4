/* The dictionary of one chunk. It is kept small, since reading one row means reading all of it. */
#ifndef VB_PARQUET_DICTIONARY_H
#define VB_PARQUET_DICTIONARY_H

#include "parquet/page_builder.h"

/* All zero is empty. */
typedef struct vb_dictionary {
    vb_buffer entries; /* PLAIN */
    size_t count;
    bool is_closed; /* a page has not paid, so the rest of the chunk is PLAIN */
    vb_buffer slots;
    vb_buffer indices;
} vb_dictionary;

void vb_dictionary_release(vb_dictionary *dictionary);

/* Appends the page's values as indices. If that would not pay, it closes the dictionary instead,
 * and appends nothing. */
vb_status vb_dictionary_encode(vb_buffer *out, vb_dictionary *dictionary,
                               const vb_page_builder *page, vb_error *error);

#endif
