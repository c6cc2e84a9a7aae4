/* The table a.b, in memory: partitioned and indexed, with a tag and with deleted rows. */
#ifndef TEST_FUZZ_LAKE_H
#define TEST_FUZZ_LAKE_H

#include <vecberg/vecberg.h>

#include "fuzz/memory_io.h"

typedef struct fuzz_lake {
    vb_catalog *catalog;
    memory_io *store; /* read-only, so that no input changes what the next one finds */
    const char *metadata_file;
} fuzz_lake;

fuzz_lake fuzz_lake_new(const char *format_version);

#endif
