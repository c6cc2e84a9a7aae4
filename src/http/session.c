#include "http/session.h"

#define CURL_DISABLE_TYPECHECK
#include <ctype.h>
#include <curl/curl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/library.h"
#include "base/lock.h"
#include "http/url.h"

// clang-format off
#define FUNCTIONS(X)                                                                               \
    X(curl_global_init) X(curl_slist_append) X(curl_slist_free_all)                                \
    X(curl_easy_init) X(curl_easy_setopt) X(curl_easy_getinfo) X(curl_easy_strerror)               \
    X(curl_easy_cleanup) X(curl_multi_init) X(curl_multi_setopt) X(curl_multi_add_handle)          \
    X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_info_read) X(curl_multi_strerror)        \
    X(curl_multi_remove_handle) X(curl_multi_cleanup)
// clang-format on
VB_LIBRARY(curl, "libcurl.so.4", FUNCTIONS);

enum {
    MAX_HEADER_SIZE = 1 << 20,
    MAX_ERROR_BODY_SIZE = 1 << 20,
    RECEIVE_BUFFER_SIZE = 256 << 10,
};

struct vb_http_session {
    CURLM *multi;
    pid_t owner;
};

vb_status vb_http_session_open(vb_http_session **out, vb_error *error)
{
    VB_TRY(vb_library_load(&curl_library, error));
    /* Before 7.84, two threads may not do this at once. */
    vb_process_lock();
    CURLcode started = curl.curl_global_init(CURL_GLOBAL_DEFAULT);
    vb_process_unlock();
    if (started != CURLE_OK)
        return VB_FAIL(error, VB_IO, "cannot start libcurl");
    vb_http_session *session = malloc(sizeof *session);
    if (!session || !(session->multi = curl.curl_multi_init())) {
        free(session);
        return VB_FAIL_MEMORY(error);
    }
    session->owner = getpid();
    curl.curl_multi_setopt(session->multi, CURLMOPT_MAXCONNECTS, (long)VB_HTTP_MAX_IN_FLIGHT);
    *out = session;
    return VB_OK;
}

bool vb_http_session_is_inherited(const vb_http_session *session)
{
    return session->owner != getpid();
}

void vb_http_session_close(vb_http_session *session)
{
    if (session && !vb_http_session_is_inherited(session))
        curl.curl_multi_cleanup(session->multi);
    free(session);
}

/* Makes libcurl end the transfer. */
static size_t refuse(vb_http_attempt *attempt, const char *problem)
{
    attempt->problem = problem;
    attempt->is_hopeless = true;
    return 0;
}

static size_t receive_header(char *line, size_t item_size, size_t size, void *context)
{
    (void)item_size;
    vb_http_attempt *attempt = context;
    if ((attempt->header_size += size) > MAX_HEADER_SIZE)
        return refuse(attempt, "the reply's headers are over 1 MiB");
    if (vb_bytes_starts_with(vb_bytes_of(line, size), vb_bytes_of_text("HTTP/")))
        attempt->headers.count = 0;
    char *name = vb_arena_text(attempt->arena, vb_bytes_of(line, size));
    if (!name)
        return refuse(attempt, "out of memory");
    char *value = strchr(name, ':');
    if (!value)
        return size;
    *value++ = '\0';
    vb_http_lower_name(name);
    for (char *end = value + strlen(value); end > value && isspace((uint8_t)end[-1]);)
        *--end = '\0';
    vb_pair header = {name, value + strspn(value, " \t")};
    return VB_PUSH(attempt->arena, &attempt->headers, header) ? size
                                                              : refuse(attempt, "out of memory");
}

static long number_of(const vb_http_attempt *attempt, CURLINFO what)
{
    long number = 0;
    curl.curl_easy_getinfo(attempt->handle, what, &number);
    return number;
}

static size_t receive_body(char *data, size_t item_size, size_t size, void *context)
{
    (void)item_size;
    vb_http_attempt *attempt = context;
    const vb_http_request *request = attempt->request;
    vb_bytes *body = &attempt->response->body;
    bool is_success = number_of(attempt, CURLINFO_RESPONSE_CODE) / 100 == 2;
    size_t limit = !is_success      ? MAX_ERROR_BODY_SIZE
                   : request->limit ? request->limit
                                    : VB_HTTP_DEFAULT_LIMIT;
    if (size > limit - body->size) {
        const char *problem =
            vb_arena_format(attempt->arena, "the reply is over the limit of %zu bytes", limit);
        return refuse(attempt, problem ? problem : "out of memory");
    }
    if (is_success && request->into)
        memcpy((uint8_t *)request->into + body->size, data, size);
    else
        vb_buffer_append(&attempt->body, data, size);
    body->size += size;
    return attempt->body.failed ? refuse(attempt, "out of memory") : size;
}

static vb_status add_header_line(vb_http_attempt *attempt, vb_pair header, vb_error *error)
{
    if (strpbrk(header.key, "\r\n:") || strpbrk(header.value, "\r\n"))
        return VB_FAIL(error, VB_INVALID_INPUT, "the header \"%.*s\" holds a line break or a colon",
                       (int)strcspn(header.key, "\r\n:"), header.key);
    char *line = vb_arena_format(attempt->arena, "%s: %s", header.key, header.value);
    struct curl_slist *lines = line ? curl.curl_slist_append(attempt->header_lines, line) : NULL;
    VB_TRY_ALLOC(lines, error);
    attempt->header_lines = lines;
    return VB_OK;
}

/* An empty value stops libcurl from adding its own. */
static vb_status add_header_lines(vb_http_attempt *attempt, vb_pairs headers, vb_error *error)
{
    bool has_type = false;
    for (size_t i = 0; i < headers.count; i++) {
        has_type |= strcasecmp(headers.items[i].key, "Content-Type") == 0;
        VB_TRY(add_header_line(attempt, headers.items[i], error));
    }
    if (!has_type)
        VB_TRY(add_header_line(attempt, (vb_pair){"Content-Type", ""}, error));
    return add_header_line(attempt, (vb_pair){"Expect", ""}, error);
}

/* libcurl copies texts, and so may run out of memory. NULL leaves the default. */
static bool set_text(CURL *handle, CURLoption option, const char *text)
{
    return !text || curl.curl_easy_setopt(handle, option, text) == CURLE_OK;
}

static bool set_options(CURL *handle, const vb_http_options *options)
{
    curl.curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl.curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)RECEIVE_BUFFER_SIZE);
    curl.curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)options->connect_timeout_ms);
    curl.curl_easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.curl_easy_setopt(handle, CURLOPT_LOW_SPEED_TIME,
                          (long)vb_divide_up((size_t)options->stall_timeout_ms, 1000));
    return set_text(handle, CURLOPT_USERAGENT, "vecberg/" VB_VERSION) &&
           set_text(handle, CURLOPT_PROXY, options->proxy) &&
           set_text(handle, CURLOPT_CAINFO,
                    options->ca_file ? options->ca_file : vb_library_authorities()) &&
           set_text(handle, CURLOPT_SSLCERT, options->certificate_file) &&
           set_text(handle, CURLOPT_SSLKEY, options->key_file);
}

static bool set_request(CURL *handle, vb_http_attempt *attempt)
{
    const vb_http_request *request = attempt->request;
    curl.curl_easy_setopt(handle, CURLOPT_PRIVATE, attempt);
    curl.curl_easy_setopt(handle, CURLOPT_HTTPHEADER, attempt->header_lines);
    curl.curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl.curl_easy_setopt(handle, CURLOPT_HEADERDATA, attempt);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive_body);
    curl.curl_easy_setopt(handle, CURLOPT_WRITEDATA, attempt);
    /* When a kept connection dies with no reply, libcurl sends the request again unasked. */
    curl.curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, (long)request->at_most_once);
    curl.curl_easy_setopt(handle, CURLOPT_NOBODY, (long)(strcmp(request->method, "HEAD") == 0));
    if (request->body.size || request->method[0] == 'P') {
        curl.curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body.size);
        curl.curl_easy_setopt(handle, CURLOPT_POSTFIELDS,
                              request->body.size ? (const char *)request->body.data : "");
    }
    return set_text(handle, CURLOPT_URL, request->url) &&
           set_text(handle, CURLOPT_CUSTOMREQUEST, request->method);
}

vb_status vb_http_session_start(vb_http_session *session, vb_http_attempt *attempt,
                                vb_pairs headers, const vb_http_options *options, vb_error *error)
{
    *attempt->response = (vb_http_response){.was_sent = attempt->response->was_sent};
    /* Not left to libcurl, whose option for it differs between the versions that may be loaded. */
    const char *url = attempt->request->url;
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s does not start with http:// or https://",
                       vb_url_display(attempt->arena, url));
    CURL *handle = attempt->handle = curl.curl_easy_init();
    VB_TRY_ALLOC(handle, error);
    VB_TRY(add_header_lines(attempt, headers, error));
    VB_TRY_ALLOC(set_options(handle, options) && set_request(handle, attempt) &&
                     curl.curl_multi_add_handle(session->multi, handle) == CURLM_OK,
                 error);
    return VB_OK;
}

void vb_http_session_abandon(vb_http_session *session, vb_http_attempt *attempt)
{
    if (!attempt->handle)
        return;
    attempt->response->was_sent |= number_of(attempt, CURLINFO_REQUEST_SIZE) > 0;
    curl.curl_multi_remove_handle(session->multi, attempt->handle);
    curl.curl_easy_cleanup(attempt->handle);
    curl.curl_slist_free_all(attempt->header_lines);
    vb_buffer_release(&attempt->body);
    attempt->handle = NULL;
}

static bool may_pass(CURLcode code)
{
    switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
        return true;
    default:
        return false;
    }
}

static void collect(vb_http_attempt *attempt, CURLcode code)
{
    vb_http_response *response = attempt->response;
    if (code != CURLE_OK) {
        attempt->problem = attempt->problem ? attempt->problem : curl.curl_easy_strerror(code);
        attempt->is_hopeless = !may_pass(code);
        response->body.size = 0;
        return;
    }
    response->status = (int)number_of(attempt, CURLINFO_RESPONSE_CODE);
    response->headers = vb_pair_list_view(&attempt->headers);
    response->body.data = vb_http_succeeded(response) && attempt->request->into
                              ? attempt->request->into
                              : vb_buffer_finish(&attempt->body, attempt->arena);
    if (!response->body.data) {
        *response = (vb_http_response){.was_sent = true};
        refuse(attempt, "out of memory");
    }
}

static vb_http_attempt *take_ended(vb_http_session *session)
{
    int left;
    const CURLMsg *message = curl.curl_multi_info_read(session->multi, &left);
    if (!message)
        return NULL;
    char *attempt;
    curl.curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &attempt);
    collect((vb_http_attempt *)attempt, message->data.result);
    vb_http_session_abandon(session, (vb_http_attempt *)attempt);
    return (vb_http_attempt *)attempt;
}

vb_status vb_http_session_poll(vb_http_attempt **out, vb_http_session *session, int wait_ms,
                               vb_error *error)
{
    if ((*out = take_ended(session)))
        return VB_OK;
    int running;
    CURLMcode code = curl.curl_multi_perform(session->multi, &running);
    if (code == CURLM_OK && !(*out = take_ended(session)))
        code = curl.curl_multi_poll(session->multi, NULL, 0, wait_ms, NULL);
    return code == CURLM_OK ? VB_OK
                            : VB_FAIL(error, VB_IO, "libcurl: %s", curl.curl_multi_strerror(code));
}
