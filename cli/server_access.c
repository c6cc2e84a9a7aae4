#include "server_access.h"

const cli_option cli_allow_host_option = {
    .name = "allow-host",
    .kind = CLI_NAMES,
    .placeholder = "NAMES",
    .help = "Names beside loopback's under which clients may reach the server",
};
const cli_option cli_tokens_option = {
    .name = "tokens",
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "Admit only these tokens; see `vecberg token`",
};
const cli_option cli_tls_certificate_option = {
    .name = "tls-certificate",
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "Serve HTTPS with this chain of certificates, in PEM",
};
const cli_option cli_tls_key_option = {
    .name = "tls-key",
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "Its private key, in PEM",
};
const cli_option cli_plain_http_option = {
    .name = "plain-http",
    .help = "Listen beyond loopback without TLS, as behind a proxy that adds it",
};

vb_status cli_take_access(server_options *out, cli_call *call, vb_error *error)
{
    out->allowed_hosts = cli_get(call, &cli_allow_host_option)->names;
    out->tokens = cli_get(call, &cli_tokens_option)->text;
    out->tls_certificate = cli_get(call, &cli_tls_certificate_option)->text;
    out->tls_key = cli_get(call, &cli_tls_key_option)->text;
    out->allows_plain_http = cli_get(call, &cli_plain_http_option)->given;
    if (!out->tls_certificate != !out->tls_key)
        return CLI_MISUSE(call, error, "give both --tls-certificate and --tls-key");
    return VB_OK;
}
