/* Local files behind a wrapper that counts calls, fails a chosen one, and records what is done. */
#ifndef TEST_SUPPORT_FAULTY_IO_H
#define TEST_SUPPORT_FAULTY_IO_H

#include <stdatomic.h>

#include "io/io.h"

typedef struct faulty_io {
    vb_io io;
    atomic_size_t calls;
    size_t fail_at;    /* the call, counting from 1, that fails with VB_IO; 0: none */
    bool keep_failing; /* so do all calls after it, as when a disk has gone */
    /* Optional: told of each call that is about to be made, as "open", "read", "create", "write",
     * "finish", "remove" or "list". */
    void (*observe)(void *context, const char *operation, const char *path);
    void *context;
} faulty_io;

void faulty_io_init(faulty_io *faulty);

#endif
