#include <stdlib.h>

#include <vecberg/common.h>

#include "ann/metric.h"

void vb_free(void *memory)
{
    free(memory);
}

const char *vb_version(void)
{
    return VB_VERSION;
}

const char *vb_simd(void)
{
    return vb_simd_name();
}
