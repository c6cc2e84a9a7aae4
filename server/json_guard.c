#include "json_guard.h"

#include <jansson.h>
#include <stdlib.h>

static _Thread_local enum {
    UNGUARDED,
    GUARDED,
    STARVED
} state;

/* After one failure all fail, or else jansson would read past a string that has lost its end. */
static void *allocate(size_t size)
{
    void *memory = state == STARVED ? NULL : malloc(size);
    if (!memory && state == GUARDED)
        state = STARVED;
    return memory;
}

void server_json_guard_install(void)
{
    json_set_alloc_funcs(allocate, free);
}

void server_json_guard_begin(void)
{
    state = GUARDED;
}

bool server_json_guard_end(void)
{
    const bool is_sound = state != STARVED;
    state = UNGUARDED;
    return is_sound;
}
