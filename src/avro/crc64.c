/* Eight bytes at a time: table k holds the effect of a byte that k others follow. */
#include <pthread.h>

#include "avro/canonical.h"

#define EMPTY UINT64_C(0xc15d213aa4d7a795) /* also the polynomial */

static uint64_t tables[8][256];

static void fill_tables(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t crc = byte;
        for (unsigned bit = 0; bit < 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? EMPTY : 0);
            tables[bit / 8][byte] = crc;
        }
    }
}

uint64_t vb_avro_crc64(vb_bytes bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
    uint64_t crc = EMPTY;
    size_t at = 0;
    for (uint64_t word; bytes.size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes.data + at, sizeof word);
        word ^= crc;
        crc = 0;
        for (unsigned k = 0; k < 8; k++)
            crc ^= tables[7 - k][word >> 8 * k & 0xff];
    }
    for (; at < bytes.size; at++)
        crc = crc >> 8 ^ tables[0][(crc ^ bytes.data[at]) & 0xff];
    return crc;
}
