#include "ingest/decoder.h"

#include <errno.h>
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include "base/arithmetic.h"

#define PZSTD_MAGIC "P*M\x18" /* the skippable frame that it writes first */

enum {
    PACKED_READ_SIZE = 1 << 17,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MAX_MARK_SIZE = 4,
    MAX_GROWTH = 4, /* of text, on becoming UTF-8 */
};

struct vb_decoder {
    vb_input *input;
    uint64_t offset;
    z_stream gzip;
    bool is_gzip;
    ZSTD_DStream *zstd;
    bool in_frame;
    ZSTD_inBuffer packed; /* for either codec */
    uint8_t packed_room[PACKED_READ_SIZE];
    const char *encoding; /* NULL if there is no converter */
    iconv_t converter;
    vb_buffer pending; /* unpacked, and not yet converted */
};

static vb_status read_stored(void *out, size_t *size, vb_decoder *decoder, vb_error *error)
{
    VB_TRY(vb_input_read(out, size, decoder->input, decoder->offset, error));
    decoder->offset += *size;
    return VB_OK;
}

static bool unpack_gzip(ZSTD_outBuffer *out, vb_decoder *decoder)
{
    z_stream *gzip = &decoder->gzip;
    gzip->next_in = decoder->packed_room + decoder->packed.pos;
    gzip->avail_in = (uInt)(decoder->packed.size - decoder->packed.pos);
    gzip->next_out = (uint8_t *)out->dst + out->pos;
    gzip->avail_out = (uInt)(out->size - out->pos);
    int result = inflate(gzip, Z_NO_FLUSH);
    decoder->packed.pos = decoder->packed.size - gzip->avail_in;
    out->pos = out->size - gzip->avail_out;
    decoder->in_frame = result != Z_STREAM_END;
    return decoder->in_frame ? result == Z_OK : inflateReset(gzip) == Z_OK;
}

static bool unpack_zstd(ZSTD_outBuffer *out, vb_decoder *decoder)
{
    size_t before = out->pos + decoder->packed.pos;
    size_t result = ZSTD_decompressStream(decoder->zstd, out, &decoder->packed);
    decoder->in_frame = result != 0;
    return !ZSTD_isError(result) && (result == 0 || out->pos + decoder->packed.pos > before);
}

static vb_status unpack(ZSTD_outBuffer *out, vb_decoder *decoder, vb_error *error)
{
    ZSTD_inBuffer *packed = &decoder->packed;
    while (out->pos < out->size) {
        if (packed->pos == packed->size) {
            *packed = (ZSTD_inBuffer){decoder->packed_room, sizeof decoder->packed_room, 0};
            VB_TRY(read_stored(decoder->packed_room, &packed->size, decoder, error));
        }
        if (packed->size == 0 && !decoder->in_frame)
            break;
        if (!(decoder->is_gzip ? unpack_gzip : unpack_zstd)(out, decoder))
            return VB_FAIL(error, VB_CORRUPT, "%s is cut short or damaged: it does not decompress",
                           decoder->input->name);
    }
    return VB_OK;
}

static vb_status append_unpacked(vb_buffer *out, vb_decoder *decoder, size_t size, vb_error *error)
{
    VB_TRY_ALLOC(vb_buffer_reserve(out, size), error);
    ZSTD_outBuffer room = {out->data + out->size, size, 0};
    if (decoder->is_gzip || decoder->zstd) {
        VB_TRY(unpack(&room, decoder, error));
        size = room.pos;
    } else {
        VB_TRY(read_stored(room.dst, &size, decoder, error));
    }
    out->size += size;
    return VB_OK;
}

static vb_status append_converted(bool *has_more, vb_buffer *out, vb_decoder *decoder, size_t size,
                                  vb_error *error)
{
    vb_buffer *pending = &decoder->pending;
    size_t held = pending->size;
    VB_TRY(append_unpacked(pending, decoder, size, error));
    *has_more = pending->size > held;
    size_t room = (pending->size + MAX_MARK_SIZE) * MAX_GROWTH;
    VB_TRY_ALLOC(vb_buffer_reserve(out, room), error);
    char *from = (char *)pending->data;
    char *to = (char *)out->data + out->size;
    if (iconv(decoder->converter, &from, &pending->size, &to, &room) == (size_t)-1 &&
        (errno == EILSEQ || !*has_more))
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is cut short, or is not %s text",
                       decoder->input->name, decoder->encoding);
    /* Some converters hold a letter back, in case an accent follows. */
    if (!*has_more)
        iconv(decoder->converter, NULL, NULL, &to, &room);
    out->size = (size_t)((uint8_t *)to - out->data);
    memmove(pending->data, from, pending->size);
    return VB_OK;
}

vb_status vb_decoder_read(vb_buffer *out, vb_decoder *decoder, size_t size, vb_error *error)
{
    const size_t held = out->size;
    for (bool has_more = true; decoder->encoding && has_more && out->size == held;)
        VB_TRY(append_converted(&has_more, out, decoder, size, error));
    if (decoder->encoding)
        return VB_OK;
    vb_buffer_append_bytes(out, vb_buffer_view(&decoder->pending));
    decoder->pending.size = 0;
    return append_unpacked(out, decoder, size, error);
}

static void release_decoder(void *resource)
{
    vb_decoder *decoder = resource;
    if (decoder->is_gzip)
        inflateEnd(&decoder->gzip);
    ZSTD_freeDStream(decoder->zstd);
    if (decoder->encoding)
        iconv_close(decoder->converter);
    vb_buffer_release(&decoder->pending);
}

static bool starts_with(const vb_buffer *buffer, const char *mark)
{
    return vb_bytes_starts_with(vb_buffer_view(buffer), vb_bytes_of_text(mark));
}

static vb_status find_codec(vb_decoder *decoder, vb_error *error)
{
    vb_buffer *start = &decoder->pending;
    VB_TRY(append_unpacked(start, decoder, MAX_MARK_SIZE, error));
    if (starts_with(start, "\x1f\x8b"))
        VB_TRY_ALLOC(decoder->is_gzip = inflateInit2(&decoder->gzip, GZIP_WINDOW_BITS) == Z_OK,
                     error);
    else if (starts_with(start, "\x28\xb5\x2f\xfd") || starts_with(start, PZSTD_MAGIC))
        VB_TRY_ALLOC(decoder->zstd = ZSTD_createDStream(), error);
    else
        return VB_OK;
    decoder->packed =
        (ZSTD_inBuffer){memcpy(decoder->packed_room, start->data, start->size), start->size, 0};
    start->size = 0;
    return append_unpacked(start, decoder, MAX_MARK_SIZE, error);
}

static vb_status find_encoding(vb_decoder *decoder, const char *encoding, vb_error *error)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    vb_buffer *start = &decoder->pending;
    if (starts_with(start, utf8_mark)) {
        start->size -= strlen(utf8_mark);
        memmove(start->data, start->data + strlen(utf8_mark), start->size);
        return VB_OK;
    }
    if (starts_with(start, "\xff\xfe") || starts_with(start, "\xfe\xff"))
        encoding = "UTF-16";
    if (!encoding)
        return VB_OK;
    decoder->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)decoder->converter == -1)
        return VB_FAIL(error, VB_INVALID_INPUT, "the encoding \"%s\" is not known", encoding);
    decoder->encoding = encoding;
    return VB_OK;
}

vb_status vb_decoder_open(vb_decoder **out, vb_arena *arena, vb_input *input, const char *encoding,
                          vb_error *error)
{
    vb_decoder *decoder = *out = VB_NEW(arena, vb_decoder);
    VB_TRY_ALLOC(decoder && vb_arena_defer(arena, release_decoder, decoder), error);
    decoder->input = input;
    VB_TRY(find_codec(decoder, error));
    return find_encoding(decoder, encoding, error);
}
