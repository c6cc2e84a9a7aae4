/* The life of a request: admit it by its headers, gather its body, handle it, reply, and log. */
#include "server.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "address.h"
#include "mhd.h"
#include "route.h"
#include "service.h"

enum {
    MAX_CONNECTIONS = 512,
    IDLE_SECONDS = 60,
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
    atomic_bool is_stopping;
    atomic_size_t running;
};

typedef struct exchange {
    server_request request;
    size_t body_capacity;
    vb_status status; /* of the first step that failed */
    vb_error error;
} exchange;

static vb_instrument requests_total = {
    .name = "vecberg_http_requests_total",
    .help = "HTTP requests that were answered.",
    .labels = {"method", "route", "status"},
};
static vb_instrument request_seconds = {
    .name = "vecberg_http_request_seconds",
    .help = "Time from a request's headers to its reply.",
    .kind = VB_HISTOGRAM,
    .labels = {"method", "route"},
};

static vb_status check_body_size(server_request *request, unsigned long long size, vb_error *error)
{
    if (size <= request->options->max_body)
        return VB_OK;
    return SERVER_REFUSE(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                         "the body is over the limit of %zu bytes", request->options->max_body);
}

static vb_status admit(const server *self, server_request *request, const char *path,
                       vb_error *error)
{
    SERVER_TRY(server_route_request(request, path, error));
    SERVER_TRY(server_check_origin(request, error));
    if (self->is_stopping)
        return SERVER_REFUSE(request, MHD_HTTP_SERVICE_UNAVAILABLE, error,
                             "the server is stopping");
    if (request->route->admission != SERVER_PUBLIC)
        SERVER_TRY(server_authenticate(request, error));
    if (request->route->admission != SERVER_WORK) /* none of them takes a body */
        request->is_body_ignored = true;
    const char *length = server_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    return check_body_size(request, length ? strtoull(length, NULL, 10) : 0, error);
}

static vb_status gather(exchange *current, const char *data, size_t size, vb_error *error)
{
    server_request *request = &current->request;
    size_t total = request->body_size + size;
    SERVER_TRY(check_body_size(request, total, error));
    if (request->is_body_ignored) {
        request->body_size = total;
        return VB_OK;
    }
    if (total >= current->body_capacity) {
        size_t capacity = total + 1 + current->body_capacity;
        char *body = realloc(request->body, capacity);
        if (!body)
            return SERVER_FAIL_MEMORY(error);
        request->body = body;
        current->body_capacity = capacity;
    }
    memcpy(request->body + request->body_size, data, size);
    request->body[total] = '\0';
    request->body_size = total;
    return VB_OK;
}

/* Only a route's pattern is told, and only the server's own failures: the rest may quote data. */
static void record(exchange *current)
{
    server_request *request = &current->request;
    const char *method = request->route ? request->route->method : NULL;
    const char *route = request->route ? request->route->path : NULL;
    double seconds = server_now() - current->request.start;
    unsigned code = request->reply.status;
    char code_text[16];
    snprintf(code_text, sizeof code_text, "%u", code);
    VB_MEASURE(&requests_total, 1, method, route, code_text);
    VB_MEASURE(&request_seconds, seconds, method, route);

    bool is_fault = code == MHD_HTTP_INTERNAL_SERVER_ERROR && current->status != VB_OK;
    enum {
        FIXED = 5
    };
    vb_log_field fields[FIXED + SERVER_MAX_NOTES] = {
        VB_LOG_TEXT("method", method),
        VB_LOG_TEXT("route", route),
        VB_LOG_NUMBER("status", code),
        VB_LOG_NUMBER("microseconds", (int64_t)(seconds * 1e6)),
        VB_LOG_TEXT("error", is_fault ? current->error.message : NULL),
    };
    memcpy(fields + FIXED, request->notes, request->note_count * sizeof *fields);
    vb_log(is_fault ? VB_LOG_ERROR : VB_LOG_INFO, "request", fields, FIXED + request->note_count);
}

static enum MHD_Result send_reply(exchange *current)
{
    server_request *request = &current->request;
    server_reply *reply = &request->reply;
    if (current->status != VB_OK)
        server_explain(request, &current->error);
    if (!reply->status)
        reply->status = MHD_HTTP_OK;
    record(current);

    struct MHD_Response *response =
        mhd.create_response_from_buffer(reply->size, reply->body, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            reply->content_type ? reply->content_type : request->api->content_type);
    mhd.add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (size_t i = 0; i < reply->header_count; i++)
        mhd.add_response_header(response, reply->headers[i].key, reply->headers[i].value);
    enum MHD_Result result = mhd.queue_response(request->connection, reply->status, response);
    mhd.destroy_response(response);
    return result;
}

/* A reply before the body closes the connection, and a client that is still sending may never see
 * it. So a refused body is read and dropped, if the client is not waiting to be asked for it. */
static enum MHD_Result begin(server *self, exchange *current, const char *path)
{
    self->running++;
    current->request.start = server_now();
    current->status = admit(self, &current->request, path, &current->error);
    if (current->status != VB_OK && server_header(&current->request, MHD_HTTP_HEADER_EXPECT))
        return send_reply(current);
    return MHD_YES;
}

static vb_status handle(server_request *request, vb_error *error)
{
    if (request->route->admission == SERVER_WORK)
        return server_gate_pass(&request->service->gate, request, error);
    return request->route->handle(request, error);
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    server *self = context;
    exchange *current = *state;
    if (!current) {
        *state = current = calloc(1, sizeof *current);
        if (!current)
            return MHD_NO;
        current->request.options = &self->options;
        current->request.service = &self->service;
        current->request.method = method;
        current->request.connection = connection;
        return begin(self, current, path);
    }
    if (*size) {
        if (current->status == VB_OK)
            current->status = gather(current, data, *size, &current->error);
        *size = 0;
        bool is_endless = server_now() - current->request.start > IDLE_SECONDS;
        return is_endless ? MHD_NO : MHD_YES;
    }
    if (current->status == VB_OK)
        current->status = handle(&current->request, &current->error);
    return send_reply(current);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)connection, (void)reason;
    server *self = context;
    exchange *current = *state;
    if (!current)
        return;
    server_request_release(&current->request);
    free(current);
    *state = NULL;
    self->running--;
}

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
        0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, self->listener.socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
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
    server_list_registry_routes();
    SERVER_TRY(server_load_mhd(error));
    SERVER_TRY(server_tokens_open(&service->tokens, options->tokens, error));
    if (options->tls_key) {
        SERVER_TRY(read_pem(&self->certificate, options->tls_certificate, error));
        SERVER_TRY(read_pem(&self->key, options->tls_key, error));
    }
    SERVER_TRY(server_upkeep_start(&service->upkeep, options, &service->tables, error));
    SERVER_TRY(server_listen(&self->listener, options->listen, options->tokens != NULL, error));
    snprintf(self->url, sizeof self->url, "http%s://%s", self->key ? "s" : "",
             self->listener.address);
    SERVER_TRY(start_daemon(self, error));
    VB_LOG(VB_LOG_INFO, "started", VB_LOG_TEXT("url", self->url),
           VB_LOG_TEXT("version", vb_version()));
    if (!self->listener.is_loopback && !self->key)
        VB_LOG(VB_LOG_WARNING, "no_tls",
               VB_LOG_TEXT("message",
                           "tokens cross the network in the clear, unless a proxy adds TLS"));
    return VB_OK;
}

static void release(server *self)
{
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
        .timeout = 30,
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
    self->is_stopping = true;
    self->service.upkeep.is_stopping = true;
    /* The library's thread may still hold the socket, so it is closed only at the end. */
    MHD_socket listener = mhd.quiesce_daemon(self->daemon);
    if (listener != MHD_INVALID_SOCKET)
        shutdown(listener, SHUT_RDWR);
    VB_LOG(VB_LOG_INFO, "stopping", VB_LOG_NUMBER("requests", self->running));
    const double deadline = server_now() + DRAIN_SECONDS;
    while (self->running && server_now() < deadline)
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    mhd.stop_daemon(self->daemon);
    if (listener != MHD_INVALID_SOCKET)
        close(listener);
    release(self);
}
