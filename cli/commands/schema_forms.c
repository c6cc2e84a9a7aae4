/* The commands that tell what a schema's file is, and whether a registry knows it. */
#include <string.h>

#include "output.h"
#include "registry.h"

static const cli_option include_option = {
    .name = "include",
    .kind = CLI_PATHS,
    .placeholder = "FILE",
    .help = "A schema whose named types this one uses",
};
static const cli_option canonicalizer_option = {
    .name = "canonicalizer",
    .kind = CLI_CHOICE,
    .placeholder = "spec-1|python-1",
    .help = "The specification's form (default), or that of Apache's Python library",
};

static vb_status read_fingerprints(json_t **out, cli_call *call, vb_error *error)
{
    CLI_TRY(
        cli_read_schema(call, cli_operand(call, 0), cli_get(call, &include_option)->names, error));
    char *json;
    CLI_TRY(vb_avsc_fingerprints(&json, call->schema, cli_get(call, &canonicalizer_option)->text,
                                 error));
    *out = cli_parse_report(json);
    return *out ? VB_OK : CLI_FAIL_MEMORY(error);
}

static vb_status canonical(cli_call *call, vb_error *error)
{
    json_t *report;
    CLI_TRY(read_fingerprints(&report, call, error));
    puts(cli_json_text(report, "canonical"));
    json_decref(report);
    return VB_OK;
}

const cli_command cli_schema_canonical_command = {
    .name = "schema canonical",
    .operands = "FILE",
    .summary = "Print an Avro schema's Parsing Canonical Form",
    .options = CLI_OPTIONS(&include_option, &canonicalizer_option),
    .examples = CLI_EXAMPLES("schema canonical item.avsc"),
    .run = canonical,
};

static vb_status fingerprint(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"crc64", "md5", "sha256", "length", "canonicalizer"};
    json_t *report;
    CLI_TRY(read_fingerprints(&report, call, error));
    return cli_print_answer(call, report, CLI_NAMES_OF(columns), error);
}

const cli_command cli_schema_fingerprint_command = {
    .name = "schema fingerprint",
    .operands = "FILE",
    .summary = "Print an Avro schema's CRC-64-AVRO, MD5 and SHA-256",
    .options = CLI_OPTIONS(&include_option, &canonicalizer_option),
    .examples = CLI_EXAMPLES("schema fingerprint item.avsc"),
    .run = fingerprint,
};

static const cli_option crc64_option = {.name = "crc64",
                                        .kind = CLI_TEXT,
                                        .placeholder = "HEX",
                                        .help = "The CRC-64-AVRO, as a number"};
static const cli_option md5_option = {
    .name = "md5", .kind = CLI_TEXT, .placeholder = "HEX", .help = "The MD5"};
static const cli_option sha256_option = {
    .name = "sha256", .kind = CLI_TEXT, .placeholder = "HEX", .help = "The SHA-256"};
static const cli_option length_option = {
    .name = "length",
    .kind = CLI_INTEGER,
    .placeholder = "BYTES",
    .help = "The length of the canonical form",
    .minimum = 1,
};

static vb_status tell_outcome(const cli_call *call, char *json, vb_error *error)
{
    static const char *const columns[] = {"outcome", "id", "ids", "canonicalizer"};
    json_t *report = json_loads(json, 0, NULL);
    const char *outcome = cli_json_text(report, "outcome");
    vb_status status = cli_print_report(call, json, CLI_NAMES_OF(columns), error);
    if (status == VB_OK && (!outcome || strcmp(outcome, "hit") != 0))
        status = CLI_FAIL(error, VB_CONFLICT, "messages with this fingerprint cannot be decoded");
    json_decref(report);
    return status;
}

static vb_status negotiate(cli_call *call, vb_error *error)
{
    json_t *own = NULL;
    CLI_TRY(cli_open_registry(call, error));
    if (cli_operand(call, 0))
        CLI_TRY(read_fingerprints(&own, call, error));
    const vb_negotiation known = {
        .crc64 = cli_get(call, &crc64_option)->text,
        .md5 = cli_get(call, &md5_option)->text,
        .sha256 = cli_get(call, &sha256_option)->text,
        .length = (uint64_t)cli_get(call, &length_option)->integer,
        .canonical = cli_json_text(own, "canonical"),
        .canonicalizer = cli_get(call, &canonicalizer_option)->text,
    };
    char *json;
    vb_status status = vb_registry_negotiate(&json, call->registry, &known, error);
    json_decref(own);
    return status == VB_OK ? tell_outcome(call, json, error) : status;
}

const cli_command cli_schema_negotiate_command = {
    .name = "schema negotiate",
    .operands = "[FILE]",
    .summary = "Find a schema by fingerprint: hit, miss, ambiguous or conflict",
    .details = "Give a schema's file, or any of its digests. All but a hit exits with 3.",
    .options = CLI_OPTIONS(&crc64_option, &md5_option, &sha256_option, &length_option,
                           &include_option, &canonicalizer_option, &cli_registry_option),
    .examples = CLI_EXAMPLES("schema negotiate item.avsc",
                             "schema negotiate --crc64 7275d51a3f395c8f --length 5"),
    .run = negotiate,
};
