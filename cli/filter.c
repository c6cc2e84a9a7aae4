#include "filter.h"

#include <stdlib.h>
#include <string.h>

#include "message.h"

const cli_option cli_where_option = {
    .name = "where",
    .kind = CLI_TEXT,
    .placeholder = "FILTER",
    .help = "Only the rows that match this SQL condition",
};
const cli_option cli_param_option = {
    .name = "param",
    .kind = CLI_PAIRS,
    .placeholder = "NAME=VALUE",
    .help = "The value of :NAME; repeat a name to make a list",
};

/* Makes a parameter of each pair, and gathers those of one name. */
static size_t gather(vb_param *named, vb_param *values, vb_pairs pairs)
{
    size_t count = 0;
    for (size_t first = 0; first < pairs.count; first++) {
        const char *name = pairs.items[first].key;
        size_t known = 0;
        while (known < count && strcmp(named[known].name, name) != 0)
            known++;
        if (known < count)
            continue;
        vb_param list = {.name = name, .type = VB_PARAM_LIST, .items = values};
        for (size_t i = first; i < pairs.count; i++) {
            const char *text = pairs.items[i].value;
            if (strcmp(pairs.items[i].key, name) == 0)
                values[list.size++] = (vb_param){name, VB_PARAM_TEXT, {.data = text}, strlen(text)};
        }
        named[count++] = list.size == 1 ? *values : list;
        values += list.size;
    }
    return count;
}

vb_status cli_filter(vb_filter *out, cli_call *call, vb_error *error)
{
    vb_pairs pairs = cli_get(call, &cli_param_option)->pairs;
    *out = (vb_filter){.text = cli_get(call, &cli_where_option)->text};
    if (pairs.count == 0)
        return VB_OK;
    if (!call->params)
        call->params = calloc(2 * pairs.count, sizeof *call->params);
    if (!call->params)
        return CLI_FAIL_MEMORY(error);
    out->params.items = call->params;
    out->params.count = gather(call->params, call->params + pairs.count, pairs);
    return VB_OK;
}
