#ifndef VB_BASE_CLOCK_H
#define VB_BASE_CLOCK_H

#include <stdint.h>

/* Since 1970, by the wall clock. */
int64_t vb_clock_now_ms(void);

/* Since an arbitrary start; never goes backwards. */
int64_t vb_clock_steady_ns(void);

void vb_clock_sleep_ns(int64_t duration);

#endif
