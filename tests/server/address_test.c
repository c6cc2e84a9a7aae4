/* What a server needs before it listens on an address. No socket is opened here. */
#include <netdb.h>

#include "address.h"
#include "support/test.h"

static vb_status check(const char *host, server_options options)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICHOST};
    struct addrinfo *place;
    assert_int_equal(getaddrinfo(host, NULL, &hints, &place), 0);
    options.listen = host;
    const vb_status status = server_check_exposure(place->ai_addr, &options, &test_error);
    freeaddrinfo(place);
    return status;
}

static void loopback_needs_nothing(void **state)
{
    (void)state;
    static const char *const hosts[] = {"127.0.0.1", "127.9.9.9", "::1"};
    for (size_t i = 0; i < SERVER_COUNT(hosts); i++)
        ASSERT_OK(check(hosts[i], (server_options){0}));
}

static void any_other_address_needs_tokens_and_tls(void **state)
{
    (void)state;
    static const char *const hosts[] = {"0.0.0.0",          "0",          "::", "192.0.2.1",
                                        "::ffff:192.0.2.1", "2001:db8::1"};
    for (size_t i = 0; i < SERVER_COUNT(hosts); i++) {
        const server_options open = {.tls_key = "key.pem", .allows_plain_http = true};
        assert_int_equal(check(hosts[i], open), VB_INVALID_INPUT);
        assert_non_null(strstr(test_error.message, "--tokens"));
        assert_int_equal(check(hosts[i], (server_options){.tokens = "t"}), VB_INVALID_INPUT);
        assert_non_null(strstr(test_error.message, "--tls-key"));
        ASSERT_OK(check(hosts[i], (server_options){.tokens = "t", .tls_key = "key.pem"}));
        ASSERT_OK(check(hosts[i], (server_options){.tokens = "t", .allows_plain_http = true}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(loopback_needs_nothing),
        TEST(any_other_address_needs_tokens_and_tls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
