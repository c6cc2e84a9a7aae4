#include "rows_reply.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "mhd.h"

enum {
    FIRST_CAPACITY = 1000,
    MAX_REPLY = 256 << 20,
};

static vb_status put_bytes(server_request *request, const char *data, size_t size, vb_error *error)
{
    server_reply *reply = &request->reply;
    const size_t total = reply->size + size;
    if (total > MAX_REPLY)
        return SERVER_REFUSE(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                             "the reply would be over %d MiB; ask for fewer rows or columns",
                             MAX_REPLY >> 20);
    if (total >= reply->capacity) {
        const size_t capacity = total + (reply->capacity ? reply->capacity : FIRST_CAPACITY);
        char *body = realloc(reply->body, capacity);
        if (!body)
            return SERVER_FAIL_MEMORY(error);
        reply->body = body;
        reply->capacity = capacity;
    }
    memcpy(reply->body + reply->size, data, size);
    reply->size = total;
    return VB_OK;
}

vb_status server_put(server_request *request, const char *text, vb_error *error)
{
    return put_bytes(request, text, strlen(text), error);
}

vb_status server_put_string(server_request *request, const char *text, vb_error *error)
{
    json_t *string = server_json_text(text);
    char *json = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    vb_status status = json ? server_put(request, json, error) : SERVER_FAIL_MEMORY(error);
    free(json);
    return status;
}

/* Stands on both sides of the library's writer, and keeps the first failure of either. */
typedef struct relay {
    server_request *request;
    struct ArrowArrayStream *rows;
    vb_status status;
    vb_error *error;
} relay;

static ssize_t write_to_reply(void *cookie, const char *data, size_t size)
{
    relay *self = cookie;
    if (self->status == VB_OK)
        self->status = put_bytes(self->request, data, size, self->error);
    return self->status == VB_OK ? (ssize_t)size : 0;
}

static int relay_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    relay *self = stream->private_data;
    return self->rows->get_schema(self->rows, out);
}

static int relay_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    relay *self = stream->private_data;
    if (server_is_late(self->request)) {
        self->status = server_refuse_late(self->request, self->error);
        return ECANCELED;
    }
    int code = self->rows->get_next(self->rows, out);
    if (code)
        self->status = vb_stream_error(self->rows, code, self->error);
    return code;
}

static const char *relay_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static void release_relay(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static vb_status write_rows(server_request *request, struct ArrowArrayStream *rows, vb_error *error)
{
    relay self = {request, rows, VB_OK, error};
    FILE *out = fopencookie(&self, "w", (cookie_io_functions_t){.write = write_to_reply});
    if (!out)
        return SERVER_FAIL_MEMORY(error);
    setvbuf(out, NULL, _IONBF, 0);
    struct ArrowArrayStream timed = {relay_schema, relay_next, relay_last_error, release_relay,
                                     &self};
    vb_error fault;
    vb_status status = vb_write_rows(out, &timed, VB_FORMAT_JSON, &fault);
    fclose(out);
    SERVER_TRY(self.status);
    if (status != VB_OK)
        *error = fault;
    return status;
}

vb_status server_put_rows(server_request *request, struct ArrowArrayStream *rows, vb_error *error)
{
    vb_status status = server_put(request, "\"rows\":", error);
    if (status == VB_OK)
        status = write_rows(request, rows, error);
    rows->release(rows);
    return status == VB_OK ? server_put(request, "}", error) : status;
}
