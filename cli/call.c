#include "call.h"

#include <stdlib.h>
#include <string.h>

#include "shared_options.h"

void cli_call_release(cli_call *call)
{
    free(call->params);
    vb_avsc_release(call->schema);
    vb_registry_close(call->registry);
    vb_table_close(call->table);
    vb_catalog_close(call->catalog);
    for (size_t i = 0; i < call->option_count; i++)
        cli_value_release(&call->values[i]);
    cli_names_release(&call->operands);
}

const cli_value *cli_get(const cli_call *call, const cli_option *option)
{
    static const cli_value absent;
    for (size_t i = 0; i < call->option_count; i++) {
        if (call->options[i] == option)
            return &call->values[i];
    }
    return &absent;
}

size_t cli_count_given(const cli_call *call)
{
    size_t count = 0;
    for (const cli_option *const *option = call->command->options; *option; option++)
        count += cli_get(call, *option)->given;
    return count;
}

const char *cli_operand(const cli_call *call, size_t index)
{
    return index < call->operands.count ? call->operands.items[index] : NULL;
}

vb_names cli_operands_from(const cli_call *call, size_t index)
{
    if (index >= call->operands.count)
        return (vb_names){0};
    return (vb_names){call->operands.items + index, call->operands.count - index};
}

vb_catalog_options cli_catalog_options(vb_pair *warehouse, const cli_call *call)
{
    *warehouse = (vb_pair){"warehouse", cli_get(call, &cli_warehouse_option)->text};
    return (vb_catalog_options){
        .name = cli_get(call, &cli_catalog_option)->text,
        .properties = {warehouse, warehouse->value ? 1 : 0},
        .cache_bytes = (cli_run(call).memory_limit + 1) / 2,
    };
}

vb_status cli_open_catalog(cli_call *call, vb_error *error)
{
    vb_pair warehouse;
    const vb_catalog_options options = cli_catalog_options(&warehouse, call);
    return vb_catalog_open(&call->catalog, &options, error);
}

vb_status cli_open_table(cli_call *call, vb_error *error)
{
    CLI_TRY(cli_open_catalog(call, error));
    const char *name = cli_operand(call, 0);
    if (strchr(name, '/') || strstr(name, ".metadata.json"))
        return vb_catalog_open_metadata(&call->table, call->catalog, name, error);
    return vb_catalog_load_table(&call->table, call->catalog, name, error);
}
