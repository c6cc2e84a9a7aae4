/* The HTTP server of `vecberg serve`. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include <vecberg/vecberg.h>

/* Borrowed until the server has stopped. Handlers read it as `request->options`. */
typedef struct server_options {
    const char *listen;     /* HOST:PORT, where port 0 is any that is free */
    vb_names allowed_hosts; /* names beside loopback's that a Host header may have */
    size_t max_body;        /* bytes of a request; 0: 16 MiB */
    vb_registry *registry;  /* a store, or NULL */
} server_options;

typedef struct server server;

/* Answers requests on other threads, one for each connection. */
vb_status server_start(server **out, const server_options *options, vb_error *error);

/* As in "http://127.0.0.1:8081". */
const char *server_url(const server *self);

/* Refuses new requests, lets the running ones finish, and frees the server. */
void server_stop(server *self);

#endif
