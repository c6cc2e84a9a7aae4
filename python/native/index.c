#include "convert.h"
#include "module.h"
#include "search.h"

PY_FUNCTION(create_index)
{
    vb_table *table;
    vb_index_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"column", py_to_text, &options.column},
        {"metric", py_to_text, &options.metric},
        {"by_partition", py_to_flag, &options.by_partition},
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
    py_begin(call, NULL);
    return py_end_with_report(call, vb_table_index_status(&call->report, table, &at, &call->error));
}

PY_FUNCTION(drop_index)
{
    vb_table *table;
    const char *column = NULL;
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"column", py_to_text, &column},
        {0},
    };
    if (!py_parse(call, parameters, 1, 2))
        return NULL;
    py_begin(call, NULL);
    vb_status status = vb_table_drop_index(table, column, &call->error);
    return py_end_with_none(call, status);
}

PY_FUNCTION(check_index)
{
    vb_table *table;
    vb_check_options options = {0};
    vb_search_options given = {0};
    uint64_t samples = 0;
    uint64_t k = 0;
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"column", py_to_text, &options.column},
        {"queries", py_to_queries, &given},
        {"samples", py_to_positive, &samples},
        {"k", py_to_positive, &k},
        {"recall", py_to_share, &options.recall},
        {"group_by", py_to_text, &options.group_by},
        {"fail_below", py_to_share, &options.fail_below},
        {"dry_run", py_to_flag, &options.dry_run},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    options.queries = given.queries;
    options.query_count = given.queries ? given.query_count : samples;
    options.dimension = given.dimension;
    options.k = k;
    py_begin(call, &options.run);
    return py_end_with_report(call,
                              vb_table_check_index(&call->report, table, &options, &call->error));
}

PY_FUNCTION(optimize)
{
    vb_table *table;
    vb_optimize_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"branch", py_to_text, &options.branch},
        {"dry_run", py_to_flag, &options.dry_run},
        {"purge_deleted", py_to_flag, &options.purge_deleted},
        {"index_only", py_to_flag, &options.index_only},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    py_begin(call, &options.run);
    return py_end_with_report(call,
                              vb_table_optimize(&call->report, table, &options, &call->error));
}

PyMethodDef py_index_functions[] = {
    PY_ENTRY(create_index, NULL), PY_ENTRY(index_status, NULL), PY_ENTRY(drop_index, NULL),
    PY_ENTRY(check_index, NULL),  PY_ENTRY(optimize, NULL),     {0},
};
