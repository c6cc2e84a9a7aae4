#include "clients.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* In place of a time. */
enum {
    SERVED = -1,
    DROPPED = -2,
};

/* Its socket is open for as long as it is listed: the library closes that after it has told us. */
struct server_client {
    server_client *next;
    server_client **link;
    int socket;
    _Atomic(double) awaited_since;
};

static vb_instrument dropped_total = {
    .name = "vecberg_http_dropped_connections_total",
    .help = "Connections that were closed for being slow or idle, or to make room.",
    .labels = {"reason"},
};

static bool mark(server_client *client, double since)
{
    double before = client->awaited_since;
    return before != DROPPED &&
           atomic_compare_exchange_strong(&client->awaited_since, &before, since);
}

bool server_client_await(server_client *client)
{
    return mark(client, server_now());
}

bool server_client_serve(server_client *client)
{
    return mark(client, SERVED);
}

/* Drops the client that has waited longest, if that began by `latest`. Returns when it began, or
 * the present if none waits. */
static double drop_slowest(server_clients *clients, double latest, const char *reason)
{
    server_client *slowest = NULL;
    double earliest = server_now();
    for (server_client *client = clients->first; client; client = client->next) {
        const double since = client->awaited_since;
        if (since >= 0 && since <= earliest) {
            slowest = client;
            earliest = since;
        }
    }
    if (slowest && earliest <= latest &&
        atomic_compare_exchange_strong(&slowest->awaited_since, &(double){earliest}, DROPPED)) {
        VB_MEASURE(&dropped_total, 1, reason);
        shutdown(slowest->socket, SHUT_RDWR);
        clients->count--;
    }
    return earliest;
}

static void *watch(void *context)
{
    server_clients *clients = context;
    const double timeout = clients->options->client_timeout;
    pthread_mutex_lock(&clients->lock);
    while (!clients->is_stopping) {
        const double earliest = drop_slowest(clients, server_now() - timeout, "timeout");
        server_wait_until(&clients->stop, &clients->lock, earliest + timeout);
    }
    pthread_mutex_unlock(&clients->lock);
    return NULL;
}

static server_client *add(server_clients *clients, int socket)
{
    server_client *client = malloc(sizeof *client);
    if (!client) {
        shutdown(socket, SHUT_RDWR);
        return NULL;
    }
    *client = (server_client){clients->first, &clients->first, socket, server_now()};
    if (client->next)
        client->next->link = &client->next;
    clients->first = client;
    /* This ends, as the new client is waiting too. */
    for (clients->count++; clients->count > clients->options->max_connections;)
        drop_slowest(clients, server_now(), "too_many");
    return client;
}

static void forget(server_clients *clients, server_client *client)
{
    *client->link = client->next;
    if (client->next)
        client->next->link = client->link;
    clients->count -= client->awaited_since != DROPPED;
    free(client);
}

void server_clients_notify(void *clients, struct MHD_Connection *connection, void **client,
                           enum MHD_ConnectionNotificationCode event)
{
    server_clients *self = clients;
    pthread_mutex_lock(&self->lock);
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *client =
            add(self,
                mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*client)
        forget(self, *client);
    pthread_mutex_unlock(&self->lock);
}

server_client *server_client_of(struct MHD_Connection *connection)
{
    return mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

vb_status server_clients_start(server_clients *clients, const server_options *options,
                               vb_error *error)
{
    clients->options = options;
    const int code = pthread_create(&clients->watcher, NULL, watch, clients);
    clients->has_started = code == 0;
    return code ? SERVER_FAIL(error, VB_IO, "cannot start a thread: %s", strerror(code)) : VB_OK;
}

void server_clients_stop(server_clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    clients->is_stopping = true;
    pthread_cond_signal(&clients->stop);
    pthread_mutex_unlock(&clients->lock);
    if (clients->has_started)
        pthread_join(clients->watcher, NULL);
}
