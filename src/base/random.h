#ifndef VB_BASE_RANDOM_H
#define VB_BASE_RANDOM_H

#include <stddef.h>
#include <stdint.h>

#include "base/arithmetic.h"
#include "base/error.h"

enum {
    VB_UUID_SIZE = 16,
    VB_UUID_TEXT_SIZE = 37,
};

/* Up to 256 unpredictable bytes from the system, for ids: they differ in a forked child too. */
vb_status vb_random_bytes(void *out, size_t size, vb_error *error);

/* A new version 4 UUID. */
vb_status vb_random_uuid(char out[VB_UUID_TEXT_SIZE], vb_error *error);

/* A repeatable sequence (SplitMix64), for sampling and tests. Any state is a good seed. */
typedef struct vb_random {
    uint64_t state;
} vb_random;

static inline uint64_t vb_random_next(vb_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t mixed = random->state;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return mixed ^ (mixed >> 31);
}

static inline uint64_t vb_random_below(vb_random *random, uint64_t bound)
{
    return (uint64_t)(((vb_uint128)vb_random_next(random) * bound) >> 64);
}

/* Uniform in [0, 1). */
static inline double vb_random_unit(vb_random *random)
{
    return (double)(vb_random_next(random) >> 11) * 0x1p-53;
}

#endif
