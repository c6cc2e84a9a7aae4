#include "request.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "mhd.h"

typedef struct server_owned {
    struct server_owned *next;
    void (*release)(void *);
    void *resource;
} server_owned;

void server_request_release(server_request *request)
{
    while (request->owned) {
        server_owned *owned = request->owned;
        request->owned = owned->next;
        owned->release(owned->resource);
        free(owned);
    }
    free(request->body);
    free(request->reply.body);
}

vb_status server_own(server_request *request, void (*release)(void *), void *resource,
                     vb_error *error)
{
    if (!resource)
        return SERVER_FAIL_MEMORY(error);
    server_owned *owned = malloc(sizeof *owned);
    if (!owned) {
        release(resource);
        return SERVER_FAIL_MEMORY(error);
    }
    *owned = (server_owned){request->owned, release, resource};
    request->owned = owned;
    return VB_OK;
}

const char *server_argument(const server_request *request, const char *name)
{
    for (size_t i = 0; i < request->argument_count; i++) {
        if (strcmp(request->arguments[i].key, name) == 0)
            return request->arguments[i].value;
    }
    return NULL;
}

const char *server_header(const server_request *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static void release_json(void *json)
{
    json_decref(json);
}

vb_status server_json_body(json_t **out, server_request *request, vb_error *error)
{
    json_error_t fault;
    *out = json_loadb(request->body ? request->body : "", request->body_size, 0, &fault);
    if (!*out) /* jansson's own message would quote the payload */
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error,
                             "the body is not valid JSON at line %d, column %d", fault.line,
                             fault.column);
    SERVER_TRY(server_own(request, release_json, *out, error));
    if (!json_is_object(*out))
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error, "the body is not a JSON object");
    return VB_OK;
}

void server_note(server_request *request, vb_log_field field)
{
    if (request->note_count < SERVER_MAX_NOTES)
        request->notes[request->note_count++] = field;
}

void server_reply_header(server_request *request, const char *name, const char *value)
{
    server_reply *reply = &request->reply;
    if (reply->header_count < SERVER_MAX_REPLY_HEADERS)
        reply->headers[reply->header_count++] = (vb_pair){name, value};
}

vb_status server_reply_text(server_request *request, char *text, vb_error *error)
{
    if (!text)
        return SERVER_FAIL_MEMORY(error);
    free(request->reply.body);
    request->reply.body = text;
    request->reply.size = strlen(text);
    return VB_OK;
}

vb_status server_reply_json(server_request *request, json_t *json, vb_error *error)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    return server_reply_text(request, text, error);
}

void server_error_set(vb_error *error, vb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}
