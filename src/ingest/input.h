/* A user's file, pipe or standard input, which can be read more than once. What is read from a pipe
 * is kept for that in a temporary file with no name. */
#ifndef VB_INGEST_INPUT_H
#define VB_INGEST_INPUT_H

#include "io/io.h"

/* Its members are private, but for `name` and `is_last_pass`. */
typedef struct vb_input {
    vb_file file;
    const char *name;  /* for messages */
    bool is_last_pass; /* nothing more need be kept, so reads must only go forward */
    const char *path;
    int descriptor;        /* -1 while it is closed */
    int spool;             /* -1 unless it is a pipe */
    uint64_t start;        /* where standard input stood */
    bool has_ended;        /* a terminal would wait for more */
    const uint8_t *memory; /* or NULL */
} vb_input;

/* `-` is standard input. Nothing is opened until it is read. It closes with `arena`. */
vb_status vb_input_new(vb_input **out, vb_arena *arena, const char *path, vb_error *error);

/* Makes a new input read `bytes`, which it borrows. Its path then only tells the format. */
void vb_input_hold(vb_input *input, const char *name, vb_bytes bytes);

/* Fills `*size` bytes, or sets it to the fewer that there are before the end. */
vb_status vb_input_read(void *out, size_t *size, vb_input *input, uint64_t offset, vb_error *error);

/* The whole input, for reading by ranges. Closing the result does nothing. */
vb_status vb_input_file(vb_file **out, vb_input *input, vb_error *error);

/* Gives back the descriptor of what can be opened again, so that inputs may be many. */
void vb_input_rest(vb_input *input);

bool vb_input_has_extension(const vb_input *input, const char *extension);

#endif
