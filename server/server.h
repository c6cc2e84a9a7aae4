/* The HTTP server of `vecberg serve`. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include <vecberg/vecberg.h>

/* Borrowed until the server has stopped. Handlers read it as `request->options`. */
typedef struct server_options {
    const char *listen;          /* HOST:PORT, where port 0 is any that is free */
    vb_names allowed_hosts;      /* names beside loopback's that a Host header may have */
    const char *tls_certificate; /* these two are paths of PEM files, or both NULL */
    const char *tls_key;
    const char *tokens;     /* a path; NULL lets anyone do anything, and so only on loopback */
    bool allows_plain_http; /* beyond loopback, where tokens then cross the network in the clear */
    bool is_read_only;
    vb_catalog *catalog;   /* NULL: it serves only its health and the metrics */
    vb_registry *registry; /* a store, or NULL */
    vb_run run;            /* of each request */

    size_t max_body; /* bytes */
    size_t max_k;
    size_t max_batch; /* queries */
    size_t max_rows;  /* of a reply */
    size_t max_running;
    size_t max_waiting;
    size_t max_connections;
    size_t max_buffered;   /* bytes of all large bodies and replies together */
    double timeout;        /* seconds that a request may take */
    double client_timeout; /* and that a client may keep the server waiting */

    double upkeep_interval; /* seconds between rounds; 0: there are none */
    double upkeep_share;    /* of the time that a round may spend working */
    int upkeep_threads;
    const char *expire_older_than; /* NULL: nothing is deleted */
    double recall_sample;          /* the share of queries that is checked */
    double recall_threshold;
} server_options;

server_options server_default_options(void);

typedef struct server server;

/* Answers requests on other threads, one for each connection. */
vb_status server_start(server **out, const server_options *options, vb_error *error);

/* As in "http://127.0.0.1:8081". */
const char *server_url(const server *self);

/* Refuses new requests, lets the running ones finish, and frees the server. */
void server_stop(server *self);

#endif
