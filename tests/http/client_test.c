#include "http/client.h"

#include <sys/wait.h>
#include <unistd.h>

#include <vecberg/telemetry.h>

#include "base/clock.h"
#include "base/run.h"
#include "support/scripted_server.h"

static vb_http_response response;

static vb_http_client *new_client(vb_http_options options)
{
    vb_http_client *client;
    ASSERT_OK(vb_http_client_new(&client, &test_arena, &options, &test_error));
    return client;
}

static vb_status send_to(const scripted_server *server, vb_http_client *client,
                         vb_http_request request)
{
    request.method = request.method ? request.method : "GET";
    request.url = request.url ? request.url : scripted_server_url(server);
    return vb_http_send(&response, &test_arena, client ? client : new_client((vb_http_options){0}),
                        &request, &test_error);
}

static void a_request_and_its_reply_arrive_whole(void **state)
{
    (void)state;
    scripted_server *server = SERVE(test_reply(404, "X-Thing:  a b \r\n", "gone"));
    ASSERT_OK(send_to(server, NULL,
                      (vb_http_request){.method = "PUT",
                                        .headers = VB_PAIRS({"X-Sent", "1"}, {"X-Unset", NULL}),
                                        .body = vb_bytes_of_text("payload")}));
    assert_int_equal(response.status, 404);
    assert_string_equal(vb_pairs_get(response.headers, "x-thing"), "a b");
    assert_string_equal(response.body.data, "gone");
    ASSERT_REQUEST(server, 0, "X-Sent: 1\r\n");
    ASSERT_REQUEST(server, 0, "\r\n\r\npayload");
    assert_null(strstr(scripted_server_request(server, 0), "X-Unset"));
}

static void passing_failures_are_retried(void **state)
{
    (void)state;
    scripted_server *server =
        SERVE(test_reply(503, "", "busy"), HANG_UP, CUT_SHORT, test_reply(200, "", "whole"));
    char into[9];
    ASSERT_OK(send_to(server, NULL, (vb_http_request){.into = into, .limit = sizeof into}));
    assert_true(vb_bytes_equal(response.body, vb_bytes_of_text("whole")));
    assert_ptr_equal(response.body.data, into);
    char *metrics;
    ASSERT_OK(vb_metrics_text(&metrics, &test_error));
    assert_non_null(strstr(metrics, "requests_total{method=\"GET\",status=\"503\"} 1"));
    vb_free(metrics);
}

static void the_servers_wait_is_honoured_within_the_deadline(void **state)
{
    (void)state;
    const char *busy = test_reply(429, "Retry-After: 1\r\n", "");
    scripted_server *server = SERVE(busy, busy);
    ASSERT_OK(send_to(server, new_client((vb_http_options){.retry_timeout_ms = 500}),
                      (vb_http_request){0}));
    assert_int_equal(response.status, 429);
    int64_t start = vb_clock_steady_ns();
    ASSERT_OK(send_to(server, NULL, (vb_http_request){0}));
    assert_true(response.status == 200 && vb_clock_steady_ns() - start > 990000000);
}

static void what_may_happen_once_is_never_sent_twice(void **state)
{
    (void)state;
    scripted_server *server =
        SERVE(test_reply(200, "", ""), HANG_UP, test_reply(429, "", ""), test_reply(503, "", ""));
    vb_http_client *client = new_client((vb_http_options){0});
    ASSERT_OK(send_to(server, client, (vb_http_request){0})); /* leaves a connection to reuse */
    vb_http_request commit = {.method = "POST", .at_most_once = true};
    ASSERT_FAILS(send_to(server, client, commit), VB_IO, "POST");
    assert_true(response.was_sent && scripted_server_count(server) == 2);
    ASSERT_OK(send_to(server, client, commit));
    assert_true(response.status == 503 && response.was_sent && scripted_server_count(server) == 4);
}

static void only_http_is_spoken(void **state)
{
    (void)state;
    const char *url = vb_arena_format(&test_arena, "file://%s", test_path("reply"));
    ASSERT_FAILS(send_to(NULL, NULL, (vb_http_request){.url = url}), VB_INVALID_INPUT,
                 "does not start with http");
}

static void a_failure_shows_no_password_or_query(void **state)
{
    (void)state;
    scripted_server *server = SERVE(HANG_UP, HANG_UP);
    const char *host = scripted_server_url(server) + strlen("http://");
    const char *url = vb_arena_format(&test_arena, "http://me:hidden@%s/path?key=hidden", host);
    ASSERT_FAILS(send_to(server, new_client((vb_http_options){.attempts = 2}),
                         (vb_http_request){.url = url}),
                 VB_IO, "/path: ");
    assert_null(strstr(test_error.message, "hidden"));
    assert_int_equal(scripted_server_count(server), 2);
}

static void long_replies_broken_headers_and_redirects_go_no_further(void **state)
{
    (void)state;
    scripted_server *server =
        SERVE(test_reply(200, "", "12345"), test_reply(302, "Location: /other\r\n", ""));
    ASSERT_FAILS(send_to(server, NULL, (vb_http_request){.limit = 4}), VB_IO,
                 "over the limit of 4 bytes");
    ASSERT_FAILS(send_to(server, NULL, (vb_http_request){.headers = VB_PAIRS({"A", "1\r\nB: 2"})}),
                 VB_INVALID_INPUT, "line break");
    assert_false(response.was_sent);
    ASSERT_OK(send_to(server, NULL, (vb_http_request){0}));
    assert_true(response.status == 302 && scripted_server_count(server) == 2);
}

typedef struct shared_client {
    vb_http_client *client;
    const char *url;
} shared_client;

/* Asks for each of the ten digits by its range. */
static vb_status fetch_digits(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)task, (void)worker;
    const shared_client *shared = context;
    vb_arena arena = {0};
    char digits[10] = "";
    vb_pair ranges[10];
    vb_http_request requests[10];
    vb_http_response responses[10];
    for (size_t i = 0; i < 10; i++) {
        ranges[i] = (vb_pair){"Range", vb_arena_format(&arena, "bytes=%zu-%zu", i, i)};
        requests[i] =
            (vb_http_request){"GET", shared->url, {&ranges[i], 1}, .into = &digits[i], .limit = 1};
    }
    vb_status status = vb_http_send_all(responses, &arena, shared->client, requests, 10, error);
    vb_arena_release(&arena);
    return status != VB_OK || memcmp(digits, "0123456789", 10) == 0
               ? status
               : (vb_status)VB_FAIL(error, VB_CORRUPT, "replies were mixed up");
}

static void threads_and_forks_share_a_client_but_no_connection(void **state)
{
    (void)state;
    scripted_server *server =
        scripted_server_start((const char *[]){NULL}, vb_bytes_of_text("0123456789"));
    shared_client shared = {new_client((vb_http_options){0}), scripted_server_url(server)};
    ASSERT_OK(vb_run_tasks(&(vb_run){.threads = 4}, "", 40, fetch_digits, &shared, &test_error));
    size_t connections = scripted_server_connections(server);
    assert_true(scripted_server_count(server) == 400 && connections <= 80);
    pid_t child = fork();
    if (!child)
        _exit(fetch_digits(&shared, 0, 0, &test_error) != VB_OK);
    int status;
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_true(scripted_server_connections(server) > connections);
    ASSERT_OK(fetch_digits(&shared, 0, 0, &test_error));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_request_and_its_reply_arrive_whole),
        TEST(passing_failures_are_retried),
        TEST(the_servers_wait_is_honoured_within_the_deadline),
        TEST(what_may_happen_once_is_never_sent_twice),
        TEST(only_http_is_spoken),
        TEST(a_failure_shows_no_password_or_query),
        TEST(long_replies_broken_headers_and_redirects_go_no_further),
        TEST(threads_and_forks_share_a_client_but_no_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
