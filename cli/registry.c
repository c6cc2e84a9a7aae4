#include "registry.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"

enum {
    MAX_FILE_SIZE = 8 << 20,
};

const cli_option cli_registry_option = {
    .name = "registry",
    .kind = CLI_TEXT,
    .placeholder = "PLACE",
    .suggestions = "FILE",
    .help = "A file, a postgresql:// address or a URL (default: registry.db in the warehouse)",
};
const cli_option cli_reference_option = {
    .name = "reference",
    .kind = CLI_PAIRS,
    .placeholder = "TYPE=SUBJECT[@VERSION]",
    .help = "A registered schema whose named type this one uses",
};

vb_status cli_open_registry(cli_call *call, vb_error *error)
{
    if (call->registry)
        return VB_OK;
    vb_pair warehouse;
    const vb_registry_options options = {
        .address = cli_get(call, &cli_registry_option)->text,
        .catalog = cli_catalog_options(&warehouse, call),
        .token = getenv("VECBERG_REGISTRY_TOKEN"),
        .client = getenv("VECBERG_CLIENT"),
    };
    return vb_registry_open(&call->registry, &options, error);
}

static vb_status read_stream(char *text, FILE *file, const char *path, vb_error *error)
{
    size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
    if (!file || ferror(file))
        return CLI_FAIL(error, VB_IO, "cannot read %s: %s", path, strerror(errno));
    if (size > MAX_FILE_SIZE)
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s is over the limit of %d bytes", path,
                        MAX_FILE_SIZE);
    if (memchr(text, '\0', size))
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s is not UTF-8 text", path);
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    memmove(text, text + mark, size - mark);
    text[size - mark] = '\0';
    return VB_OK;
}

/* Free `*out`, also on failure. */
static vb_status read_file(char **out, const char *path, vb_error *error)
{
    if (!(*out = malloc(MAX_FILE_SIZE + 1)))
        return CLI_FAIL_MEMORY(error);
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    vb_status status = read_stream(*out, file, path, error);
    if (file && file != stdin)
        fclose(file);
    return status;
}

static vb_status name_file(const char *path, vb_error *error)
{
    const vb_error cause = *error;
    cli_error_set(error, cause.status, "%s: %s", path, cause.message);
    return cause.status;
}

vb_status cli_read_schema(cli_call *call, const char *path, vb_names references, vb_error *error)
{
    char **texts = calloc(references.count + 1, sizeof *texts);
    if (!texts)
        return CLI_FAIL_MEMORY(error);
    vb_status status = VB_OK;
    for (size_t i = 0; status == VB_OK && i <= references.count; i++)
        status = read_file(&texts[i], i < references.count ? references.items[i] : path, error);
    const vb_names earlier = {(const char *const *)texts, references.count};
    if (status == VB_OK &&
        vb_avsc_parse(&call->schema, texts[references.count], earlier, error) != VB_OK)
        status = name_file(path, error);
    for (size_t i = 0; i <= references.count; i++)
        free(texts[i]);
    free(texts);
    return status;
}

/* Takes `json`. */
static vb_status parse_answer(json_t **out, char *json, vb_error *error)
{
    *out = cli_parse_report(json);
    return *out ? VB_OK : CLI_FAIL_MEMORY(error);
}

/* The option's text is cut in place, as lists are. */
static vb_schema_reference reference_of(vb_pair given)
{
    char *at = strrchr(given.value, '@');
    int64_t version = 0;
    if (at && cli_parse_integer(&version, at + 1) && version > 0 && version <= INT32_MAX)
        *at = '\0';
    else
        version = 0;
    return (vb_schema_reference){given.key, given.value, (int32_t)version};
}

vb_status cli_propose(json_t **out, cli_call *call, const char *path, cli_proposal_fn use,
                      vb_error *error)
{
    CLI_TRY(cli_open_registry(call, error));
    vb_pairs given = cli_get(call, &cli_reference_option)->pairs;
    vb_schema_reference *references = calloc(given.count + 1, sizeof *references);
    if (!references)
        return CLI_FAIL_MEMORY(error);
    for (size_t i = 0; i < given.count; i++)
        references[i] = reference_of(given.items[i]);
    char *text, *json = NULL;
    vb_status status = read_file(&text, path, error);
    vb_proposal proposal = {cli_operand(call, 0), text, references, .reference_count = given.count};
    if (status == VB_OK && (status = use(&json, call, &proposal, error)) == VB_INVALID_INPUT)
        name_file(path, error);
    free(text);
    free(references);
    return status == VB_OK ? parse_answer(out, json, error) : status;
}

vb_status cli_ask(json_t **out, cli_call *call, const char *method, const char *route,
                  vb_pairs parameters, json_t *body, vb_error *error)
{
    char *text = json_dumps(body, JSON_COMPACT), *json = NULL;
    json_decref(body);
    const vb_registry_request request = {method, route, parameters, .body = text};
    if (body && !text)
        return CLI_FAIL_MEMORY(error);
    vb_status status = cli_open_registry(call, error);
    if (status == VB_OK)
        status = vb_registry_call(&json, NULL, call->registry, &request, error);
    free(text);
    return status == VB_OK ? parse_answer(out, json, error) : status;
}
