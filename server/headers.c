#include "headers.h"

#include <string.h>

#include "mhd.h"

enum {
    HOST,
    LENGTH,
    TRANSFER_CODING,
    CONTENT_CODING,
    SINGLE_COUNT = CONTENT_CODING + 4,
};

static const char *const singles[SINGLE_COUNT] = {
    [HOST] = MHD_HTTP_HEADER_HOST,
    [LENGTH] = MHD_HTTP_HEADER_CONTENT_LENGTH,
    [TRANSFER_CODING] = MHD_HTTP_HEADER_TRANSFER_ENCODING,
    [CONTENT_CODING] = MHD_HTTP_HEADER_CONTENT_ENCODING,
    MHD_HTTP_HEADER_AUTHORIZATION,
    MHD_HTTP_HEADER_ORIGIN,
    "Idempotency-Key",
};

typedef struct survey {
    const char *values[SINGLE_COUNT];
    const char *repeated;
    bool has_bad_name;
} survey;

static enum MHD_Result note(void *context, enum MHD_ValueKind kind, const char *name,
                            const char *value)
{
    (void)kind;
    survey *found = context;
    found->has_bad_name |= strpbrk(name, " \t") != NULL;
    for (size_t i = 0; i < SINGLE_COUNT; i++) {
        if (strcasecmp(name, singles[i]) != 0)
            continue;
        if (found->values[i])
            found->repeated = singles[i];
        found->values[i] = value ? value : "";
    }
    return MHD_YES;
}

vb_status server_check_headers(server_request *request, vb_error *error)
{
    survey found = {0};
    mhd.get_connection_values(request->connection, MHD_HEADER_KIND, note, &found);
    const char *transfer = found.values[TRANSFER_CODING], *content = found.values[CONTENT_CODING];
    if (found.has_bad_name)
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error, "a header's name has a space");
    if (found.repeated)
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error, "the header %s is given twice",
                             found.repeated);
    if (!found.values[HOST])
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error, "the header Host is missing");
    if (transfer && (found.values[LENGTH] || strcasecmp(transfer, "chunked") != 0))
        return SERVER_REFUSE(request, MHD_HTTP_BAD_REQUEST, error,
                             "send either Content-Length or Transfer-Encoding: chunked");
    if (content && strcasecmp(content, "identity") != 0) {
        server_reply_header(request, MHD_HTTP_HEADER_ACCEPT_ENCODING, "identity");
        return SERVER_REFUSE(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, error,
                             "compressed bodies are not supported");
    }
    return VB_OK;
}
