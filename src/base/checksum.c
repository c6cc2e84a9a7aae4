#include "base/checksum.h"

#include <libdeflate.h>
#include <xxhash.h>

uint32_t vb_crc32(uint32_t crc, vb_bytes bytes)
{
    return bytes.size ? libdeflate_crc32(crc, bytes.data, bytes.size) : crc;
}

uint64_t vb_hash(vb_bytes bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}
