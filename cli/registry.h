/* What the commands that use a schema registry share. */
#ifndef CLI_REGISTRY_H
#define CLI_REGISTRY_H

#include <jansson.h>

#include "call.h"

extern const cli_option cli_registry_option, cli_reference_option;

/* Sets `call->registry`, by --registry and the global options. */
vb_status cli_open_registry(cli_call *call, vb_error *error);

/* Sets `call->schema` to the one in a file, where `-` is standard input. `references` are the files
 * of the named types that it uses. */
vb_status cli_read_schema(cli_call *call, const char *path, vb_names references, vb_error *error);

/* Opens the registry and calls `use` with the schema in a file, for the subject that the first
 * operand names. */
typedef vb_status (*cli_proposal_fn)(char **json, cli_call *call, vb_proposal *proposal,
                                     vb_error *error);
vb_status cli_propose(json_t **out, cli_call *call, const char *path, cli_proposal_fn use,
                      vb_error *error);

/* Asks the registry, which it opens if need be. Takes `body`, which may be NULL. */
vb_status cli_ask(json_t **out, cli_call *call, const char *method, const char *route,
                  vb_pairs parameters, json_t *body, vb_error *error);

#define CLI_PAIRS_OF(...)                                                                          \
    ((vb_pairs){(const vb_pair[]){__VA_ARGS__},                                                    \
                sizeof((const vb_pair[]){__VA_ARGS__}) / sizeof(vb_pair)})

#endif
