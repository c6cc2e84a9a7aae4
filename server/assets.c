/* The files that are built into the program: the OpenAPI document and the console. */
#include <string.h>

#include "embed.h"
#include "route.h"

SERVER_EMBED(server_openapi_json, SERVER_ASSETS "/openapi.json");
SERVER_EMBED(server_console_html, SERVER_ASSETS "/console.html");
SERVER_EMBED(server_console_css, SERVER_ASSETS "/console.css");
SERVER_EMBED(server_console_js, SERVER_ASSETS "/console.js");

static vb_status send_asset(server_request *request, const char *text, const char *type,
                            vb_error *error)
{
    request->reply.content_type = type;
    server_reply_header(request, "Cache-Control", "no-cache");
    server_reply_header(request, "Content-Security-Policy",
                        "default-src 'none'; script-src 'self'; style-src 'self'; "
                        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
                        "frame-ancestors 'none'; require-trusted-types-for 'script'");
    return server_reply_text(request, strdup(text), error);
}

static vb_status openapi(server_request *request, vb_error *error)
{
    return send_asset(request, server_openapi_json, "application/json", error);
}

static vb_status page(server_request *request, vb_error *error)
{
    return send_asset(request, server_console_html, "text/html; charset=utf-8", error);
}

static vb_status style(server_request *request, vb_error *error)
{
    return send_asset(request, server_console_css, "text/css; charset=utf-8", error);
}

static vb_status script(server_request *request, vb_error *error)
{
    return send_asset(request, server_console_js, "text/javascript; charset=utf-8", error);
}

static const server_route routes[] = {
    {"GET", "/openapi.json", openapi, SERVER_PUBLIC},
    {"GET", "/ui", page, SERVER_PUBLIC},
    {"GET", "/ui/console.css", style, SERVER_PUBLIC},
    {"GET", "/ui/console.js", script, SERVER_PUBLIC},
    {0},
};

const server_api server_assets_api = {routes, "application/json", server_explain_plainly};
