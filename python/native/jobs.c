#include "convert.h"
#include "module.h"

static bool to_kind(void *out, PyObject *value, py_call *call)
{
    static const char *const names[] = {[VB_JOB_CREATE_INDEX] = "create_index",
                                        [VB_JOB_MEND_INDEX] = "mend_index",
                                        [VB_JOB_COMPACT] = "compact",
                                        NULL};
    const int choice = py_choose(call, value, names);
    *(vb_job_kind *)out = (vb_job_kind)choice;
    return choice >= 0;
}

PY_FUNCTION(plan_job)
{
    vb_table *table;
    vb_job_options options = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"kind", to_kind, &options.kind},
        {"column", py_to_text, &options.index.column},
        {"metric", py_to_text, &options.index.metric},
        {"by_partition", py_to_flag, &options.index.by_partition},
        {"branch", py_to_text, &options.branch},
        {"purge_deleted", py_to_flag, &options.purge_deleted},
        {"task_rows", py_to_positive, &options.task_rows},
        PY_RUN_PARAMETERS(options.index.run),
        {0},
    };
    if (!py_parse(call, parameters, 2, 2))
        return NULL;
    py_begin(call, &options.index.run);
    return py_end_with_report(call,
                              vb_table_plan_job(&call->report, table, &options, &call->error));
}

PY_FUNCTION(run_task)
{
    vb_table *table;
    const char *job;
    const char *task;
    vb_run run = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"job", py_to_text, &job},
        {"task", py_to_text, &task},
        PY_RUN_PARAMETERS(run),
        {0},
    };
    if (!py_parse(call, parameters, 3, 3))
        return NULL;
    char *result;
    py_begin(call, &run);
    if (!py_end(call, vb_table_run_task(&result, table, job, task, &run, &call->error)))
        return NULL;
    PyObject *text = py_from_text(result);
    vb_free(result);
    return text;
}

PY_FUNCTION(commit_job)
{
    vb_table *table;
    const char *job;
    vb_names results;
    vb_run run = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"job", py_to_text, &job},
        {"results", py_to_names, &results},
        {0},
    };
    if (!py_parse(call, parameters, 3, 3))
        return NULL;
    vb_commit_result commit;
    py_begin(call, &run);
    vb_status status = vb_table_commit_job(&commit, table, job, results, &run, &call->error);
    return py_end(call, status) ? py_from_commit(&commit) : NULL;
}

PyMethodDef py_job_functions[] = {
    PY_ENTRY(plan_job, NULL),
    PY_ENTRY(run_task, NULL),
    PY_ENTRY(commit_job, NULL),
    {0},
};
