#include <inttypes.h>

#include "input.h"
#include "new_table.h"
#include "output.h"

static const cli_option from_option = {
    .name = "from",
    .kind = CLI_PATHS,
    .placeholder = "FILE",
    .help = "Take the columns and the first rows from these files",
};

static vb_status gather_paths(vb_names *paths, const cli_call *call, vb_error *error)
{
    /* A shell turns `--from *.parquet` into one value and further operands. */
    const vb_names sources[] = {cli_get(call, &from_option)->names, cli_operands_from(call, 1)};
    for (size_t source = 0; source < CLI_COUNT(sources); source++) {
        for (size_t i = 0; i < sources[source].count; i++)
            CLI_TRY(cli_names_add(paths, sources[source].items[i], error));
    }
    return VB_OK;
}

/* A new table's whole content is its first commit. */
static vb_status print_created(cli_call *call, vb_error *error)
{
    char *json;
    CLI_TRY(vb_table_describe(&json, call->table, error));
    json_t *table = cli_parse_report(json);
    if (!table)
        return CLI_FAIL_MEMORY(error);

    const vb_commit_result commit = {
        .snapshot_id = cli_json_get_id(table, "snapshot_id"),
        .added_rows = json_integer_value(json_object_get(table, "rows")),
        .added_files = json_integer_value(json_object_get(table, "files")),
    };
    json_decref(table);
    return cli_print_commit(call, &commit, error, "Created %s with %" PRId64 " row%s",
                            vb_table_name(call->table), commit.added_rows,
                            cli_plural(commit.added_rows));
}

static vb_status create_table(vb_names *paths, cli_new_table *table, cli_call *call,
                              vb_error *error)
{
    CLI_TRY(gather_paths(paths, call, error));
    CLI_TRY(cli_new_table_read(table, call, cli_get(call, &cli_vectors_option)->pairs, error));
    const vb_input_options input = {
        .paths = *paths,
        .types = table->options.types,
        .vector_columns = table->vector_names,
    };
    if (input.paths.count == 0 && !cli_get(call, &cli_vectors_option)->given)
        return CLI_MISUSE(call, error, "create needs --from FILE");

    CLI_TRY(cli_open_catalog(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(cli_read_files(&rows, call, input, error));
    vb_create_options options = table->options;
    options.rows = &rows;
    CLI_TRY(vb_catalog_create_table(&call->table, call->catalog, cli_operand(call, 0), &options,
                                    error));
    return print_created(call, error);
}

static vb_status create(cli_call *call, vb_error *error)
{
    vb_names paths = {0};
    cli_new_table table = {0};
    vb_status status = create_table(&paths, &table, call, error);
    cli_names_release(&paths);
    cli_new_table_release(&table);
    return status;
}

const cli_command cli_create_command = {
    .name = "create",
    .operands = "TABLE [FILE...]",
    .summary = "Create a table from files, and load their rows",
    .details = "TABLE is namespace.name. If a row is refused, no table is left.",
    .options = CLI_OPTIONS(&from_option, CLI_NEW_TABLE_OPTIONS, CLI_INPUT_OPTIONS),
    .examples = CLI_EXAMPLES(
        "create shop.items --from day1.parquet --vector emb --key id --partition 'day(ts)'",
        "create shop.items --from titles.parquet --vectors emb=titles.npy"),
    .writes = true,
    .run = create,
};
