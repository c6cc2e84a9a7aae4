/* An object that lives in its own arena and is freed with its last reference. */
#ifndef VB_BASE_SHARED_H
#define VB_BASE_SHARED_H

#include <stdatomic.h>

#include "base/arena.h"

/* The first member of such an object. */
typedef struct vb_shared {
    vb_arena arena;
    atomic_size_t references;
} vb_shared;

/* A zeroed object of `size` bytes with one reference, or NULL. */
void *vb_shared_new(size_t size);

#define VB_NEW_SHARED(type) ((type *)vb_shared_new(sizeof(type)))

/* Returns `object`. */
void *vb_shared_retain(const void *object);

/* Accepts NULL. */
void vb_shared_release(const void *object);

/* Gives one reference to `arena`; or releases it, returning false, if memory has run out or
 * `object` is NULL. */
bool vb_shared_give(vb_arena *arena, const void *object);

/* Ends a function that fills an object: returns it if `status` is VB_OK, or else releases it and
 * returns NULL. */
void *vb_shared_if_ok(void *object, vb_status status);

#endif
