#include "http/digest.h"

#include <limits.h>
#include <openssl/evp.h>

bool vb_sha256_of(vb_sha256 *out, vb_bytes bytes)
{
    return EVP_Digest(bytes.data, bytes.size, out->bytes, NULL, EVP_sha256(), NULL);
}

const char *vb_hex(vb_arena *arena, vb_bytes bytes)
{
    char *text = vb_arena_zeroed(arena, bytes.size + 1, 2);
    for (size_t i = 0; text && i < 2 * bytes.size; i++)
        text[i] = "0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    return text;
}

const char *vb_base64(vb_arena *arena, vb_bytes bytes)
{
    uint8_t *text = bytes.size < INT_MAX / 2 ? vb_arena_alloc(arena, bytes.size / 3 + 2, 4) : NULL;
    if (text)
        EVP_EncodeBlock(text, bytes.data, (int)bytes.size);
    return (const char *)text;
}

const char *vb_sha256_hex(vb_arena *arena, vb_bytes bytes)
{
    vb_sha256 digest;
    return vb_sha256_of(&digest, bytes) ? vb_hex(arena, vb_bytes_of(&digest, sizeof digest)) : NULL;
}

static const char *md5_as(const char *(*spell)(vb_arena *, vb_bytes), vb_arena *arena,
                          vb_bytes bytes)
{
    uint8_t digest[EVP_MAX_MD_SIZE];
    unsigned size;
    if (!EVP_Digest(bytes.data, bytes.size, digest, &size, EVP_md5(), NULL))
        return NULL;
    return spell(arena, vb_bytes_of(digest, size));
}

const char *vb_md5_hex(vb_arena *arena, vb_bytes bytes)
{
    return md5_as(vb_hex, arena, bytes);
}

const char *vb_md5_base64(vb_arena *arena, vb_bytes bytes)
{
    return md5_as(vb_base64, arena, bytes);
}
