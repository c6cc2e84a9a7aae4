/* A view of bytes that someone else owns. */
#ifndef VB_BASE_BYTES_H
#define VB_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are copied as they lie");

typedef struct vb_bytes {
    const uint8_t *data;
    size_t size;
} vb_bytes;

/* The arguments for a "%.*s" conversion. */
#define VB_BYTES_ARGS(bytes) (int)(bytes).size, (const char *)(bytes).data

static inline vb_bytes vb_bytes_of(const void *data, size_t size)
{
    return (vb_bytes){data, size};
}

static inline vb_bytes vb_bytes_of_text(const char *text)
{
    return vb_bytes_of(text, strlen(text));
}

/* Unsigned lexicographic order. */
static inline int vb_bytes_compare(vb_bytes a, vb_bytes b)
{
    size_t shared = a.size < b.size ? a.size : b.size;
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool vb_bytes_equal(vb_bytes a, vb_bytes b)
{
    return a.size == b.size && vb_bytes_compare(a, b) == 0;
}

static inline bool vb_bytes_starts_with(vb_bytes bytes, vb_bytes prefix)
{
    return bytes.size >= prefix.size &&
           vb_bytes_equal(vb_bytes_of(bytes.data, prefix.size), prefix);
}

static inline bool vb_bytes_ends_with(vb_bytes bytes, vb_bytes suffix)
{
    return bytes.size >= suffix.size &&
           vb_bytes_equal(vb_bytes_of(bytes.data + bytes.size - suffix.size, suffix.size), suffix);
}

#endif
