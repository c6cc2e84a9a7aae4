/* Ranges of remote files, kept in one local file of fixed size. Threads and processes may share it.
 * Whatever goes wrong in it is only a miss. */
#ifndef VB_IO_RANGE_CACHE_H
#define VB_IO_RANGE_CACHE_H

#include "io/io.h"

typedef struct vb_range_cache vb_range_cache;

/* `size` is at least a mebibyte. Closes with `arena`. */
vb_status vb_range_cache_open(vb_range_cache **out, vb_arena *arena, const char *folder,
                              uint64_t size, vb_error *error);

/* `identity` must change whenever the file's content does. Only the very range that was put is
 * found. After a miss, `read->out` holds anything. */
bool vb_range_cache_get(vb_range_cache *cache, const char *identity, const vb_read *read);

/* Pushes out the oldest ranges. */
void vb_range_cache_put(vb_range_cache *cache, const char *identity, const vb_read *read);

#endif
