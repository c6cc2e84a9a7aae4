/* Keeping the least keys of a stream: they collect in a pool, which is cut back when it fills. */
#ifndef VB_ANN_POOL_H
#define VB_ANN_POOL_H

#include "ann/kernels/kernels.h"
#include "base/buffer.h"

/* Room for `count` items in `memory`, whose contents are lost. NULL if memory has run out. */
void *vb_room(vb_buffer *memory, size_t count, size_t item_size);

/* The bytes, whole cache lines, of a pool with room for `capacity` keys. */
size_t vb_pool_size(size_t capacity);

vb_pool vb_pool_in(void *memory, size_t capacity);

/* The capacity that vb_pool_scan needs. */
size_t vb_pool_capacity(size_t wanted);

/* Fills the last panel of keys with infinities, and returns the count with them. */
size_t vb_pool_pad(vb_pool *pool);

/* Keeps from `fewest` to `most` of the least keys, in their order, and lowers the limit to match.
 */
void vb_pool_trim(vb_pool *pool, size_t fewest, size_t most);

/* Scans a list's blocks as the kernel does, always keeping the `wanted` least keys. Once
 * the pool has a limit, a dense mask is tested only for keys below it, and counts as allowing all.
 */
size_t vb_pool_scan(vb_pool *pool, size_t wanted, const vb_list_scan *scan, const uint8_t *blocks,
                    size_t entries, const void *next);

/* The value that would have `rank` others before it if sorted. `values` is padded to a panel with
 * infinities. */
float vb_value_at_rank(const float *values, size_t count, size_t rank);

#endif
