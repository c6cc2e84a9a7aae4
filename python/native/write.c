#include "arrow.h"
#include "convert.h"
#include "module.h"

PY_FUNCTION(append)
{
    vb_table *table;
    struct ArrowArrayStream *rows;
    vb_write_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"rows", py_to_stream, &rows},
        PY_WRITE_PARAMETERS(options),
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    vb_commit_result commit;
    py_begin(call, &options.run);
    vb_status status = vb_table_append(&commit, table, rows, &options, &call->error);
    return py_end(call, status) ? py_from_commit(&commit) : NULL;
}

PyMethodDef py_write_functions[] = {
    PY_ENTRY(append, NULL),
    {0},
};
