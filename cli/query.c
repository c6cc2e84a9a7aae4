#include "query.h"

#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

static bool is_inline(const char *text)
{
    return *text == '[' || text[strspn(text, "0123456789eE+-.," SPACE)] == '\0';
}

/* Spaces alone separate too, as that is how NumPy prints an array. */
static bool parse_vector(vb_matrix *out, const char *text)
{
    const char *closing = *text == '[' ? "]" : "";
    text += strlen(closing);
    do {
        char *end;
        out->values[out->dimension++] = strtof(text, &end);
        if (end == text || !strchr(",]" SPACE, *end))
            return false;
        text = end + strspn(end, SPACE);
        if (strcmp(text, closing) == 0)
            return true;
        text += *text == ',';
    } while (*text);
    return false;
}

vb_status cli_queries_read(cli_queries *out, cli_call *call, const char *text, vb_error *error)
{
    out->is_inline = is_inline(text);
    if (!out->is_inline)
        return vb_read_vectors(&out->matrix, text, error);

    float *values = calloc(strlen(text) / 2 + 1, sizeof *values);
    if (!values)
        return CLI_FAIL_MEMORY(error);
    out->matrix = (vb_matrix){.values = values, .rows = 1, .flat = true};
    if (!parse_vector(&out->matrix, text))
        return CLI_MISUSE(call, error, "value %zu of the query is malformed; write it as 0.1,0.2",
                          out->matrix.dimension);
    return VB_OK;
}

void cli_queries_release(cli_queries *queries)
{
    if (queries->is_inline)
        free(queries->matrix.values);
    else
        vb_free(queries->matrix.values);
}
