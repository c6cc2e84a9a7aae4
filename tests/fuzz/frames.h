/* A file that states the length of its content refuses any input that has changed that length. With
 * these, an input is the content alone, and the rest of the file is made to fit it. */
#ifndef TEST_FUZZ_FRAMES_H
#define TEST_FUZZ_FRAMES_H

#include "base/buffer.h"

typedef struct fuzz_frame {
    vb_bytes (*content_of)(vb_bytes file);
    void (*replace)(vb_buffer *out, vb_bytes file, vb_bytes content);
} fuzz_frame;

/* For an Avro container with one block, and a Puffin file with one blob. */
extern const fuzz_frame fuzz_avro_frame, fuzz_puffin_frame;

#endif
