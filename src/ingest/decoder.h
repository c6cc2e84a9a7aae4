/* An input as UTF-8 text, from start to end. gzip and zstd are undone, and a byte-order mark is
 * obeyed and dropped. */
#ifndef VB_INGEST_DECODER_H
#define VB_INGEST_DECODER_H

#include "base/buffer.h"
#include "ingest/input.h"

typedef struct vb_decoder vb_decoder;

/* `encoding` is a name that iconv knows, or NULL for UTF-8. It is released with `arena`. */
vb_status vb_decoder_open(vb_decoder **out, vb_arena *arena, vb_input *input, const char *encoding,
                          vb_error *error);

/* Appends roughly `size` bytes, and nothing only at the end. UTF-8 passes unchecked. */
vb_status vb_decoder_read(vb_buffer *out, vb_decoder *decoder, size_t size, vb_error *error);

#endif
