/* Query vectors, from a file or written out in an option. */
#ifndef CLI_QUERY_H
#define CLI_QUERY_H

#include "call.h"

typedef struct cli_queries {
    vb_matrix matrix;
    bool is_inline;
} cli_queries;

/* `text` is a file's name, or numbers: "0.1,0.2" or "[0.1, 0.2]". Release `out`, which starts
 * zeroed, also on failure. */
vb_status cli_queries_read(cli_queries *out, cli_call *call, const char *text, vb_error *error);
void cli_queries_release(cli_queries *queries);

#endif
