/* The options that describe a table to be created. */
#ifndef CLI_NEW_TABLE_H
#define CLI_NEW_TABLE_H

#include "call.h"

extern const cli_option cli_new_vector_option, cli_new_dimension_option, cli_new_key_option,
    cli_new_partition_option, cli_new_type_option, cli_new_property_option;
#define CLI_NEW_TABLE_OPTIONS                                                                      \
    &cli_new_vector_option, &cli_new_dimension_option, &cli_new_key_option,                        \
        &cli_new_partition_option, &cli_new_type_option, &cli_new_property_option

typedef struct cli_new_table {
    vb_create_options options; /* with neither schema nor rows */
    vb_vector_column *vectors;
    vb_names vector_names;
} cli_new_table;

/* Fills a zeroed `out`, which is to be released also on failure. The keys of `loaded` are further
 * vector columns. */
vb_status cli_new_table_read(cli_new_table *out, cli_call *call, vb_pairs loaded, vb_error *error);
void cli_new_table_release(cli_new_table *table);

#endif
