#include "support/scripted_server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/arithmetic.h"

enum {
    MAX_SOCKETS = 128,
    MAX_KEPT = 32,
    KEPT_SIZE = 4096,
};

struct scripted_server {
    const char *url;
    const char *script[MAX_KEPT + 1];
    size_t next_reply;
    vb_bytes object;
    pthread_t thread;
    struct pollfd sockets[MAX_SOCKETS]; /* the first listens */
    size_t socket_count;
    char requests[MAX_KEPT + 1][KEPT_SIZE]; /* the last is reused */
    atomic_size_t count;
    atomic_size_t connections;
};

const char *test_reply(int status, const char *headers, const char *body)
{
    return vb_arena_format(&test_arena, "HTTP/1.1 %d X\r\nContent-Length: %zu\r\n%s\r\n%s", status,
                           strlen(body), headers, body);
}

static bool receive(char *request, int socket)
{
    size_t size = 0;
    for (; size < 4 || memcmp(request + size - 4, "\r\n\r\n", 4) != 0; size++) {
        if (size == KEPT_SIZE - 1 || recv(socket, request + size, 1, 0) != 1)
            return false;
    }
    request[size] = '\0';
    const char *length = strcasestr(request, "\ncontent-length:");
    size_t left = length ? strtoul(strchr(length, ':') + 1, NULL, 10) : 0;
    while (left) {
        char piece[64 << 10];
        ssize_t got = recv(socket, piece, VB_MIN(left, sizeof piece), 0);
        if (got <= 0)
            return false;
        size_t kept = VB_MIN((size_t)got, KEPT_SIZE - 1 - size);
        memcpy(request + size, piece, kept);
        size += kept;
        left -= (size_t)got;
    }
    request[size] = '\0';
    return true;
}

static bool send_bytes(int socket, vb_bytes bytes, int flags)
{
    return send(socket, bytes.data, bytes.size, MSG_NOSIGNAL | flags) == (ssize_t)bytes.size;
}

static bool send_range(int socket, const char *request, vb_bytes object)
{
    const char *range = strstr(request, "bytes=");
    char *rest = NULL;
    int64_t size = (int64_t)object.size;
    int64_t first = range ? strtoll(range + strlen("bytes="), &rest, 10) : 0;
    int64_t end = rest && first >= 0 ? VB_MIN(strtoll(rest + 1, NULL, 10) + 1, size) : size;
    first = first < 0 ? VB_MAX(size + first, 0) : VB_MIN(first, end);
    char head[256];
    snprintf(head, sizeof head,
             "HTTP/1.1 %d X\r\nETag: \"v1\"\r\nContent-Length: %" PRId64
             "\r\nContent-Range: bytes %" PRId64 "-%" PRId64 "/%" PRId64 "\r\n\r\n",
             range ? 206 : 200, end - first, first, end - 1, size);
    return send_bytes(socket, vb_bytes_of_text(head), first < end ? MSG_MORE : 0) &&
           (first == end ||
            send_bytes(socket, vb_bytes_of(object.data + first, (size_t)(end - first)), 0));
}

/* False if the connection should close. */
static bool answer(scripted_server *server, int socket)
{
    char *request = server->requests[VB_MIN((size_t)server->count, (size_t)MAX_KEPT)];
    if (!receive(request, socket))
        return false;
    server->count++;
    const char *reply = server->script[server->next_reply];
    if (!reply)
        return send_range(socket, request, server->object);
    server->next_reply++;
    return *reply && send_bytes(socket, vb_bytes_of_text(reply), 0) &&
           !strstr(reply, "Connection: close");
}

static void *serve(void *context)
{
    scripted_server *server = context;
    struct pollfd *sockets = server->sockets;
    while (poll(sockets, server->socket_count, -1) > 0 && !(sockets[0].revents & POLLHUP)) {
        for (size_t i = server->socket_count; i-- > 1;) {
            if (sockets[i].revents && !answer(server, sockets[i].fd)) {
                close(sockets[i].fd);
                sockets[i] = sockets[--server->socket_count];
            }
        }
        if (sockets[0].revents && server->socket_count < MAX_SOCKETS) {
            sockets[server->socket_count++] =
                (struct pollfd){.fd = accept(sockets[0].fd, NULL, NULL), .events = POLLIN};
            server->connections++;
        }
    }
    return NULL;
}

static void stop(void *resource)
{
    scripted_server *server = resource;
    shutdown(server->sockets[0].fd, SHUT_RDWR);
    pthread_join(server->thread, NULL);
    for (size_t i = 0; i < server->socket_count; i++)
        close(server->sockets[i].fd);
}

scripted_server *scripted_server_start(const char *const *script, vb_bytes object)
{
    scripted_server *server = VB_NEW(&test_arena, scripted_server);
    for (size_t i = 0; i < MAX_KEPT && script[i]; i++)
        server->script[i] = script[i];
    server->object = object;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(listener, MAX_SOCKETS), 0);
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    server->url = vb_arena_format(&test_arena, "http://127.0.0.1:%d", ntohs(address.sin_port));
    server->sockets[server->socket_count++] = (struct pollfd){.fd = listener, .events = POLLIN};
    assert_int_equal(pthread_create(&server->thread, NULL, serve, server), 0);
    assert_true(vb_arena_defer(&test_arena, stop, server));
    return server;
}

const char *scripted_server_url(const scripted_server *server)
{
    return server->url;
}

size_t scripted_server_count(const scripted_server *server)
{
    return server->count;
}

size_t scripted_server_connections(const scripted_server *server)
{
    return server->connections;
}

const char *scripted_server_request(const scripted_server *server, size_t index)
{
    assert_true(index < server->count && index < MAX_KEPT);
    return server->requests[index];
}
