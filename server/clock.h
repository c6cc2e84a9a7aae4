/* Time, in seconds of a clock that never goes back. */
#ifndef SERVER_CLOCK_H
#define SERVER_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

static inline double server_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* False once the deadline has passed. */
static inline bool server_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock,
                                     double deadline)
{
    const time_t seconds = (time_t)deadline;
    const struct timespec at = {seconds, (long)((deadline - (double)seconds) * 1e9)};
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &at) == 0;
}

#endif
