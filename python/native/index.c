#include "convert.h"
#include "module.h"

PY_FUNCTION(create_index)
{
    vb_table *table;
    vb_index_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"column", py_to_text, &options.column},
        {"metric", py_to_text, &options.metric},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    vb_commit_result commit;
    py_begin(call, &options.run);
    vb_status status = vb_table_create_index(&commit, table, &options, &call->error);
    return py_end(call, status) ? py_from_commit(&commit) : NULL;
}

PY_FUNCTION(index_status)
{
    vb_table *table;
    vb_read_at at = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        PY_READ_AT_PARAMETERS(at),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    char *json;
    py_begin(call, NULL);
    vb_status status = vb_table_index_status(&json, table, &at, &call->error);
    return py_end(call, status) ? py_from_report(json) : NULL;
}

PyMethodDef py_index_functions[] = {
    PY_ENTRY(create_index, NULL),
    PY_ENTRY(index_status, NULL),
    {0},
};
