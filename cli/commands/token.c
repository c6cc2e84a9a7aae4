#include "call.h"
#include "token_edit.h"

static const cli_option tokens_option = {
    .name = "tokens",
    .kind = CLI_PATH,
    .placeholder = "FILE",
    .help = "The file of tokens (default: tokens.json)",
};
static const cli_option table_option = {
    .name = "table",
    .kind = CLI_NAMES,
    .placeholder = "PATTERNS",
    .suggestions = "TABLE",
    .help = "Tables that it may reach, as in shop.items or 'shop.*'",
};
static const cli_option subject_option = {
    .name = "subject",
    .kind = CLI_NAMES,
    .placeholder = "PATTERNS",
    .help = "Subjects of the registry that it may reach",
};
static const cli_option rights_option = {
    .name = "rights",
    .kind = CLI_NAMES,
    .placeholder = "RIGHTS",
    .suggestions = "read|write|manage",
    .help = "Any of read, write and manage (default: read)",
};
static const cli_option where_option = {
    .name = "where",
    .kind = CLI_TEXT,
    .placeholder = "FILTER",
    .help = "Allow only the rows that match",
};
static const cli_option past_option = {
    .name = "past",
    .help = "With --where, also allow other snapshots, where rows that it has lost still match",
};
static const cli_option columns_option = {
    .name = "columns",
    .kind = CLI_NAMES,
    .placeholder = "NAMES",
    .help = "Allow only these columns",
};
static const cli_option metrics_option = {
    .name = "metrics",
    .help = "Allow /metrics, which tells of all tables",
};

static const char *path_of(const cli_call *call)
{
    const char *path = cli_get(call, &tokens_option)->text;
    return path ? path : "tokens.json";
}

/* Takes both. NULL if either is. */
static json_t *push(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *list_of(vb_names names)
{
    json_t *list = json_array();
    for (size_t i = 0; i < names.count; i++)
        list = push(list, json_string(names.items[i]));
    return list;
}

static json_t *grant_of(const cli_call *call, const char *pattern, bool is_table)
{
    const cli_value *rights = cli_get(call, &rights_option);
    const cli_value *where = cli_get(call, &where_option);
    const cli_value *columns = cli_get(call, &columns_option);
    json_t *grant = json_pack("{ss so}", "match", pattern, "rights",
                              rights->given ? list_of(rights->names) : json_pack("[s]", "read"));
    if (is_table &&
        ((where->given && json_object_set_new(grant, "row_filter", json_string(where->text))) ||
         (cli_get(call, &past_option)->given && json_object_set_new(grant, "past", json_true())) ||
         (columns->given && json_object_set_new(grant, "columns", list_of(columns->names))))) {
        json_decref(grant);
        return NULL;
    }
    return grant;
}

static json_t *grants_of(const cli_call *call, const cli_option *option)
{
    const vb_names patterns = cli_get(call, option)->names;
    json_t *grants = json_array();
    for (size_t i = 0; i < patterns.count; i++)
        grants = push(grants, grant_of(call, patterns.items[i], option == &table_option));
    return grants;
}

static vb_status add(cli_call *call, vb_error *error)
{
    const bool sees_metrics = cli_get(call, &metrics_option)->given;
    if (!cli_get(call, &table_option)->given && !cli_get(call, &subject_option)->given &&
        !sees_metrics)
        return CLI_MISUSE(call, error, "a token needs --table, --subject or --metrics");
    json_t *token = json_pack("{ss so so sb}", "name", cli_operand(call, 0), "tables",
                              grants_of(call, &table_option), "subjects",
                              grants_of(call, &subject_option), "metrics", sees_metrics);
    if (!token)
        return CLI_FAIL(error, VB_INVALID_INPUT, "the name and the options must be UTF-8 text");
    char secret[SERVER_SECRET_SIZE];
    vb_status status = server_token_add(secret, path_of(call), token, error);
    json_decref(token);
    if (status == VB_OK)
        puts(secret);
    return status;
}

static vb_status remove_token(cli_call *call, vb_error *error)
{
    return server_token_remove(path_of(call), cli_operand(call, 0), error);
}

const cli_command cli_token_add_command = {
    .name = "token add",
    .operands = "NAME",
    .summary = "Make a token for the server, and print it",
    .details =
        "The file keeps only its hash, so it cannot be shown again. Servers accept it at once.",
    .options = CLI_OPTIONS(&tokens_option, &table_option, &subject_option, &rights_option,
                           &where_option, &past_option, &columns_option, &metrics_option),
    .examples = CLI_EXAMPLES(
        "token add acme --table shop.items --where \"tenant = 'acme'\" --columns id,title,emb",
        "token add admin --table '*' --subject '*' --rights read,write,manage --metrics"),
    .run = add,
};

const cli_command cli_token_remove_command = {
    .name = "token remove",
    .operands = "NAME",
    .summary = "Revoke a token",
    .options = CLI_OPTIONS(&tokens_option),
    .examples = CLI_EXAMPLES("token remove acme"),
    .run = remove_token,
};
