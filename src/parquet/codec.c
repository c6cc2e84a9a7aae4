#include "parquet/codec.h"

#include "base/cursor.h"
#include "parquet/format.h"

static const struct {
    int32_t compression;
    vb_codec codec;
} CODECS[] = {
    {VB_COMPRESSION_NONE, VB_CODEC_NONE}, {VB_COMPRESSION_SNAPPY, VB_CODEC_SNAPPY},
    {VB_COMPRESSION_GZIP, VB_CODEC_GZIP}, {VB_COMPRESSION_BROTLI, VB_CODEC_BROTLI},
    {VB_COMPRESSION_ZSTD, VB_CODEC_ZSTD}, {VB_COMPRESSION_LZ4_RAW, VB_CODEC_LZ4_BLOCK},
};

vb_status vb_parquet_compression_of(int32_t *out, vb_codec codec, vb_error *error)
{
    for (size_t i = 0; i < VB_COUNT(CODECS); i++) {
        if (CODECS[i].codec == codec) {
            *out = CODECS[i].compression;
            return VB_OK;
        }
    }
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "Parquet is compressed with zstd, snappy, gzip, brotli or LZ4 blocks");
}

static vb_status codec_of(vb_codec *out, int32_t compression, vb_error *error)
{
    /* Early versions of parquet-cpp wrote a bare block under Hadoop's number. */
    if (compression == VB_COMPRESSION_HADOOP_LZ4)
        compression = VB_COMPRESSION_LZ4_RAW;
    for (size_t i = 0; i < VB_COUNT(CODECS); i++) {
        *out = CODECS[i].codec;
        if (CODECS[i].compression == compression)
            return VB_OK;
    }
    if (compression == VB_COMPRESSION_LZO)
        return VB_FAIL(error, VB_UNSUPPORTED, "LZO compression is not supported");
    return VB_FAIL(error, VB_UNSUPPORTED, "compression codec %d is not supported", compression);
}

vb_status vb_parquet_check_claim(size_t size, int32_t compression, vb_bytes input, vb_error *error)
{
    vb_codec codec;
    VB_TRY(codec_of(&codec, compression, error));
    if (size > vb_decompressed_bound(codec, input.size))
        return VB_FAIL(error, VB_CORRUPT, "it is damaged: %zu bytes cannot hold %zu", input.size,
                       size);
    return VB_OK;
}

/* Hadoop puts the two sizes, big-endian, before each block. */
static bool decompress_hadoop_lz4(uint8_t *out, size_t size, vb_bytes input)
{
    vb_error ignored;
    vb_cursor cursor = vb_cursor_over(input);
    while (cursor.left) {
        uint32_t block_size = __builtin_bswap32(vb_cursor_u32(&cursor));
        vb_bytes block = vb_cursor_take(&cursor, __builtin_bswap32(vb_cursor_u32(&cursor)));
        if (cursor.failed || block_size > size ||
            vb_decompress_exact(out, block_size, VB_CODEC_LZ4_BLOCK, block, &ignored) != VB_OK)
            return false;
        out += block_size;
        size -= block_size;
    }
    return size == 0;
}

vb_status vb_parquet_decompress(uint8_t *out, size_t size, int32_t compression, vb_bytes input,
                                vb_error *error)
{
    if (compression == VB_COMPRESSION_HADOOP_LZ4 && decompress_hadoop_lz4(out, size, input))
        return VB_OK;
    vb_codec codec;
    VB_TRY(codec_of(&codec, compression, error));
    return vb_decompress_exact(out, size, codec, input, error);
}
