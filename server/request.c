#include "request.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "json_guard.h"
#include "mhd.h"

typedef struct server_owned {
    struct server_owned *next;
    void (*release)(void *);
    void *resource;
} server_owned;

bool server_text_append(server_text *text, const char *data, size_t size)
{
    enum {
        LEAST_GROWTH = 900
    };
    const size_t total = text->size + size;
    if (total >= text->capacity) {
        const size_t capacity = total + text->capacity + LEAST_GROWTH;
        char *grown = realloc(text->data, capacity);
        if (!grown)
            return false;
        *text = (server_text){grown, text->size, capacity};
    }
    *(char *)mempcpy(text->data + text->size, data, size) = '\0';
    text->size = total;
    return true;
}

void server_text_release(server_text *text)
{
    free(text->data);
    *text = (server_text){0};
}

void server_request_shed(server_request *request)
{
    while (request->owned) {
        server_owned *owned = request->owned;
        request->owned = owned->next;
        owned->release(owned->resource);
        free(owned);
    }
    server_text_release(&request->body);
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

vb_status server_own_json(server_request *request, json_t *json, vb_error *error)
{
    return server_own(request, release_json, json, error);
}

static bool is_late(const server_request *request)
{
    return server_now() - request->start > request->options->timeout;
}

static bool is_in_time(void *request, const char *stage, int64_t done, int64_t total)
{
    (void)stage, (void)done, (void)total;
    return !is_late(request);
}

vb_run server_run(server_request *request)
{
    vb_run run = request->options->run;
    run.progress = is_in_time;
    run.progress_context = request;
    return run;
}

vb_status server_refuse_late(server_request *request, vb_error *error)
{
    return SERVER_FAIL(error, VB_CANCELLED, "the request has passed the limit of %g seconds",
                       request->options->timeout);
}

json_t *server_parse_report(char *report)
{
    json_t *json = json_loads(report, JSON_ALLOW_NUL, NULL);
    vb_free(report);
    return json;
}

json_t *server_json_text(const char *text)
{
    json_t *json = json_string(text);
    char *plain = json ? NULL : strdup(text);
    if (!plain)
        return json;
    for (char *at = plain; *at; at++)
        *at = (unsigned char)*at < 0x80 ? *at : '?';
    json = json_string(plain);
    free(plain);
    return json;
}

void server_note(server_request *request, vb_log_field field)
{
    if (request->note_count < SERVER_MAX_NOTES)
        request->notes[request->note_count++] = field;
}

const char *server_note_snapshot(server_request *request, int64_t id)
{
    if (!id)
        return NULL;
    snprintf(request->snapshot_id, sizeof request->snapshot_id, "%" PRId64, id);
    server_note(request, VB_LOG_TEXT("snapshot_id", request->snapshot_id));
    return request->snapshot_id;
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
    server_text_release(&request->reply.body);
    const size_t size = strlen(text);
    request->reply.body = (server_text){text, size, size + 1};
    return VB_OK;
}

vb_status server_reply_json(server_request *request, json_t *json, vb_error *error)
{
    server_json_guard_begin();
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    if (server_json_guard_end())
        return server_reply_text(request, text, error);
    free(text);
    return SERVER_FAIL_MEMORY(error);
}

void server_error_set(vb_error *error, vb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}
