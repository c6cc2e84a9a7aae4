/* A text file that is read ahead of where it is parsed, and counts its lines. */
#ifndef VB_INGEST_TEXT_FILE_H
#define VB_INGEST_TEXT_FILE_H

#include "ingest/decoder.h"

enum {
    VB_MAX_RECORD_SIZE = 256 << 20,
    VB_TEXT_PADDING = 64, /* zeros after the text, so that it can be read in blocks */
};

typedef struct vb_text_file {
    const char *name;
    vb_decoder *decoder;
    vb_buffer ahead; /* read, and not yet taken */
    size_t line;     /* on which `ahead` starts */
    bool ended;
} vb_text_file;

/* It is released with `arena`. */
vb_status vb_text_file_open(vb_text_file **out, vb_arena *arena, vb_input *input,
                            const char *encoding, vb_error *error);

/* Reads more into `ahead`, which it pads, or sets `ended`. */
vb_status vb_text_file_read(vb_text_file *file, size_t size, vb_error *error);

/* Drops the start of `ahead`. */
void vb_text_file_skip(vb_text_file *file, size_t size);

void vb_text_pad(vb_buffer *text);

/* A line ends with LF, CRLF or CR. The byte after the text is read too. */
size_t vb_count_lines(const uint8_t *text, size_t size);

#endif
