#include "gate.h"

#include "mhd.h"
#include "route.h"
#include "token_file.h"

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

static vb_status run_in_turn(server_gate *gate, server_request *request, vb_error *error)
{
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

vb_status server_gate_pass(server_gate *gate, server_request *request, vb_error *error)
{
    server_token *token = request->token;
    if (!token || !token->concurrency)
        return run_in_turn(gate, request, error);
    vb_status status =
        token->running++ < token->concurrency
            ? run_in_turn(gate, request, error)
            : SERVER_REFUSE(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                            "this token may have only %d requests at once", token->concurrency);
    token->running--;
    return status;
}
