#include <stdlib.h>

#include <vecberg/spelling.h>

#include "ann/metric.h"
#include "base/spelling.h"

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

const char *vb_nearest_name(const char *typed, vb_names known)
{
    vb_spelling spelling = {.typed = vb_bytes_of_text(typed)};
    for (size_t i = 0; i < known.count; i++)
        vb_spelling_offer(&spelling, known.items[i]);
    return spelling.nearest;
}
