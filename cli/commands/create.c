#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "output.h"
#include "shared_options.h"

static const cli_option from_option = {
    .name = "from",
    .kind = CLI_PATHS,
    .placeholder = "FILE",
    .help = "Take the columns and the first rows from these files",
};
static const cli_option vector_option = {
    .name = "vector",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Columns that hold embeddings; the first row sets their dimension",
};
static const cli_option dimension_option = {
    .name = "dimension",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=N",
    .help = "A column that holds embeddings of this dimension",
};
static const cli_option key_option = {
    .name = "key",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Columns that identify a row",
};
static const cli_option partition_option = {
    .name = "partition",
    .kind = CLI_TEXTS,
    .placeholder = "FIELD",
    .help = "Partition by a column, or by year, month, day or hour(ts), bucket(16, id) or "
            "truncate(3, sku)",
};
static const cli_option type_option = {
    .name = "type",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=TYPE",
    .help = "Give a column another Iceberg type, as in amount=int",
};
static const cli_option property_option = {
    .name = "property",
    .kind = CLI_PAIRS,
    .placeholder = "KEY=VALUE",
    .help = "Set a table property",
};

/* What is gathered from several options. */
typedef struct create_lists {
    vb_names paths;
    vb_vector_column *vectors;
    vb_names vector_names;
} create_lists;

static vb_status gather_paths(create_lists *lists, const cli_call *call, vb_error *error)
{
    /* A shell turns `--from *.parquet` into one value and further operands. */
    const vb_names sources[] = {cli_get(call, &from_option)->names, cli_operands_from(call, 1)};
    for (size_t source = 0; source < CLI_COUNT(sources); source++) {
        for (size_t i = 0; i < sources[source].count; i++)
            CLI_TRY(cli_names_add(&lists->paths, sources[source].items[i], error));
    }
    return VB_OK;
}

static vb_status declare_vector(create_lists *lists, const char *name, int32_t dimension,
                                vb_error *error)
{
    vb_vector_column *column = lists->vectors;
    while (column->name && strcmp(column->name, name) != 0)
        column++;
    if (!column->name)
        CLI_TRY(cli_names_add(&lists->vector_names, name, error));
    *column = (vb_vector_column){.name = name, .dimension = dimension};
    return VB_OK;
}

static vb_status gather_vectors(create_lists *lists, cli_call *call, vb_error *error)
{
    vb_names named = cli_get(call, &vector_option)->names;
    vb_pairs loaded = cli_get(call, &cli_vectors_option)->pairs;
    vb_pairs sized = cli_get(call, &dimension_option)->pairs;
    lists->vectors = calloc(named.count + loaded.count + sized.count + 1, sizeof *lists->vectors);
    if (!lists->vectors)
        return CLI_FAIL_MEMORY(error);

    for (size_t i = 0; i < named.count; i++)
        CLI_TRY(declare_vector(lists, named.items[i], 0, error));
    for (size_t i = 0; i < loaded.count; i++)
        CLI_TRY(declare_vector(lists, loaded.items[i].key, 0, error));
    for (size_t i = 0; i < sized.count; i++) {
        int32_t dimension;
        CLI_TRY(cli_parse_dimension(&dimension, call, sized.items[i].value, error));
        CLI_TRY(declare_vector(lists, sized.items[i].key, dimension, error));
    }
    return VB_OK;
}

/* A new table's whole content is its first commit. */
static vb_status print_created(cli_call *call, vb_error *error)
{
    char *json;
    CLI_TRY(vb_table_describe(&json, call->table, error));
    json_t *table = json_loads(json, 0, NULL);
    vb_free(json);
    if (!table)
        return CLI_FAIL_MEMORY(error);

    vb_commit_result commit = {
        .added_rows = json_integer_value(json_object_get(table, "rows")),
        .added_files = json_integer_value(json_object_get(table, "files")),
    };
    const char *snapshot_id = json_string_value(json_object_get(table, "snapshot_id"));
    if (snapshot_id)
        cli_parse_integer(&commit.snapshot_id, snapshot_id);
    json_decref(table);
    return cli_print_commit(call, &commit, error, "Created %s with %" PRId64 " row%s",
                            vb_table_name(call->table), commit.added_rows,
                            cli_plural(commit.added_rows));
}

static vb_status create_table(create_lists *lists, cli_call *call, vb_error *error)
{
    CLI_TRY(gather_paths(lists, call, error));
    CLI_TRY(gather_vectors(lists, call, error));
    const vb_input_options input = {
        .paths = lists->paths,
        .types = cli_get(call, &type_option)->pairs,
        .vector_columns = lists->vector_names,
    };
    if (input.paths.count == 0 && !cli_get(call, &cli_vectors_option)->given)
        return CLI_MISUSE(call, error, "create needs --from FILE");

    CLI_TRY(cli_open_catalog(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(cli_read_files(&rows, call, input, error));
    const vb_create_options options = {
        .rows = &rows,
        .vectors = lists->vectors,
        .vector_count = lists->vector_names.count,
        .key = cli_get(call, &key_option)->names,
        .partition_by = cli_get(call, &partition_option)->names,
        .types = cli_get(call, &type_option)->pairs,
        .properties = cli_get(call, &property_option)->pairs,
        .run = cli_run(call),
    };
    CLI_TRY(vb_catalog_create_table(&call->table, call->catalog, cli_operand(call, 0), &options,
                                    error));
    return print_created(call, error);
}

static vb_status create(cli_call *call, vb_error *error)
{
    create_lists lists = {0};
    vb_status status = create_table(&lists, call, error);
    cli_names_release(&lists.paths);
    cli_names_release(&lists.vector_names);
    free(lists.vectors);
    return status;
}

const cli_command cli_create_command = {
    .name = "create",
    .operands = "TABLE [FILE...]",
    .summary = "Create a table from files, and load their rows",
    .details = "TABLE is namespace.name. If a row is refused, no table is left.",
    .options = CLI_OPTIONS(&from_option, &vector_option, &dimension_option, &key_option,
                           &partition_option, &type_option, &property_option, CLI_INPUT_OPTIONS),
    .examples = CLI_EXAMPLES(
        "create shop.items --from day1.parquet --vector emb --key id --partition 'day(ts)'",
        "create shop.items --from titles.parquet --vectors emb=titles.npy"),
    .writes = true,
    .run = create,
};
