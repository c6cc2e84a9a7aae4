/* An HTTP server on loopback that gives scripted replies in turn, and keeps the requests. */
#ifndef TEST_SUPPORT_SCRIPTED_SERVER_H
#define TEST_SUPPORT_SCRIPTED_SERVER_H

#include "support/test.h"

typedef struct scripted_server scripted_server;

/* In a script: closes the connection with no reply, or in the middle of a body. */
#define HANG_UP ""
#define CUT_SHORT "HTTP/1.1 200 OK\r\nContent-Length: 9\r\nConnection: close\r\n\r\ncut"

/* `headers` is empty, or lines that each end in CR LF. */
const char *test_reply(int status, const char *headers, const char *body);

/* `script` ends with NULL. After it, every request gets the range of `object` that it asks for, or
 * all of it. Borrows the bytes, and stops with test_arena. */
scripted_server *scripted_server_start(const char *const *script, vb_bytes object);

#define SERVE(...) scripted_server_start((const char *const[]){__VA_ARGS__, NULL}, (vb_bytes){0})

const char *scripted_server_url(const scripted_server *server);
size_t scripted_server_count(const scripted_server *server);
size_t scripted_server_connections(const scripted_server *server);

/* The head of a request and the start of its body. */
const char *scripted_server_request(const scripted_server *server, size_t index);

#define ASSERT_REQUEST(server, index, text)                                                        \
    assert_non_null(strstr(scripted_server_request(server, index), text))

#endif
