#include "shared_options.h"

#include <limits.h>

#include "progress.h"

const cli_option cli_warehouse_option = {
    .name = "warehouse",
    .kind = CLI_PATH,
    .placeholder = "DIR",
    .help = "Where the tables are (default: the catalog's, or ./warehouse)",
};
const cli_option cli_catalog_option = {
    .name = "catalog",
    .kind = CLI_TEXT,
    .placeholder = "NAME",
    .help = "A catalog from .pyiceberg.yaml or PYICEBERG_CATALOG__*",
};
const cli_option cli_format_option = {
    .name = "format",
    .kind = CLI_CHOICE,
    .placeholder = "table|csv|json|jsonl", /* in the order of vb_format */
    .help = "How to print results (default: table)",
};
static const cli_option threads_option = {
    .name = "threads",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Threads to use (default: one for each core)",
    .minimum = 1,
};
static const cli_option memory_limit_option = {
    .name = "memory-limit",
    .kind = CLI_SIZE,
    .placeholder = "SIZE",
    .help = "Memory to use, as in 2G (default: a quarter of the machine's)",
};
const cli_option cli_help_option = {.name = "help", .letter = 'h', .help = "Show help"};
const cli_option cli_version_option = {.name = "version", .help = "Show the version"};

const cli_option *const cli_global_options[] = {
    &cli_warehouse_option, &cli_catalog_option, &cli_format_option,  &threads_option,
    &memory_limit_option,  &cli_help_option,    &cli_version_option, NULL,
};

vb_format cli_format(const cli_call *call)
{
    return (vb_format)cli_get(call, &cli_format_option)->integer;
}

vb_run cli_run(const cli_call *call)
{
    int64_t threads = cli_get(call, &threads_option)->integer;
    return (vb_run){
        .threads = threads < INT_MAX ? (int)threads : INT_MAX,
        .memory_limit = (uint64_t)cli_get(call, &memory_limit_option)->integer,
        .progress = cli_progress,
    };
}

const cli_option cli_snapshot_option = {
    .name = "snapshot",
    .kind = CLI_INTEGER,
    .placeholder = "ID",
    .help = "Read this snapshot",
    .minimum = 1,
};
const cli_option cli_ref_option = {
    .name = "ref",
    .kind = CLI_TEXT,
    .placeholder = "REF",
    .help = "Read this branch or tag",
};
const cli_option cli_as_of_option = {
    .name = "as-of",
    .kind = CLI_TEXT,
    .placeholder = "TIME",
    .help = "Read the table as it was, as in 2026-12-22T09:00Z",
};

vb_read_at cli_read_at(const cli_call *call)
{
    return (vb_read_at){
        .snapshot_id = cli_get(call, &cli_snapshot_option)->integer,
        .ref = cli_get(call, &cli_ref_option)->text,
        .as_of = cli_get(call, &cli_as_of_option)->text,
    };
}

const cli_option cli_branch_option = {
    .name = "branch",
    .kind = CLI_TEXT,
    .placeholder = "BRANCH",
    .help = "Commit to this branch (default: main)",
};
const cli_option cli_snapshot_property_option = {
    .name = "snapshot-property",
    .kind = CLI_PAIRS,
    .placeholder = "KEY=VALUE",
    .help = "Record this in the snapshot's summary",
};
const cli_option cli_idempotency_key_option = {
    .name = "idempotency-key",
    .kind = CLI_TEXT,
    .placeholder = "KEY",
    .help = "Commit nothing if a write with this key has already landed",
};
const cli_option cli_based_on_option = {
    .name = "based-on",
    .kind = CLI_INTEGER,
    .placeholder = "SNAPSHOT",
    .help = "Fail if others have changed the rows since this snapshot",
    .minimum = 1,
};

const cli_option cli_evolve_schema_option = {
    .name = "evolve-schema",
    .help = "Add the columns that the table lacks, in the same commit",
};

vb_write_options cli_write_options(const cli_call *call)
{
    return (vb_write_options){
        .branch = cli_get(call, &cli_branch_option)->text,
        .snapshot_properties = cli_get(call, &cli_snapshot_property_option)->pairs,
        .idempotency_key = cli_get(call, &cli_idempotency_key_option)->text,
        .evolve_schema = cli_get(call, &cli_evolve_schema_option)->given,
        .based_on = cli_get(call, &cli_based_on_option)->integer,
        .run = cli_run(call),
    };
}

const cli_option cli_select_option = {
    .name = "select",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Columns to print, as in id,title; '*' for all",
};
const cli_option cli_metric_option = {
    .name = "metric",
    .kind = CLI_CHOICE,
    .placeholder = "l2|cosine|dot",
    .help = "How to measure distance (default: the column's, at first l2)",
};

const cli_option cli_dry_run_option = {
    .name = "dry-run",
    .help = "Show what would be done, and change nothing",
};

vb_status cli_parse_dimension(int32_t *out, cli_call *call, const char *text, vb_error *error)
{
    int64_t dimension;
    if (!cli_parse_integer(&dimension, text) || dimension < 1 || dimension > INT32_MAX)
        return CLI_MISUSE(call, error, "\"%s\" is not a dimension", text);
    *out = (int32_t)dimension;
    return VB_OK;
}
