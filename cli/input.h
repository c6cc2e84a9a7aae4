/* The files of rows that commands read. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "call.h"

extern const cli_option cli_vectors_option, cli_encoding_option, cli_separator_option,
    cli_skip_lines_option, cli_no_quotes_option, cli_decimal_comma_option;
#define CLI_INPUT_OPTIONS                                                                          \
    &cli_vectors_option, &cli_encoding_option, &cli_separator_option, &cli_skip_lines_option,      \
        &cli_no_quotes_option, &cli_decimal_comma_option

/* Adds those options to `input`, and streams its files. */
vb_status cli_read_files(struct ArrowArrayStream *out, cli_call *call, vb_input_options input,
                         vb_error *error);

/* Streams the files that follow the table's name, as rows for `call->table`. */
vb_status cli_read_rows(struct ArrowArrayStream *out, cli_call *call, bool same_columns,
                        vb_error *error);

#endif
