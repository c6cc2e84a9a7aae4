/* Bounds the work that runs at once, and the queue before it. */
#ifndef SERVER_GATE_H
#define SERVER_GATE_H

#include <pthread.h>

#include "request.h"

/* All zero is an empty one. */
typedef struct server_gate {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    size_t running;
    size_t waiting;
} server_gate;

/* Runs the request's handler in its turn. A full queue is 429, and waiting too long 503. */
vb_status server_gate_pass(server_gate *gate, server_request *request, vb_error *error);

#endif
