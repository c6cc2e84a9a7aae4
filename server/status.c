/* What tells operators how the server is. */
#include "access.h"
#include "route.h"

static vb_status health(server_request *request, vb_error *error)
{
    return server_reply_json(request, json_pack("{ss ss}", "status", "ok", "version", vb_version()),
                             error);
}

/* A server that is stopping refuses every request. The catalog is not asked: when it is down,
 * taking all servers out of service would help no one. */
static vb_status readiness(server_request *request, vb_error *error)
{
    SERVER_TRY(server_check_tokens(request, error));
    return health(request, error);
}

static vb_status metrics(server_request *request, vb_error *error)
{
    if (request->token && !request->token->sees_metrics)
        return SERVER_FAIL(error, VB_DENIED, "this token may not read the metrics");
    char *text;
    SERVER_TRY(vb_metrics_text(&text, error));
    request->reply.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return server_reply_text(request, text, error);
}

static const server_route routes[] = {
    {"GET", "/healthz", health, SERVER_PUBLIC},
    {"GET", "/readyz", readiness, SERVER_PUBLIC},
    {"GET", "/metrics", metrics, SERVER_WATCHER},
    {0},
};

const server_api server_status_api = {routes, "application/json", server_explain_plainly};
