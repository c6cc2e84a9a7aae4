/* A few things that are dear to make, kept for any thread to use again. There is no lock that a
 * fork could leave held. */
#ifndef VB_BASE_SPARES_H
#define VB_BASE_SPARES_H

#include <stdatomic.h>
#include <stddef.h>

enum {
    VB_MAX_SPARES = 32,
};

/* All zero is empty. */
typedef struct vb_spares {
    void *_Atomic things[VB_MAX_SPARES];
} vb_spares;

/* As a rule the latest that was kept; NULL if there is none. */
static inline void *vb_spares_take(vb_spares *spares)
{
    void *thing = NULL;
    for (size_t i = 0; i < VB_MAX_SPARES && !thing; i++)
        thing = atomic_exchange(&spares->things[i], NULL);
    return thing;
}

/* Gives back one for which there is no room among the first `most`, or NULL. */
static inline void *vb_spares_keep_within(vb_spares *spares, void *thing, size_t most)
{
    for (size_t i = 0; i < most && i < VB_MAX_SPARES && thing; i++)
        thing = atomic_exchange(&spares->things[i], thing);
    return thing;
}

static inline void *vb_spares_keep(vb_spares *spares, void *thing)
{
    return vb_spares_keep_within(spares, thing, VB_MAX_SPARES);
}

#endif
