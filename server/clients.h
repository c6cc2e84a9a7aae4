/* The open connections, and how long each has kept the server waiting: for a request's headers, for
 * its body, or to take a reply. libmicrohttpd's own timeout starts again with every byte, so it
 * never ends a client that trickles. */
#ifndef SERVER_CLIENTS_H
#define SERVER_CLIENTS_H

#include "mhd.h"
#include "request.h"

typedef struct server_client server_client;

/* All zero is stopped. */
typedef struct server_clients {
    const server_options *options;
    pthread_t watcher;
    bool has_started;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t stop;
    bool is_stopping;
    server_client *first;
    size_t count; /* of those that have not been dropped */
} server_clients;

vb_status server_clients_start(server_clients *clients, const server_options *options,
                               vb_error *error);
void server_clients_stop(server_clients *clients);

/* The MHD_NotifyConnectionCallback. A connection too many drops the one that has waited longest. */
void server_clients_notify(void *clients, struct MHD_Connection *connection, void **client,
                           enum MHD_ConnectionNotificationCode event);

/* NULL if it was dropped as it came. */
server_client *server_client_of(struct MHD_Connection *connection);

/* Starts the client's time anew, or stops it while the server works. False if it was dropped. */
bool server_client_await(server_client *client);
bool server_client_serve(server_client *client);

#endif
