#ifndef VB_TELEMETRY_NUMBER_H
#define VB_TELEMETRY_NUMBER_H

#include <math.h>

#include "column/literal.h"
#include "column/real.h"

/* Appends a finite number, a whole one without a point. printf would follow the locale of the
 * program that uses the library, and write a half as 0,5. */
static inline void vb_number_write(vb_buffer *out, double number)
{
    static const vb_field whole = {"", .kind = VB_KIND_LONG};
    if (fabs(number) < 0x1p53 && number == (double)(int64_t)number)
        vb_literal_write(out, &whole, (vb_value){.integer = (int64_t)number});
    else
        vb_real_write(out, number, false);
}

#endif
