#include "base/compression.h"

#include <brotli/decode.h>
#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/arithmetic.h"
#include "base/spares.h"

enum {
    FAST_LEVEL = 1,
    SMALL_PAGE = 40 << 10,
    SMALL_HASH_LOG = 12,
    FIRST_GUESS_RATIO = 4,
    SMALLEST_GUESS = 4096,
};

typedef enum outcome {
    DONE,
    NEEDS_ROOM,
    DAMAGED,
    NO_MEMORY,
} outcome;

/* On entry `*size` is the room in `out`; when DONE, it is the number of bytes produced. */
typedef outcome (*transform_fn)(uint8_t *out, size_t *size, vb_bytes input);

static outcome copy(uint8_t *out, size_t *size, vb_bytes input)
{
    if (input.size > *size)
        return NEEDS_ROOM;
    if (input.size)
        memcpy(out, input.data, input.size);
    *size = input.size;
    return DONE;
}

static outcome deflate_with(size_t (*compress)(struct libdeflate_compressor *, const void *, size_t,
                                               void *, size_t),
                            uint8_t *out, size_t *size, vb_bytes input)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(FAST_LEVEL);
    if (!compressor)
        return NO_MEMORY;
    *size = compress(compressor, input.data, input.size, out, *size);
    libdeflate_free_compressor(compressor);
    return *size ? DONE : NEEDS_ROOM;
}

static outcome pack_deflate(uint8_t *out, size_t *size, vb_bytes input)
{
    return deflate_with(libdeflate_deflate_compress, out, size, input);
}

static outcome pack_gzip(uint8_t *out, size_t *size, vb_bytes input)
{
    return deflate_with(libdeflate_gzip_compress, out, size, input);
}

static outcome deflate_outcome(enum libdeflate_result result)
{
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return NEEDS_ROOM;
    return result == LIBDEFLATE_SUCCESS ? DONE : DAMAGED;
}

static outcome unpack_deflate(uint8_t *out, size_t *size, vb_bytes input)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return NO_MEMORY;
    enum libdeflate_result result =
        libdeflate_deflate_decompress(decompressor, input.data, input.size, out, *size, size);
    libdeflate_free_decompressor(decompressor);
    return deflate_outcome(result);
}

/* A gzip stream is any number of members, one after another. */
static outcome unpack_gzip(uint8_t *out, size_t *size, vb_bytes input)
{
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return NO_MEMORY;
    enum libdeflate_result result = LIBDEFLATE_SUCCESS;
    size_t produced = 0;
    for (size_t consumed = 0; consumed < input.size && result == LIBDEFLATE_SUCCESS;) {
        size_t read = 0;
        size_t written = 0;
        result = libdeflate_gzip_decompress_ex(decompressor, input.data + consumed,
                                               input.size - consumed, out + produced,
                                               *size - produced, &read, &written);
        consumed += read;
        produced += written;
    }
    libdeflate_free_decompressor(decompressor);
    *size = produced;
    return deflate_outcome(result);
}

static outcome snappy_outcome(snappy_status status)
{
    if (status == SNAPPY_BUFFER_TOO_SMALL)
        return NEEDS_ROOM;
    return status == SNAPPY_OK ? DONE : DAMAGED;
}

static outcome pack_snappy(uint8_t *out, size_t *size, vb_bytes input)
{
    return snappy_outcome(snappy_compress((const char *)input.data, input.size, (char *)out, size));
}

static outcome unpack_snappy(uint8_t *out, size_t *size, vb_bytes input)
{
    return snappy_outcome(
        snappy_uncompress((const char *)input.data, input.size, (char *)out, size));
}

static outcome zstd_outcome(size_t result)
{
    switch (ZSTD_getErrorCode(result)) {
    case ZSTD_error_no_error:
        return DONE;
    case ZSTD_error_dstSize_tooSmall:
        return NEEDS_ROOM;
    case ZSTD_error_memory_allocation:
        return NO_MEMORY;
    default:
        return DAMAGED;
    }
}

/* Making a context asks the processor for its features, which in a virtual machine takes as long as
 * decoding a small page. So they are kept. */
static outcome pack_zstd(uint8_t *out, size_t *size, vb_bytes input)
{
    static vb_spares pool;
    ZSTD_CCtx *context = vb_spares_take(&pool);
    if (!context && !(context = ZSTD_createCCtx()))
        return NO_MEMORY;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    /* A small page and this table of matches fit the first cache together. 0 is the default. */
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, input.size <= SMALL_PAGE ? SMALL_HASH_LOG : 0);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, FAST_LEVEL);
    *size = ZSTD_compress2(context, out, *size, input.data, input.size);
    ZSTD_freeCCtx(vb_spares_keep(&pool, context));
    return zstd_outcome(*size);
}

static outcome unpack_zstd(uint8_t *out, size_t *size, vb_bytes input)
{
    static vb_spares pool;
    ZSTD_DCtx *context = vb_spares_take(&pool);
    if (!context && !(context = ZSTD_createDCtx()))
        return NO_MEMORY;
    *size = ZSTD_decompressDCtx(context, out, *size, input.data, input.size);
    ZSTD_freeDCtx(vb_spares_keep(&pool, context));
    return zstd_outcome(*size);
}

static int lz4_size(size_t size)
{
    return (int)VB_MIN(size, (size_t)INT32_MAX);
}

static outcome pack_lz4_block(uint8_t *out, size_t *size, vb_bytes input)
{
    *size = (size_t)LZ4_compress_default((const char *)input.data, (char *)out,
                                         lz4_size(input.size), lz4_size(*size));
    return *size ? DONE : NEEDS_ROOM;
}

/* A bare block cannot tell damage from want of room. */
static outcome unpack_lz4_block(uint8_t *out, size_t *size, vb_bytes input)
{
    int produced = LZ4_decompress_safe((const char *)input.data, (char *)out, lz4_size(input.size),
                                       lz4_size(*size));
    *size = (size_t)produced;
    return produced >= 0 ? DONE : NEEDS_ROOM;
}

static outcome pack_lz4_frame(uint8_t *out, size_t *size, vb_bytes input)
{
    LZ4F_preferences_t preferences = {.frameInfo.contentSize = input.size};
    *size = LZ4F_compressFrame(out, *size, input.data, input.size, &preferences);
    return LZ4F_isError(*size) ? NEEDS_ROOM : DONE;
}

static outcome unpack_lz4_frame(uint8_t *out, size_t *size, vb_bytes input)
{
    LZ4F_dctx *context;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)))
        return NO_MEMORY;
    size_t room = *size;
    size_t wanted = LZ4F_decompress(context, out, size, input.data, &input.size, NULL);
    LZ4F_freeDecompressionContext(context);
    if (wanted == 0)
        return DONE;
    return !LZ4F_isError(wanted) && *size == room ? NEEDS_ROOM : DAMAGED;
}

static outcome pack_brotli(uint8_t *out, size_t *size, vb_bytes input)
{
    bool fits = BrotliEncoderCompress(FAST_LEVEL, BROTLI_DEFAULT_WINDOW, BROTLI_MODE_GENERIC,
                                      input.size, input.data, size, out);
    return fits ? DONE : NEEDS_ROOM;
}

/* The one-call decoder cannot tell damage from want of room either. */
static outcome unpack_brotli(uint8_t *out, size_t *size, vb_bytes input)
{
    BrotliDecoderResult result = BrotliDecoderDecompress(input.size, input.data, size, out);
    return result == BROTLI_DECODER_RESULT_SUCCESS ? DONE : NEEDS_ROOM;
}

static const struct {
    const char *name;
    transform_fn pack;
    transform_fn unpack;
    size_t best_ratio; /* of the format's longest run to the bytes that it takes */
} codecs[] = {
    [VB_CODEC_NONE] = {"uncompressed", copy, copy, 1},
    [VB_CODEC_DEFLATE] = {"deflate", pack_deflate, unpack_deflate, 1032},
    [VB_CODEC_GZIP] = {"gzip", pack_gzip, unpack_gzip, 1032},
    [VB_CODEC_SNAPPY] = {"snappy", pack_snappy, unpack_snappy, 22},
    [VB_CODEC_ZSTD] = {"zstd", pack_zstd, unpack_zstd, 1 << 15},
    [VB_CODEC_LZ4_BLOCK] = {"lz4", pack_lz4_block, unpack_lz4_block, 255},
    [VB_CODEC_LZ4_FRAME] = {"lz4", pack_lz4_frame, unpack_lz4_frame, 255},
    [VB_CODEC_BROTLI] = {"brotli", pack_brotli, unpack_brotli, 1 << 21},
};

static outcome append(vb_buffer *out, transform_fn transform, vb_bytes input, size_t room)
{
    if (!vb_buffer_reserve(out, room))
        return NO_MEMORY;
    outcome result = transform(out->data + out->size, &room, input);
    if (result == DONE)
        out->size += room;
    return result;
}

vb_status vb_compress(vb_buffer *out, vb_codec codec, vb_bytes input, vb_error *error)
{
    /* Snappy's worst case, a sixth more than the input, is the largest of all. */
    size_t room = snappy_max_compressed_length(input.size) + SMALLEST_GUESS;
    outcome result = append(out, codecs[codec].pack, input, room);
    if (result == NO_MEMORY)
        return VB_FAIL_MEMORY(error);
    if (result != DONE)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s cannot compress %zu bytes at once",
                       codecs[codec].name, input.size);
    return VB_OK;
}

size_t vb_decompressed_bound(vb_codec codec, size_t size)
{
    size_t bound;
    return VB_CHECKED_MULTIPLY(&bound, size, codecs[codec].best_ratio) ? bound : SIZE_MAX;
}

vb_status vb_decompress_exact(void *out, size_t size, vb_codec codec, vb_bytes input,
                              vb_error *error)
{
    size_t produced = size;
    outcome result = codecs[codec].unpack(out, &produced, input);
    if (result == NO_MEMORY)
        return VB_FAIL_MEMORY(error);
    if (result != DONE || produced != size)
        return VB_FAIL(error, VB_CORRUPT, "the %s data is damaged: it should hold %zu bytes",
                       codecs[codec].name, size);
    return VB_OK;
}

vb_status vb_decompress(vb_buffer *out, vb_codec codec, vb_bytes input, size_t limit,
                        vb_error *error)
{
    const size_t most = VB_MIN(limit, vb_decompressed_bound(codec, input.size));
    size_t room = VB_MIN(FIRST_GUESS_RATIO * input.size + SMALLEST_GUESS, most);
    outcome result;
    while ((result = append(out, codecs[codec].unpack, input, room)) == NEEDS_ROOM && room < most)
        room = room < most / 8 ? 4 * room : most; /* so that the buffer never doubles past it */
    VB_TRY_ALLOC(result != NO_MEMORY, error);
    if (result == NEEDS_ROOM && most == limit)
        return VB_FAIL(error, VB_CORRUPT, "the %s data expands past the limit of %zu bytes",
                       codecs[codec].name, limit);
    if (result != DONE)
        return VB_FAIL(error, VB_CORRUPT, "the %s data is damaged", codecs[codec].name);
    return VB_OK;
}
