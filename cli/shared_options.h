/* Options that several commands take, and the library's structs that they fill. */
#ifndef CLI_SHARED_OPTIONS_H
#define CLI_SHARED_OPTIONS_H

#include "call.h"

/* Taken by every command, before or after its name. The list ends with NULL. */
extern const cli_option *const cli_global_options[];
extern const cli_option cli_warehouse_option, cli_catalog_option, cli_format_option,
    cli_help_option, cli_version_option;
vb_format cli_format(const cli_call *call);
vb_run cli_run(const cli_call *call);

extern const cli_option cli_snapshot_option, cli_ref_option, cli_as_of_option;
#define CLI_READ_AT_OPTIONS &cli_snapshot_option, &cli_ref_option, &cli_as_of_option
vb_read_at cli_read_at(const cli_call *call);

extern const cli_option cli_branch_option, cli_snapshot_property_option, cli_idempotency_key_option,
    cli_based_on_option, cli_evolve_schema_option;
#define CLI_WRITE_OPTIONS                                                                          \
    &cli_branch_option, &cli_snapshot_property_option, &cli_idempotency_key_option
vb_write_options cli_write_options(const cli_call *call);

extern const cli_option cli_select_option, cli_metric_option;
extern const cli_option cli_dry_run_option;

vb_status cli_parse_dimension(int32_t *out, cli_call *call, const char *text, vb_error *error);

#endif
