#ifndef VB_BASE_CHECKSUM_H
#define VB_BASE_CHECKSUM_H

#include "base/bytes.h"

/* The CRC-32 of gzip, continuing from `crc`, which starts at 0. */
uint32_t vb_crc32(uint32_t crc, vb_bytes bytes);

/* XXH3, 64 bits, unseeded. */
uint64_t vb_hash(vb_bytes bytes);

#endif
