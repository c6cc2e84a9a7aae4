#include <signal.h>

#include "log.h"
#include "registry.h"
#include "server.h"

static const cli_option listen_option = {
    .name = "listen",
    .kind = CLI_TEXT,
    .placeholder = "HOST:PORT",
    .help = "Where to listen (default: 127.0.0.1:8081); port 0 picks a free one",
};
static const cli_option allow_host_option = {
    .name = "allow-host",
    .kind = CLI_NAMES,
    .placeholder = "NAMES",
    .help = "Names beside loopback's under which clients may reach the server",
};
static const cli_option max_body_option = {
    .name = "max-body",
    .kind = CLI_SIZE,
    .placeholder = "SIZE",
    .help = "The largest request (default: 16M)",
};

/* The signals are blocked first, so that the server's threads leave them to this one. */
static vb_status serve_until_stopped(const server_options *options, vb_error *error)
{
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);

    server *running;
    CLI_TRY(server_start(&running, options, error));
    puts(server_url(running));
    fflush(stdout);
    int received;
    sigwait(&stops, &received);
    pthread_sigmask(SIG_UNBLOCK, &stops, NULL); /* a second one ends it at once */
    server_stop(running);
    return VB_OK;
}

static vb_status serve(cli_call *call, vb_error *error)
{
    vb_status status = cli_open_registry(call, error);
    if (status != VB_NOT_FOUND) /* then there is no local warehouse, and tables are served alone */
        CLI_TRY(status);
    if (call->registry && !vb_registry_is_store(call->registry))
        return CLI_MISUSE(call, error,
                          "serve needs a file or a database for --registry, not a URL");
    const char *listen = cli_get(call, &listen_option)->text;
    const server_options options = {
        .listen = listen ? listen : "127.0.0.1:8081",
        .allowed_hosts = cli_get(call, &allow_host_option)->names,
        .max_body = (size_t)cli_get(call, &max_body_option)->integer,
        .registry = call->registry,
    };
    cli_start_log(call);
    return serve_until_stopped(&options, error);
}

const cli_command cli_serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Serve over HTTP",
    .details = "It prints its URL once it listens. SIGTERM or Ctrl-C stops it, after the requests "
               "that are running.",
    .options = CLI_OPTIONS(&listen_option, &cli_registry_option, &allow_host_option,
                           &max_body_option, &cli_log_level_option),
    .examples = CLI_EXAMPLES("serve", "serve --listen 127.0.0.1:9000 --log-level warning"),
    .run = serve,
};
