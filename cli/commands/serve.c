#include <limits.h>
#include <signal.h>

#include "log.h"
#include "registry.h"
#include "server_access.h"
#include "shared_options.h"

enum {
    DAY_SECONDS = 24 * 3600,
    MAX_CONNECTIONS = 100000, /* each has a thread */
};

static const cli_option listen_option = {
    .name = "listen",
    .kind = CLI_TEXT,
    .placeholder = "HOST:PORT",
    .help = "Where to listen (default: 127.0.0.1:8081); port 0 picks a free one",
};
static const cli_option max_body_option = {
    .name = "max-body",
    .kind = CLI_SIZE,
    .placeholder = "SIZE",
    .help = "The largest request (default: 16M)",
};
static const cli_option max_k_option = {
    .name = "max-k",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "The largest k (default: 10000)",
    .minimum = 1,
};
static const cli_option max_batch_option = {
    .name = "max-batch",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "The most queries in a request (default: 1000)",
    .minimum = 1,
};
static const cli_option max_rows_option = {
    .name = "max-rows",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "The most rows in a reply (default: 100000)",
    .minimum = 1,
};
static const cli_option max_running_option = {
    .name = "max-running",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Requests that are worked on at once (default: 8 for each core)",
    .minimum = 1,
};
static const cli_option max_waiting_option = {
    .name = "max-waiting",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Requests that may wait for their turn (default: 128)",
};
static const cli_option max_connections_option = {
    .name = "max-connections",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Open connections; one more closes the slowest or idlest (default: 512)",
    .minimum = 1,
};
static const cli_option max_buffered_option = {
    .name = "max-buffered",
    .kind = CLI_SIZE,
    .placeholder = "SIZE",
    .help = "Memory for all large bodies and replies that are on their way (default: 1G)",
};
static const cli_option client_timeout_option = {
    .name = "client-timeout",
    .kind = CLI_NUMBER,
    .placeholder = "SECONDS",
    .help = "A client's time for its next headers, a body or a reply (default: 60)",
};
static const cli_option timeout_option = {
    .name = "timeout",
    .kind = CLI_NUMBER,
    .placeholder = "SECONDS",
    .help = "The time that a request may take (default: 30)",
};
static const cli_option read_only_option = {
    .name = "read-only",
    .help = "Change nothing, neither for clients nor in upkeep",
};
static const cli_option upkeep_interval_option = {
    .name = "upkeep-interval",
    .kind = CLI_NUMBER,
    .placeholder = "SECONDS",
    .help = "The pause between rounds of upkeep (default: 60); 0 turns it off",
};
static const cli_option upkeep_share_option = {
    .name = "upkeep-share",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The share of time that a round may work (default: 0.25)",
};
static const cli_option upkeep_threads_option = {
    .name = "upkeep-threads",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Threads of upkeep and of index jobs (default: 1)",
    .minimum = 1,
};
static const cli_option expire_older_than_option = {
    .name = "expire-older-than",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "Let upkeep expire snapshots of indexed tables, and delete their files",
};
static const cli_option recall_sample_option = {
    .name = "recall-sample",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The share of queries that is rerun exactly (default: 0.01)",
};
static const cli_option recall_threshold_option = {
    .name = "recall-threshold",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The recall below which segments become stale (default: 0.9)",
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

static void take_size(size_t *out, const cli_call *call, const cli_option *option)
{
    if (cli_get(call, option)->given)
        *out = (size_t)cli_get(call, option)->integer;
}

static vb_status take_number(double *out, cli_call *call, const cli_option *option, double least,
                             double most, vb_error *error)
{
    if (cli_get(call, option)->given)
        *out = cli_get(call, option)->number;
    if (*out >= least && *out <= most)
        return VB_OK;
    return CLI_MISUSE(call, error, "--%s must be from %g to %g", option->name, least, most);
}

static vb_status take_limits(server_options *out, cli_call *call, vb_error *error)
{
    take_size(&out->max_body, call, &max_body_option);
    take_size(&out->max_k, call, &max_k_option);
    take_size(&out->max_batch, call, &max_batch_option);
    take_size(&out->max_rows, call, &max_rows_option);
    take_size(&out->max_running, call, &max_running_option);
    take_size(&out->max_waiting, call, &max_waiting_option);
    take_size(&out->max_connections, call, &max_connections_option);
    take_size(&out->max_buffered, call, &max_buffered_option);
    if (out->max_connections > MAX_CONNECTIONS)
        return CLI_MISUSE(call, error, "--max-connections must be at most %d", MAX_CONNECTIONS);
    CLI_TRY(
        take_number(&out->client_timeout, call, &client_timeout_option, 0.001, DAY_SECONDS, error));
    return take_number(&out->timeout, call, &timeout_option, 0.001, DAY_SECONDS, error);
}

static vb_status take_upkeep(server_options *out, cli_call *call, vb_error *error)
{
    const cli_value *threads = cli_get(call, &upkeep_threads_option);
    if (threads->given)
        out->upkeep_threads = threads->integer < INT_MAX ? (int)threads->integer : INT_MAX;
    out->expire_older_than = cli_get(call, &expire_older_than_option)->text;
    CLI_TRY(
        take_number(&out->upkeep_interval, call, &upkeep_interval_option, 0, DAY_SECONDS, error));
    CLI_TRY(take_number(&out->upkeep_share, call, &upkeep_share_option, 0.001, 1, error));
    CLI_TRY(take_number(&out->recall_sample, call, &recall_sample_option, 0, 1, error));
    return take_number(&out->recall_threshold, call, &recall_threshold_option, 0.001, 1, error);
}

static vb_status serve(cli_call *call, vb_error *error)
{
    vb_status status = cli_open_registry(call, error);
    if (status != VB_NOT_FOUND) /* then there is no local warehouse, and tables are served alone */
        CLI_TRY(status);
    if (call->registry && !vb_registry_is_store(call->registry))
        return CLI_MISUSE(call, error,
                          "serve needs a file or a database for --registry, not a URL");
    server_options options = server_default_options();
    if (cli_get(call, &listen_option)->given)
        options.listen = cli_get(call, &listen_option)->text;
    options.is_read_only = cli_get(call, &read_only_option)->given;
    CLI_TRY(cli_take_access(&options, call, error));
    CLI_TRY(take_limits(&options, call, error));
    CLI_TRY(take_upkeep(&options, call, error));
    if (!call->catalog)
        CLI_TRY(cli_open_catalog(call, error));
    options.catalog = call->catalog;
    options.registry = call->registry;
    options.run = cli_run(call);
    cli_start_log(call);
    return serve_until_stopped(&options, error);
}

const cli_command cli_serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Serve the tables, the registry and the console over HTTP",
    .details = "It prints its URL once it listens. SIGTERM or Ctrl-C stops it, after the requests "
               "that are running.",
    .options = CLI_OPTIONS(&listen_option, &cli_registry_option, CLI_ACCESS_OPTIONS,
                           &max_body_option, &max_k_option, &max_batch_option, &max_rows_option,
                           &max_running_option, &max_waiting_option, &max_connections_option,
                           &max_buffered_option, &timeout_option, &client_timeout_option,
                           &read_only_option, &upkeep_interval_option, &upkeep_share_option,
                           &upkeep_threads_option, &expire_older_than_option, &recall_sample_option,
                           &recall_threshold_option, &cli_log_level_option),
    .examples = CLI_EXAMPLES("serve", "serve --listen 127.0.0.1:9000 --log-level warning",
                             "serve --listen 0.0.0.0:8443 --tokens tokens.json --tls-certificate "
                             "cert.pem --tls-key key.pem"),
    .run = serve,
};
