/* The commands that put a schema before the gate. */
#include <string.h>

#include "output.h"
#include "registry.h"

static vb_status run_gate(char **json, cli_call *call, vb_proposal *proposal, vb_error *error)
{
    return vb_registry_check(json, call->registry, proposal, error);
}

static vb_status check(cli_call *call, vb_error *error)
{
    json_t *report;
    CLI_TRY(cli_propose(&report, call, cli_operand(call, 1), run_gate, error));
    const char *verdict = cli_json_text(report, "verdict");
    bool passes = verdict && strcmp(verdict, "incompatible") != 0;
    CLI_TRY(cli_print_answer(call, report, (vb_names){0}, error));
    return passes ? VB_OK
                  : CLI_FAIL(error, VB_CONFLICT, "%s is incompatible with %s", cli_operand(call, 1),
                             cli_operand(call, 0));
}

const cli_command cli_schema_check_command = {
    .name = "schema check",
    .operands = "SUBJECT FILE",
    .summary = "Tell whether a schema would pass the gate",
    .details = "It checks the subject's compatibility level and its consumers, stores nothing, and "
               "exits with 3 if anything would break.",
    .options = CLI_OPTIONS(&cli_reference_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema check items-value v2.avsc"),
    .run = check,
};

static const cli_option note_option = {
    .name = "note", .kind = CLI_TEXT, .placeholder = "TEXT", .help = "Why the schema changed"};
static const cli_option business_version_option = {
    .name = "business-version",
    .kind = CLI_TEXT,
    .placeholder = "TEXT",
    .help = "Your own name for this version, as in 2.1.0",
};

static vb_status add_version(char **json, cli_call *call, vb_proposal *proposal, vb_error *error)
{
    proposal->note = cli_get(call, &note_option)->text;
    proposal->business_version = cli_get(call, &business_version_option)->text;
    return vb_registry_register(json, call->registry, proposal, error);
}

static vb_status register_schema(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"subject", "version", "id", "guid", "crc64"};
    json_t *entry;
    CLI_TRY(cli_propose(&entry, call, cli_operand(call, 1), add_version, error));
    vb_status status = cli_print_answer(call, entry, CLI_NAMES_OF(columns), error);
    call->output_failed = status != VB_OK;
    return status;
}

const cli_command cli_schema_register_command = {
    .name = "schema register",
    .operands = "SUBJECT FILE",
    .summary = "Add a version to a subject, if it passes the gate",
    .details = "A schema that the subject has already keeps its version and its id.",
    .options = CLI_OPTIONS(&note_option, &business_version_option, &cli_reference_option,
                           &cli_registry_option),
    .examples = CLI_EXAMPLES("schema register items-value v2.avsc --note 'Add the brand'"),
    .writes = true,
    .run = register_schema,
};

static const cli_option remove_option = {.name = "remove", .help = "Forget the consumer"};

static vb_status add_consumer(char **json, cli_call *call, vb_proposal *proposal, vb_error *error)
{
    return vb_registry_set_consumer(json, call->registry, cli_operand(call, 1), proposal, error);
}

static vb_status consumer(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"consumer"};
    const char *name = cli_operand(call, 1), *path = cli_operand(call, 2);
    bool removes = cli_get(call, &remove_option)->given;
    if (removes ? !name || path : name && !path)
        return CLI_MISUSE(call, error, "give a consumer's NAME with either a FILE or --remove");
    const vb_pair names[] = {{"subject", cli_operand(call, 0)}, {"consumer", name}};
    json_t *answer;
    if (path)
        CLI_TRY(cli_propose(&answer, call, path, add_consumer, error));
    else if (removes)
        CLI_TRY(cli_ask(&answer, call, "DELETE", "/subjects/{subject}/consumers/{consumer}",
                        (vb_pairs){names, 2}, NULL, error));
    else
        CLI_TRY(cli_ask(&answer, call, "GET", "/subjects/{subject}/consumers", (vb_pairs){names, 1},
                        NULL, error));
    return cli_print_answer(call, answer, name ? (vb_names){0} : CLI_NAMES_OF(columns), error);
}

const cli_command cli_schema_consumer_command = {
    .name = "schema consumer",
    .operands = "SUBJECT [NAME] [FILE]",
    .summary = "Record the schema with which a consumer reads, or list the consumers",
    .details = "From then on the gate refuses any version that this consumer could not read.",
    .options = CLI_OPTIONS(&remove_option, &cli_reference_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema consumer items-value billing reader.avsc",
                             "schema consumer items-value billing --remove"),
    .run = consumer,
};
