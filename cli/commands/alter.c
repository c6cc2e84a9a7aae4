#include <stdlib.h>

#include "output.h"
#include "shared_options.h"

static const cli_option add_option = {
    .name = "add",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=TYPE",
    .help = "Add an optional column",
};
static const cli_option drop_option = {
    .name = "drop",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Drop columns; a vector column takes its index with it",
};
static const cli_option rename_option = {
    .name = "rename",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=NAME",
    .help = "Rename a column",
};
static const cli_option dimension_option = {
    .name = "dimension",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=N",
    .help = "Declare a vector column, adding it if it is new",
};
static const cli_option type_option = {
    .name = "type",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=TYPE",
    .help = "Widen a column, as in amount=long",
};
static const cli_option key_option = {
    .name = "key",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Replace the key, with required columns",
};
static const cli_option no_key_option = {
    .name = "no-key",
    .help = "Leave the table without a key",
};
static const cli_option optional_option = {
    .name = "optional",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Let columns hold nulls",
};
static const cli_option doc_option = {
    .name = "doc",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=TEXT",
    .help = "Describe a column",
};
static const cli_option default_option = {
    .name = "default",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=VALUE",
    .help = "Set the value for rows that lack a column (format version 3)",
};
static const cli_option partition_option = {
    .name = "partition",
    .kind = CLI_TEXTS,
    .placeholder = "FIELD",
    .help = "Also partition new files by this, as in month(ts)",
};
static const cli_option drop_partition_option = {
    .name = "drop-partition",
    .kind = CLI_TEXTS,
    .placeholder = "FIELD",
    .help = "Stop partitioning new files by this",
};
static const cli_option property_option = {
    .name = "property",
    .kind = CLI_PAIRS,
    .placeholder = "KEY=VALUE",
    .help = "Set a table property; format-version upgrades the table",
};
static const cli_option remove_property_option = {
    .name = "remove-property",
    .kind = CLI_TEXTS,
    .placeholder = "KEY",
    .help = "Remove a table property",
};

static vb_status read_vectors(vb_vector_column *out, cli_call *call, vb_pairs given,
                              vb_error *error)
{
    for (size_t i = 0; i < given.count; i++) {
        out[i].name = given.items[i].key;
        CLI_TRY(cli_parse_dimension(&out[i].dimension, call, given.items[i].value, error));
    }
    return VB_OK;
}

static vb_status check_options(cli_call *call, vb_error *error)
{
    if (cli_get(call, &key_option)->given && cli_get(call, &no_key_option)->given)
        return CLI_MISUSE(call, error, "give either --key or --no-key");
    return cli_count_given(call) ? VB_OK : CLI_MISUSE(call, error, "say what is to change");
}

static vb_status alter_with(cli_call *call, vb_vector_column *vectors, vb_error *error)
{
    const vb_pairs dimensions = cli_get(call, &dimension_option)->pairs;
    const vb_alter_options options = {
        .set_properties = cli_get(call, &property_option)->pairs,
        .remove_properties = cli_get(call, &remove_property_option)->names,
        .drop_columns = cli_get(call, &drop_option)->names,
        .rename_columns = cli_get(call, &rename_option)->pairs,
        .add_columns = cli_get(call, &add_option)->pairs,
        .vectors = vectors,
        .vector_count = dimensions.count,
        .types = cli_get(call, &type_option)->pairs,
        .has_key = cli_get(call, &key_option)->given || cli_get(call, &no_key_option)->given,
        .key = cli_get(call, &key_option)->names,
        .make_optional = cli_get(call, &optional_option)->names,
        .docs = cli_get(call, &doc_option)->pairs,
        .defaults = cli_get(call, &default_option)->pairs,
        .drop_partitions = cli_get(call, &drop_partition_option)->names,
        .add_partitions = cli_get(call, &partition_option)->names,
        .run = cli_run(call),
    };
    CLI_TRY(check_options(call, error));
    CLI_TRY(read_vectors(vectors, call, dimensions, error));
    CLI_TRY(cli_open_table(call, error));
    CLI_TRY(vb_table_alter(call->table, &options, error));
    const char *name = vb_table_name(call->table);
    return cli_print_change(call, json_pack("{ss}", "table", name), error, "Altered %s", name);
}

static vb_status alter(cli_call *call, vb_error *error)
{
    vb_vector_column *vectors =
        calloc(cli_get(call, &dimension_option)->pairs.count + 1, sizeof *vectors);
    if (!vectors)
        return CLI_FAIL_MEMORY(error);
    vb_status status = alter_with(call, vectors, error);
    free(vectors);
    return status;
}

const cli_command cli_alter_command = {
    .name = "alter",
    .operands = "TABLE",
    .summary = "Change a table's columns, partitioning or properties",
    .details = "All changes go into one commit, and no file is rewritten. Columns are dropped, "
               "renamed and added in that order, and the other options use the new names.",
    .options = CLI_OPTIONS(&add_option, &drop_option, &rename_option, &dimension_option,
                           &type_option, &key_option, &no_key_option, &optional_option, &doc_option,
                           &default_option, &partition_option, &drop_partition_option,
                           &property_option, &remove_property_option),
    .examples = CLI_EXAMPLES("alter shop.items --add brand=string --rename title=name",
                             "alter shop.items --dimension emb_v2=768",
                             "alter shop.items --drop-partition 'day(ts)' --partition 'month(ts)'",
                             "alter shop.items --property commit.retry.num-retries=0"),
    .writes = true,
    .run = alter,
};
