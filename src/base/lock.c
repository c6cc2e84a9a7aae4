#include "base/lock.h"

#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void take(void)
{
    pthread_mutex_lock(&mutex);
}

static void watch_forks(void)
{
    pthread_atfork(take, vb_process_unlock, vb_process_unlock);
}

void vb_process_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    take();
}

void vb_process_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}
