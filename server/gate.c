#include "gate.h"

#include "mhd.h"
#include "route.h"
#include "service.h"

/* A client may have all of a reply a moment before its thread here notices. */
#define TOKEN_GRACE_SECONDS 0.1

static vb_instrument running_requests = {
    .name = "vecberg_http_running_requests",
    .help = "Requests that are being worked on.",
    .kind = VB_GAUGE,
};
static vb_instrument waiting_requests = {
    .name = "vecberg_http_waiting_requests",
    .help = "Requests that wait for their turn.",
    .kind = VB_GAUGE,
};
static vb_instrument buffered_bytes = {
    .name = "vecberg_http_buffered_bytes",
    .help = "Memory of the large bodies and replies that are on their way.",
    .kind = VB_GAUGE,
};

static vb_status wait_for_room(server_gate *gate, server_request *request, vb_error *error)
{
    const server_options *options = request->options;
    if (gate->waiting >= options->max_waiting)
        return SERVER_REFUSE(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                             "the server is overloaded; try again later");
    VB_MEASURE(&waiting_requests, ++gate->waiting, NULL);
    const double deadline = request->start + options->timeout;
    while (gate->running >= options->max_running &&
           server_wait_until(&gate->has_room, &gate->lock, deadline)) {
    }
    VB_MEASURE(&waiting_requests, --gate->waiting, NULL);
    return gate->running < options->max_running ? VB_OK : server_refuse_late(request, error);
}

vb_status server_gate_pass(server_request *request, vb_error *error)
{
    server_gate *gate = &request->service->gate;
    pthread_mutex_lock(&gate->lock);
    vb_status status = VB_OK;
    if (gate->running >= request->options->max_running)
        status = wait_for_room(gate, request, error);
    if (status == VB_OK)
        VB_MEASURE(&running_requests, ++gate->running, NULL);
    pthread_mutex_unlock(&gate->lock);
    SERVER_TRY(status);

    status = request->route->handle(request, error);

    pthread_mutex_lock(&gate->lock);
    VB_MEASURE(&running_requests, --gate->running, NULL);
    pthread_cond_signal(&gate->has_room);
    pthread_mutex_unlock(&gate->lock);
    return status == VB_CANCELLED ? server_refuse_late(request, error) : status;
}

vb_status server_gate_enter(server_request *request, vb_error *error)
{
    server_gate *gate = &request->service->gate;
    server_token *token = request->token;
    if (!token || !token->concurrency)
        return VB_OK;
    pthread_mutex_lock(&gate->lock);
    while (token->running >= token->concurrency &&
           server_wait_until(&gate->token_has_room, &gate->lock,
                             request->start + TOKEN_GRACE_SECONDS)) {
    }
    request->is_counted = token->running < token->concurrency;
    token->running += request->is_counted;
    pthread_mutex_unlock(&gate->lock);
    if (request->is_counted)
        return VB_OK;
    return SERVER_REFUSE(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                         "this token may have only %d requests at once", token->concurrency);
}

void server_gate_charge(server_request *request, size_t size)
{
    server_gate *gate = &request->service->gate;
    size = size > SERVER_FREE_BYTES ? size : 0;
    if (size == request->charged)
        return;
    pthread_mutex_lock(&gate->lock);
    gate->buffered += size - request->charged;
    VB_MEASURE(&buffered_bytes, atomic_load(&gate->buffered), NULL);
    pthread_mutex_unlock(&gate->lock);
    request->charged = size;
}

vb_status server_gate_reserve(server_request *request, size_t size, vb_error *error)
{
    const size_t limit = request->options->max_buffered;
    const size_t before = request->charged;
    server_gate_charge(request, size);
    if (request->charged <= before || request->service->gate.buffered <= limit)
        return VB_OK;
    server_gate_charge(request, 0); /* at once, so that of two that collide one can go on */
    if (size > limit)
        return SERVER_REFUSE(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                             "the request and its reply are over the limit of %zu bytes", limit);
    return SERVER_REFUSE(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                         "other large requests have the server's memory; try again later");
}

void server_gate_leave(server_request *request)
{
    server_gate *gate = &request->service->gate;
    server_gate_charge(request, 0);
    if (!request->is_counted)
        return;
    request->is_counted = false;
    pthread_mutex_lock(&gate->lock);
    request->token->running--;
    pthread_cond_broadcast(&gate->token_has_room);
    pthread_mutex_unlock(&gate->lock);
}
