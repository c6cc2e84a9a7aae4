#include <inttypes.h>

#include "log.h"
#include "new_table.h"
#include "output.h"
#include "registry.h"
#include "server_access.h"
#include "shared_options.h"

static const cli_option brokers_option = {
    .name = "brokers",
    .kind = CLI_TEXT,
    .placeholder = "HOST:PORT,...",
    .help = "Kafka brokers to start from",
};
static const cli_option topic_option = {
    .name = "topic",
    .kind = CLI_NAMES,
    .placeholder = "TOPICS",
    .help = "Topics to read",
};
static const cli_option kafka_option = {
    .name = "kafka",
    .letter = 'X',
    .kind = CLI_PAIRS,
    .placeholder = "KEY=VALUE",
    .help = "A setting of librdkafka, as in security.protocol=SASL_SSL",
};
static const cli_option kafka_file_option = {
    .name = "kafka-file",
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "More of them, one on each line: the place for passwords",
};
static const cli_option until_end_option = {
    .name = "until-end",
    .help = "Stop at the offsets that are last now",
};
static const cli_option start_option = {
    .name = "start",
    .kind = CLI_TEXT,
    .placeholder = "WHERE",
    .suggestions = "earliest|latest",
    .help = "For partitions with no recorded offset: earliest (default), latest or a time",
};
static const cli_option recover_option = {
    .name = "recover",
    .kind = CLI_TEXT,
    .placeholder = "WHERE",
    .suggestions = "earliest|latest|last-commit",
    .help = "For partitions whose offsets are lost: as --start, or last-commit",
};
static const cli_option mode_option = {
    .name = "mode",
    .kind = CLI_CHOICE,
    .placeholder = "append|upsert",
    .help = "By default it upserts if the table has a key",
};
static const cli_option index_option = {
    .name = "index",
    .kind = CLI_TEXT,
    .placeholder = "METRIC",
    .suggestions = "l2|cosine|dot",
    .help = "Index the vector columns that have no index, by l2, cosine or dot",
};
static const cli_option subject_option = {
    .name = "subject",
    .kind = CLI_TEXT,
    .placeholder = "NAME",
    .help = "The subject that the table consumes (default: TOPIC-value)",
};
static const cli_option dead_letters_option = {
    .name = "dead-letters",
    .kind = CLI_TEXT,
    .placeholder = "TABLE",
    .help = "Put messages that cannot be stored there, instead of stopping",
};
static const cli_option commit_interval_option = {
    .name = "commit-interval",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "The least time between commits, as in 200ms (default: 5s)",
};
static const cli_option commit_size_option = {
    .name = "commit-size",
    .kind = CLI_SIZE,
    .placeholder = "SIZE",
    .help = "Commit sooner once the messages take so much (default: 64M)",
};
static const cli_option expire_option = {
    .name = "expire",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "Expire older snapshots as it goes",
};
static const cli_option metrics_option = {
    .name = "metrics",
    .kind = CLI_TEXT,
    .placeholder = "HOST:PORT",
    .help = "Serve /metrics and /healthz there",
};

static vb_status serve_metrics(server **out, cli_call *call, vb_error *error)
{
    server_options options = server_default_options();
    options.listen = cli_get(call, &metrics_option)->text;
    CLI_TRY(cli_take_access(&options, call, error));
    options.upkeep_interval = 0;
    return options.listen ? server_start(out, &options, error) : VB_OK;
}

static vb_ingest_options read_options(const cli_call *call, const cli_new_table *table)
{
    const cli_value *mode = cli_get(call, &mode_option);
    const vb_ingest_mode chosen = mode->integer ? VB_INGEST_UPSERT : VB_INGEST_APPEND;
    const vb_kafka_options kafka = {
        .brokers = cli_get(call, &brokers_option)->text,
        .topics = cli_get(call, &topic_option)->names,
        .settings = cli_get(call, &kafka_option)->pairs,
        .settings_file = cli_get(call, &kafka_file_option)->text,
        .start = cli_get(call, &start_option)->text,
        .recover = cli_get(call, &recover_option)->text,
        .until_end = cli_get(call, &until_end_option)->given,
    };
    return (vb_ingest_options){
        .kafka = kafka,
        .mode = mode->given ? chosen : VB_INGEST_BY_KEY,
        .create = table->options,
        .index = cli_get(call, &index_option)->text,
        .subject = cli_get(call, &subject_option)->text,
        .dead_letters = cli_get(call, &dead_letters_option)->text,
        .commit_interval = cli_get(call, &commit_interval_option)->text,
        .commit_size = (uint64_t)cli_get(call, &commit_size_option)->integer,
        .expire = cli_get(call, &expire_option)->text,
        .run = cli_run(call),
    };
}

static vb_status print_result(cli_call *call, const vb_ingest_result *result, vb_error *error)
{
    json_t *report = json_pack(
        "{ss sI sI sI sI sI so}", "table", cli_operand(call, 0), "messages",
        (json_int_t)result->messages, "added_rows", (json_int_t)result->added_rows, "deleted_rows",
        (json_int_t)result->deleted_rows, "dead_letters", (json_int_t)result->dead_letters,
        "commits", (json_int_t)result->commits, "snapshot_id", cli_json_id(result->snapshot_id));
    return cli_print_change(call, report, error,
                            "Ingested %" PRId64 " message%s into %s: %" PRId64 " row%s added, "
                            "%" PRId64 " deleted, %" PRId64 " dead letter%s",
                            result->messages, cli_plural(result->messages), cli_operand(call, 0),
                            result->added_rows, cli_plural(result->added_rows),
                            result->deleted_rows, result->dead_letters,
                            cli_plural(result->dead_letters));
}

static vb_status ingest_into(cli_new_table *table, server **metrics, cli_call *call,
                             vb_error *error)
{
    CLI_TRY(cli_new_table_read(table, call, (vb_pairs){0}, error));
    const vb_ingest_options options = read_options(call, table);
    if (options.kafka.topics.count == 0)
        return CLI_MISUSE(call, error, "ingest needs --topic");
    cli_start_log(call);
    CLI_TRY(cli_open_catalog(call, error));
    CLI_TRY(cli_open_registry(call, error));
    CLI_TRY(serve_metrics(metrics, call, error));
    vb_ingest_result result;
    CLI_TRY(vb_catalog_ingest(&result, call->catalog, cli_operand(call, 0), call->registry,
                              &options, error));
    return print_result(call, &result, error);
}

static vb_status ingest(cli_call *call, vb_error *error)
{
    cli_new_table table = {0};
    server *metrics = NULL;
    const vb_status status = ingest_into(&table, &metrics, call, error);
    if (metrics)
        server_stop(metrics);
    cli_new_table_release(&table);
    return status;
}

const cli_command cli_ingest_command = {
    .name = "ingest",
    .operands = "TABLE",
    .summary = "Load Avro events from Kafka, exactly once",
    .details = "It creates the table if there is none, and evolves it with the schema. Offsets are "
               "stored with the rows, so it can be stopped or killed at any time.",
    .options = CLI_OPTIONS(&brokers_option, &topic_option, &kafka_option, &kafka_file_option,
                           &until_end_option, &start_option, &recover_option, &mode_option,
                           &index_option, &subject_option, &dead_letters_option,
                           &commit_interval_option, &commit_size_option, &expire_option,
                           &cli_registry_option, CLI_NEW_TABLE_OPTIONS, &metrics_option,
                           CLI_ACCESS_OPTIONS, &cli_log_level_option),
    .examples = CLI_EXAMPLES(
        "ingest shop.items --brokers localhost:9092 --topic items --vector emb --key id",
        "ingest shop.clicks --kafka-file kafka.properties --topic clicks --until-end"),
    .writes = true,
    .run = ingest,
};
