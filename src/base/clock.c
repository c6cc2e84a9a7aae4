#include "base/clock.h"

#include <time.h>

enum {
    NS_PER_MS = 1000 * 1000,
    NS_PER_SECOND = 1000 * NS_PER_MS,
};

static int64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t vb_clock_now_ms(void)
{
    return read_ns(CLOCK_REALTIME) / NS_PER_MS;
}

int64_t vb_clock_steady_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

void vb_clock_sleep_ns(int64_t duration)
{
    nanosleep(&(struct timespec){duration / NS_PER_SECOND, duration % NS_PER_SECOND}, NULL);
}
