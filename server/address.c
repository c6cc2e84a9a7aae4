#include "address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "mhd.h"

typedef struct authority {
    char host[256];   /* without the brackets of an IPv6 address */
    const char *port; /* empty if there is none */
} authority;

static bool parse_authority(authority *out, const char *text)
{
    bool in_brackets = *text == '[';
    const char *host = text + in_brackets;
    size_t size = strcspn(host, in_brackets ? "]" : ":");
    if (size == 0 || size >= sizeof out->host || (in_brackets && !host[size]))
        return false;
    memcpy(out->host, host, size);
    out->host[size] = '\0';
    const char *rest = host + size + in_brackets;
    out->port = rest + (*rest == ':');
    return (!*rest || *rest == ':') && !out->port[strspn(out->port, "0123456789")] &&
           strtol(out->port, NULL, 10) <= UINT16_MAX;
}

static bool is_loopback(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

static bool describe(server_listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[INET6_ADDRSTRLEN], port[8];
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    bool is_six = bound.ss_family == AF_INET6;
    snprintf(listener->address, sizeof listener->address, "%s%s%s:%s", is_six ? "[" : "", host,
             is_six ? "]" : "", port);
    return true;
}

static vb_status bind_to(server_listener *out, const struct addrinfo *place, const char *address,
                         vb_error *error)
{
    const int on = 1;
    out->socket = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (out->socket >= 0 &&
        setsockopt(out->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(out->socket, place->ai_addr, place->ai_addrlen) == 0 &&
        listen(out->socket, SOMAXCONN) == 0 && describe(out))
        return VB_OK;
    server_error_set(error, VB_IO, "cannot listen on %s: %s", address, strerror(errno));
    if (out->socket >= 0)
        close(out->socket);
    return VB_IO;
}

/* It goes by the address and not by the name, as even "localhost" can be made to mean another. */
vb_status server_check_exposure(const struct sockaddr *place, const server_options *options,
                                vb_error *error)
{
    char host[NI_MAXHOST];
    const socklen_t size =
        place->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if (getnameinfo(place, size, host, sizeof host, NULL, 0, NI_NUMERICHOST) == 0 &&
        is_loopback(host))
        return VB_OK;
    if (!options->tokens)
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "cannot listen on %s: anyone who reaches it would have every right; "
                           "use loopback, or --tokens",
                           options->listen);
    if (!options->tls_key && !options->allows_plain_http)
        return SERVER_FAIL(
            error, VB_INVALID_INPUT,
            "cannot listen on %s: tokens would cross the network in the clear; give "
            "--tls-certificate and --tls-key, or --plain-http behind a proxy with TLS",
            options->listen);
    return VB_OK;
}

vb_status server_listen(server_listener *out, const server_options *options, vb_error *error)
{
    const char *address = options->listen;
    authority parts;
    if (!parse_authority(&parts, address) || !*parts.port)
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "cannot listen on \"%s\": write HOST:PORT, as in 127.0.0.1:8081",
                           address);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *places;
    int fault = getaddrinfo(parts.host, parts.port, &hints, &places);
    if (fault)
        return SERVER_FAIL(error, VB_IO, "cannot listen on %s: %s", address, gai_strerror(fault));
    vb_status status = server_check_exposure(places->ai_addr, options, error);
    if (status == VB_OK)
        status = bind_to(out, places, address, error);
    freeaddrinfo(places);
    return status;
}

static bool is_address(const char *host)
{
    struct in6_addr room;
    return inet_pton(AF_INET, host, &room) == 1 || inet_pton(AF_INET6, host, &room) == 1;
}

/* Probes and scrapers come by address, and an address cannot be made to resolve elsewhere. */
static bool is_ours(const char *host_header, const server_options *options)
{
    const vb_names allowed = options->allowed_hosts;
    authority parts;
    if (!parse_authority(&parts, host_header))
        return false;
    for (size_t i = 0; i < allowed.count; i++) {
        if (strcasecmp(allowed.items[i], parts.host) == 0)
            return true;
    }
    return is_loopback(parts.host) || (options->tokens && is_address(parts.host));
}

vb_status server_check_origin(server_request *request, vb_error *error)
{
    const char *host = request->host;
    if (!is_ours(host, request->options))
        return SERVER_REFUSE(request, MHD_HTTP_FORBIDDEN, error,
                             "the Host header does not name this server; see --allow-host");
    const char *origin = server_header(request, MHD_HTTP_HEADER_ORIGIN);
    const char *site = origin ? strstr(origin, "://") : NULL;
    if (origin && (!site || strcasecmp(site + strlen("://"), host) != 0))
        return SERVER_REFUSE(request, MHD_HTTP_FORBIDDEN, error,
                             "pages of other sites may not use this server");
    return VB_OK;
}
