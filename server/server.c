/* Starting and stopping. */
#include "server.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "address.h"
#include "exchange.h"
#include "json_guard.h"
#include "route.h"
#include "service.h"

enum {
    /* Dropped ones that are not yet gone. Past this, the library turns new ones away. */
    CLOSING_CONNECTIONS = 256,
    DRAIN_SECONDS = 30,
};

struct server {
    server_options options;
    server_listener listener;
    server_service service;
    char *certificate; /* these two hold the text of their files */
    char *key;
    char url[96];
    struct MHD_Daemon *daemon;
};

static size_t keep_escapes(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strlen(text);
}

static vb_status read_pem(char **out, const char *path, vb_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return SERVER_FAIL(error, VB_IO, "cannot open %s: %s", path, strerror(errno));
    const bool has_text = getdelim(out, &(size_t){0}, '\0', file) > 0;
    fclose(file);
    return has_text ? VB_OK : SERVER_FAIL(error, VB_INVALID_INPUT, "%s has no text", path);
}

static vb_status start_daemon(server *self, vb_error *error)
{
    const struct MHD_OptionItem tls[] = {
        {self->key ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, 0, self->key},
        {MHD_OPTION_HTTPS_MEM_CERT, 0, self->certificate},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"},
        {MHD_OPTION_END, 0, NULL},
    };
    /* clang-format off */
    self->daemon = mhd.start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (self->key ? MHD_USE_TLS : 0),
        0, NULL, NULL, server_on_request, &self->service,
        MHD_OPTION_LISTEN_SOCKET, self->listener.socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)self->options.max_connections + CLOSING_CONNECTIONS,
        MHD_OPTION_NOTIFY_CONNECTION, server_clients_notify, &self->service.clients,
        MHD_OPTION_NOTIFY_COMPLETED, server_on_completed, &self->service,
        MHD_OPTION_UNESCAPE_CALLBACK, keep_escapes, NULL,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    if (self->daemon)
        return VB_OK;
    return SERVER_FAIL(error, VB_IO, "cannot start the server on %s%s", self->listener.address,
                       self->key ? "; are the certificate and the key PEM, and of one pair?" : "");
}

static vb_status start(server *self, vb_error *error)
{
    const server_options *options = &self->options;
    server_service *service = &self->service;
    service->options = options;
    server_json_guard_install();
    server_list_registry_routes();
    SERVER_TRY(server_load_mhd(error));
    SERVER_TRY(server_tokens_open(&service->tokens, options->tokens, error));
    if (options->tls_key) {
        SERVER_TRY(read_pem(&self->certificate, options->tls_certificate, error));
        SERVER_TRY(read_pem(&self->key, options->tls_key, error));
    }
    SERVER_TRY(server_upkeep_start(&service->upkeep, options, &service->tables, error));
    SERVER_TRY(server_clients_start(&service->clients, options, error));
    SERVER_TRY(server_listen(&self->listener, options, error));
    snprintf(self->url, sizeof self->url, "http%s://%s", self->key ? "s" : "",
             self->listener.address);
    SERVER_TRY(start_daemon(self, error));
    VB_LOG(VB_LOG_INFO, "started", VB_LOG_TEXT("url", self->url),
           VB_LOG_TEXT("version", vb_version()));
    return VB_OK;
}

static void release(server *self)
{
    server_clients_stop(&self->service.clients);
    server_upkeep_stop(&self->service.upkeep);
    server_tables_close(&self->service.tables);
    server_tokens_close(&self->service.tokens);
    free(self->certificate);
    free(self->key);
    free(self);
}

server_options server_default_options(void)
{
    const size_t cores = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    return (server_options){
        .listen = "127.0.0.1:8081",
        .max_body = 16 << 20,
        .max_k = 10000,
        .max_batch = 1000,
        .max_rows = 100000,
        .max_running = 8 * cores, /* as many wait for storage or for a commit */
        .max_waiting = 128,
        .max_connections = 512,
        .max_buffered = 1 << 30,
        .timeout = 30,
        .client_timeout = 60,
        .upkeep_interval = 60,
        .upkeep_share = 0.25,
        .upkeep_threads = 1,
        .recall_sample = 0.01,
        .recall_threshold = 0.9,
    };
}

vb_status server_start(server **out, const server_options *options, vb_error *error)
{
    server *self = calloc(1, sizeof *self);
    if (!self)
        return SERVER_FAIL_MEMORY(error);
    self->options = *options;
    vb_status status = start(self, error);
    if (status == VB_OK)
        *out = self;
    else
        release(self);
    return status;
}

const char *server_url(const server *self)
{
    return self->url;
}

void server_stop(server *self)
{
    self->service.is_stopping = true;
    self->service.upkeep.is_stopping = true;
    /* The library's thread may still hold the socket, so it is closed only at the end. */
    MHD_socket listener = mhd.quiesce_daemon(self->daemon);
    if (listener != MHD_INVALID_SOCKET)
        shutdown(listener, SHUT_RDWR);
    VB_LOG(VB_LOG_INFO, "stopping", VB_LOG_NUMBER("requests", self->service.requests));
    const double deadline = server_now() + DRAIN_SECONDS;
    while (self->service.requests && server_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    mhd.stop_daemon(self->daemon);
    if (listener != MHD_INVALID_SOCKET)
        close(listener);
    release(self);
}
