#include "ann/kernels/kernels.h"

#include <stdatomic.h>
#include <stdlib.h>

const vb_kernels *vb_kernels_supported(size_t level)
{
    if (level == 0)
        return &vb_kernels_plain;
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                __builtin_cpu_supports("bmi2");
    bool avx512 = avx2 && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") &&
                  __builtin_cpu_supports("avx512vnni");
    if (level == 1 && avx2)
        return &vb_kernels_avx2;
    if (level == 2 && avx512)
        return &vb_kernels_avx512;
#elif defined(__aarch64__)
    if (level == 1)
        return &vb_kernels_neon;
#endif
    return NULL;
}

static const vb_kernels *choose(void)
{
    const char *wanted = getenv("VECBERG_SIMD");
    for (size_t level = 0;; level++) {
        const vb_kernels *kernels = vb_kernels_supported(level);
        if (!vb_kernels_supported(level + 1) || (wanted && strcmp(wanted, kernels->name) == 0))
            return kernels;
    }
}

const vb_kernels *vb_kernels_in_use(void)
{
    static const vb_kernels *_Atomic chosen;
    const vb_kernels *kernels = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!kernels) {
        kernels = choose();
        atomic_store_explicit(&chosen, kernels, memory_order_relaxed);
    }
    return kernels;
}
