/* The table handle, and reading through it. */
#include "arrow.h"
#include "convert.h"
#include "module.h"

typedef struct table_object {
    PyObject base;
    vb_table *handle;
} table_object;

static py_import table_class = {"vecberg._table", "Table", NULL};

static void destroy_table(PyObject *self)
{
    vb_table_close(py_table_handle(self));
    py_instance_free(self);
}

static PyType_Slot table_slots[] = {
    PY_SLOT(Py_tp_dealloc, destroy_table),
    {Py_tp_methods, py_search_methods},
    {0},
};

PyType_Spec py_table_spec = {
    .name = "vecberg._native.Table",
    .basicsize = sizeof(table_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = table_slots,
};

PyObject *py_from_table(vb_table *table)
{
    PyObject *self = py_instance_new(&table_class);
    if (!self) {
        vb_table_close(table);
        return NULL;
    }
    ((table_object *)self)->handle = table;
    PyObject *none = PyObject_CallMethod(self, "__init__", NULL);
    if (!none)
        Py_CLEAR(self);
    Py_XDECREF(none);
    return self;
}

vb_table *py_table_handle(PyObject *table)
{
    return ((table_object *)table)->handle;
}

bool py_to_table(void *out, PyObject *value, py_call *call)
{
    if (!py_resolve(&table_class))
        return false;
    if (!PyObject_TypeCheck(value, (PyTypeObject *)table_class.object)) {
        PyErr_Format(PyExc_TypeError, "%s takes a vecberg.Table", call->parameter);
        return false;
    }
    *(vb_table **)out = py_table_handle(value);
    return true;
}

/* For a function whose only parameter is the table. NULL after raising. */
static vb_table *parse_table(py_call *call)
{
    vb_table *table = NULL;
    const py_parameter parameters[] = {{"table", py_to_table, &table}, {0}};
    return py_parse(call, parameters, 1, 1) ? table : NULL;
}

static PyObject *report(py_call *call, vb_status (*make)(char **, vb_table *, vb_error *))
{
    vb_table *table = parse_table(call);
    if (!table)
        return NULL;
    py_begin(call, NULL);
    return py_end_with_report(call, make(&call->report, table, &call->error));
}

PY_FUNCTION(describe)
{
    return report(call, vb_table_describe);
}

PY_FUNCTION(history)
{
    return report(call, vb_table_history);
}

PY_FUNCTION(refs)
{
    return report(call, vb_table_refs);
}

PY_FUNCTION(table_name)
{
    const vb_table *table = parse_table(call);
    return table ? py_from_text(vb_table_name(table)) : NULL;
}

PY_FUNCTION(table_schema)
{
    vb_table *table = parse_table(call);
    struct ArrowSchema schema;
    if (!table || !py_check(call, vb_table_schema(&schema, table, &call->error)))
        return NULL;
    return py_from_schema(&schema);
}

PY_FUNCTION(refresh)
{
    vb_table *table = parse_table(call);
    if (!table)
        return NULL;
    py_begin(call, NULL);
    return py_end_with_none(call, vb_table_refresh(table, &call->error));
}

PY_FUNCTION(scan)
{
    vb_table *table;
    int64_t snapshot_id = 0;
    vb_scan_options options = {.snapshot_id = &snapshot_id};
    py_optional_count limit = {0};
    const py_parameter parameters[] = {
        {"table", py_to_table, &table},
        PY_FILTER_PARAMETERS("row_filter", options.row_filter),
        {"selected_fields", py_to_names, &options.selected_fields},
        {"limit", py_to_optional_count, &limit},
        PY_READ_AT_PARAMETERS(options.at),
        PY_RUN_PARAMETERS(options.run),
        {0},
    };
    if (!py_parse(call, parameters, 1, 1))
        return NULL;
    options.has_limit = limit.given;
    options.limit = limit.value;
    struct ArrowArrayStream rows;
    py_begin(call, &options.run);
    vb_status status = vb_table_scan(&rows, table, &options, &call->error);
    if (!py_end(call, status))
        return NULL;
    return Py_BuildValue("NN", py_from_stream(&rows), py_from_id(snapshot_id));
}

PyMethodDef py_table_functions[] = {
    PY_ENTRY(describe, NULL),     PY_ENTRY(history, NULL),
    PY_ENTRY(refs, NULL),         PY_ENTRY(table_name, NULL),
    PY_ENTRY(table_schema, NULL), PY_ENTRY(refresh, NULL),
    PY_ENTRY(scan, NULL),         {0},
};
