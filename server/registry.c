/* The schema registry, at Confluent's paths. The library answers; this only carries. */
#include <string.h>

#include "access.h"
#include "mhd.h"
#include "route.h"

enum {
    MAX_ROUTES = 64,
    MAX_NAME = 16,
};

typedef struct parameter_list {
    vb_pair items[SERVER_MAX_ARGUMENTS + SERVER_MAX_SEGMENTS];
    char names[SERVER_MAX_SEGMENTS][MAX_NAME];
    size_t count;
} parameter_list;

/* Those of the path come last, so that the query cannot stand in for them. */
static void gather(parameter_list *out, const server_request *request)
{
    out->count = request->argument_count;
    memcpy(out->items, request->arguments, out->count * sizeof *out->items);
    char(*name)[MAX_NAME] = out->names;
    for (const char *at = request->route->path; (at = strchr(at, '{')); at++, name++) {
        snprintf(*name, sizeof *name, "%.*s", (int)strcspn(at + 1, "}"), at + 1);
        out->items[out->count++] = (vb_pair){*name, server_parameter(request, *name)};
    }
}

static vb_status carry(server_request *request, vb_error *error)
{
    if (!request->options->registry)
        return SERVER_REFUSE(request, MHD_HTTP_SERVICE_UNAVAILABLE, error,
                             "this server has no registry; start it with --registry");
    if (request->body.data && strlen(request->body.data) != request->body.size)
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error, "the body is not JSON");
    parameter_list parameters;
    gather(&parameters, request);
    const char *client =
        request->token ? request->token->name : server_header(request, "X-Vecberg-Client");
    const vb_registry_request carried = {
        .method = request->route->method,
        .route = request->route->path,
        .parameters = {parameters.items, parameters.count},
        .body = request->body.data,
        .client = client ? client : server_header(request, MHD_HTTP_HEADER_USER_AGENT),
        .allows = request->token || request->options->is_read_only ? server_allows_subject : NULL,
        .context = request,
    };
    server_note(request, VB_LOG_TEXT("subject", server_parameter(request, "subject")));
    char *json;
    int *code = &request->reply.code;
    if (vb_registry_call(&json, code, request->options->registry, &carried, error) == VB_OK)
        return server_reply_text(request, json, error);
    request->reply.status = (unsigned)(*code < 1000 ? *code : *code / 100);
    return error->status;
}

static json_t *explain(server_request *request, const vb_error *error, json_t *message)
{
    (void)error;
    const server_reply *reply = &request->reply;
    if (reply->status == MHD_HTTP_INTERNAL_SERVER_ERROR) /* it may name the database */
        json_string_set(message, "the registry's store has failed; see the server's log");
    return json_pack("{si so}", "error_code", reply->code ? reply->code : (int)reply->status,
                     "message", message);
}

static server_route routes[MAX_ROUTES + 1];

void server_list_registry_routes(void)
{
    vb_registry_request known;
    for (size_t i = 0; i < MAX_ROUTES && vb_registry_route(&known, i); i++)
        routes[i] = (server_route){.method = known.method, .path = known.route, .handle = carry};
}

const server_api server_registry_api = {routes, "application/vnd.schemaregistry.v1+json", explain};
