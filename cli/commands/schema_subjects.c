/* The commands that show and tend a registry. */
#include <string.h>

#include "output.h"
#include "registry.h"
#include "shared_options.h"

static vb_status list_subjects(cli_call *call, vb_error *error)
{
    json_t *names;
    CLI_TRY(cli_ask(&names, call, "GET", "/subjects", (vb_pairs){0}, NULL, error));
    json_t *rows = json_array();
    bool is_whole = rows != NULL;
    for (size_t i = 0; i < json_array_size(names); i++)
        is_whole &= json_array_append_new(
                        rows, json_pack("{sO}", "subject", json_array_get(names, i))) == 0;
    json_decref(names);
    if (is_whole)
        return cli_print_answer(call, rows, (vb_names){0}, error);
    json_decref(rows);
    return CLI_FAIL_MEMORY(error);
}

static vb_status get_version(json_t **out, cli_call *call, const char *version, vb_error *error)
{
    return cli_ask(
        out, call, "GET", "/subjects/{subject}/versions/{version}",
        CLI_PAIRS_OF({"subject", cli_operand(call, 0)}, {"version", version}, {"report", "true"}),
        NULL, error);
}

/* Replaces each number with its version. */
static vb_status fetch_versions(json_t *versions, cli_call *call, vb_error *error)
{
    for (size_t i = 0; i < json_array_size(versions); i++) {
        char number[24];
        snprintf(number, sizeof number, "%lld", json_integer_value(json_array_get(versions, i)));
        json_t *entry;
        CLI_TRY(get_version(&entry, call, number, error));
        json_array_set_new(versions, i, entry);
    }
    return VB_OK;
}

static vb_status list(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"version", "id", "crc64", "business_version", "note"};
    if (!cli_operand(call, 0))
        return list_subjects(call, error);
    json_t *versions;
    CLI_TRY(cli_ask(&versions, call, "GET", "/subjects/{subject}/versions",
                    CLI_PAIRS_OF({"subject", cli_operand(call, 0)}), NULL, error));
    vb_status status = fetch_versions(versions, call, error);
    if (status == VB_OK)
        status = cli_print_json(call, versions, CLI_NAMES_OF(columns), error);
    json_decref(versions);
    return status;
}

const cli_command cli_schema_list_command = {
    .name = "schema list",
    .operands = "[SUBJECT]",
    .summary = "List the subjects, or the versions of one",
    .options = CLI_OPTIONS(&cli_registry_option),
    .examples = CLI_EXAMPLES("schema list", "schema list items-value"),
    .run = list,
};

static vb_status show(cli_call *call, vb_error *error)
{
    json_t *entry;
    CLI_TRY(
        get_version(&entry, call, cli_operand(call, 1) ? cli_operand(call, 1) : "latest", error));
    const char *text = cli_json_text(entry, "schema");
    if (!text || cli_get(call, &cli_format_option)->given)
        return cli_print_answer(call, entry, (vb_names){0}, error);
    /* JSON lets a string hold the C1 controls, on which a terminal would act. */
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            printf("\\u%04x", *++at);
        else if (*at < ' ' && !strchr("\t\n\r", *at))
            printf("\\u%04x", *at);
        else if (*at != '\n' || at[1])
            putchar(*at);
    }
    putchar('\n');
    json_decref(entry);
    return VB_OK;
}

const cli_command cli_schema_show_command = {
    .name = "schema show",
    .operands = "SUBJECT [VERSION]",
    .summary = "Print a version's schema; with --format, all that is stored of it",
    .options = CLI_OPTIONS(&cli_registry_option),
    .examples = CLI_EXAMPLES("schema show items-value", "schema show items-value 2 --format json"),
    .run = show,
};

static const cli_option level_option = {
    .name = "level",
    .kind = CLI_TEXT,
    .placeholder = "LEVEL",
    .suggestions = "none|backward|forward|full|backward_transitive|forward_transitive|"
                   "full_transitive",
    .help = "none, backward, forward or full; the last three also with _transitive",
};
static const cli_option logical_types_option = {
    .name = "logical-types",
    .kind = CLI_CHOICE,
    .placeholder = "strict|ignore",
    .help = "Whether the gate refuses changes of logical types (default: strict)",
};

static vb_status config(cli_call *call, vb_error *error)
{
    const vb_pair parameters[] = {{"defaultToGlobal", "true"}, {"subject", cli_operand(call, 0)}};
    const vb_pairs given = {parameters, cli_operand(call, 0) ? 2 : 0};
    const char *route = given.count ? "/config/{subject}" : "/config";
    const char *level = cli_get(call, &level_option)->text;
    const char *rule = cli_get(call, &logical_types_option)->text;
    json_t *answer;
    if (level || rule) {
        json_t *body = json_pack("{ss* ss*}", "compatibility", level, "logicalTypes", rule);
        if (!body)
            return CLI_FAIL_MEMORY(error);
        CLI_TRY(cli_ask(&answer, call, "PUT", route, given, body, error));
        json_decref(answer);
    }
    CLI_TRY(cli_ask(&answer, call, "GET", route, given, NULL, error));
    return cli_print_answer(call, answer, (vb_names){0}, error);
}

const cli_command cli_schema_config_command = {
    .name = "schema config",
    .operands = "[SUBJECT]",
    .summary = "Show or set what the gate demands, of one subject or of all",
    .options = CLI_OPTIONS(&level_option, &logical_types_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema config items-value --level full_transitive"),
    .run = config,
};

static const cli_option permanent_option = {
    .name = "permanent",
    .help = "Remove for good what was deleted before; its messages then no longer decode",
};

static vb_status delete_versions(cli_call *call, vb_error *error)
{
    const char *version = cli_operand(call, 1);
    const vb_pair parameters[] = {
        {"permanent", cli_get(call, &permanent_option)->given ? "true" : "false"},
        {"subject", cli_operand(call, 0)},
        {"version", version},
    };
    json_t *deleted;
    CLI_TRY(cli_ask(&deleted, call, "DELETE",
                    version ? "/subjects/{subject}/versions/{version}" : "/subjects/{subject}",
                    (vb_pairs){parameters, version ? 3 : 2}, NULL, error));
    return cli_print_answer(call,
                            json_pack(version ? "{s[o]}" : "{so}", "deleted_versions", deleted),
                            (vb_names){0}, error);
}

const cli_command cli_schema_delete_command = {
    .name = "schema delete",
    .operands = "SUBJECT [VERSION]",
    .summary = "Hide a version, or a whole subject, from the gate and from lists",
    .options = CLI_OPTIONS(&permanent_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema delete items-value 3"),
    .writes = true,
    .run = delete_versions,
};

static const cli_option to_option = {
    .name = "to",
    .kind = CLI_CHOICE,
    .placeholder = "spec-1|python-1",
    .help = "The canonicalizer to prepare",
};

static vb_status take_step(cli_call *call, const char *step, const char *target, vb_error *error)
{
    static const char *const routes[] = {"/canonicalizer/prepare", "/canonicalizer/switch",
                                         "/canonicalizer/rollback", "/canonicalizer/finish"};
    for (size_t i = 0; i < CLI_COUNT(routes); i++) {
        if (strcmp(strrchr(routes[i], '/') + 1, step) != 0)
            continue;
        json_t *answer;
        CLI_TRY(cli_ask(&answer, call, "POST", routes[i], (vb_pairs){0},
                        json_pack("{ss*}", "to", target), error));
        json_decref(answer);
        return VB_OK;
    }
    return CLI_MISUSE(call, error, "the step is status, prepare, switch, rollback or finish");
}

static vb_status migrate(cli_call *call, vb_error *error)
{
    const char *step = cli_operand(call, 0) ? cli_operand(call, 0) : "status";
    const char *target = cli_get(call, &to_option)->text;
    if ((strcmp(step, "prepare") == 0) != (target != NULL))
        return CLI_MISUSE(call, error, "prepare, and no other step, needs --to");
    if (strcmp(step, "status") != 0)
        CLI_TRY(take_step(call, step, target, error));
    json_t *status;
    CLI_TRY(cli_ask(&status, call, "GET", "/canonicalizer", (vb_pairs){0}, NULL, error));
    return cli_print_answer(call, status, (vb_names){0}, error);
}

const cli_command cli_schema_migrate_command = {
    .name = "schema migrate",
    .operands = "[status|prepare|switch|rollback|finish]",
    .summary = "Change the canonicalizer while the registry serves",
    .details =
        "prepare computes the new keys, and from then on both kinds are read. status compares "
        "them. switch makes the new kind the one in use, and finish drops the old. rollback "
        "undoes switch, or else prepare.",
    .options = CLI_OPTIONS(&to_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema migrate prepare --to python-1", "schema migrate status",
                             "schema migrate switch"),
    .run = migrate,
};
