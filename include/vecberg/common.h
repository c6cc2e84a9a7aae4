/* Small types and functions that the other headers share. */
#ifndef VECBERG_COMMON_H
#define VECBERG_COMMON_H

#include <stddef.h>

#include <vecberg/error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Lists are borrowed for the length of a call. All zero is empty. */
typedef struct vb_names {
    const char *const *items;
    size_t count;
} vb_names;

typedef struct vb_pair {
    const char *key;
    const char *value;
} vb_pair;

typedef struct vb_pairs {
    const vb_pair *items;
    size_t count;
} vb_pairs;

/* Frees text that the library has handed over, such as a JSON report. Accepts NULL. */
VB_API void vb_free(void *memory);

VB_API const char *vb_version(void);

/* The kernels in use: "plain", "avx2", "avx512" or "neon". VECBERG_SIMD can force a lower one. */
VB_API const char *vb_simd(void);

#ifdef __cplusplus
}
#endif

#endif
