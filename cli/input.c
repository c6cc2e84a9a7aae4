#include "input.h"

#include <string.h>

#include "shared_options.h"

const cli_option cli_vectors_option = {
    .name = "vectors",
    .kind = CLI_PAIRS,
    .placeholder = "COLUMN=FILE",
    .help = "Take a column from a .npy or .fvecs file with one vector for each row",
};
const cli_option cli_encoding_option = {
    .name = "encoding",
    .kind = CLI_TEXT,
    .placeholder = "NAME",
    .help = "The encoding of text files, as in windows-1252 (default: UTF-8)",
};
const cli_option cli_separator_option = {
    .name = "separator",
    .kind = CLI_TEXT,
    .placeholder = "CHARACTER",
    .help = "What separates CSV cells (default: as in the header)",
};
const cli_option cli_skip_lines_option = {
    .name = "skip-lines",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Pass over this many lines above a CSV header",
};
const cli_option cli_no_quotes_option = {
    .name = "no-quotes",
    .help = "Take quotes in CSV cells as text",
};
const cli_option cli_decimal_comma_option = {
    .name = "decimal-comma",
    .help = "Read 1,5 in a CSV cell as a number",
};

vb_status cli_read_files(struct ArrowArrayStream *out, cli_call *call, vb_input_options input,
                         vb_error *error)
{
    const char *separator = cli_get(call, &cli_separator_option)->text;
    if (separator && strcmp(separator, "\\t") == 0)
        separator = "\t";
    if (separator && strlen(separator) != 1)
        return CLI_MISUSE(call, error, "--separator takes one ASCII character, or \\t");
    input.vectors = cli_get(call, &cli_vectors_option)->pairs;
    if (input.paths.count == 0 && input.vectors.count == 0)
        return CLI_MISUSE(call, error, "%s needs a FILE of rows, or - for standard input",
                          call->command->name);
    input.text = (vb_text_options){
        .encoding = cli_get(call, &cli_encoding_option)->text,
        .skip_lines = (size_t)cli_get(call, &cli_skip_lines_option)->integer,
        .separator = *(separator ? separator : ""),
        .no_quotes = cli_get(call, &cli_no_quotes_option)->given,
        .decimal_comma = cli_get(call, &cli_decimal_comma_option)->given,
    };
    input.run = cli_run(call);
    return vb_read_files(out, &input, error);
}

vb_status cli_read_rows(struct ArrowArrayStream *out, cli_call *call, bool same_columns,
                        vb_error *error)
{
    struct ArrowSchema schema;
    CLI_TRY(vb_table_schema(&schema, call->table, error));
    const vb_input_options input = {
        .paths = cli_operands_from(call, 1),
        .schema = &schema,
        .same_columns = same_columns,
    };
    vb_status status = cli_read_files(out, call, input, error);
    schema.release(&schema);
    return status;
}
