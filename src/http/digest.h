/* Digests and encodings that HTTP services ask for. Each text is NULL if memory has run out. */
#ifndef VB_HTTP_DIGEST_H
#define VB_HTTP_DIGEST_H

#include "base/arena.h"

typedef struct vb_sha256 {
    uint8_t bytes[32];
} vb_sha256;

bool vb_sha256_of(vb_sha256 *out, vb_bytes bytes);

const char *vb_hex(vb_arena *arena, vb_bytes bytes);
const char *vb_base64(vb_arena *arena, vb_bytes bytes);
const char *vb_sha256_hex(vb_arena *arena, vb_bytes bytes);
const char *vb_md5_hex(vb_arena *arena, vb_bytes bytes);
const char *vb_md5_base64(vb_arena *arena, vb_bytes bytes);

#endif
