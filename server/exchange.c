#include "exchange.h"

#include <stdlib.h>
#include <string.h>

#include "address.h"
#include "headers.h"
#include "route.h"
#include "service.h"

typedef struct exchange {
    server_request request;
    server_client *client;
    size_t received;  /* bytes of the body */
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

static vb_status admit(server_request *request, const char *target, vb_error *error)
{
    SERVER_TRY(server_route_request(request, target, error));
    SERVER_TRY(server_check_origin(request, error));
    if (request->service->is_stopping)
        return SERVER_REFUSE(request, MHD_HTTP_SERVICE_UNAVAILABLE, error,
                             "the server is stopping");
    if (request->route->admission != SERVER_PUBLIC)
        SERVER_TRY(server_authenticate(request, error));
    const char *length = server_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    SERVER_TRY(check_body_size(request, length ? strtoull(length, NULL, 10) : 0, error));
    return request->route->admission == SERVER_WORK ? server_gate_enter(request, error) : VB_OK;
}

static vb_status gather(exchange *current, const char *data, size_t size, vb_error *error)
{
    server_request *request = &current->request;
    current->received += size;
    SERVER_TRY(check_body_size(request, current->received, error));
    if (request->route->admission != SERVER_WORK) /* none of the others takes a body */
        return VB_OK;
    SERVER_TRY(server_gate_reserve(request, current->received, error));
    return server_text_append(&request->body, data, size) ? VB_OK : SERVER_FAIL_MEMORY(error);
}

/* Only what has changed nothing can still be refused for the size of its reply. The probes and the
 * metrics are answered also under overload. */
static vb_status handle(server_request *request, vb_error *error)
{
    if (request->route->admission != SERVER_WORK)
        return request->route->handle(request, error);
    SERVER_TRY(server_gate_pass(request, error));
    if (strcmp(request->route->method, "GET") != 0)
        return VB_OK;
    return server_gate_reserve(request, request->reply.body.size, error);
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

static enum MHD_Result queue_reply(server_request *request)
{
    const server_reply *reply = &request->reply;
    struct MHD_Response *response =
        mhd.create_response_from_buffer(reply->body.size, reply->body.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            reply->content_type ? reply->content_type : request->api->content_type);
    mhd.add_response_header(response, MHD_HTTP_HEADER_X_CONTENT_TYPE_OPTIONS, "nosniff");
    for (size_t i = 0; i < reply->header_count; i++)
        mhd.add_response_header(response, reply->headers[i].key, reply->headers[i].value);
    const enum MHD_Result result = mhd.queue_response(request->connection, reply->status, response);
    mhd.destroy_response(response);
    return result;
}

/* While the client takes its time, the request holds nothing but the reply. A large one keeps its
 * place at the gate until it has been sent. */
static enum MHD_Result send_reply(exchange *current)
{
    server_request *request = &current->request;
    if (current->status != VB_OK)
        server_explain(request, &current->error);
    if (!request->reply.status)
        request->reply.status = MHD_HTTP_OK;
    record(current);
    const enum MHD_Result result = queue_reply(request);
    server_request_shed(request);
    server_gate_charge(request, request->reply.body.size);
    if (!request->charged)
        server_gate_leave(request);
    return server_client_await(current->client) ? result : MHD_NO;
}

/* A reply before the body closes the connection, and a client that is still sending may never see
 * it. So a refused body is read and dropped, unless its end is in doubt or the client is waiting to
 * be asked for it. */
static enum MHD_Result begin(exchange *current, const char *target)
{
    server_request *request = &current->request;
    current->status = server_check_headers(request, &current->error);
    if (current->status != VB_OK)
        return send_reply(current);
    current->status = admit(request, target, &current->error);
    if (current->status != VB_OK && server_header(request, MHD_HTTP_HEADER_EXPECT))
        return send_reply(current);
    return server_client_await(current->client) ? MHD_YES : MHD_NO;
}

static void receive(exchange *current, const char *data, size_t size)
{
    if (current->status == VB_OK)
        current->status = gather(current, data, size, &current->error);
    if (current->status == VB_OK)
        return;
    server_text_release(&current->request.body);
    server_gate_leave(&current->request);
}

enum MHD_Result server_on_request(void *service, struct MHD_Connection *connection,
                                  const char *target, const char *method, const char *version,
                                  const char *data, size_t *size, void **state)
{
    (void)version;
    exchange *current = *state;
    if (!current) {
        server_service *shared = service;
        server_client *client = server_client_of(connection);
        *state = current = client ? malloc(sizeof *current) : NULL;
        if (!current)
            return MHD_NO;
        *current = (exchange){{shared->options, shared, .start = server_now(), .method = method,
                               .api = &server_tables_api, .connection = connection},
                              .client = client};
        shared->requests++;
        return begin(current, target);
    }
    if (*size) {
        receive(current, data, *size);
        *size = 0;
        return MHD_YES;
    }
    if (!server_client_serve(current->client))
        return MHD_NO;
    if (current->status == VB_OK)
        current->status = handle(&current->request, &current->error);
    return send_reply(current);
}

void server_on_completed(void *service, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason)
{
    (void)connection, (void)reason;
    exchange *current = *state;
    if (!current)
        return;
    server_request *request = &current->request;
    server_request_shed(request);
    server_text_release(&request->reply.body);
    server_gate_leave(request);
    server_token_set_release(request->tokens);
    server_client_await(current->client);
    free(current);
    *state = NULL;
    ((server_service *)service)->requests--;
}
