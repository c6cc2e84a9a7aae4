#include "faults/faults.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"
#include "support/wrap.h"

static _Thread_local fault_plan *current;

fault_plan *faults_follow(fault_plan *plan)
{
    fault_plan *before = current;
    current = plan;
    return before;
}

static bool fails(fault_kind kind)
{
    if (!current || current->kind != kind)
        return false;
    fault_plan *plan = faults_follow(NULL);
    const size_t call = ++plan->calls;
    if (plan->observe) {
        void *stack[FAULT_STACK_DEPTH] = {0};
        backtrace(stack, FAULT_STACK_DEPTH);
        plan->observe(plan->context, call, stack);
    }
    if (call == plan->fail_at)
        backtrace(plan->failed_stack, FAULT_STACK_DEPTH);
    faults_follow(plan);
    if (!plan->fail_at || call < plan->fail_at || (call > plan->fail_at && !plan->keep_failing))
        return false;
    errno = kind == FAULT_MEMORY ? ENOMEM : ENOSPC;
    return true;
}

#define SPREAD(...) __VA_ARGS__
#define FAILING(kind, failure, type, name, parameters, arguments)                                  \
    WRAP(type, name, SPREAD parameters)                                                            \
    {                                                                                              \
        return fails(kind) ? (failure) : real_##name(SPREAD arguments);                            \
    }
#define ALLOCATOR(...) FAILING(FAULT_MEMORY, NULL, __VA_ARGS__)
#define WRITER(...) FAILING(FAULT_DISK, -1, __VA_ARGS__)

/* clang-format off */
ALLOCATOR(void *, malloc, (size_t size), (size))
ALLOCATOR(void *, calloc, (size_t count, size_t size), (count, size))
ALLOCATOR(void *, realloc, (void *old, size_t size), (old, size))
ALLOCATOR(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
ALLOCATOR(char *, strdup, (const char *text), (text))
ALLOCATOR(void *, vb_arena_alloc, (vb_arena *arena, size_t count, size_t size), (arena, count, size))
ALLOCATOR(void *, vb_arena_zeroed, (vb_arena *arena, size_t count, size_t size), (arena, count, size))
ALLOCATOR(void *, vb_arena_copy, (vb_arena *arena, const void *data, size_t size), (arena, data, size))
ALLOCATOR(char *, vb_arena_strdup, (vb_arena *arena, const char *text), (arena, text))
ALLOCATOR(char *, vb_arena_text, (vb_arena *arena, vb_bytes text), (arena, text))
FAILING(FAULT_MEMORY, -1, int, vasprintf, (char **out, const char *format, va_list arguments),
        (out, format, arguments))

WRITER(ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
WRITER(ssize_t, pwrite, (int file, const void *data, size_t size, off_t at), (file, data, size, at))
WRITER(int, fflush, (FILE *file), (file))
WRITER(int, mkdir, (const char *path, mode_t mode), (path, mode))
WRITER(int, rename, (const char *from, const char *to), (from, to))
/* clang-format on */

WRAP(bool, vb_arena_grow, vb_arena *arena, void *items, size_t *capacity, size_t count, size_t size)
{
    return count < *capacity ||
           (!fails(FAULT_MEMORY) && real_vb_arena_grow(arena, items, capacity, count, size));
}

WRAP(bool, vb_arena_defer, vb_arena *arena, void (*release)(void *), void *resource)
{
    if (!fails(FAULT_MEMORY))
        return real_vb_arena_defer(arena, release, resource);
    release(resource);
    return false;
}

/* SQLite's library binds to these two as well. No test here cuts the power, so neither waits. */
int fsync(int file) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    return file < 0 || fails(FAULT_DISK) ? -1 : 0;
}

int fdatasync(int file) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    return fsync(file);
}

static sqlite3_mem_methods sqlite_memory;

static void *sqlite_allocate(int size)
{
    return fails(FAULT_MEMORY) ? NULL : sqlite_memory.xMalloc(size);
}

__attribute__((constructor)) static void reach_into_libraries(void)
{
    json_set_alloc_funcs(wrap_malloc, free);
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_memory);
    sqlite3_mem_methods failing = sqlite_memory;
    failing.xMalloc = sqlite_allocate;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &failing);
    sqlite3_vfs *files = sqlite3_vfs_find(NULL);
    files->xSetSystemCall(files, "pwrite64", (sqlite3_syscall_ptr)wrap_pwrite);
}
