/* Floating-point numbers as text. Vectors make these the inner loops of reading and writing text,
 * where strtod and printf are slow and follow the locale. */
#ifndef VB_COLUMN_REAL_H
#define VB_COLUMN_REAL_H

#include "base/buffer.h"

/* Reads the number at the start of `text` to the nearest double, and returns its size, or 0 if
 * there is none or it is too large. Takes NaN, Inf and Infinity in any letter case. */
size_t vb_real_scan(double *out, vb_bytes text);

/* Appends the fewest digits that read back as `real`, as a float if `single`, in Python's style. */
void vb_real_write(vb_buffer *out, double real, bool single);

/* Widens an IEEE 754 half-precision number. */
float vb_half_to_float(uint16_t half);

#endif
