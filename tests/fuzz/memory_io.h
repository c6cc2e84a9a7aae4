/* Files in memory. No path that an input names leads out of them. */
#ifndef TEST_FUZZ_MEMORY_IO_H
#define TEST_FUZZ_MEMORY_IO_H

#include "base/map.h"
#include "io/io.h"

typedef struct memory_io {
    vb_io io;
    vb_map files; /* a path and its vb_bytes, which may be replaced; NULL once it is removed */
    bool is_read_only;
} memory_io;

/* Lives in test_arena, as do its files. */
memory_io *memory_io_new(void);

vb_bytes *memory_io_find(const memory_io *store, const char *path);

/* A file of its own, which needs no closing. */
vb_file *memory_file(vb_arena *arena, vb_bytes bytes);

#endif
