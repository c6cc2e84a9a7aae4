/* Bounds the work that runs at once, the queue before it, each token's requests, and the memory of
 * the bodies and replies that are on their way. */
#ifndef SERVER_GATE_H
#define SERVER_GATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "request.h"

enum {
    /* A request that holds no more is not counted, so large ones cannot crowd out the usual. */
    SERVER_FREE_BYTES = 64 << 10,
};

/* All zero is an empty one. */
typedef struct server_gate {
    pthread_mutex_t lock;   /* for the rest, and for each token's count */
    atomic_size_t buffered; /* may be read without it */
    pthread_cond_t has_room;
    pthread_cond_t token_has_room;
    size_t running;
    size_t waiting;
} server_gate;

/* Counts the request against its token's concurrency, or fails with 429. */
vb_status server_gate_enter(server_request *request, vb_error *error);

/* Runs the request's handler in its turn. A full queue is 429, and waiting too long 503. */
vb_status server_gate_pass(server_request *request, vb_error *error);

/* The request now needs `size` bytes in all. That is 429 if others have them, and 413 if it could
 * never have so many. */
vb_status server_gate_reserve(server_request *request, size_t size, vb_error *error);

/* The same, even past the limit. */
void server_gate_charge(server_request *request, size_t size);

/* Gives back all that the request has. It may be called again. */
void server_gate_leave(server_request *request);

#endif
