#include "route.h"

#include <stdlib.h>
#include <string.h>

#include "mhd.h"

static const server_api *const apis[] = {&server_tables_api, &server_status_api, &server_assets_api,
                                         &server_registry_api};

/* Decodes in place. The path is split first, so that %2F stays inside its segment. */
static bool decode(char *text)
{
    size_t size = mhd.http_unescape(text);
    if (size != strlen(text))
        return false;
    json_t *as_utf8 = json_stringn(text, size);
    json_decref(as_utf8);
    return as_utf8 != NULL;
}

static vb_status read_target(server_request *request, const char *target, vb_error *error)
{
    char *rest = strdup(target);
    SERVER_TRY(server_own(request, free, rest, error));
    request->host = server_header(request, MHD_HTTP_HEADER_HOST);
    if (*rest != '/' && strstr(rest, "://")) {
        rest = strstr(rest, "://") + strlen("://");
        request->host = strsep(&rest, "/");
    }
    for (char *segment; (segment = strsep(&rest, "/"));) {
        if (!*segment)
            continue;
        if (request->segment_count == SERVER_MAX_SEGMENTS)
            return SERVER_REFUSE(request, MHD_HTTP_NOT_FOUND, error, "there is no such path");
        if (!decode(segment))
            return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error,
                                 "the path is not UTF-8 text");
        request->segments[request->segment_count++] = segment;
    }
    return VB_OK;
}

static enum MHD_Result read_argument(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    (void)kind;
    server_request *request = context;
    vb_error ignored;
    char *copy = strdup(value ? value : "");
    if (server_own(request, free, copy, &ignored) != VB_OK || !decode(copy) ||
        request->argument_count == SERVER_MAX_ARGUMENTS)
        return MHD_NO;
    request->arguments[request->argument_count++] = (vb_pair){key, copy};
    return MHD_YES;
}

static vb_status read_query(server_request *request, vb_error *error)
{
    int count = mhd.get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, read_argument,
                                          request);
    if (count == (int)request->argument_count)
        return VB_OK;
    return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error,
                         "the query is not UTF-8 text, or has over %d arguments",
                         SERVER_MAX_ARGUMENTS);
}

/* Whether `text` is all of the pattern's next segment, up to one of `ends`. */
static bool spells(const char *pattern, const char *ends, const char *text)
{
    size_t size = strcspn(pattern, ends);
    return strncmp(pattern, text, size) == 0 && text[size] == '\0';
}

static bool path_matches(const char *pattern, const server_request *request)
{
    for (size_t i = 0; i < request->segment_count; i++) {
        if (!pattern[0] || !pattern[1])
            return false;
        if (pattern[1] != '{' && !spells(pattern + 1, "/", request->segments[i]))
            return false;
        pattern = strchrnul(pattern + 1, '/');
    }
    return !pattern[0] || !pattern[1];
}

const char *server_parameter(const server_request *request, const char *name)
{
    const char *pattern = request->route->path;
    for (size_t i = 0; i < request->segment_count; i++, pattern = strchrnul(pattern + 1, '/')) {
        if (pattern[1] == '{' && spells(pattern + 2, "}", name))
            return request->segments[i];
    }
    return NULL;
}

static vb_status refuse_method(server_request *request, const char *allowed, vb_error *error)
{
    char *header = strdup(allowed);
    SERVER_TRY(server_own(request, free, header, error));
    server_reply_header(request, MHD_HTTP_HEADER_ALLOW, header);
    return SERVER_REFUSE(request, MHD_HTTP_METHOD_NOT_ALLOWED, error, "this path takes only %s",
                         allowed);
}

vb_status server_route_request(server_request *request, const char *target, vb_error *error)
{
    SERVER_TRY(read_target(request, target, error));
    SERVER_TRY(read_query(request, error));
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char allowed[64] = "";
    for (size_t i = 0; i < SERVER_COUNT(apis); i++) {
        if (!request->options->catalog && apis[i] != &server_status_api)
            continue;
        for (const server_route *route = apis[i]->routes; route->path; route++) {
            if (!path_matches(route->path, request))
                continue;
            request->api = apis[i];
            if (strcmp(route->method, method) == 0) {
                request->route = route;
                return VB_OK;
            }
            size_t used = strlen(allowed);
            snprintf(allowed + used, sizeof allowed - used, "%s%s%s", used ? ", " : "",
                     route->method, strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
        }
    }
    if (*allowed)
        return refuse_method(request, allowed, error);
    return SERVER_REFUSE(request, MHD_HTTP_NOT_FOUND, error, "there is no such path");
}

typedef struct failure_kind {
    unsigned http_status;
    const char *code;
} failure_kind;

static failure_kind kind_of(vb_status status)
{
    static const failure_kind kinds[] = {
        [VB_INVALID_INPUT] = {MHD_HTTP_BAD_REQUEST, "invalid_input"},
        [VB_DENIED] = {MHD_HTTP_FORBIDDEN, "denied"},
        [VB_NO_SUCH_TABLE] = {MHD_HTTP_NOT_FOUND, "no_such_table"},
        [VB_NOT_FOUND] = {MHD_HTTP_NOT_FOUND, "not_found"},
        [VB_COMMIT_FAILED] = {MHD_HTTP_CONFLICT, "commit_failed"},
        [VB_CONFLICT] = {MHD_HTTP_CONFLICT, "conflict"},
        [VB_INDEX_UNAVAILABLE] = {MHD_HTTP_CONFLICT, "index_unavailable"},
        [VB_UNSUPPORTED] = {MHD_HTTP_UNPROCESSABLE_CONTENT, "unsupported"},
        [VB_COMMIT_UNKNOWN] = {MHD_HTTP_INTERNAL_SERVER_ERROR, "commit_unknown"},
        [VB_CANCELLED] = {MHD_HTTP_SERVICE_UNAVAILABLE, "timeout"},
    };
    if (status < SERVER_COUNT(kinds) && kinds[status].code)
        return kinds[status];
    return (failure_kind){MHD_HTTP_INTERNAL_SERVER_ERROR, "internal"};
}

void server_explain(server_request *request, const vb_error *error)
{
    server_reply *reply = &request->reply;
    if (reply->status < MHD_HTTP_BAD_REQUEST)
        reply->status = kind_of(error->status).http_status;
    if (reply->status == MHD_HTTP_TOO_MANY_REQUESTS ||
        reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        server_reply_header(request, MHD_HTTP_HEADER_RETRY_AFTER, "1");
    reply->content_type = NULL;
    server_text_release(&reply->body);
    vb_error ignored;
    server_reply_json(
        request, request->api->explain(request, error, server_json_text(error->message)), &ignored);
}

json_t *server_explain_plainly(server_request *request, const vb_error *error, json_t *message)
{
    const unsigned status = request->reply.status;
    const failure_kind kind = kind_of(error->status);
    return json_pack("{s{si ss so}}", "error", "status", (int)status, "code",
                     kind.http_status == status ? kind.code : "refused", "message", message);
}
