/* Shows the library one core, so that it starts no thread and its calls come in a fixed order. */
#include <sched.h>
#include <sys/types.h>

#include "support/wrap.h"

WRAP(int, sched_getaffinity, pid_t process, size_t size, cpu_set_t *cores)
{
    (void)process;
    CPU_ZERO_S(size, cores);
    CPU_SET_S(0, size, cores);
    return 0;
}
