/* Compresses pages, several at a time, and keeps them in order until their chunk is written. */
#ifndef VB_PARQUET_PAGE_QUEUE_H
#define VB_PARQUET_PAGE_QUEUE_H

#include "base/compression.h"
#include "io/io.h"

typedef struct vb_page_extent {
    size_t size; /* with its header */
    size_t row_count;
} vb_page_extent;

/* Pages as they will lie in the file. All zero is empty. */
typedef struct vb_stored_pages {
    vb_buffer full_blocks; /* of vb_buffer */
    vb_buffer block;
    vb_buffer extents; /* of vb_page_extent */
    size_t size;
    size_t original_size; /* with no compression */
} vb_stored_pages;

void vb_stored_pages_release(vb_stored_pages *pages);
vb_status vb_stored_pages_write(vb_output *output, const vb_stored_pages *pages, vb_error *error);

typedef struct vb_page_draft {
    vb_stored_pages *destination; /* all of whose pages have the same codec */
    vb_codec codec;
    int32_t type;
    int32_t encoding;
    size_t entry_count;
    size_t row_count;
    vb_bytes parts[2]; /* of the body */
} vb_page_draft;

/* Start with only `threads` set. */
typedef struct vb_page_queue {
    size_t threads;
    vb_buffer jobs; /* they keep their memory for the next pages */
    size_t waiting;
} vb_page_queue;

/* Leaves it empty and usable. */
void vb_page_queue_release(vb_page_queue *queue);

/* Borrows only the destination, which has the page once the queue has been drained. */
vb_status vb_page_queue_add(vb_page_queue *queue, const vb_page_draft *draft, vb_error *error);

vb_status vb_page_queue_drain(vb_page_queue *queue, vb_error *error);

#endif
