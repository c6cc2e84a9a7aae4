/* The options that say who can reach a server, be it that of `serve` or that of an ingest. */
#ifndef CLI_SERVER_ACCESS_H
#define CLI_SERVER_ACCESS_H

#include "call.h"
#include "server.h"

extern const cli_option cli_allow_host_option, cli_tokens_option, cli_tls_certificate_option,
    cli_tls_key_option, cli_plain_http_option;

#define CLI_ACCESS_OPTIONS                                                                         \
    &cli_allow_host_option, &cli_tokens_option, &cli_tls_certificate_option, &cli_tls_key_option,  \
        &cli_plain_http_option

vb_status cli_take_access(server_options *out, cli_call *call, vb_error *error);

#endif
