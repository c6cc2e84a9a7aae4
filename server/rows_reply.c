#include "rows_reply.h"

#include "gate.h"
#include "mhd.h"

enum {
    MAX_REPLY = 256 << 20,
};

typedef struct sink {
    server_request *request;
    vb_status status; /* of the first write that was refused */
    vb_error error;
} sink;

static vb_status append(server_request *request, const char *data, size_t size, vb_error *error)
{
    server_text *body = &request->reply.body;
    if (body->size + size > MAX_REPLY)
        return SERVER_REFUSE(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                             "the reply would be over %d MiB; ask for fewer rows or columns",
                             MAX_REPLY >> 20);
    SERVER_TRY(server_gate_reserve(request, request->body.size + body->size + size, error));
    return server_text_append(body, data, size) ? VB_OK : SERVER_FAIL_MEMORY(error);
}

static ssize_t write_to_sink(void *cookie, const char *data, size_t size)
{
    sink *self = cookie;
    if (self->status == VB_OK)
        self->status = append(self->request, data, size, &self->error);
    return self->status == VB_OK ? (ssize_t)size : 0;
}

vb_status server_reply_rows(server_request *request, server_write_fn write, void *context,
                            vb_error *error)
{
    sink self = {.request = request};
    FILE *out = fopencookie(&self, "w", (cookie_io_functions_t){.write = write_to_sink});
    if (!out)
        return SERVER_FAIL_MEMORY(error);
    setvbuf(out, NULL, _IONBF, 0);
    const vb_status status = write(out, context, error);
    fclose(out);
    if (self.status == VB_OK)
        return status;
    *error = self.error;
    return self.status;
}
