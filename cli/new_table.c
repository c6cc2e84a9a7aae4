#include "new_table.h"

#include <stdlib.h>
#include <string.h>

#include "shared_options.h"

const cli_option cli_new_vector_option = {
    .name = "vector",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Columns that hold embeddings; the first row sets their dimension",
};
const cli_option cli_new_dimension_option = {
    .name = "dimension",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=N",
    .help = "A column that holds embeddings of this dimension",
};
const cli_option cli_new_key_option = {
    .name = "key",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "Columns that identify a row",
};
const cli_option cli_new_partition_option = {
    .name = "partition",
    .kind = CLI_TEXTS,
    .placeholder = "FIELD",
    .help = "Partition by a column, or by year, month, day or hour(ts), bucket(16, id) or "
            "truncate(3, sku)",
};
const cli_option cli_new_type_option = {
    .name = "type",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=TYPE",
    .help = "Give a column another Iceberg type, as in amount=int",
};
const cli_option cli_new_property_option = {
    .name = "property",
    .kind = CLI_PAIRS,
    .placeholder = "KEY=VALUE",
    .help = "Set a table property",
};

static vb_status declare_vector(cli_new_table *table, const char *name, int32_t dimension,
                                vb_error *error)
{
    vb_vector_column *column = table->vectors;
    while (column->name && strcmp(column->name, name) != 0)
        column++;
    if (!column->name)
        CLI_TRY(cli_names_add(&table->vector_names, name, error));
    *column = (vb_vector_column){.name = name, .dimension = dimension};
    return VB_OK;
}

static vb_status gather_vectors(cli_new_table *table, cli_call *call, vb_pairs loaded,
                                vb_error *error)
{
    vb_names named = cli_get(call, &cli_new_vector_option)->names;
    vb_pairs sized = cli_get(call, &cli_new_dimension_option)->pairs;
    table->vectors = calloc(named.count + loaded.count + sized.count + 1, sizeof *table->vectors);
    if (!table->vectors)
        return CLI_FAIL_MEMORY(error);

    for (size_t i = 0; i < named.count; i++)
        CLI_TRY(declare_vector(table, named.items[i], 0, error));
    for (size_t i = 0; i < loaded.count; i++)
        CLI_TRY(declare_vector(table, loaded.items[i].key, 0, error));
    for (size_t i = 0; i < sized.count; i++) {
        int32_t dimension;
        CLI_TRY(cli_parse_dimension(&dimension, call, sized.items[i].value, error));
        CLI_TRY(declare_vector(table, sized.items[i].key, dimension, error));
    }
    return VB_OK;
}

vb_status cli_new_table_read(cli_new_table *out, cli_call *call, vb_pairs loaded, vb_error *error)
{
    CLI_TRY(gather_vectors(out, call, loaded, error));
    out->options = (vb_create_options){
        .vectors = out->vectors,
        .vector_count = out->vector_names.count,
        .key = cli_get(call, &cli_new_key_option)->names,
        .partition_by = cli_get(call, &cli_new_partition_option)->names,
        .types = cli_get(call, &cli_new_type_option)->pairs,
        .properties = cli_get(call, &cli_new_property_option)->pairs,
        .run = cli_run(call),
    };
    return VB_OK;
}

void cli_new_table_release(cli_new_table *table)
{
    cli_names_release(&table->vector_names);
    free(table->vectors);
}
