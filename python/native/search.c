/* Table.search and joins. A search takes microseconds, so the usual call runs no Python code. */
#include "search.h"

#include "arrow.h"
#include "convert.h"
#include "module.h"

#include <string.h>

/* Whether `value` holds float32 in the library's layout. If so, the call keeps the view. */
static bool view_floats(py_call *call, PyObject *value)
{
    Py_buffer *view = &call->view;
    if (PyObject_GetBuffer(value, view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
        PyErr_Clear();
        return false;
    }
    if (strcmp(view->format, "f") == 0 && (view->ndim == 1 || view->ndim == 2) &&
        (uintptr_t)view->buf % _Alignof(float) == 0)
        return true;
    PyBuffer_Release(view);
    return false;
}

bool py_to_queries(void *out, PyObject *value, py_call *call)
{
    static py_import as_floats = {"vecberg._arguments", "query_floats", NULL};
    if (!view_floats(call, value)) {
        if (!py_resolve(&as_floats))
            return false;
        value = py_hold(call, PyObject_CallFunctionObjArgs(as_floats.object, value, NULL));
        if (!value)
            return false;
        if (!view_floats(call, value))
            return py_raise(VB_INVALID_INPUT, "query must be a vector or a matrix of numbers");
    }
    const Py_buffer *view = &call->view;
    vb_search_options *options = out;
    options->queries = view->buf;
    options->batch = view->ndim == 2;
    options->query_count = options->batch ? (size_t)view->shape[0] : 1;
    options->dimension = (size_t)view->shape[view->ndim - 1];
    return true;
}

/* The library would take 0 for its default. */
bool py_to_share(void *out, PyObject *value, py_call *call)
{
    py_optional_number share;
    if (!py_to_optional_number(&share, value, call))
        return false;
    *(double *)out = share.value;
    return (share.value > 0 && share.value <= 1) ||
           py_raise(VB_INVALID_INPUT, "%s must be above 0 and at most 1, not %R", call->parameter,
                    value);
}

static bool to_refuse_scan(void *out, PyObject *value, py_call *call)
{
    const int choice = py_choose(call, value, (const char *[]){"scan", "error", NULL});
    *(bool *)out = choice == 1;
    return choice >= 0;
}

PY_FUNCTION(search)
{
    vb_search_options options = {0};
    uint64_t k = 0;
    py_optional_number max_distance = {0};
    const py_parameter parameters[] = {
        {"query", py_to_queries, &options},
        {"k", py_to_positive, &k},
        PY_FILTER_PARAMETERS("row_filter", options.filter),
        {"selected_fields", py_to_names, &options.selected_fields},
        PY_RUN_PARAMETERS(options.run),
        {"column", py_to_text, &options.column},
        {"metric", py_to_text, &options.metric},
        {"recall", py_to_share, &options.recall},
        {"exact", py_to_flag, &options.exact},
        {"max_distance", py_to_optional_number, &max_distance},
        {"fallback", to_refuse_scan, &options.refuse_scan},
        {"like", py_to_text, &options.like},
        {"explain", py_to_flag, &options.explain},
        PY_READ_AT_PARAMETERS(options.at),
        {0},
    };
    if (!py_parse(call, parameters, 0, 2))
        return NULL;
    if (!call->view.obj && !options.like)
        return PyErr_Format(PyExc_TypeError, "search() is missing the argument 'query'");
    options.k = k;
    options.has_max_distance = max_distance.given;
    options.max_distance = max_distance.value;

    vb_hits *hits;
    py_begin(call, &options.run);
    vb_status status = vb_table_search(&hits, py_table_handle(call->self), &options, &call->error);
    return py_end(call, status) ? py_from_hits(hits) : NULL;
}

PyDoc_STRVAR(search_doc,
             "search($self, query=None, k=10, *, like=None, row_filter=None, params=None,"
             " selected_fields=None, column=None, metric=None, recall=None, exact=False,"
             " max_distance=None, fallback='scan', explain=False, snapshot_id=None,"
             " ref=None, as_of=None, threads=None, memory_limit=None)\n--\n\n"
             "Find the `k` rows nearest to `query`, by ascending `_distance`.\n\n"
             "Args:\n"
             "    query: A vector, or a matrix of them, which adds the column `_query`.\n"
             "    k: The rows to find for each query.\n"
             "    like: Instead of a query, a filter that picks the row whose vector is one.\n"
             "    row_filter: Only rows that match this SQL condition.\n"
             "    params: The values of the `:name` parameters in `row_filter` and `like`.\n"
             "    selected_fields: By default every column but the vectors; '*' is all.\n"
             "    column: The vector column, if the table has several.\n"
             "    metric: 'l2', 'cosine' or 'dot'. Any but the column's own scans.\n"
             "    recall: The share of the true neighbours to aim for; 0.95 by default.\n"
             "    exact: Compare with every row, even if there is an index.\n"
             "    max_distance: Leave out rows that are farther away.\n"
             "    fallback: 'error' raises IndexUnavailableError rather than scan a file.\n"
             "    explain: Tell the plan, the work and the times in `Hits.explanation`.\n"
             "    snapshot_id, ref, as_of: Search another snapshot than the handle's.\n"
             "    threads, memory_limit: What the call may use.");

PyMethodDef py_search_methods[] = {
    PY_ENTRY(search, search_doc),
    {0},
};

PY_FUNCTION(join)
{
    vb_table *table;
    vb_join_options options = {0};
    py_optional_count part = {0};
    uint64_t part_count = 0;
    uint64_t k = 0;
    py_optional_number max_distance = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        {"other", py_to_table, &options.other},
        {"k", py_to_positive, &k},
        {"max_distance", py_to_optional_number, &max_distance},
        {"column", py_to_text, &options.left.column},
        PY_FILTER_PARAMETERS("row_filter", options.left.filter),
        {"selected_fields", py_to_names, &options.left.selected_fields},
        PY_READ_AT_PARAMETERS(options.left.at),
        {"part", py_to_optional_count, &part},
        {"part_count", py_to_positive, &part_count},
        {"right_column", py_to_text, &options.right.column},
        {"right_filter", py_to_text, &options.right.filter.text},
        {"right_selected_fields", py_to_names, &options.right.selected_fields},
        {"right_snapshot_id", py_to_snapshot_id, &options.right.at.snapshot_id},
        {"metric", py_to_text, &options.metric},
        {"recall", py_to_share, &options.recall},
        {"exact", py_to_flag, &options.exact},
        {"fallback", to_refuse_scan, &options.refuse_scan},
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    options.k = k;
    options.has_max_distance = max_distance.given;
    options.max_distance = max_distance.value;
    options.part = part.value;
    options.part_count = part_count;
    options.right.filter.params = options.left.filter.params;

    struct ArrowArrayStream pairs;
    char *json;
    py_begin(call, &options.run);
    if (!py_end(call, vb_table_join(&pairs, &json, table, &options, &call->error)))
        return NULL;
    return Py_BuildValue("NN", py_from_stream(&pairs), py_from_report(json));
}

PyMethodDef py_join_functions[] = {
    PY_ENTRY(join, NULL),
    {0},
};
