/* What tells operators how the server is. */
#include "route.h"

static vb_status health(server_request *request, vb_error *error)
{
    return server_reply_json(request, json_pack("{ss ss}", "status", "ok", "version", vb_version()),
                             error);
}

static vb_status metrics(server_request *request, vb_error *error)
{
    char *text;
    SERVER_TRY(vb_metrics_text(&text, error));
    request->reply.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return server_reply_text(request, text, error);
}

static const server_route routes[] = {
    {"GET", "/healthz", health},
    {"GET", "/metrics", metrics},
    {0},
};

const server_api server_status_api = {routes, "application/json", server_explain_plainly};
