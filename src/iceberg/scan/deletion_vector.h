/* The deletion vectors of format version 3: a 64-bit Roaring bitmap of row positions in its
 * portable form, framed by its length and a checksum. */
#ifndef VB_ICEBERG_SCAN_DELETION_VECTOR_H
#define VB_ICEBERG_SCAN_DELETION_VECTOR_H

#include "base/bits.h"
#include "base/buffer.h"

#define VB_DELETION_VECTOR_BLOB "deletion-vector-v1"

/* Appends the blob that deletes the rows whose bit is set, among `row_count`. */
void vb_deletion_vector_write(vb_buffer *out, const uint8_t *deleted, size_t row_count);

/* Sets the bit of each row that `blob` deletes. Positions from `row_count` on are ignored. */
vb_status vb_deletion_vector_read(uint8_t *deleted, size_t row_count, vb_bytes blob,
                                  vb_error *error);

#endif
