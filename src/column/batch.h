/* Rows together with the memory that holds them, and streams of such batches. */
#ifndef VB_COLUMN_BATCH_H
#define VB_COLUMN_BATCH_H

#include <stdatomic.h>

#include "column/column.h"

/* Reference-counted, so that a consumer of Arrow can hold it for as long as it likes. A sole owner
 * may replace `rows` with a column derived from it in the same arena. The fields are borrowed from
 * whoever made the batch, usually a stream; releasing and exported arrays do not touch them. */
typedef struct vb_batch {
    vb_column rows;
    vb_arena arena;
    atomic_size_t references;
} vb_batch;

/* With one reference and zeroed `rows`; NULL if memory has run out. */
vb_batch *vb_batch_new(void);
vb_batch *vb_batch_retain(vb_batch *batch);

/* Accepts NULL. */
void vb_batch_release(vb_batch *batch);

/* Gives one reference to `arena`; or releases it, returning false, if memory has run out. */
bool vb_batch_give(vb_arena *arena, vb_batch *batch);

/* Ends a function that fills a batch: hands it over if `status` is VB_OK, or else releases it. */
vb_status vb_batch_deliver(vb_batch **out, vb_batch *batch, vb_status status);

/* The first member of each implementation. For one thread at a time. */
typedef struct vb_stream {
    const vb_field *schema;
    /* Gives the caller a batch, or NULL at the end. */
    vb_status (*next)(vb_batch **out, struct vb_stream *stream, vb_error *error);
    void (*close)(struct vb_stream *stream);
    /* Optional: names a row of the latest batch as its user knows it, like `day2.csv, line 4`. */
    void (*locate)(char *out, size_t size, const struct vb_stream *stream, size_t row);
} vb_stream;

/* Accepts NULL. */
void vb_stream_close(vb_stream *stream);

/* Has `arena` close the stream; or closes it, returning false, if memory has run out. */
bool vb_stream_give(vb_arena *arena, vb_stream *stream);

/* Ends a function that opens a stream: hands it over if `status` is VB_OK, or else closes it. */
vb_status vb_stream_deliver(vb_stream **out, vb_stream *stream, vb_status status);

/* A stream of the given batches, which it retains. It borrows `schema`. */
vb_status vb_stream_of_batches(vb_stream **out, const vb_field *schema, vb_batch *const *batches,
                               size_t count, vb_error *error);

#endif
